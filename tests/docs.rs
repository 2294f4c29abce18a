//! Runs the examples in the manual.
//!
//! A block whose fence names a file is saved as that file. A `console` block is run, and must print what it shows.
//! A bare `shexml` block is run after `declarations.shexml`, and must give the `trig` block that follows it.
//! The guides use three more: a `diff` block edits the file that it names, a `turtle` block must be found in the file
//! that it names, and each command of a `shell` block must succeed.

use oxrdfio::RdfFormat::TriG;

use crate::support::{Sandbox, graph, repository};

const PREFIXES: &str = "PREFIX : <http://example.org/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n";

/// One side of a diff: without the lines that start with `other_side`, and without the first column.
fn side_of(diff: &str, other_side: char) -> String {
    diff.lines().filter(|line| !line.starts_with(other_side)).map(|line| &line[1..]).collect::<Vec<_>>().join("\n")
}

/// Gives the number of examples that it ran.
fn run_examples(page: &str) -> usize {
    let (text, sandbox) = (std::fs::read_to_string(repository(page)).unwrap(), Sandbox::new());
    let mut blocks = text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    let mut count = 0;
    while let Some((fence, body)) = blocks.next() {
        match fence.split_once(' ') {
            Some(("diff", file)) => {
                let (text, old) = (sandbox.read(file), side_of(body, '+'));
                assert_eq!(text.matches(old.as_str()).count(), 1, "{file} must have this once:\n{old}");
                sandbox.write(file, text.replace(old.as_str(), &side_of(body, '-')));
            }
            Some(("turtle", file)) => {
                assert!(sandbox.read(file).contains(body), "{file} lacks:\n{body}");
                count += 1;
            }
            Some((_, file)) => sandbox.write(file, body),
            None if fence == "shell" => {
                for line in body.lines() {
                    sandbox.run(line.strip_prefix("ehri-kg ").unwrap()).succeeds();
                }
                count += 1;
            }
            None if fence == "console" => {
                let (command, output) = body.strip_prefix("$ ehri-kg ").unwrap().split_once('\n').unwrap();
                let run = sandbox.run(command).succeeds();
                assert_eq!((run.stdout.as_str(), run.stderr.as_str()), (output, ""));
                count += 1;
            }
            None if fence == "shexml" => {
                sandbox.write("example.shexml", format!("IMPORT <declarations.shexml>\n{body}"));
                let expected = graph(&format!("{PREFIXES}{}", blocks.next().unwrap().1), TriG);
                assert_eq!(
                    graph(&sandbox.run("map -m example.shexml -f trig").succeeds().stdout, TriG),
                    expected,
                    "{body}"
                );
                count += 1;
            }
            None => {}
        }
    }
    count
}

#[test]
fn the_tutorial_prints_what_it_shows() {
    assert_eq!(run_examples("docs/tutorial.md"), 3);
}

#[test]
fn the_page_on_why_prints_what_it_shows() {
    assert_eq!(run_examples("docs/why.md"), 2);
}

#[test]
fn the_page_on_dates_gives_its_graph() {
    assert_eq!(run_examples("docs/dates.md"), 1);
}

#[test]
fn the_language_reference_gives_its_graphs() {
    assert_eq!(run_examples("docs/language.md"), 20);
}

#[test]
fn the_page_on_schemas_prints_what_it_shows() {
    assert_eq!(run_examples("docs/schema.md"), 2);
}

#[test]
fn the_guide_to_adding_a_field_works() {
    assert_eq!(run_examples("docs/guides/add-a-field.md"), 5);
}

#[test]
fn the_guide_to_adding_an_entity_works() {
    assert_eq!(run_examples("docs/guides/add-an-entity.md"), 4);
}

#[test]
fn the_page_on_xpath_gives_its_graph() {
    assert_eq!(run_examples("docs/xpath.md"), 1);
}

#[test]
fn the_guide_to_finding_aids_works() {
    assert_eq!(run_examples("docs/guides/map-finding-aids.md"), 3);
}

#[cfg(feature = "sparql")]
#[test]
fn the_page_on_querying_prints_what_it_shows() {
    assert_eq!(run_examples("docs/querying.md"), 3);
}
