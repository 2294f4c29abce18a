//! Planning must not change an answer. Random queries are compared with spareval's own reading of them, with no
//! optimisation, on a plain set of quads.

use ehri_kg_graph::{Builder, Document, Graph};
use ehri_kg_io::File;
use ehri_kg_rdf::RdfReader;
use ehri_kg_sparql::{Query, QueryResults};
use fastrand::Rng;
use oxrdf::{BlankNode, Dataset, GraphName, Literal, NamedNode, Quad, Term, Variable};
use spareval::QueryEvaluator;

const PROLOGUE: &str = "PREFIX : <urn:x:> ";
const NODES: [&str; 5] = [":a", ":b", ":c", ":d", ":p"];
const PREDICATES: [&str; 3] = [":p", ":q", ":r"];
const LITERALS: [&str; 5] = ["1", "2", "1.5", "'a'", "'a'@en"];
const VARIABLES: [&str; 5] = ["?v", "?w", "?x", "?y", "?z"];

fn index(trig: &str) -> Graph {
    let mut builder = Builder::in_memory();
    let text = format!("{PROLOGUE}{trig}");
    builder.read(Document { name: "data.trig", base_iri: "urn:x:", text: text.as_bytes() }).unwrap();
    builder.finish()
}

fn parse(query: &str) -> Query {
    Query::parse(&File::named("query", &format!("{PROLOGUE}{query}")), None, &[]).unwrap()
}

fn rows(results: QueryResults) -> Vec<String> {
    let QueryResults::Solutions(solutions) = results else { panic!("the query is no SELECT") };
    let cells = |row: &[Option<Term>]| {
        row.iter().map(|term| term.as_ref().map_or("-".into(), Term::to_string)).collect::<Vec<_>>()
    };
    solutions.map(|solution| cells(solution.unwrap().values()).join(" ")).collect()
}

fn answer(graph: &Graph, query: &Query) -> Vec<String> {
    query.run(graph, |results| Ok(rows(results))).unwrap()
}

struct Maker(Rng);

impl Maker {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.0.usize(..choices.len())].into()
    }

    fn object(&mut self) -> String {
        if self.0.u8(..3) == 0 { self.pick(&LITERALS) } else { self.pick(&NODES) }
    }

    fn data(&mut self) -> String {
        let statement = |_| {
            let (graph, subject) = (self.pick(&["", "", ":a", ":g"]), self.pick(&NODES));
            format!("{graph} {{ {subject} {} {} }}\n", self.pick(&PREDICATES), self.object())
        };
        (0..30).map(statement).collect()
    }

    fn triple(&mut self) -> String {
        let subject = if self.0.u8(..6) == 0 { self.pick(&[":a", ":none", "[]"]) } else { self.pick(&VARIABLES) };
        let predicate = match self.0.u8(..10) {
            0 => self.pick(&VARIABLES),
            1 => self.pick(&[":p+", ":p/:q", "^:r", "(:p|:q)+", ":q?", "!:p|:q"]),
            _ => self.pick(&PREDICATES),
        };
        let object = if self.0.u8(..5) == 0 { self.object() } else { self.pick(&VARIABLES) };
        format!("{subject} {predicate} {object} .")
    }

    fn test(&mut self, depth: u8) -> String {
        let [one, other] = [(); 2].map(|()| self.pick(&VARIABLES));
        match self.0.u8(..10) {
            0 => format!("{one} = {}", self.object()),
            1 => format!("{one} IN (:a, :b, :a, :none)"),
            2 => format!("!BOUND({one})"),
            3 => format!("{one} != {other}"),
            4 => format!("{one} = 1.0"),
            5 => format!("isIRI({one}) && {}", self.test(depth)),
            6 => format!("EXISTS {}", self.group(depth.saturating_sub(1))),
            7 => format!("NOT EXISTS {{ {one} {} [] }}", self.pick(&PREDICATES)),
            _ => format!("NOT EXISTS {{ {} }}", self.triple()),
        }
    }

    fn group(&mut self, depth: u8) -> String {
        let mut parts = vec![self.triple()];
        for _ in 0..self.0.u8(..4) {
            let part = match self.0.u8(..if depth == 0 { 7 } else { 14 }) {
                0..5 => self.triple(),
                5 => format!("FILTER ({})", self.test(depth)),
                6 => format!("VALUES {} {{ :a UNDEF {} }}", self.pick(&VARIABLES), ":b 1 ".repeat(self.0.usize(..12))),
                7 | 8 => format!("OPTIONAL {}", self.group(depth - 1)),
                9 => format!("{} UNION {}", self.group(depth - 1), self.group(depth - 1)),
                10 => format!("MINUS {}", self.group(depth - 1)),
                11 => format!("GRAPH {} {{ {} {} }}", self.pick(&["?g", ":g", "?v"]), self.triple(), self.triple()),
                12 => format!("{{ {} }}", self.select(depth - 1)),
                _ => self.group(depth - 1),
            };
            parts.insert(self.0.usize(..=parts.len()), part);
        }
        format!("{{ {} }}", parts.join(" "))
    }

    fn select(&mut self, depth: u8) -> String {
        let (group, one, other) = (self.group(depth), self.pick(&VARIABLES[..2]), self.pick(&VARIABLES[2..]));
        match self.0.u8(..8) {
            0 => format!("SELECT * {group}"),
            1 => format!("SELECT DISTINCT {one} {group}"),
            2 => format!("SELECT (COUNT(*) AS ?n{depth}) {group}"),
            3 => format!("SELECT {one} (COUNT({other}) AS ?n{depth}) {group} GROUP BY {one}"),
            4 => format!(
                "SELECT {one} (COUNT(*) AS ?n{depth}) (COUNT(DISTINCT {other}) AS ?d{depth}) {group} GROUP BY {one}"
            ),
            5 => format!("SELECT ?k{depth} (COUNT(*) AS ?n{depth}) {group} GROUP BY (isIRI({one}) AS ?k{depth})"),
            6 => format!("SELECT {one} {group}"),
            _ => format!("SELECT {one} {other} {group}"),
        }
    }
}

