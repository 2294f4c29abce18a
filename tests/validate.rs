//! `ehri-kg validate` on other people's shapes and data.

use std::collections::BTreeSet;

use oxrdfio::RdfFormat;

use crate::support::{Run, Sandbox, parse};

pub const SH: &str = "http://www.w3.org/ns/shacl#";
pub const PREFIXES: &str = "PREFIX : <http://example.org/>\nPREFIX sh: <http://www.w3.org/ns/shacl#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\nPREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>\n";

/// The values of one property in a SHACL report.
pub fn reported(sandbox: &Sandbox, file: &str, property: &str) -> BTreeSet<String> {
    let quads = parse(&sandbox.read(file), RdfFormat::Turtle).into_iter();
    quads
        .filter(|quad| quad.predicate.as_str() == format!("{SH}{property}"))
        .map(|quad| quad.object.to_string())
        .collect()
}

pub fn shacl(shapes: &str, data: &str) -> (Sandbox, Run) {
    let sandbox = Sandbox::with(&[("s.ttl", &format!("{PREFIXES}{shapes}")), ("d.ttl", &format!("{PREFIXES}{data}"))]);
    let run = sandbox.run("validate --shapes s.ttl --data d.ttl --report r.ttl");
    (sandbox, run)
}

fn shex(schema: &str, map: &str, data: &str) -> (Sandbox, Run) {
    let [schema, data] = [schema, data].map(|text| format!("{PREFIXES}{text}"));
    let sandbox = Sandbox::with(&[("s.shex", &schema), ("m.map", map), ("d.ttl", &data)]);
    let run = sandbox.run("validate --shapes s.shex --shape-map m.map --data d.ttl --report r.ttl");
    (sandbox, run)
}

fn only_bad_fails((sandbox, run): (Sandbox, Run)) -> bool {
    run.status == Some(1) && reported(&sandbox, "r.ttl", "focusNode") == ["<http://example.org/bad>".into()].into()
}

