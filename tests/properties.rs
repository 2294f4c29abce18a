//! Seeded properties: text survives, and two routes to a graph agree.

use std::collections::BTreeSet;

use fastrand::Rng;
use oxrdf::{Literal, Term};
use oxrdfio::{JsonLdProfileSet, RdfFormat};
use serde_json::json;

use crate::support::mapping::PREFIXES;
use crate::support::{Sandbox, graph, parse};

const AWKWARD: [&str; 40] = [
    "\"",
    "\\",
    "\n",
    "\r",
    "\r\n",
    "\t",
    " ",
    "  ",
    "<",
    ">",
    "&",
    "&quot;",
    "]]>",
    "#",
    "?",
    "%",
    "%41",
    "%zz",
    "/",
    "..",
    ".",
    ",",
    ";",
    "|",
    ":",
    "_:",
    "@",
    "[",
    "{",
    "}",
    "'",
    "-",
    "é",
    "ירושלים",
    "😀",
    "\u{FFFD}",
    "\u{E000}",
    "\u{2028}",
    "\u{FEFF}",
    "http://example.org/",
];

/// With `is_for_xml`, only what XML 1.0 can hold.
fn text(random: &mut Rng, is_for_xml: bool) -> String {
    let length = random.usize(1..13);
    let part = |_| match random.u8(..10) {
        0 if !is_for_xml => random.char('\0'..'\u{A1}').to_string(),
        1 if !is_for_xml => random.char(..).to_string(),
        0..5 => random.alphanumeric().to_string(),
        _ => random.choice(AWKWARD).unwrap().to_owned(),
    };
    (0..length).map(part).collect()
}

fn percent_decoded(text: &str) -> Vec<u8> {
    percent_encoding::percent_decode_str(text).collect()
}