#[test]
fn random_queries_have_the_answers_that_they_have_unplanned() {
    let (mut maker, mut with_rows) = (Maker(Rng::with_seed(1)), 0);
    for _ in 0..30 {
        let data = maker.data();
        let text = format!("{PROLOGUE}{data}");
        let quads = RdfReader::new("data.trig", None, text.as_bytes()).unwrap().map(Result::unwrap);
        let plain: Dataset =
            quads.flat_map(|quad| [Quad { graph_name: GraphName::DefaultGraph, ..quad.clone() }, quad]).collect();
        let graph = index(&data);
        for _ in 0..50 {
            let query = maker.select(2);
            let algebra =
                Query::parse_algebra(&File::named("query", &format!("{PROLOGUE}{query}")), None, &[]).unwrap();
            let mut expected =
                rows(QueryEvaluator::new().without_optimizations().prepare(&algebra).execute(&plain).unwrap());
            let mut found = answer(&graph, &parse(&query));
            expected.sort_unstable();
            found.sort_unstable();
            assert!(found == expected, "{query}\n{data}\n{} rows and not {}", found.len(), expected.len());
            with_rows += usize::from(found.len() > 1);
        }
    }
    assert!(with_rows > 400, "{with_rows}");
}

#[test]
fn a_triple_in_two_graphs_of_from_comes_once() {
    let graph = index(":g { :a :p 1, 2 } :h { :a :p 2, 3 } :a :p 4 .");
    let count = |from: &str| answer(&graph, &parse(&format!("SELECT (STR(COUNT(*)) AS ?n) {from} {{ ?s :p ?o }}")));
    assert_eq!(
        ["", "FROM :g FROM :h", "FROM :none", "FROM NAMED :g"].map(count),
        [["\"4\""], ["\"3\""], ["\"0\""], ["\"0\""]]
    );
}

#[test]
fn literals_of_all_kinds_can_be_sorted_together() {
    let mut random = Rng::with_seed(2);
    let objects: Vec<_> = (0..600).map(|at| format!("{0}{1}{0}", ["", "'"][at % 2], random.u32(..2000))).collect();
    let graph = index(&format!(":a :p {} .", objects.join(", ")));
    let sorted = answer(&graph, &parse("SELECT ?o { ?s ?p ?o } ORDER BY ?o"));
    let (texts, numbers) = sorted.split_at(sorted.partition_point(|term| !term.contains("integer")));
    let value = |term: &String| term.split('"').nth(1).unwrap().to_owned();
    assert!(numbers.len() > 200 && numbers.iter().map(|term| value(term).parse::<u32>().unwrap()).is_sorted());
    assert!(texts.len() > 200 && texts.iter().map(value).is_sorted());
}

