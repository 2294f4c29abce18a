//! `ehri-kg validate` on a project's graph.

use oxrdfio::RdfFormat;

use crate::support::{Sandbox, parse};
use crate::validate::{SH, reported};

const GRAPH: &str = "http://lod.ehri-project-test.eu/";
const REPORT: &str = "kg/validationResults.ttl";

fn sample() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("convert --all --sample").succeeds();
    sandbox
}

/// Adds `turtle` to an entity's merged file.
fn plant(sandbox: &Sandbox, entity: &str, turtle: &str) {
    let file = format!("kg/{entity}.ttl");
    sandbox.write(&file, format!("{}\nBASE <{GRAPH}>\n{turtle}\n", sandbox.read(&file)));
}

fn append(sandbox: &Sandbox, file: &str, text: &str) {
    sandbox.write(file, format!("{}\n{text}\n", sandbox.read(file)));
}

/// The nodes at fault, in which the two languages must agree, by their IRIs within the graph.
#[track_caller]
fn faulty_nodes(sandbox: &Sandbox, selection: &str) -> Vec<String> {
    let [shacl, shex] = ["shacl", "shex"].map(|language| {
        let run = sandbox.run(&format!("validate {selection} --only {language}"));
        assert!(matches!(run.status, Some(0 | 1)), "{run:?}");
        reported(sandbox, REPORT, "focusNode")
    });
    assert_eq!(shacl, shex);
    shacl.iter().map(|node| node.replace(GRAPH, "")).collect()
}

#[test]
fn the_sample_conforms_and_the_reports_say_what_was_checked() {
    let sandbox = Sandbox::new();
    let converted = sandbox.run("convert --all --sample").succeeds();
    let run = sandbox.run("validate --all").succeeds();
    assert_eq!(run.stdout.matches("SHACL: conforms; ShEx: conforms").count(), 11, "{run:?}");
    assert!(!run.stderr.contains("warning") && run.stdout.contains("no shape mentions skos:"), "{run:?}");
    let listing = sandbox.read("kg/validationResults.txt");
    let table = converted.stdout + &converted.stderr;
    for row in table.lines().filter(|row| row.contains(" wrote kg/")) {
        let cells: Vec<_> = row.split_whitespace().rev().collect();
        let (name, triples) = (cells[0].trim_start_matches("kg/").trim_end_matches(".ttl"), cells[4]);
        let line = listing.lines().find(|line| line.contains(&format!(" for {name}:"))).unwrap();
        assert!(line.starts_with(&format!("Total of {triples} triple")), "{row}: {line}");
    }
    assert_eq!(table.matches(" wrote kg/").count(), 11);
    assert!(listing.starts_with("Validation of the graph in kg, built from the sample\nDate: 2"), "{listing}");
    assert!(reported(&sandbox, REPORT, "conforms").first().unwrap().starts_with("\"true\""));
}

#[test]
fn both_languages_catch_each_kind_of_fault() {
    let unit = |more: &str| {
        format!(
            "a ehri:RecordSet ; rico:identifier '1' ; rico:hasOrHadHolder <institutions/a> ; rico:title 'T'@en ; {more}"
        )
    };
    let place = |latitude: &str| format!("a rico:Coordinates ; rico:latitude {latitude} ; rico:longitude 4.5");
    let faults = [
        ("MinCount", "holdings", "a ehri:RecordSet ; rico:identifier '1' ; rico:title 'T'@en".into()),
        ("MaxCount", "holdings", unit("rico:hasOrHadHolder <institutions/b>")),
        ("NodeKind", "holdings", unit("<http://www.w3.org/2000/01/rdf-schema#seeAlso> 'www.example.org'")),
        ("Datatype", "holdings", unit("ehri:notes 'no tag'")),
        ("MinLength", "holdings", unit("rico:title ''@de")),
        ("In", "holdings", unit("rico:hasRecordSetType <shelf>")),
        ("Pattern", "holdings", unit("rico:isOrWasIncludedIn <institutions/a>")),
        ("Pattern", "holdings", "a rico:Date ; rico:normalizedDateValue 'spring'".into()),
        ("Datatype", "institutions", place("'north'^^<http://www.w3.org/2001/XMLSchema#decimal>")),
        ("MaxInclusive", "institutions", place("90.5")),
        ("MinInclusive", "institutions", place("-90.5")),
        (
            "LanguageIn",
            "countries",
            "a ehri:Country ; rico:name 'Pays'@fr ; owl:sameAs <http://dbpedia.org/resource/X>".into(),
        ),
        ("Pattern", "links", "rico:hasCreator <units/a>".into()),
    ];
    let sandbox = sample();
    for (component, entity, fault) in faults {
        let page = format!("kg/{entity}.ttl");
        let before = sandbox.read(&page);
        sandbox.write(&page, before.lines().filter(|line| line.contains("refix ")).collect::<Vec<_>>().join("\n"));
        plant(&sandbox, entity, &format!("<faulty> {fault} . <units/sound> {} .", unit("")));
        for language in ["shex", "shacl"] {
            sandbox.run(&format!("validate --entity {entity} --only {language}")).ends(1, &["does not conform"]);
            let nodes = reported(&sandbox, "kg/validationResults.ttl", "focusNode");
            assert_eq!(nodes, [format!("<{GRAPH}faulty>")].into(), "{language}: {fault}");
        }
        let components = reported(&sandbox, "kg/validationResults.ttl", "sourceConstraintComponent");
        assert!(components.contains(&format!("<{SH}{component}ConstraintComponent>")), "{fault}: {components:?}");
        sandbox.write(&page, before);
    }
}

