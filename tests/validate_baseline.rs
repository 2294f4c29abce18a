//! `validate --baseline`: which violations count as known.

use crate::support::Sandbox;
use crate::validate::{PREFIXES, shacl};

#[test]
fn a_baseline_accepts_known_violations_whatever_their_blank_nodes_and_messages() {
    let shapes = |message: &str| {
        format!(
            "{PREFIXES} :S sh:targetSubjectsOf :p ; sh:property [ sh:path :p ; sh:datatype xsd:integer ; sh:message '{message}' ],
                [ sh:path ( :p [ sh:inversePath :q ] ) ; sh:maxCount 0 ] ."
        )
    };
    let sandbox = Sandbox::with(&[("s.ttl", &shapes("one"))]);
    let run = |data: &str, options: &str| {
        sandbox.write("d.ttl", format!("{PREFIXES}{data}"));
        sandbox.run(&format!("validate --shapes s.ttl --data d.ttl {options}"))
    };
    run(":a :p 'x' . [] :p 'y' . :b :p 1 . :c :q 1 .", "--report known.ttl").ends(1, &[]);
    sandbox.write("s.ttl", shapes("two"));
    for (data, status, counts) in [
        (
            "[] :r 0 . _:other :p 'y' . :c :q 1 . :b :p 1 . :a :p 'x' .",
            0,
            "0 new violations, 3 known and accepted, 0 gone",
        ),
        (":a :p 'x' .", 0, "0 new violations, 1 known and accepted, 2 gone"),
        (":a :p 'x', 'z' .", 1, "1 new violation, 1 known and accepted, 2 gone"),
        ("[] :p 'y' . [] :p 'y' .", 1, "1 new violation, 1 known and accepted, 2 gone"),
    ] {
        let run = run(data, "--baseline known.ttl --report known.ttl").ends(status, &["stays as it was"]);
        assert!(run.stdout.contains(counts), "{data}: {run:?}");
    }
    run(":a :p 1 .", "--baseline s.ttl").ends(2, &["s.ttl is no SHACL report"]);
    run(":a :p 1 .", "--baseline missing.ttl").ends(2, &["missing.ttl"]);
}

#[test]
fn a_baseline_tells_apart_the_constraints_of_one_shape() {
    let lacks = |name: &str| format!("sh:select 'SELECT $this {{ FILTER NOT EXISTS {{ $this a :{name} }} }}'");
    let (a, b) = (lacks("A"), lacks("B"));
    let has =
        "sh:path <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> ; sh:qualifiedMinCount 1 ; sh:qualifiedValueShape";
    for constraints in [
        "sh:class :A, :B".to_owned(),
        "sh:node [ sh:class :A ], [ sh:class :B ]".into(),
        "sh:or ( [ sh:class :A ] [ sh:class :C ] ), ( [ sh:class :B ] [ sh:class :C ] )".into(),
        format!("sh:property [ {has} [ sh:hasValue :A ] ], [ {has} [ sh:hasValue :B ] ]"),
        format!("sh:sparql [ {a} ], [ {b} ]"),
        format!("sh:sparql :HasA, :HasB . :HasA {a} . :HasB {b}"),
    ] {
        let (sandbox, run) = shacl(&format!(":S sh:targetNode :a ; {constraints} ."), ":a a :A .");
        run.ends(1, &[]);
        let nightly = "validate --shapes s.ttl --data d.ttl --baseline r.ttl";
        sandbox.run(nightly).ends(0, &[]);
        sandbox.write("d.ttl", format!("{PREFIXES}:a a :B ."));
        assert!(sandbox.run(nightly).ends(1, &[]).stdout.contains("1 new violation, 0 known"), "{constraints}");
    }
}