#[test]
fn each_core_constraint_tells_good_from_bad() {
    let cases = [
        ("sh:class :C", ":c . :c a :D . :D rdfs:subClassOf :C", ":d"),
        ("sh:datatype xsd:integer", "1", "'x'^^xsd:integer"),
        ("sh:minExclusive 1", "2", "1"),
        ("sh:maxExclusive 5", "4.5", "'4'"),
        ("sh:maxLength 2", "'éé'", "'abc'"),
        ("sh:node [ sh:or ( [ sh:minLength 2 ] ) ]", "'ab'", "'é'"),
        ("sh:minInclusive '1939-09-01'^^xsd:date", "'1940-01-01'^^xsd:date", "'1939-08-31'^^xsd:date"),
        ("sh:maxInclusive 1e3", "999", "1000.5"),
        ("sh:datatype xsd:date", "'1940-02-29'^^xsd:date", "'1940-13-01'^^xsd:date"),
        ("sh:in ( 01 1.50 true 'a'@en-GB )", "01, 1.50, true, 'a'@en-GB", "1"),
        ("sh:pattern '^a' ; sh:flags 'i'", "'Ab'", "'b'"),
        ("sh:uniqueLang true", "'a'@en, 'b'@de", "'a'@en, 'b'@en"),
        ("sh:equals :q", "1 ; :q 1", "() ; :q 1"),
        ("sh:disjoint :q", "1 ; :q 2", "1 ; :q 1"),
        ("sh:lessThan :q", "1 ; :q 2", "2 ; :q 2"),
        ("sh:lessThanOrEquals :q", "2 ; :q 2", "3 ; :q 2"),
        ("sh:not [ sh:hasValue 1 ], [ sh:hasValue 2 ]", "3", "2"),
        ("sh:and ( [ sh:minInclusive 1 ] [ sh:maxInclusive 2 ] )", "1", "3"),
        ("sh:or ( [ sh:datatype xsd:string ] [ sh:nodeKind sh:IRI ] )", "'a', :b", "1"),
        ("sh:xone ( [ sh:minInclusive 1 ] [ sh:minInclusive 2 ] )", "1", "2"),
        ("sh:node [ sh:datatype xsd:string ]", "'a'", "1"),
        ("sh:node :S", ":good", ":bad ; :q 1, 2, 3"),
        ("sh:hasValue 1", "1, 2", "2"),
        ("sh:qualifiedValueShape [ sh:datatype xsd:integer ] ; sh:qualifiedMaxCount 1", "1, 'a'", "1, 2"),
        ("sh:qualifiedValueShape [ sh:datatype xsd:integer ] ; sh:qualifiedMinCount 1", "1", "'a'"),
        ("sh:minCount 0 ] ; sh:closed true ; sh:ignoredProperties ( :t ) ; sh:property [ sh:path :q", "1", "1 ; :r 2"),
        ("sh:minCount 0 ], [ sh:path ( :p [ sh:inversePath :q ] ) ; sh:minCount 1", ":x . :y :q :x", ":z"),
        ("sh:maxCount 0 ; sh:deactivated true ], [ sh:path :q ; sh:hasValue 1", "1 ; :q 1", "1"),
        ("sh:minCount 0 ], [ sh:path :q ; sh:equals :r", "1", "1 ; :r 1"),
    ];
    let mut wrong = Vec::new();
    for (constraint, good, bad) in cases {
        let shapes = format!(
            ":S sh:targetSubjectsOf :t ; sh:property [ sh:path :q ; sh:maxCount 2 ], [ sh:path :p ; {constraint} ] ."
        );
        wrong.extend(
            (!only_bad_fails(shacl(&shapes, &format!(":good :t 0 ; :p {good} . :bad :t 0 ; :p {bad} ."))))
                .then_some(constraint),
        );
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_shacl_constraint_that_cannot_be_checked_is_an_error() {
    let cases = [
        ("sh:target [ a sh:SPARQLTarget ]", "not part of SHACL Core"),
        ("sh:property [ sh:path :p ; sh:value 1 ]", "sh:value in :S is not a property of shapes"),
        ("sh:node :T . :T sh:clas :C", "sh:clas in :T"),
        ("sh:nodeKind sh:IRI . :T sh:targetclass :C", "sh:targetclass in :T"),
        ("sh:property [ sh:path :p ; sh:not :S ]", ":S depends on itself"),
        ("sh:property [ sh:path :p ; sh:mincount 1 ]", "sh:mincount in :S"),
        ("sh:property [ sh:path :p ; sh:minCount 'one' ]", "a whole number"),
        ("sh:property [ sh:minCount 1 ]", "sh:path"),
        ("sh:property [ sh:path _:loop ] . _:loop sh:inversePath _:loop", "a path"),
        ("sh:in :notAList", "a list"),
        ("sh:nodeKind sh:Iri", "a kind of node"),
        ("sh:datatype xsd:string, xsd:integer", "more than one value"),
        ("sh:pattern '(?=a)'", "look-around"),
        ("sh:pattern '[a-'", "unclosed"),
        ("<https://www.w3.org/ns/shacl#class> :C", "whose namespace is"),
        ("<http://www.w3.org/2002/07/owl#imports> <more.ttl>", "more.ttl"),
    ];
    for (constraint, words) in cases {
        let (sandbox, run) = shacl(&format!(":S sh:targetNode :a ; {constraint} ."), ":a :p 1 .");
        run.ends(2, &[words]);
        assert!(!sandbox.path("r.ttl").exists());
    }
    shacl(":a :p 1 .", ":a :p 1 .").1.ends(2, &["no SHACL shape"]);
}

#[test]
fn shapes_that_reach_no_node_give_no_verdict() {
    let data = ":a a <https://example.org/C> .";
    let (wanted, found) = ("<http://example.org/C>", "has nodes of <https://example.org/C>");
    for ((sandbox, run), words) in [
        (shacl(":S sh:targetClass :C .", data), &["SHACL shapes in s.ttl", wanted, found][..]),
        (shacl(":C a rdfs:Class, sh:NodeShape .", data), &[wanted, found]),
        (shacl(":S sh:targetClass :C .", ":a :p 1 ."), &["no node of the data has a class"]),
        (shacl(":S sh:targetClass :C .", ""), &["the data has no triples"]),
        (shacl(":S sh:targetSubjectsOf :p .", data), &["sh:targetSubjectsOf <http://example.org/p>"]),
        (shacl(":S sh:targetNode :b ; sh:nodeKind sh:IRI .", data), &["sh:targetNode <http://example.org/b>"]),
        (shex(":S {}", "{FOCUS a :C}@:S", data), &["ShEx shapes in s.shex", "{FOCUS a <http://example.org/C>}", found]),
        (shex(":S {}", "{_ :p FOCUS}@:S", ""), &["the data has no triples"]),
        (shex(":S { :p . ? }", ":b@:S", data), &["the node <http://example.org/b>"]),
    ] {
        let run = run.ends(2, words).ends(2, &["d.ttl: ", "apply to no node"]);
        assert!(run.stdout.is_empty() && !sandbox.path("r.ttl").exists(), "{run:?}");
    }
    shacl(":S sh:targetNode :a ; sh:deactivated true .", data).1.ends(0, &["deactivated, so nothing was checked"]);
    shacl(":S sh:targetClass :C . :T sh:targetNode :a ; sh:deactivated false .", data).1.succeeds();
    shacl(":S sh:targetNode :b ; sh:property [ sh:path :p ; sh:minCount 1 ] .", data).1.ends(1, &[]);
    shex(":S { :p . }", ":b@:S", data).1.ends(1, &[]);
}

#[test]
fn both_languages_check_the_spelling_of_dates() {
    for (datatype, good, bad) in [
        ("date", "1940-02-29", "1938-02-30"),
        ("dateTime", "1940-02-29T10:00:00Z", "1940-02-29"),
        ("gYear", "1942", "42"),
        ("gMonthDay", "--05-08", "8 May"),
        ("duration", "P6Y", "six years"),
    ] {
        let data = format!(":good :p '{good}'^^xsd:{datatype} . :bad :p '{bad}'^^xsd:{datatype} .");
        let shape = format!(":S sh:targetSubjectsOf :p ; sh:property [ sh:path :p ; sh:datatype xsd:{datatype} ] .");
        for outcome in [shacl(&shape, &data), shex(&format!(":S {{ :p xsd:{datatype} }}"), "{FOCUS :p _}@:S", &data)] {
            let value = format!("\"{bad}\"^^<http://www.w3.org/2001/XMLSchema#{datatype}>");
            assert_eq!(reported(&outcome.0, "r.ttl", "value"), [value].into(), "{:?}", outcome.1);
            assert!(only_bad_fails(outcome), "{datatype}");
        }
        shex(":S { :p LITERAL }", "{FOCUS :p _}@:S", &data).1.succeeds();
    }
}

#[test]
fn shex_is_read_as_others_write_it() {
    let data = ":good a :A ; :p :part . :part a :B ; :id_1 1 . :bad a :B ; :id_1 'x' .";
    let schemas = [
        ":S { a [:A] ; :p @:T } :T CLOSED { a [:B] ; :id_1 xsd:integer }",
        ":S { ( :p @:T | :q . ) } :T { ^:p @:S }",
        "PREFIX id: <http://example.org/id_> :S { :p @:T } :T { id:1 NOT /^x/ * }",
    ];
    let maps = [
        "{FOCUS a <http://example.org/A>}@<http://example.org/S>\n{FOCUS a <http://example.org/B>}@<http://example.org/T>\n",
        "\u{FEFF}# shapes\r\n{FOCUS a :A}@:S # first\r\n\r\n{FOCUS a :B} @ :T\r\n",
        "{FOCUS :p _}@:S,\n{_ :p FOCUS}@:T, :bad@:T",
    ];
    for (schema, map) in schemas.into_iter().flat_map(|schema| maps.map(|map| (schema, map))) {
        assert!(only_bad_fails(shex(schema, map, data)), "{schema} with {map}");
    }
    let json = r#"{"@context": "http://www.w3.org/ns/shex.jsonld", "type": "Schema", "shapes": [{"type": "ShapeDecl",
        "id": "urn:S", "shapeExpr": {"type": "Shape", "expression": {"type": "TripleConstraint",
        "predicate": "http://example.org/id_1", "valueExpr": {"type": "NodeConstraint", "mininclusive": 1}}}}]}"#;
    let map = "{FOCUS a <http://example.org/B>}@<urn:S>";
    let sandbox = Sandbox::with(&[("s.json", json), ("m.map", map), ("d.ttl", &format!("{PREFIXES}{data}"))]);
    let run = sandbox.run("validate --shapes s.json --shape-map m.map --data d.ttl --report r.ttl");
    assert!(only_bad_fails((sandbox, run)));
    assert!(only_bad_fails(shex("_:T { :id_1 [1] } :S @_:T", "{FOCUS a :B}@:S", data)));
    assert!(only_bad_fails(shex("start = @:T :T { :id_1 [1] }", "{FOCUS a :B}@START", data)));
}

