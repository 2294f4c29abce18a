//! Each folder in `cases/` has a mapping, its input, optional `flags`, and the expected graph or message.

use std::fs;

use oxrdfio::RdfFormat;

use crate::support::{Sandbox, graph, repository};

#[test]
fn each_case_gives_its_graph_or_message() {
    let cases: Vec<_> = fs::read_dir(repository("tests/cases")).unwrap().map(|case| case.unwrap().path()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let read = |name: &str| fs::read_to_string(case.join(name));
        let run = Sandbox::copy_of(&case)
            .run(&format!("map -m mapping.shexml -f N-Quads {}", read("flags").unwrap_or_default()));
        if let Ok(words) = read("expected.err") {
            assert!(
                matches!(run.status, Some(1 | 2)) && words.lines().all(|word| run.stderr.contains(word)),
                "{case:?}: {run:?}"
            );
        } else {
            let expected = graph(&read("expected.nq").unwrap(), RdfFormat::NQuads);
            assert_eq!(graph(&run.succeeds().stdout, RdfFormat::NQuads), expected, "{case:?}");
        }
    }
}
