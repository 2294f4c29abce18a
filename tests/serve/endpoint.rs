//! `/sparql`, and the page for queries.

use super::{links, serve};
use crate::support::Sandbox;
use crate::support::server::{Server, escaped};
use crate::support::site::{Response, Site};

const DATA: &str = ":b1 :note '=1+1' .";
const QUERY: &str = "SELECT ?note { :b1 :note ?note }";
const FORM: &str = "Content-Type: application/x-www-form-urlencoded";
const DIRECT: &str = "Content-Type: application/sparql-query; charset=UTF-8";

#[test]
fn a_query_can_be_sent_in_three_ways_and_answered_in_each_format() {
    let server = serve(DATA, "");
    let (csv, form) = ("Accept: text/csv", format!("query={}", escaped(QUERY)));
    for reply in [
        server.query(QUERY, &[csv]),
        server.ask("POST /sparql", &[csv, FORM], &form),
        server.ask("POST /sparql", &[csv, DIRECT], QUERY),
    ] {
        assert_eq!(reply.text(), "note\r\n=1+1\r\n");
    }
    for (query, accept, media_type, words) in [
        (QUERY, "*/*", "application/sparql-results+json", r#""value":"=1+1""#),
        ("ASK {}", "application/sparql-results+xml", "application/sparql-results+xml", "<boolean>true"),
        ("DESCRIBE :b1", "*/*", "text/turtle", ":note"),
        (
            "DESCRIBE :b1",
            "application/sparql-results+json, application/rdf+xml;q=0.5",
            "application/rdf+xml",
            "rdf:RDF",
        ),
    ] {
        assert!(
            server.query(query, &[&format!("Accept: {accept}")]).is(200, &[words]).headers["content-type"]
                .starts_with(media_type)
        );
    }
    server.query(QUERY, &["Accept: text/turtle"]).is(406, &[]);
    server.get("/sparql", &[]).is(200, &["sparql-service-description#endpoint"]);
}

#[test]
fn the_parameters_choose_the_graphs() {
    let server = Server::start(
        Sandbox::with(&[("a.trig", "<urn:g> { <urn:s> <urn:p> 1 } <urn:h> { <urn:s> <urn:p> 2 }")]),
        "--data a.trig",
    );
    let ask = |query: &str, graphs: &str| {
        server.get(&format!("/sparql?query={}&{graphs}", escaped(query)), &["Accept: text/csv"]).text().to_owned()
    };
    assert_eq!(ask("SELECT ?o FROM <urn:g> { ?s ?p ?o }", "default-graph-uri=urn:h"), "o\r\n2\r\n");
    assert_eq!(ask("SELECT ?o { GRAPH ?g { ?s ?p ?o } }", "named-graph-uri=urn:g"), "o\r\n1\r\n");
}

#[test]
fn it_changes_nothing_and_fetches_nothing() {
    let (server, other) = (serve(DATA, ""), Site::start(|_| Response::ok("<urn:a> <urn:b> <urn:c> .")));
    server.ask("POST /sparql", &["Content-Type: application/sparql-update"], "CLEAR ALL").is(403, &["read-only"]);
    server.ask("POST /sparql", &[FORM], "update=CLEAR+ALL").is(403, &["read-only"]);
    server.query(&format!("LOAD <{}>", other.url), &[]).is(400, &["only be read"]);
    server
        .query(&format!("ASK {{ FILTER EXISTS {{ SERVICE SILENT <{}> {{ ?s ?p ?o }} }} }}", other.url), &[])
        .is(400, &["SERVICE"]);
    server.query(&format!("ASK FROM <{}> {{ ?s ?p ?o }}", other.url), &[]).is(200, &["false"]);
    assert!(other.requests().is_empty());
    server.get("/sparql?query=ASK%7B%7D&query=ASK%7B%7D", &[]).is(400, &["one query"]);
    server.ask("POST /sparql", &["Content-Type: text/plain"], QUERY).is(415, &[]);
}

#[test]
fn a_query_that_passes_a_limit_gets_an_error_and_the_next_one_an_answer() {
    let numbers = (0..2000).map(|number| number.to_string()).collect::<Vec<_>>().join(",");
    let data = format!("{DATA} :a :p {numbers} .");
    let doubled: String = (0..40).map(|at| format!("BIND (CONCAT(?t{at}, ?t{at}) AS ?t{})", at + 1)).collect();
    for (limit, query, status, words) in [
        (
            "--query-timeout 2",
            "SELECT (SUM(?x * ?y * ?z) AS ?n) { :a :p ?x, ?y, ?z }".into(),
            503,
            "limit of 2 seconds",
        ),
        (
            "--query-memory 20M",
            format!("SELECT (STRLEN(?t40) AS ?n) {{ BIND ('a' AS ?t0) {doubled} }}"),
            500,
            "20 MiB of memory",
        ),
        ("--answer-size 1M", "SELECT * { :a :p ?x, ?y }".into(), 500, "limit of 1 MiB"),
        ("", format!("ASK {{}} #{}", "x".repeat(1 << 20)), 413, "limit of 1 MiB"),
    ] {
        let server = serve(&data, limit);
        server.ask("POST /sparql", &[DIRECT], &query).is(status, &[words]);
        server.query(QUERY, &[]).is(200, &["=1+1"]);
    }
}

#[test]
fn the_page_shows_an_answer_or_the_place_of_the_mistake() {
    let server = serve(DATA, "");
    let page = |query: &str| server.page(&format!("/query?query={}", escaped(query)));
    let answer = page("SELECT * { ?box :note ?note }").is(200, &["1 row"]);
    assert_eq!(links(answer.text(), ":b1"), ["/b1.html"]);
    let download = server.page(&links(answer.text(), "CSV")[0]).is(200, &[",'=1+1"]);
    assert!(download.headers["content-disposition"].contains("answer.csv"));
    page("SELECT *\n{ ?é ?p ?o ?s }").is(400, &["Line 2:</span> { ?é ?p ?o <mark>?s</mark> }"]);
    let digits = "{ 0 1 2 3 4 5 6 7 8 9 10 }";
    page(&format!("SELECT * {{ VALUES ?a {digits} VALUES ?b {digits} VALUES ?c {digits} }}"))
        .is(200, &["only the first 1,000 rows"]);
}
