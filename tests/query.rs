//! `ehri-kg query` and `ehri-kg show`.

use oxrdfio::RdfFormat;

use crate::support::site::{Response, Site};
use crate::support::{Sandbox, graph};

const BOXES: &str = r#"PREFIX : <http://example.org/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
:b1 a :Box ; rdfs:label "Letters"@en, "Briefe"@de ; :shelf 01 ; :note "=1+1", "two\nlines\u001B[2J" ; :lid [ :colour "red" ] ; :owners (:x "y" :z "w") .
:b2 a :Box ; rdfs:label "מכתבים"@he ; :shelf -12.50 ; :nextTo :b1 ."#;

fn boxes() -> Sandbox {
    Sandbox::with(&[("boxes.ttl", BOXES)])
}

#[track_caller]
fn answer(options: &str, query: &str) -> String {
    boxes().run_with(&format!("query {options} --data boxes.ttl"), query).succeeds().stdout
}

#[test]
fn each_format_keeps_a_literal_as_it_is_written() {
    let query = "SELECT ?box ?shelf { ?box :shelf ?shelf } ORDER BY ?shelf";
    assert_eq!(answer("", query), "box,shelf\r\nhttp://example.org/b2,-12.50\r\nhttp://example.org/b1,01\r\n");
    assert_eq!(answer("-f TSV", query), "?box\t?shelf\n<http://example.org/b2>\t-12.50\n<http://example.org/b1>\t01\n");
    assert_eq!(answer("-f table", query), "box   shelf\n───  ──────\n:b2  -12.50\n:b1      01\n\n2 rows\n");
    let json: serde_json::Value = serde_json::from_str(&answer("-f json", query)).unwrap();
    assert_eq!(json["results"]["bindings"][1]["shelf"]["value"], "01");
    assert!(answer("-f xml", query).contains("XMLSchema#integer\">01</literal>"));
    assert!(answer("", "SELECT * { ?s ?p ?o }").starts_with("s,p,o"));
    assert_eq!(["ASK { :b1 a :Box }", "ASK { :b3 a :Box }"].map(|query| answer("", query)), ["true\n", "false\n"]);
}

#[test]
fn patterns_and_replacements_are_those_of_xpath() {
    for (expression, expected) in [
        (r"REGEX('é_1', '^\\w{1,255}$')", "true"),
        ("REGEX('a', '^[a-z-[aeiou]]$')", "false"),
        ("REPLACE('ab', '(a)', '$1_x')", "a_xb"),
        ("REPLACE('a.B', '.b', '$1', 'qi')", "a$1"),
        ("LANG(REPLACE('ab'@en, 'a', ''))", "en"),
        ("COALESCE(REGEX(1, '1'), 'no text')", "no text"),
    ] {
        assert_eq!(answer("", &format!("SELECT ({expression} AS ?x) {{}}")), format!("x\r\n{expected}\r\n"));
    }
}

#[test]
fn text_stays_text_in_a_spreadsheet_and_on_a_terminal() {
    let query = "SELECT ?note { :b1 :note ?note }";
    assert!(answer("-f csv", query).contains("\n'=1+1\r\n"));
    assert!(answer("-f table", query).contains("two↵lines\u{FFFD}[2J"));
    boxes().run_with("query -f xml --data boxes.ttl", query).ends(1, &["XML cannot hold", "JSON"]);
    assert!(!boxes().run("show :b1 --data boxes.ttl").succeeds().stdout.contains('\u{1b}'));
}

#[test]
fn a_graph_is_written_in_the_format_that_the_file_name_gives() {
    let sandbox = boxes();
    sandbox.write(
        "q.rq",
        "\u{FEFF}# Each triple is made twice.\r\nCONSTRUCT { ?box :on ?shelf } { ?box :shelf ?shelf . [] a :Box }",
    );
    let expected = graph("PREFIX : <http://example.org/> :b1 :on 01 . :b2 :on -12.50 .", RdfFormat::Turtle);
    for (file, format) in [("a.ttl", RdfFormat::Turtle), ("a.nt", RdfFormat::NTriples), ("a.rdf", RdfFormat::RdfXml)] {
        sandbox.run(&format!("query --file q.rq --data boxes.ttl -o {file}")).succeeds();
        assert_eq!(graph(&sandbox.read(file), format), expected);
    }
    sandbox.write(
        "b.rdf",
        "<r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xmlns:x='urn:x:'><x:Box/></r:RDF>",
    );
    assert_eq!(sandbox.run_with("query --data b.rdf", "ASK { [] a x:Box }").stdout, "true\n");
    assert!(answer("", "DESCRIBE :b1").contains(":colour \"red\""));
    sandbox.run("query --file q.rq --data boxes.ttl -o a.csv").ends(2, &["cannot write the answer as .csv"]);
    sandbox.run("query --file q.rq --data boxes.ttl -o boxes.ttl").ends(2, &["would replace"]);
    sandbox.run_with("query --data boxes.ttl -f turtle", "SELECT * {}").ends(2, &["table, csv, tsv, json and xml"]);
}