#[test]
fn each_shex_facet_tells_good_from_bad() {
    let cases = [
        ("xsd:string MAXLENGTH 2", "'éé'", "'abc'"),
        ("LITERAL minlength 2 MAXLENGTH 3 /a/", "'ab'", "'b'"),
        ("MINLENGTH 2", "'ab'", "'é'"),
        ("LENGTH 1", "'é'", "'ab'"),
        ("xsd:integer", "1", "'one'^^xsd:integer"),
        ("TOTALDIGITS 2", "1.5", "123"),
        ("[ @en~ ]", "'a'@en-GB", "'a'@de"),
        ("[ <http://example.org/>~ - :b ]", ":a", ":b"),
        ("FRACTIONDIGITS 1", "1.50", "1.25"),
        ("MININCLUSIVE 0.1 MAXEXCLUSIVE 1e1", "0.1", "10"),
        ("NONLITERAL", "[]", "1"),
        ("BNODE", "[]", ":a"),
        ("/^A\\/b$/i", "'a/B'", "'ab'"),
        ("[ 1e1 true 1.50 'a'@en-GB ] *", "1e1, true, 1.50, 'a'@en-gb", "1.5"),
        ("[ '1944-06-06T00:00:00Z'^^xsd:dateTime ]", "'1944-06-06T00:00:00Z'^^xsd:dateTime", "1"),
        ("[ @~ - @de ]", "'a'@de-AT", "'a'"),
        ("[ @en~ - @en-GB~ ]", "'a'@en-US", "'a'@en-GB-oed"),
        ("[ 'a'~ - 'ab'~ ]", "'ac'", "'abc'"),
        ("[ . - :b ]", ":a", ":b"),
        ("( @:S OR [ 1 ] ) AND NOT [ 2 ]", "1", "2"),
        ("IRI {2}", ":a, :b", ":a"),
    ];
    let wrong = cases.iter().filter(|(facet, good, bad)| {
        !only_bad_fails(shex(
            &format!(":S {{ :p {facet} }}"),
            "{FOCUS :p _}@:S",
            &format!(":good :p {good} . :bad :p {bad} ."),
        ))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_fault_is_found_wherever_a_recursive_shape_starts() {
    let tree: String = (1..700).map(|at| format!(":n{at} :p :n{} . ", at / 2)).collect();
    let data = format!(":bad :p :n1, :n2 . {tree}");
    assert!(only_bad_fails(shex(":S { :p @:S ? }", "{FOCUS :p _}@:S", &data)));
    assert!(only_bad_fails(shex(":S { :p @:S ? }", "{FOCUS :p _}@:S", &format!("{tree} :bad :p :n1, :n2 ."))));
}

#[test]
fn a_shex_constraint_that_cannot_be_checked_is_an_error() {
    let deep = format!(":S {}{}", "{ :p ".repeat(5000), "}".repeat(5000));
    let cases = [
        ("IMPORT <more.shex> :S {}", ":a@:S", "more.shex"),
        (":S { :p . %:js{ return false %} }", ":a@:S", "semantic action"),
        (":S EXTERNAL", ":a@:S", "EXTERNAL"),
        (":S { :p NOT /(?=a)/ }", ":a@:S", "s.shex"),
        (":S { :p @:Missing }", ":a@:S", "Missing"),
        (":S { :p NOT @:S }", ":a@:S", "s.shex"),
        (":S EXTRA :p { :p @:S }", ":a@:S", "depends on itself"),
        (":S EXTENDS @:T {} :T EXTENDS @:S {}", ":a@:S", "extends itself"),
        (":S EXTENDS @:T { :p . } :T {} AND { :p . }", ":a@:S", "EXTENDS cannot be checked"),
        (":S { $:e ( :p . ; &:e ) }", ":a@:S", "includes itself"),
        (":S {} :S { :p . }", ":a@:S", "more than once"),
        (":S { :p", ":a@:S", "s.shex"),
        (r":S { :p /^\w+$/ }", ":a@:S", "write them out"),
        (":S {}", ":a@:T", "has no shape"),
        (":S {}", "", "m.map"),
        (":S {}", ":a@:S\nnonsense", "m.map"),
        (":S {}", "SPARQL 'SELECT ?x {}'@:S", "m.map"),
        (&deep, ":a@:S", "limit"),
    ];
    for (schema, map, words) in cases {
        let run = shex(schema, map, ":a :p 1 .").1;
        assert!(run.status == Some(2) && run.stderr.contains(words), "{schema:.60} with {map}: {run:?}");
    }
}

#[test]
fn several_data_files_are_one_graph_with_their_own_blank_nodes() {
    let shapes = ":S sh:targetSubjectsOf :p ; sh:property [ sh:path :p ; sh:class :C ; sh:maxCount 1 ] .";
    let (sandbox, run) = shacl(shapes, "_:x :p :c .");
    run.ends(1, &[]);
    sandbox.write("e.ttl", format!("{PREFIXES} _:x :p :d . :c a :C . :d a :C ."));
    sandbox.run("validate --shapes s.ttl --data d.ttl e.ttl").succeeds();
}

#[test]
fn a_chain_of_any_length_is_followed_in_both_languages() {
    let chain: String = (0..30_000).map(|at| format!(":n{at} :next :n{} .\n", at + 1)).collect();
    for (end, failing) in [("", 0), (":n20000 :next :n0 .", 20_001)] {
        let data = format!("{chain}{end}");
        for (sandbox, run) in [
            shacl(":S sh:targetSubjectsOf :next ; sh:property [ sh:path :next ; sh:maxCount 1 ; sh:node :S ] .", &data),
            shex(":S { :next @:S ? }", "{FOCUS :next _}@:S", &data),
        ] {
            run.ends(i32::from(failing > 0), &[]);
            assert_eq!(reported(&sandbox, "r.ttl", "focusNode").len(), failing);
        }
    }
}

#[test]
fn a_shape_that_is_a_class_targets_its_instances() {
    for class in ["rdfs:Class", "<http://www.w3.org/2002/07/owl#Class>", ":Meta . :Meta rdfs:subClassOf rdfs:Class"] {
        let shapes = format!(":C sh:property [ sh:path :p ; sh:minCount 1 ] ; a sh:NodeShape, {class} .");
        assert!(only_bad_fails(shacl(&shapes, ":good a :C ; :p 1 . :bad a :D . :D rdfs:subClassOf :C .")), "{class}");
    }
    let untyped = ":C a rdfs:Class ; sh:property [ sh:path :p ; sh:minCount 1 ] .";
    assert!(only_bad_fails(shacl(untyped, ":good a :C ; :p 1 . :bad a :C .")));
}

#[test]
fn a_shape_that_is_defined_nowhere_gets_a_warning() {
    shacl(":S sh:targetNode :a ; sh:node :Missing .", ":a :p 1 .").1.ends(0, &[":Missing is defined nowhere"]);
}

#[test]
fn a_report_in_the_file_of_shapes_is_passed_over_and_like_results_are_all_kept() {
    let shapes = ":S sh:targetNode :bad ; sh:property [ sh:path :p ; sh:lessThan :q ] .
        [] a sh:ValidationReport ; sh:conforms false ; sh:result [ sh:focusNode :bad ; sh:value 1 ] .";
    let (_, run) = shacl(shapes, ":bad :p 5 ; :q 1, 2 .");
    assert!(run.stdout.contains("2 violations at 1 node"), "{run:?}");
}

#[test]
fn imports_are_followed_to_local_files_and_never_fetched() {
    let imports = "<> <http://www.w3.org/2002/07/owl#imports>";
    let files = [
        ("s.ttl", format!("{imports} <more/a%20b.ttl> . :S sh:targetSubjectsOf :p ; sh:node :T .")),
        ("more/a b.ttl", format!("{imports} <../s.ttl>, <c.ttl> . :T sh:node :U .")),
        ("more/c.ttl", ":U sh:property [ sh:path :p ; sh:datatype xsd:integer ] .".into()),
        ("s.shex", "IMPORT <more/a> :S @:T".into()),
        ("more/a.shex", "IMPORT <../s.shex> IMPORT <c.shex> start = @:S :T { &:number }".into()),
        ("more/c.shex", ":U { $:number :p xsd:integer }".into()),
        ("d.ttl", ":good :p 1 . :bad :p 'x' .".into()),
    ];
    for shapes in ["s.ttl", "s.shex --shape-map m.map"] {
        let sandbox = Sandbox::with(&[("m.map", "{FOCUS :p _}@:S")]);
        files.iter().for_each(|(name, text)| sandbox.write(name, format!("{PREFIXES}{text}")));
        sandbox.run("validate --shapes s.ttl --data d.ttl --report more/c.ttl").ends(2, &["would replace"]);
        let run = sandbox.run(&format!("validate --shapes {shapes} --data d.ttl --report r.ttl"));
        assert!(only_bad_fails((sandbox, run)), "{shapes}");
    }
    let site = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let remote = format!("<http://{}/more>", site.local_addr().unwrap());
    let (sandbox, run) =
        shacl(&format!("{imports} {remote} . :S sh:targetNode :a ; sh:nodeKind sh:IRI ."), ":a :p 1 .");
    run.ends(0, &["warning", &remote, "not fetched"]);
    assert!(sandbox.read("r.ttl").contains("not fetched"));
    shacl(&format!("{imports} {remote} . :S sh:targetNode :a ; sh:node :T ."), ":a :p 1 .")
        .1
        .ends(2, &[":T is not defined"]);
    shex(&format!("IMPORT {remote} :S {{}}"), ":a@:S", ":a :p 1 .").1.ends(2, &["not fetched"]);
    site.set_nonblocking(true).unwrap();
    assert!(site.accept().is_err());
}

#[test]
fn sparql_constraints_and_components_tell_good_from_bad() {
    let components = r#"
        :Limit a sh:ConstraintComponent ; sh:parameter [ sh:path :limit ], [ sh:path :factor ; sh:optional true ] ;
            sh:validator [ sh:ask "ASK { FILTER ($value * COALESCE($factor, 1) <= $limit) }" ] .
        :Total a sh:ConstraintComponent ; sh:parameter [ sh:path :total ] ; sh:propertyValidator [ sh:select
            "SELECT $this { $this $PATH ?each } GROUP BY $this $total HAVING (SUM(?each) > $total)" ] ."#;
    let data = ":good :p 1 ; :q [ :p 1 ] . :bad :p 1, 5 ; :q [ :p 5 ] .";
    for constraint in [
        r#"sh:sparql [ sh:select "SELECT $this { $this :p 5 }" ]"#,
        r#"sh:sparql [ sh:select "SELECT $this { { FILTER (sameTerm($this, :bad)) } }" ]"#,
        r#"sh:sparql [ sh:select "SELECT $this { { SELECT $this (COUNT(*) AS ?n) { $this :p ?v } GROUP BY $this } FILTER (?n > 1) }" ]"#,
        r#"sh:sparql [ sh:select "SELECT $this { $this xsd:p 5 }" ; sh:prefixes [ sh:declare [ sh:prefix "xsd" ; sh:namespace "http://example.org/" ] ] ]"#,
        r#"sh:sparql [ sh:select "SELECT $this { $this :p 5 }" ], [ sh:select "SELECT $this {}" ; sh:deactivated true ]"#,
        r#"sh:property [ sh:path :q ; sh:node [ sh:sparql [ sh:select "SELECT $this { $this :p 5 }" ] ] ]"#,
        r#"sh:property [ sh:path ( :q :p ) ; sh:sparql [ sh:select "SELECT $this ?value { $this $PATH ?value FILTER (?value > 1) }" ] ]"#,
        r#"sh:property [ sh:path :p ; :banned ( 4 5 ) ; sh:sparql [ sh:select
            "SELECT $this { GRAPH $shapesGraph { $currentShape :banned/rdf:rest*/rdf:first ?no } $this $PATH ?no }" ] ]"#,
        "sh:property [ sh:path :p ; :limit 4 ]",
        "sh:property [ sh:path :p ; :limit 9 ; :factor 2 ]",
        "sh:property [ sh:path :p ; :total 5, 9 ]",
        "sh:not [ sh:not [ sh:property [ sh:path :p ; :limit 4 ] ] ]",
    ] {
        let outcome = shacl(&format!("{components} :S sh:targetSubjectsOf :q ; {constraint} ."), data);
        let run = format!("{:?}", outcome.1);
        assert!(only_bad_fails(outcome), "{constraint}: {run}");
    }
    let shapes = r#":S sh:targetSubjectsOf :q ; sh:sparql [ sh:message "{?value} is over"@en ;
        sh:select "SELECT $this ?value (:p AS ?path) { $this :p ?value FILTER (?value > 1) }" ] ."#;
    let (sandbox, _) = shacl(shapes, data);
    assert_eq!(reported(&sandbox, "r.ttl", "resultMessage"), ["\"5 is over\"@en".into()].into());
    assert_eq!(reported(&sandbox, "r.ttl", "resultPath"), ["<http://example.org/p>".into()].into());
}