#[test]
fn any_text_in_any_position_comes_back_the_same_in_every_format() {
    let mapping = "PREFIX q: <http://example.org/q?x=> PREFIX h: <http://example.org/h#>
        SOURCE s <s.json> ITERATOR i <jsonpath: $[*]> { FIELD t <[*]> }
        :Row :[s.i.index()] { :bare [s.i.t] ; :tagged [s.i.t] @en ; :typed [s.i.t] :d ; :path :[s.i.t] ; :query q:[s.i.t] ; :hash h:[s.i.t] ;
            :byTag \"x\" @[s.i.t] ; :byType \"x\" :[s.i.t] ; :blank _:[s.i.t] }
        :Subject :[\"s/\" + s.i.t] { :row :[s.i.index()] }";
    let json_ld = RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() };
    for (seed, formats) in [
        (1, [("nt", RdfFormat::NTriples), ("ttl", RdfFormat::Turtle), ("jsonld", json_ld)]),
        (2, [("nq", RdfFormat::NQuads), ("trig", RdfFormat::TriG), ("rdf", RdfFormat::RdfXml)]),
    ] {
        let mut random = Rng::with_seed(seed);
        let texts: Vec<String> = (0..1000).map(|_| text(&mut random, seed == 2)).collect();
        let sandbox =
            Sandbox::with(&[("s.json", &json!(texts).to_string()), ("m.shexml", &format!("{PREFIXES}{mapping}"))]);
        let graphs = formats
            .map(|(name, format)| parse(&sandbox.run(&format!("map -m m.shexml -f {name}")).succeeds().stdout, format));
        let as_set = |quads: &[oxrdf::Quad]| quads.iter().map(ToString::to_string).collect::<BTreeSet<_>>();
        for (other, (name, _)) in graphs.iter().zip(formats) {
            assert_eq!(
                as_set(other).symmetric_difference(&as_set(&graphs[0])).take(2).collect::<Vec<_>>(),
                [""; 0],
                "{name}"
            );
            assert_eq!(other.len(), 10 * texts.len());
        }
        for quad in graphs[0].iter().filter(|quad| !quad.predicate.as_str().ends_with("row")) {
            let text = &texts[quad.subject.to_string()["<http://example.org/".len()..]
                .trim_end_matches('>')
                .parse::<usize>()
                .unwrap()];
            match (quad.predicate.as_str().rsplit('/').next().unwrap(), &quad.object) {
                ("bare" | "tagged" | "typed", Term::Literal(literal)) => assert_eq!(literal.value(), text),
                ("bare", Term::NamedNode(iri)) => assert_eq!(iri.as_str(), text),
                ("path" | "query" | "hash", Term::NamedNode(iri)) => {
                    assert!(percent_decoded(iri.as_str()).ends_with(&percent_decoded(text)), "{iri}")
                }
                ("byTag" | "byType", Term::Literal(literal)) => assert_eq!(literal.value(), "x"),
                (name, object) => assert!(name == "blank" && object.is_blank_node(), "{quad}"),
            }
        }
    }
}

/// Large enough to be cut into many pieces, at places that the text makes awkward.
#[test]
fn any_text_survives_every_reader_and_its_cuts() {
    let mut random = Rng::with_seed(3);
    let texts: Vec<String> = (0..12_000).map(|_| text(&mut random, true) + &text(&mut random, true)).collect();
    let each = |spell: &dyn Fn(usize, &str) -> String, between: &str| {
        texts.iter().enumerate().map(|(id, text)| spell(id, text)).collect::<Vec<_>>().join(between)
    };
    let as_json = |id, text: &str| json!({"id": id, "t": text}).to_string();
    let as_xml = |id, text: &str| {
        let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\r', "&#13;");
        format!("<row a='/>'><!-- </row> --><id><![CDATA[{id}]]></id><t>{escaped}</t></row>")
    };
    let literal = |text| Literal::new_language_tagged_literal_unchecked(text, "en");
    let triple = |(id, text)| format!("<http://example.org/{id}> <http://example.org/p> {}", literal(text));
    let expected: BTreeSet<_> = texts.iter().enumerate().map(triple).collect();
    for (file, query, content) in [
        (
            "s.csv",
            "csvperrow",
            format!("id,t\r\n{}", each(&|id, text| format!("{id},\"{}\"", text.replace('"', "\"\"")), "\r\n")),
        ),
        (
            "s.json",
            "jsonpath: $.a.rows[*]",
            format!(r#"{{"x": [1, 2], "a": {{"rows": [{}], "y": "],"}}}}"#, each(&as_json, ",")),
        ),
        ("s.jsonl", "jsonpath: $", each(&as_json, "\n")),
        (
            "s.xml",
            "xpath: //row",
            format!("<?xml version='1.0'?><r xmlns='urn:x'><in>{}</in></r>", each(&as_xml, "\n")),
        ),
    ] {
        let sandbox = Sandbox::with(&[(file, &content)]);
        let mapping = format!(
            "SOURCE s <{file}> ITERATOR i <{query}> {{ FIELD id <id> FIELD t <t> }} :R :[s.i.id IF s.i.id = s.i.index()] {{ :p [s.i.t] @en }}"
        );
        assert!(graph(&sandbox.map(&mapping, "").succeeds().stdout, RdfFormat::TriG) == expected, "{file}");

        // A fault far into the file is still named by its own line.
        let end = content.floor_char_boundary(content.len() - 50);
        sandbox.write(file, [&content.as_bytes()[..end], b"\xFF", &content.as_bytes()[end..]].concat());
        sandbox.map(&mapping, "").ends(1, &[&format!("{file}:{}:", content[..end].matches('\n').count() + 1)]);
    }
}

#[test]
fn threads_and_memory_change_no_byte() {
    let mut random = Rng::with_seed(4);
    let mut table = |rows: usize| {
        (0..rows).fold("id,key,note\n".to_owned(), |text, _| {
            text + &format!("{},{},{}\n", random.u32(..6000), random.u32(..3000), "n".repeat(random.usize(..30)))
        })
    };
    let sandbox = Sandbox::with(&[("a.csv", &table(12_000)), ("b.csv", &table(3000))]);
    let rows = "SOURCE a <a.csv> SOURCE b <b.csv> ITERATOR i <csvperrow> { FIELD id <id> FIELD key <key> FIELD note <note> } AUTOINCREMENT n <1>";
    for shapes in [
        "EXPRESSION j <a.i JOIN b.i ON a.i.key = b.i.key> :g [[ :A :[a.i.id] { a :A ; :p :[j.id] ; :q [b.i.id UNION a.i.key SUBSTITUTING b.i.key] } ]]",
        ":A :[a.i.id] { :at [a.i.index()] ; :has @:N ; :list [a.i.key AS RDFList] } :N _:[n] { :note [a.i.note] }",
    ] {
        let mapping = format!("{rows} {shapes}");
        let expected = sandbox.map(&mapping, "--jobs 1").succeeds().stdout;
        let quads = parse(&expected, RdfFormat::TriG);
        assert!(quads.len() > 30_000 && quads.iter().collect::<std::collections::HashSet<_>>().len() == quads.len());
        assert!(sandbox.map(&mapping, "--jobs 7").succeeds().stdout == expected);
        assert!(sandbox.map(&mapping, "--jobs 2 --memory 1K").succeeds().stdout == expected);
        sandbox.map(&mapping, "--jobs 3 --memory 300K -o out").succeeds();
        assert!(sandbox.read("out") == expected);
    }
}