#[test]
fn a_limit_gives_a_part_of_the_whole_order() {
    let mut random = Rng::with_seed(3);
    let object = |random: &mut Rng| {
        let forms = [
            ":n{}",
            "'{}'",
            "'{}'@en",
            "{}",
            "-{}",
            "{}.5",
            "_:b{}",
            "'19{}'^^<http://www.w3.org/2001/XMLSchema#gYear>",
        ];
        forms[random.usize(..forms.len())].replace("{}", &random.u8(10..40).to_string())
    };
    let graph =
        index(&(0..300).map(|at| format!(":s{at} :p {} ; :q {} .", object(&mut random), at % 3)).collect::<String>());
    for order in ["?o ?s", "DESC(?o) ?s", "DESC(STR(?o)) ?o ?s"] {
        let query = format!("SELECT ?s ?o {{ ?s :p ?o ; :q ?n FILTER (?n > 0) }} ORDER BY {order}");
        let whole = answer(&graph, &parse(&query));
        for _ in 0..40 {
            let (offset, limit) = (random.usize(..150), random.usize(..50));
            assert_eq!(
                answer(&graph, &parse(&format!("{query} OFFSET {offset} LIMIT {limit}"))),
                whole[offset..][..limit]
            );
        }
    }
}

#[test]
fn the_term_that_an_aggregate_chooses_is_found_in_the_graph() {
    let graph = index(":a :p 1.50 ; :q 1 . :b :p '7'^^<http://www.w3.org/2001/XMLSchema#int> . :c :p 02 . :d :q 1.5 .");
    for (aggregate, rows, expected) in
        [("MIN", "?x :p ?v", "a"), ("MAX", "?x :p ?v", "b"), ("SAMPLE", "?x :q [] OPTIONAL { ?x :p ?v }", "a")]
    {
        let query = format!("SELECT ?s {{ {{ SELECT ({aggregate}(?v) AS ?m) {{ {rows} }} }} ?s :p ?m }}");
        assert_eq!(answer(&graph, &parse(&query)), [format!("<urn:x:{expected}>")]);
    }
    assert_eq!(answer(&graph, &parse("SELECT * { ?s :p ?o FILTER (STR(?o) = STR(1.50)) }")).len(), 1);
}

#[test]
fn a_negated_path_gives_each_pair_once() {
    let graph = index(":a :p :b ; :q :b ; :r :c .");
    assert_eq!(answer(&graph, &parse("SELECT ?o { :a !:r ?o }")), ["<urn:x:b>"]);
}

#[test]
fn replacements_can_be_nested_deeply() {
    let query = format!("SELECT ({}'b'{} AS ?x) {{}}", "replace(".repeat(50), ", 'b', 'ab')".repeat(50));
    assert_eq!(answer(&index(""), &parse(&query)), [format!("\"{}b\"", "a".repeat(50))]);
}

#[test]
fn a_literal_keeps_its_form_and_its_datatype() {
    let graph = index(":a :p '01'^^<http://www.w3.org/2001/XMLSchema#int> .");
    let query = parse("SELECT (STR(?o) AS ?s) (DATATYPE(?o) = xsd:int AS ?d) { :a :p ?o FILTER (?o = 1) }");
    assert_eq!(answer(&graph, &query), [format!("\"01\" {}", Literal::from(true))]);
}

#[test]
fn bindings_reach_filters_and_may_be_blank_nodes() {
    let graph = index("_:x :p 1, 2 . :b :p 1 .");
    let nodes: [Term; 3] = [
        BlankNode::new_unchecked("file1_x").into(),
        NamedNode::new_unchecked("urn:x:b").into(),
        Literal::from("c").into(),
    ];
    let each = |query| {
        answer(
            &graph,
            &parse(query).with_bindings(&[Variable::new_unchecked("this")], nodes.clone().map(|node| vec![node])),
        )
    };
    assert_eq!(each("SELECT ?this { ?this :p ?o FILTER (?o > 1) }"), ["_:file1_x"]);
    assert_eq!(each("ASK { { FILTER (BOUND($this) && !isIRI($this)) } }"), ["_:file1_x", "\"c\""]);
    assert_eq!(
        each("SELECT (STR(COUNT(*)) AS ?n) { $this :p [] }"),
        ["\"2\" _:file1_x", "\"1\" <urn:x:b>", "\"0\" \"c\""]
    );
}

#[test]
fn the_longest_query_that_is_admitted_is_answered() {
    let graph = index(":a :p :a .");
    for (start, part, end) in [
        ("{ :a :p ?x ", "; :p ?x", "}"),
        ("{ ?x :p ?x FILTER (1", "+1", ") }"),
        ("{ ?x :p ?x", " OPTIONAL { ?x :p :a }", "}"),
    ] {
        let query = |parts| format!("SELECT ?x {start}{}{end}", part.repeat(parts));
        assert_eq!(answer(&graph, &parse(&query(490))), ["<urn:x:a>"]);
        let refusal = Query::parse(&File::named("query", &query(100_000)), None, &[]).err().unwrap();
        assert!(refusal.to_string().contains("patterns and operators"), "{refusal}");
    }
}