#[test]
fn a_query_that_cannot_be_pre_bound_or_run_is_an_error() {
    for (query, words) in [
        ("SELECT $this { $this :p ?v MINUS { $this :q ?v } }", "MINUS"),
        ("SELECT $this { FILTER EXISTS { VALUES ?v { 1 } } }", "VALUES"),
        ("SELECT $this { SERVICE <urn:x> { ?s ?p ?o } }", "SERVICE"),
        ("SELECT $this { BIND (1 AS $this) }", "AS ?this"),
        ("SELECT $this { { SELECT ?v { $this :p ?v } } }", "does not select ?this"),
        ("SELECT $this FROM <urn:x> {}", "FROM"),
        ("ASK {}", "sh:select must be"),
        ("SELECT $this { $this nosuch:p 1 }", "nosuch"),
        ("SELECT $this (true AS ?failure) {}", "reports a failure"),
        ("SELECT $this { FILTER (:nosuch($this)) }", "nosuch"),
        ("SELECT $this { FILTER (!REGEX(STR($this), \"a(?=b)\")) }", "look-around"),
    ] {
        shacl(&format!(":S sh:targetNode :a ; sh:sparql [ sh:select '{query}' ] ."), ":a :p 1 .")
            .1
            .ends(2, &["s.ttl", words]);
    }
}

#[test]
fn a_shex_shape_can_extend_others() {
    let schema =
        "ABSTRACT :Thing IRI AND { :id . } :Box EXTENDS @:Thing CLOSED { :depth . } :File EXTENDS @:Thing { :pages . }
        :Crate EXTENDS @:Box { :id IRI } :S { :p @:Thing + }";
    let good =
        ":good :p :box, :file, :crate . :box :id 1 ; :depth 2 . :file :id 1 ; :pages 2 . :crate :id 1, :x ; :depth 2 .";
    for bad in [":x . :x :id 1", ":x . :x :depth 1", ":x . :x :id 1 ; :depth 2 ; :q 3", "[ :id 1 ; :pages 2 ]"] {
        assert!(only_bad_fails(shex(schema, "{FOCUS :p _}@:S", &format!("{good} :bad :p {bad} ."))), "{bad}");
    }
}