#[test]
fn both_languages_find_a_link_that_leads_nowhere() {
    let unit = "a ehri:RecordSet ; rico:identifier '1' ; rico:title 'T'@en ; rico:hasOrHadHolder";
    let sandbox = sample();
    let institution = "<institutions/i> a ehri:Institution ; rico:name 'I'@en .";
    plant(
        &sandbox,
        "institutions",
        &format!("{institution} <countries/none> rico:isOrWasLocationOfAgent <institutions/i> ."),
    );
    plant(
        &sandbox,
        "holdings",
        &format!("<units/1> {unit} <institutions/none> . <units/sound> {unit} <institutions/i> ."),
    );
    plant(&sandbox, "holdings", &format!("<units/2> {unit} <institutions/i> ; rico:isOrWasIncludedIn <units/none> ."));
    for number in 3..=5 {
        plant(&sandbox, "holdings", &format!("<units/{number}> {unit} <institutions/i> ."));
    }
    plant(&sandbox, "terms", "<units/3> rico:hasOrHadSubject <vocabularies/ehri-terms/none> .");
    plant(
        &sandbox,
        "links",
        "<units/4> rico:hasCreator <vocabularies/ehri-cb/none> . <units/5> ehri:hasCopy <units/none> .",
    );
    // A corporate body whose kind is not recorded has no class.
    plant(
        &sandbox,
        "cb",
        "<vocabularies/ehri-cb/c> rico:name 'C' . <units/sound> rico:hasOrHadSubject <vocabularies/ehri-cb/c> .",
    );
    plant(&sandbox, "links", "<units/sound> rico:hasCreator <vocabularies/ehri-cb/c> .");
    // An address gives any country code a class.
    let unknown = "<countries/qq> a ehri:Country ; rico:isOrWasLocationOfAgent <institutions/j> .";
    plant(&sandbox, "links", &format!("{unknown} <cities/c> rico:isOrWasContainedBy <countries/qq> ."));
    let expected = [
        "<cities/c>",
        "<institutions/i>",
        "<institutions/j>",
        "<units/1>",
        "<units/2>",
        "<units/3>",
        "<units/4>",
        "<units/5>",
    ];
    assert_eq!(faulty_nodes(&sandbox, "--all"), expected);
    assert!(faulty_nodes(&sandbox, "--entity institutions holdings terms links").is_empty());
}

