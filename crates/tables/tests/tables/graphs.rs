use ehri_kg_tables::RdfFiles;

use crate::{assert_fails, first_lines, lines};

const BOXES: &str = r#"<z9> <name> "Letters"@en ; <shelf> 01 ; <in> [ <name> "Attic" ] .
    <1940a> <name> "Maps" ; <shelf> 1.10 ; <in> <urn:room:cellar> .
    <m#part> <name> "Deeds" ."#;

fn graph(files: &[(&str, &str)]) -> RdfFiles {
    let mut graph = RdfFiles::new(2);
    for (name, text) in files {
        graph.load(name, "http://example.org/", &mut text.as_bytes()).unwrap();
    }
    graph
}

fn select(files: &[(&str, &str)], query: &str) -> Result<Vec<String>, String> {
    lines(|rows| graph(files).select(query, rows))
}

fn boxes(query: &str) -> Result<Vec<String>, String> {
    select(&[("boxes", BOXES)], query)
}

#[test]
fn rows_follow_the_document() {
    let query = "SELECT ?s ?name ?n { ?s <name> ?name OPTIONAL { ?s <shelf> ?n } FILTER isIRI(?s) }";
    let expected = ["s|name|n", "z9|Letters|01", "1940a|Maps|1.10", "part|Deeds|∅"];
    assert_eq!(boxes(query).unwrap(), expected);
    let start = first_lines(2, |rows| graph(&[("boxes", BOXES)]).select(query, rows));
    assert_eq!(start.unwrap(), expected[..2]);
    assert_eq!(boxes("SELECT ?s { ?s <none> ?o }").unwrap(), ["s"]);
    assert_eq!(boxes("SELECT ?o { <1940a> <in> ?o }").unwrap(), ["o", "cellar"]);
}

#[test]
fn numbers_keep_their_lexical_form_and_still_count() {
    let query = "SELECT (CONCAT(STR(?s), '/', STR(?n)) AS ?a) (?n AS ?b) (?n + 1 AS ?c)
        { ?s <shelf> ?n FILTER (?n >= 1) } ORDER BY DESC(?n * 2)";
    assert_eq!(boxes(query).unwrap()[1..], ["http://example.org/1940a/1.10|1.10|2.1", "http://example.org/z9/01|01|2"]);
}

#[test]
fn every_run_gives_the_same_rows() {
    let query = "SELECT ?v (BNODE() AS ?new) {
        { [] <name> ?v } UNION { ?s <in>/<name> ?v } UNION { [] <in> ?v }
        UNION { SELECT (COUNT(*) AS ?v) { ?s ?p ?o } GROUP BY STR(?p) }
        UNION { SELECT ?v { ?s <shelf> ?v } ORDER BY (-?v) LIMIT 1 } }";
    let first = boxes(query).unwrap();
    assert_eq!(first.len(), 12);
    for _ in 0..20 {
        assert_eq!(boxes(query).unwrap(), first);
    }
}

#[test]
fn files_share_no_blank_nodes() {
    let files = [("a.ttl", "_:x <p> 1 ."), ("b.ttl", "_:x <p> 1 .")];
    let found = select(&files, "SELECT DISTINCT ?s { ?s ?p ?o }").unwrap();
    assert_eq!(found.len(), 3);
}

#[test]
fn the_extension_tells_the_format() {
    let xml = r#"<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <r:Description r:about="a"><r:value>xml</r:value></r:Description></r:RDF>"#;
    let files = [
        ("a.OWL", xml),
        ("b.jsonld?v=1", r#"{"@id": "b", "http://example.org/p": "json"}"#),
        ("c.trig", "<g> { <c> <p> 'trig' }"),
        ("d.data", "\u{feff}<d> <p> 'turtle' ."),
    ];
    let all = select(&files, "SELECT ?o { ?s ?p ?o }").unwrap();
    assert_eq!(all, ["o", "xml", "json", "trig", "turtle"]);
    let named = select(&files, "SELECT ?g ?o { GRAPH ?g { ?s ?p ?o } }").unwrap();
    assert_eq!(named, ["g|o", "g|trig"]);
}

#[test]
fn mistakes_are_errors() {
    assert_fails(boxes("# SELECT\nPREFIX a: <b#> ASK {}"), "must be a SPARQL SELECT");
    assert_fails(boxes("SELECT * { ?s"), "not valid SPARQL");
    assert_fails(boxes("SELECT * { SERVICE SILENT <urn:x> { ?s ?p ?o } }"), "SERVICE");
    let nested = |depth| format!("SELECT * {}{}", "{".repeat(depth), "}".repeat(depth));
    assert!(boxes(&nested(64)).is_ok());
    assert_fails(boxes(&nested(100_000)), "more than 64 deep");
    let broken = lines(|_| RdfFiles::new(1).load("a.ttl", "urn:a", &mut "\n<urn:a> .".as_bytes()));
    assert_fails(broken, "line 2");
}
