//! The folder's index: when it is made, and that it never answers for another graph.

use std::fs;
use std::process::Stdio;

use oxrdfio::RdfFormat::{NTriples, Turtle};

use crate::support::{Sandbox, graph};

const INDEX: &str = "kg/.ehri-kg/index/graph.index";
const ALL: &str = "CONSTRUCT WHERE { ?s ?p ?o }";

/// Asserts that the index has the triples of `file`, and says whether it had to be made.
#[track_caller]
fn is_made_for(sandbox: &Sandbox, file: &str) -> bool {
    let run = sandbox.run_with("query -f nt", ALL).succeeds();
    assert_eq!(graph(&run.stdout, NTriples), graph(&sandbox.read(file), Turtle));
    run.stderr.contains("indexing")
}

fn rename_a_property(sandbox: &Sandbox, old: &str, new: &str) {
    sandbox.write("templates/countries.shexml", sandbox.read("templates/countries.shexml").replace(old, new));
}

#[test]
fn it_is_made_when_first_needed_and_again_when_the_graph_changes() {
    let sandbox = Sandbox::sample_project();
    let is_made = || is_made_for(&sandbox, "kg/allWithExtras.ttl");
    assert_eq!([is_made(), is_made()], [true, false]);
    sandbox.run("convert --all --sample").succeeds();
    assert!(!is_made());
    rename_a_property(&sandbox, "ehri:archivalHistory", "ehri:past");
    sandbox.run("convert --all --sample").succeeds();
    assert_eq!([is_made(), is_made()], [true, false]);

    let copy = Sandbox::copy_of(&sandbox.path(""));
    assert!(!is_made_for(&copy, "kg/allWithExtras.ttl"));
    sandbox.run("clean").succeeds();
    assert!(!sandbox.path("kg/.ehri-kg/index").exists());
    sandbox.run_with("query", ALL).ends(1, &["has no graph", "ehri-kg convert"]);
}

#[test]
fn any_damage_is_noticed() {
    let (sandbox, mut random) = (Sandbox::sample_project(), fastrand::Rng::with_seed(1));
    is_made_for(&sandbox, "kg/allWithExtras.ttl");
    for round in 0..6 {
        let mut bytes = fs::read(sandbox.path(INDEX)).unwrap();
        let at = random.usize(..bytes.len());
        if round % 2 == 0 {
            bytes[at] ^= 1
        } else {
            bytes.truncate(at)
        }
        fs::write(sandbox.path(INDEX), bytes).unwrap();
        assert!(is_made_for(&sandbox, "kg/allWithExtras.ttl"));
    }
    sandbox.write("kg/.ehri-kg/index/marker.json", "{");
    assert!(is_made_for(&sandbox, "kg/allWithExtras.ttl"));
}

#[test]
fn it_has_whatever_merged_files_there_are() {
    let sandbox = Sandbox::new();
    sandbox.run("convert --entity countries --sample").succeeds();
    is_made_for(&sandbox, "kg/countries.ttl");
    sandbox.run("convert --all --sample --no-extras").succeeds();
    is_made_for(&sandbox, "kg/all.ttl");
    sandbox.run("convert --all --sample").succeeds();
    fs::remove_file(sandbox.path("kg/holdings.ttl")).unwrap();
    is_made_for(&sandbox, "kg/allWithExtras.ttl");
    // Turtle that `convert` would not write.
    sandbox.write("kg/allWithExtras.ttl", sandbox.read("kg/allWithExtras.ttl") + "<urn:a> <urn:b> 1, '''x\ny''' .");
    is_made_for(&sandbox, "kg/allWithExtras.ttl");
}

#[test]
fn a_folder_in_which_it_cannot_be_kept_is_still_read() {
    let sandbox = Sandbox::sample_project();
    sandbox.write("kg/.ehri-kg/index", "a file in the way");
    let run = sandbox.run_with("query", "ASK { ?s a ehri:Country }").ends(0, &["for this run only"]);
    assert_eq!(run.stdout, "true\n");
}

#[test]
fn queries_that_run_beside_convert_see_the_old_graph_or_the_new() {
    let sandbox = Sandbox::sample_project();
    let count = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }";
    let expected = sandbox.run_with("query", count).succeeds().stdout;
    for (old, new) in [("ehri:archivalHistory", "ehri:a"), ("ehri:a ", "ehri:b "), ("ehri:b ", "ehri:c ")] {
        rename_a_property(&sandbox, old, new);
        let mut convert =
            sandbox.command("convert --all --sample").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while convert.try_wait().unwrap().is_none() {
            std::thread::scope(|scope| {
                for _ in 0..2 {
                    scope.spawn(|| assert_eq!(sandbox.run_with("query", count).succeeds().stdout, expected));
                }
            });
        }
        assert!(convert.wait().unwrap().success());
    }
}