#[test]
fn a_mistake_is_shown_where_it_is() {
    for (query, words) in [
        ("SELECT * {\n  ?s ?p ?o\n  ?s ?q ?r }", &["query:3:3", "a full stop"][..]),
        ("SELECT * { ?s rdfss:label ?o }", &["query:1:15", "did you mean `rdfs`"]),
        ("SELECT * { FILTER CONTAIN('é', 'a') }", &["query:1:19", "\"CONTAIN\" is not expected"]),
        ("SELECT COUNT(*) { ?s ?p ?o }", &["query:1:8", "(COUNT(*) AS ?n)"]),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }", &["variables that it groups by"]),
        ("SELECT * { ?s ?p 'open }", &["ends too early"]),
        ("SELECT (:f(1) AS ?x) {}", &["<http://example.org/f> is not known"]),
        ("ASK { ?s ?p ?o FILTER REGEX(?o, 'a(?!b)') }", &["a(?!b)", "look-around"]),
        ("DELETE WHERE { ?s ?p ?o }", &["can only be read"]),
    ] {
        assert_eq!(boxes().run_with("query --data boxes.ttl", query).ends(2, words).stdout, "");
    }
    let sandbox = Sandbox::with(&[("bad.ttl", "<urn:a> <urn:b> <urn:c> .\n<urn:a> .")]);
    sandbox.run("query ASK{} --data bad.ttl").ends(1, &["bad.ttl", "line 2"]);
    sandbox.run("query ASK{} --data none.ttl").ends(1, &["none.ttl"]);
}

#[test]
fn service_reaches_only_the_address_that_is_allowed() {
    let rows = r#"{"head": {"vars": ["box", "price"]}, "results": {"bindings": [
        {"box": {"type": "uri", "value": "http://example.org/b2"}, "price": {"type": "literal", "value": "9"}}]}}"#;
    let site = Site::start(move |_| Response::ok(rows));
    let (sandbox, url) = (boxes(), format!("{}/sparql", site.url));
    let query = |service: &str| {
        format!("SELECT ?shelf ?price {{ ?box :shelf ?shelf SERVICE {service} {{ ?box :price ?price }} }}")
    };
    let allowed = format!("query --allow-service {url} --data boxes.ttl");
    sandbox.run_with("query --data boxes.ttl", &query(&format!("SILENT <{url}>"))).ends(2, &["--allow-service"]);
    sandbox.run_with(&allowed, &query(&format!("<{url}/other>"))).ends(2, &["--allow-service"]);
    sandbox.run_with(&allowed, &query("?box")).ends(2, &["needs an address"]);
    assert!(site.requests().is_empty());
    assert_eq!(
        sandbox.run_with(&allowed, &query(&format!("<{url}>"))).succeeds().stdout,
        "shelf,price\r\n-12.50,9\r\n"
    );
    assert!(site.requests()[0].parameter("query").unwrap().contains("<http://example.org/price>"));
}

#[test]
fn show_prints_a_resource_and_what_points_to_it() {
    let sandbox = boxes();
    for name in [":b1", "b1", "<http://example.org/b1>", "http://example.org/b1", "http://127.0.0.1:8080/b1.html"] {
        let shown = sandbox.run(&format!("show --language de --data boxes.ttl {name}")).succeeds().stdout;
        assert!(shown.starts_with("Briefe @de\n<http://example.org/b1>\na Box  :Box\n"), "{shown}");
        assert!(shown.contains("Lid  :lid\n  Colour  :colour\n    red\n"), "{shown}");
        assert!(shown.contains("  In order  rdf:first\n    x  :x\n    y\n    z  :z\n    w\n"), "{shown}");
        assert!(shown.ends_with("What points here\n  Next to  :nextTo\n    מכתבים  :b2\n"), "{shown}");
    }
    sandbox.run("show :b3 --data boxes.ttl").ends(1, &["nothing about :b3"]);
}
