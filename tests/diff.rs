//! `diff`, of two files and of the folder's last change.

use std::collections::BTreeSet;

use oxrdfio::RdfFormat::{NTriples, Turtle};
use serde_json::json;

use crate::support::depot::Depot;
use crate::support::live::apply;
use crate::support::{Run, Sandbox, files_in, graph, parse, repository};

const PREFIX: &str = "@prefix : <urn:x:> .\n";

fn diff(old: &str, new: &str, flags: &str) -> Run {
    let files = [("old.ttl", PREFIX.to_owned() + old), ("new.ttl", PREFIX.to_owned() + new)];
    Sandbox::with(&files.each_ref().map(|(name, text)| (*name, text.as_str())))
        .run(&format!("diff old.ttl new.ttl {flags}"))
}

fn triples(turtle: &str) -> BTreeSet<String> {
    parse(turtle, Turtle).iter().map(ToString::to_string).collect()
}

fn canonical(triples: &BTreeSet<String>) -> BTreeSet<String> {
    graph(&triples.iter().map(|triple| format!("{triple} .\n")).collect::<String>(), NTriples)
}

#[test]
fn order_spelling_repeats_and_labels_are_no_change() {
    diff("<#a> :p :b .", "<#a> :p :b .", "").succeeds();
    let old = ":a :p \"é\"@en-GB , 1 ; :list (1 1 1 2) ; :q [ :r 1 ] , [ :r 1 ] . _:x :next _:y . _:y :next _:x .";
    let new = "_:k :next _:j .\n_:j :next _:k .\n_:j :next _:k .\n<urn:x:a> :p \"\\u00E9\"@EN-gb .\n\
               :a :q _:1 , _:2 ; :list (1 1 1 2) ; :p \"1\"^^<http://www.w3.org/2001/XMLSchema#integer> . _:1 :r 1 . _:2 :r 1 .";
    assert_eq!(diff(old, new, "").succeeds().stdout, "");
    for (from, to) in [
        ("(1 1 1 2)", "(1 1 2 1)"),
        ("[ :r 1 ] , ", ""),
        ("_:x :next _:y . _:y :next _:x", "_:x :next _:x . _:y :next _:y"),
    ] {
        diff(old, &old.replace(from, to), "").ends(1, &[]);
    }
}

#[test]
fn the_old_graph_with_the_patch_is_the_new_one() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        // Large files have several pieces, and a bare number makes the parser take over in the middle of one.
        let size = if seed % 8 == 0 { 20_000 } else { 12 };
        let line = |random: &mut fastrand::Rng| {
            let mut node = || {
                if random.usize(..size) < 6 {
                    format!("_:{}", random.u8(..9))
                } else {
                    format!(":n{}", random.usize(..size))
                }
            };
            let (subject, object) = (node(), node());
            format!("{subject} :p{} {} .\n", random.u8(..2), if random.usize(..size) < 2 { "7" } else { &object })
        };
        let mut lines: Vec<_> = (0..size).map(|_| line(&mut random)).collect();
        let old = lines.concat();
        random.shuffle(&mut lines);
        let relabel = |lines: &[String]| lines.concat().replace("_:1", "_:t").replace("_:2", "_:1");
        diff(&old, &relabel(&lines), "").succeeds();

        lines.splice(..random.usize(..3), (0..random.u8(..3)).map(|_| line(&mut random)));
        let (mut patched, new) =
            (triples(&format!("{PREFIX}{old}")), canonical(&triples(&format!("{PREFIX}{}", relabel(&lines)))));
        let run = diff(&old, &relabel(&lines), "-f patch").ends(i32::from(canonical(&patched) != new), &[]);
        apply(&run.stdout, &mut patched);
        assert_eq!(canonical(&patched), new, "seed {seed}");
    }
}

#[test]
fn named_graphs_and_other_formats_are_compared() {
    let home = Sandbox::with(&[
        ("a.nq", "<urn:s> <urn:p> \"x y\" <urn:g> .\n"),
        ("b.trig", "<urn:h> { <urn:s> <urn:p> 'x y' }"),
    ]);
    assert_eq!(
        home.run("diff a.nq b.trig -f sparql").ends(1, &[]).stdout,
        "DELETE DATA {\n  GRAPH <urn:g> { <urn:s> <urn:p> \"x y\" }\n} ;\nINSERT DATA {\n  GRAPH <urn:h> { <urn:s> <urn:p> \"x y\" }\n}\n"
    );
    home.run_with_input("diff /dev/stdin a.nq", "<urn:s> <urn:p> \"x y\" .").ends(1, &[]);
}

