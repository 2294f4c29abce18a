//! `why`: where the triples of a resource come from.

use oxrdfio::RdfFormat::Turtle;
use serde_json::json;

use crate::support::{Sandbox, parse};

const BOXES: &str = r#"PREFIX : <http://example.org/>
SOURCE store <boxes.json>
SOURCE plan <rooms.csv>
ITERATOR boxes <jsonpath: $[*]> { FIELD id <id> FIELD notes <notes[*]> FIELD lang <lang> FIELD room <room> }
ITERATOR rooms <csvperrow> { FIELD code <code> FIELD floor <floor> }
:Box :[store.boxes.id] {
    :note [store.boxes.notes] @[store.boxes.lang] ;
    :notes [store.boxes.notes AS RDFList] ;
    :floor [floors.floor] ;
}
:Room :[store.boxes.room] { a :Room }
EXPRESSION floors <store.boxes JOIN plan.rooms ON store.boxes.room = plan.rooms.code>
"#;

fn boxes() -> Sandbox {
    let record =
        |number| json!({"id": format!("b{number}"), "notes": ["one", "\u{1b}[2J"], "lang": "en", "room": "r2"});
    let records = json!(Vec::from_iter((1..=25).map(record))).to_string();
    Sandbox::with(&[("boxes.shexml", BOXES), ("boxes.json", &records), ("rooms.csv", "code,floor\nr1,1st\nr2,2nd\n")])
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "this:\n{part}\nis not in:\n{text}");
}

#[test]
fn a_triple_has_its_line_its_record_and_only_its_own_values() {
    let printed = boxes().run("why -m boxes.shexml :b2").succeeds().stdout;
    assert_has(
        &printed,
        r#":note "one"@en
  boxes.shexml:7 from boxes.json, record 2 (b2)
    boxes.id <id> = "b2"
    boxes.notes <notes[*]> = "one"
    boxes.lang <lang> = "en"
"#,
    );
    assert_has(&printed, "boxes.notes <notes[*]> = \"one\", \"\u{FFFD}[2J\"\n");
    assert_has(&printed, "rooms.floor <floor> = \"2nd\" from rooms.csv, ");
    assert!(!printed.contains('\u{1b}'));
}

#[test]
fn a_triple_of_many_records_names_the_first_and_counts_the_rest() {
    let printed = boxes().run("why -m boxes.shexml :r2 a").succeeds().stdout;
    assert_eq!(printed.matches("boxes.shexml:11 from").count(), 10);
    assert_has(&printed, "record 10 (b10)\n    boxes.room <room> = \"r2\"\n  … and 15 more\n");
}

#[test]
fn every_triple_of_the_sample_is_explained() {
    let sandbox = Sandbox::sample_project();
    let mut counts = std::collections::BTreeMap::<_, usize>::new();
    for quad in parse(&sandbox.read("kg/allWithExtras.ttl"), Turtle) {
        *counts.entry(quad.subject.to_string()).or_default() += 1;
    }
    // The languages are many, and all alike.
    counts.retain(|subject, _| !subject.contains("/languages/") || subject.contains("/deu"));
    assert!(counts.len() > 30);
    for (subject, count) in counts {
        let run = sandbox.run(&format!("why {subject}")).succeeds();
        assert_eq!((run.stdout.matches("\n\n").count(), &*run.stderr), (count, ""), "{}", run.stdout);
    }
}

#[test]
fn a_resource_has_the_names_that_show_takes() {
    let sandbox = Sandbox::sample_project();
    let iri = "http://lod.ehri-project-test.eu/countries/xa";
    for name in [iri, &format!("<{iri}>"), "country:xa", "countries/xa", "http://localhost:8080/countries/xa.html"] {
        let printed = sandbox.run(&format!("why {name} rico:name")).succeeds().stdout;
        assert_has(&printed, "rico:name \"Example Land\"@en\n  templates/countries.shexml:22 from ");
        assert_has(&printed, "countries_1.json, record 1 (xa)");
        assert!(!printed.contains("rdf:type"));
    }
    assert_has(&sandbox.run("why agent2:000001 a").succeeds().stdout, "templates/people.shexml");
    sandbox.run("why country:zz").ends(1, &["no triple has the subject country:zz"]);
    sandbox.run("why country:xa rico:title").ends(1, &["and the predicate rico:title"]);
    Sandbox::new().run("why country:xa").ends(1, &["has no graph"]);
}

#[test]
fn a_triple_of_an_extra_has_its_line_and_its_iri_before_rewriting() {
    let printed = Sandbox::sample_project().run("why vocabularies/ehri-terms/1 skos:prefLabel").succeeds().stdout;
    assert_has(&printed, "ehri_terms.ttl:4\n    subject = \"http://data.ehri-project.eu/vocabularies/ehri-terms/1\"");
}

#[test]
fn a_graph_that_is_older_than_its_template_is_named() {
    let (sandbox, template) = (Sandbox::sample_project(), "templates/countries.shexml");
    sandbox.write(template, sandbox.read(template).replace("rico:name", "rico:title"));
    sandbox.run("why country:xa").ends(0, &["the graph is older than the templates or the data of countries."]);
}

#[cfg(unix)]
#[test]
fn a_record_that_sync_has_changed_is_explained_while_sync_runs() {
    let live = crate::support::live::Live::new();
    let _running = live.follow("");
    live.portal.data().retitle(23, "Changed");
    live.wait_for_fresh_graph();
    assert_has(&live.home.run("why :b23 :title").succeeds().stdout, "items.title <title> = \"Changed\"");
}

#[test]
fn pages_that_only_repeat_a_triple_are_counted_and_not_mapped() {
    let sandbox = Sandbox::new();
    for number in 1..=13 {
        let paging = json!({"hasNextPage": number < 13});
        let page = json!({"data": {"countries": {"items": [{"id": "xa", "name": "Same"}], "pageInfo": paging}}});
        sandbox.write(&format!("kg/countries/countries_{number}.json"), page.to_string());
    }
    sandbox.run("init").succeeds();
    std::fs::remove_dir_all(sandbox.path("schemas")).unwrap();
    sandbox.run("convert --entity countries --offline --no-extras").succeeds();
    let printed = sandbox.run("why country:xa rico:name").succeeds().stdout;
    assert_has(&printed, "countries_10.json");
    assert_has(&printed, "3 more page(s) repeat");
}