#[test]
fn an_entity_answers_for_its_own_triples_and_sees_all_others() {
    let sandbox = sample();
    sandbox.run("init").succeeds();
    let date = "<dates/d> a rico:Date ; rico:normalizedDateValue";
    plant(&sandbox, "holdings", &format!("{date} '1944' ; rico:isEndDateOf <units/u> ."));
    plant(&sandbox, "cb", &format!("{date} '1945' ; rico:isEndDateOf <vocabularies/ehri-cb/c> ."));
    plant(&sandbox, "links", "<only-here> a rico:Date .");
    assert!(faulty_nodes(&sandbox, "--entity holdings cb people").is_empty());

    // No node has both a shape and its opposite, even through another entity's triple.
    let either = "sh:xone ( [ sh:path rico:name ; sh:maxCount 0 ] [ sh:path rico:name ; sh:minCount 1 ] )";
    plant(&sandbox, "links", "<dates/d> rico:name 'D' .");
    append(
        &sandbox,
        "shapes/countries.shacl.ttl",
        &format!("shape:Either sh:targetNode <{GRAPH}dates/d> ; {either} ."),
    );
    assert!(faulty_nodes(&sandbox, "--entity countries").is_empty());

    // The holder's class and name are another entity's triples, and the date's are partly this one's.
    let shacl =
        "shape:RecordSet sh:property [ sh:path rico:hasEndDate ; sh:node shape:Date ], [ sh:path rico:hasOrHadHolder ;
        sh:class ehri:Institution ; sh:node [ sh:property [ sh:path rico:name ; sh:datatype rdf:langString ] ] ] .";
    append(&sandbox, "shapes/holdings.shacl.ttl", shacl);
    let shex = "shape:Far { rico:hasEndDate @shape:Date * ; rico:hasOrHadHolder { a [ ehri:Institution ] ; rico:name rdf:langString * } }";
    append(&sandbox, "shapes/holdings.shex", shex);
    append(&sandbox, "shapes/holdings.shapemap", "{FOCUS a ehri:RecordSet}@shape:Far");
    let unit =
        "a ehri:RecordSet ; rico:identifier '1' ; rico:title 'T'@en ; rico:hasEndDate <dates/d> ; rico:hasOrHadHolder";
    plant(
        &sandbox,
        "institutions",
        "<institutions/good> a ehri:Institution . <institutions/bad> a ehri:Institution ; rico:name 1 .",
    );
    for holder in ["good", "bad", "none"] {
        plant(&sandbox, "holdings", &format!("<units/{holder}> {unit} <institutions/{holder}> ."));
    }
    assert_eq!(faulty_nodes(&sandbox, "--entity holdings"), ["<units/bad>", "<units/none>"]);
}

#[test]
fn what_the_graph_lacks_is_said_and_not_blamed_on_the_links() {
    let sandbox = Sandbox::new();
    sandbox.run("convert --entity holdings --sample").succeeds();
    sandbox.run("validate --entity holdings").succeeds();
    sandbox.run("validate --all").ends(2, &["no graph of countries"]);
    plant(&sandbox, "holdings", "<a> a rico:Date .");
    sandbox.run("validate --entity holdings").ends(1, &["there is no graph of countries, institutions", "the extras"]);
    sandbox.run("convert --all --sample --no-extras").succeeds();
    let run = sandbox.run("validate --all").ends(0, &["without its extras", "shapes/allWithExtras.*"]);
    assert!(run.stdout.contains("\nall: SHACL: conforms") && !run.stdout.contains("allWithExtras"), "{run:?}");
}

#[test]
fn an_entity_needs_shapes_and_the_whole_graph_does_not() {
    let sandbox = sample();
    sandbox.run("init").succeeds();
    for name in ["all", "allWithExtras", "camps"] {
        for ending in ["shacl.ttl", "shex", "shapemap"] {
            std::fs::remove_file(sandbox.path(&format!("shapes/{name}.{ending}"))).unwrap();
        }
    }
    let advice = sandbox.run("validate --all").ends(2, &["camps lacks shapes"]).stderr;
    for command in advice.lines().filter_map(|line| line.trim().strip_prefix("ehri-kg ")) {
        sandbox.run(command).succeeds();
    }
    assert_eq!(sandbox.run("validate --all").succeeds().stdout.matches("conforms; ").count(), 9);
}

#[test]
fn a_verdict_is_kept_until_the_graph_or_the_shapes_change() {
    let sandbox = sample();
    sandbox.run("init").succeeds();
    let unchanged =
        |status| sandbox.run("validate --entity countries links").ends(status, &[]).stdout.matches("unchanged").count();
    assert_eq!([unchanged(0), unchanged(0)], [0, 2]);
    plant(&sandbox, "links", "<units/a> rico:hasCreator 'nobody' .");
    assert_eq!([unchanged(1), unchanged(1)], [0, 2]);
    let kept = "kg/.ehri-kg/index/links.SHACL.verdict";
    sandbox.write(kept, sandbox.read(kept).replace("nobody", "anyone"));
    assert_eq!([unchanged(1), unchanged(1)], [1, 2]);
    append(
        &sandbox,
        "shapes/links.shacl.ttl",
        "shape:Creator sh:sparql [ sh:select 'SELECT $this { FILTER (!isLiteral(NOW())) }' ] .",
    );
    assert_eq!([unchanged(1), unchanged(1)], [1, 1]);
    sandbox.write("shapes/countries.shex", sandbox.read("shapes/countries.shex").replacen("@en", "@fr", 1));
    let run = sandbox.run("validate --entity countries").ends(1, &[]);
    assert!(run.stdout.contains("SHACL: conforms; ShEx: ") && run.stdout.contains("(ShEx): rico:name"), "{run:?}");
}