#[test]
fn the_line_ends_of_rdf_xml_are_no_change_and_a_file_without_triples_is_named() {
    let xml = "<r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xmlns:x='urn:x:'>
        <r:Description r:about='urn:x:a'><x:p>a\r\nb\rc\n\nd&#13;</x:p></r:Description></r:RDF>";
    let triple = r#"<urn:x:a> <urn:x:p> "a\nb\nc\n\nd\r" ."#;
    let sandbox = Sandbox::with(&[("a.rdf", xml), ("a.nt", triple), ("a.json", r#"{"a": 1}"#)]);
    sandbox.run("diff a.rdf a.nt").succeeds();
    sandbox.run("diff a.json a.nt").ends(1, &["a.json has no triples"]);
}

#[test]
fn trouble_has_status_2() {
    diff(":a :p :b .\n:a :p .\n", "", "").ends(2, &["old.ttl", "line 3"]);
    assert_eq!(diff(":a :p [] .", "", "-f sparql").ends(2, &["blank nodes"]).stdout, "");
    let home = Sandbox::new();
    home.run("diff a.ttl b.ttl").ends(2, &["cannot read a.ttl"]);
    home.run("diff a.ttl").ends(2, &["NEW"]);
    home.run("diff").ends(2, &["run `ehri-kg convert --all` first"]);
}

#[test]
fn a_run_keeps_exactly_what_it_changes() {
    let depot = Depot::built();
    depot.home.run("diff").ends(0, &["no change of the graph"]);
    let whole = || triples(&depot.home.read("kg/allWithExtras.ttl"));
    let mut patched = whole();
    let mut check = |flags: &str, counts: &str| {
        depot.convert(flags).succeeds();
        apply(&depot.home.run("diff -f patch").ends(1, &[]).stdout, &mut patched);
        assert_eq!(patched, whole());
        let summary = depot.home.run("diff").stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(summary.contains(counts), "{summary}");
    };
    // All later boxes move to other pages, and the shelf's triple stays since they give it too.
    depot.portal.data().items("boxes").remove(0);
    check("--refresh", "0 triple(s) added, 2 removed entity added removed boxes 0 2");

    // The change of a run that fails counts for the next one.
    depot.portal.data().items("boxes")[5]["title"] = json!("New");
    depot.portal.data().files.insert("/notes.ttl".into(), "not Turtle".into());
    depot.convert("--refresh").ends(1, &[]);
    depot.portal.data().files.insert("/notes.ttl".into(), "<urn:a> <urn:b> [] .".into());
    check("", "extras 1 3 boxes 1 1");

    depot.home.write("boxes.shexml", depot.home.read("boxes.shexml").replace("a :Shelf", "a :Rack"));
    check("--offline --memory 1K", "class added removed :Rack 3 0 :Shelf 3 0 property added removed rdf:type 3 0");
    let config = depot.home.read("ehri-kg.toml");
    let (start, end) = (config.find("[[entity]]\nname = \"shelves\"").unwrap(), config.find("[[extra]]").unwrap());
    depot.home.write("ehri-kg.toml", format!("changes.keep-days = 0\n{}{}", &config[..start], &config[end..]));
    check("--offline", "shelves 0 6");
    let kept = files_in(&depot.home.path("kg/.ehri-kg/changes"));
    assert_eq!(kept, ["baseline-5/parts.list", "change_5.rdfp", "versions.ledger"]);
}

#[test]
fn a_change_from_files_that_are_gone_has_no_patch() {
    let depot = Depot::built();
    std::fs::remove_file(depot.home.path("kg/boxes/boxes_1.ttl")).unwrap();
    depot.portal.data().items("boxes")[0]["title"] = json!("New");
    depot.convert("--refresh").succeeds();
    depot.home.run("diff").ends(2, &["has no patch for its last change"]);
}

#[test]
fn the_manual_shows_what_it_prints() {
    let manual = std::fs::read_to_string(repository("docs/sync.md")).unwrap();
    let block = |fence: &str| manual.split_once(&format!("```{fence}\n")).unwrap().1.split("```").next().unwrap();
    assert_eq!(diff(block("ttl old.ttl"), block("ttl new.ttl"), "").ends(1, &[]).stdout, block("text"));
}