#[test]
fn the_reports_count_fields_and_list_each_violation_for_cataloguers() {
    let sandbox = sample();
    plant(&sandbox, "links", "<a> a <Shelf> ; <depth> 1, 2 . <b> a <Shelf> . <units/x> rico:isCreatorOf '=1+1' .");
    let run = sandbox.run("validate --entity links").ends(1, &["links is not up to date"]);
    assert!(run.stdout.contains("no shape mentions :depth\n"), "{run:?}");
    let page = sandbox.read("kg/validationResults.html");
    assert!(page.contains("<b>2</b> :Shelf") && page.contains(">50.0%<"), "{page}");
    let table = sandbox.read("kg/validationResults.csv");
    let row = format!(
        "links,{GRAPH}units/x,https://portal.ehri-project.eu/units/x,rico:isCreatorOf,is not an IRI,'=1+1,,Violation,shape:Creator,SHACL,"
    );
    assert!(table.starts_with("\u{FEFF}entity,record,") && table.lines().count() == 3, "{table}");
    assert!(table.lines().any(|line| line == row), "{table}");
}

#[test]
fn a_new_violation_stays_new_when_the_baseline_is_the_runs_own_report() {
    let sandbox = sample();
    plant(&sandbox, "links", "<units/a> rico:hasCreator 'nobody' .");
    sandbox.run("validate --all").ends(1, &[]);
    let gate = || sandbox.run(&format!("validate --all --baseline ./{REPORT}"));
    gate().succeeds();
    plant(&sandbox, "links", "<units/b> rico:hasCreator 'nobody' .");
    for _ in 0..2 {
        let run = gate().ends(1, &["not in ./kg/validationResults.ttl"]);
        assert!(run.stdout.contains("3 new violations, 3 known") && !run.stdout.contains("units/a>"), "{run:?}");
    }
    let table = sandbox.read("kg/validationResults.csv");
    assert_eq!([",known\n", ",new\n"].map(|status| table.matches(status).count()), [3, 3]);
}

#[test]
fn an_entitys_shapes_must_reach_one_of_its_own_nodes() {
    let sandbox = sample();
    sandbox.write("kg/camps.ttl", "<urn:a> a <urn:Other> .");
    // The second run finds the graph unchanged.
    for _ in 0..2 {
        sandbox
            .run("validate --entity countries camps")
            .ends(2, &["camps: the SHACL", "camps: the ShEx", "of <urn:Other>"]);
    }
    assert!(!sandbox.path(REPORT).exists());
}

#[test]
fn a_run_with_no_verdict_has_status_2_and_leaves_the_reports() {
    Sandbox::new().run("validate --all").ends(2, &["ehri-kg convert"]);
    let sandbox = sample();
    sandbox.run("validate --entity links").succeeds();
    let report = sandbox.read("kg/validationResults.txt");
    sandbox.run("validate --entity lniks").ends(2, &["did you mean `links`"]);
    plant(&sandbox, "links", "<a> <b> .");
    sandbox.run("validate --entity links").ends(2, &["links.ttl", "line"]);
    assert_eq!(sandbox.read("kg/validationResults.txt"), report);
    sandbox.run("validate --shapes a.shex --data kg/links.ttl").ends(2, &["--shape-map"]);
    sandbox.run("validate --shapes a.ttl --data kg/links.ttl --report kg/links.ttl").ends(2, &["would replace"]);
}

#[test]
fn the_languages_agree_on_randomly_damaged_records() {
    let (sandbox, mut random) = (sample(), fastrand::Rng::with_seed(6));
    for entity in ["countries", "institutions", "holdings", "people", "cb", "terms", "ghettos", "camps", "links"] {
        let page = format!("kg/{entity}.ttl");
        let quads = parse(&sandbox.read(&page), RdfFormat::Turtle);
        let lines = quads.iter().enumerate().map(|(at, quad)| match random.u8(..5) {
            _ if at == 1 => format!("{} {} 1 .\n", quad.subject, quad.predicate),
            0 => String::new(),
            1 => format!(
                "{quad} .\n{} {} {} .\n",
                quad.subject,
                quad.predicate,
                quads[random.usize(..quads.len())].object
            ),
            _ => format!("{quad} .\n"),
        });
        sandbox.write(&page, lines.collect::<String>());
    }
    assert!(faulty_nodes(&sandbox, "--all").len() > 20);
}
