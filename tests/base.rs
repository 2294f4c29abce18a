//! `base`: one line moves the whole graph.

use std::collections::BTreeSet;

use oxrdfio::RdfFormat::Turtle;

use crate::support::{Sandbox, files_in, graph};

const OLD: &str = "http://lod.ehri-project-test.eu/";
const OLD_DOMAIN: &str = "ehri-project-test";
const NEW: &str = "https://data.example.org/kg+1/";

fn edit(sandbox: &Sandbox, file: &str, old: &str, new: &str) {
    assert!(sandbox.read(file).contains(old));
    sandbox.write(file, sandbox.read(file).replacen(old, new, 1));
}

fn whole_graph(sandbox: &Sandbox) -> BTreeSet<String> {
    graph(&sandbox.read("kg/allWithExtras.ttl"), Turtle)
}

/// The sample, built and then moved. Also gives the graph from before the move.
fn moved(base: &str, prepare: impl Fn(&Sandbox)) -> (Sandbox, BTreeSet<String>) {
    let sandbox = Sandbox::new();
    sandbox.run("init").succeeds();
    prepare(&sandbox);
    sandbox.run("convert --all --sample").succeeds();
    let old = whole_graph(&sandbox);
    edit(&sandbox, "ehri-kg.toml", &format!("base = \"{OLD}\""), &format!("base = \"{base}\""));
    sandbox.run("status --check").ends(1, &["work is left"]);
    sandbox.run("convert --all --offline").succeeds();
    (sandbox, old)
}

fn with_base(triples: &BTreeSet<String>, base: &str) -> BTreeSet<String> {
    triples.iter().map(|triple| triple.replace(&format!("<{OLD}"), &format!("<{base}"))).collect()
}

#[test]
fn the_moved_graph_is_the_old_one_with_other_iris() {
    let (sandbox, old) = moved(NEW, |_| {});
    assert_eq!(whole_graph(&sandbox), with_base(&old, NEW));
    let files = files_in(&sandbox.path("kg"));
    for file in files.iter().filter(|file| !file.starts_with(".ehri-kg")) {
        assert!(!sandbox.read(&format!("kg/{file}")).contains(OLD_DOMAIN), "{file}");
    }
    assert!(!sandbox.run("check").succeeds().stderr.contains("warning"));
    for line in ["export shacl", "export shex", "export crosswalk", "show countries/xa", "why countries/xa"] {
        let printed = sandbox.run(line).succeeds().stdout;
        assert!(printed.contains(NEW) && !printed.contains(OLD_DOMAIN), "{line}");
    }
    // Alone, a template gives the base that it is written with.
    let alone = sandbox.run("map -m templates/countries.shexml --source page=kg/.ehri-kg/sample/countries/*.json");
    assert!(alone.succeeds().stdout.contains(OLD));
}

#[cfg(feature = "validate")]
#[test]
fn the_moved_graph_conforms_to_the_shapes_and_their_imports() {
    let (sandbox, _) = moved(NEW, |_| {});
    sandbox.run("validate --all").succeeds();
    let shape = format!(
        "PREFIX sh: <http://www.w3.org/ns/shacl#> <urn:s> a sh:NodeShape ; sh:targetClass <{OLD}ontology#Country> ; \
         sh:property [ sh:path <urn:absent> ; sh:minCount 1 ] ."
    );
    sandbox.write("shapes/more.ttl", shape);
    let imports = "\n<> <http://www.w3.org/2002/07/owl#imports> <more.ttl> .";
    sandbox.write("shapes/countries.shacl.ttl", sandbox.read("shapes/countries.shacl.ttl") + imports);
    sandbox.run("validate --entity countries").ends(1, &["does not conform"]);
    assert!(sandbox.read("kg/validationResults.html").contains("https://portal.ehri-project.eu/countries/xa"));
}

#[test]
fn text_stays_and_a_base_below_the_old_one_is_added_once() {
    let base = format!("{OLD}v2/");
    let (sandbox, old) = moved(&base, |sandbox| {
        let extra = format!("\n<{OLD}a> <{OLD}b> \"{OLD}c\"^^<{OLD}d> .\n");
        sandbox.write("templates/extras/languages.ttl", sandbox.read("templates/extras/languages.ttl") + &extra);
    });
    assert_eq!(whole_graph(&sandbox), with_base(&old, &base));
    assert!(sandbox.read("kg/allWithExtras.ttl").contains(&format!("\"{OLD}c\"")));
}

#[test]
fn a_recipe_links_the_moved_iris() {
    let (sandbox, _) = moved(NEW, |_| {});
    sandbox.write("codes.csv", "code\ndeu\n");
    let side = |name: &str, prefix: &str| {
        format!("[{name}]\nsource = '../codes.csv'\nid = 'code'\nlabel = 'code'\nprefix = '{prefix}'\n")
    };
    sandbox.write("recipes/codes.toml", side("left", &format!("{OLD}languages/")) + &side("right", "urn:code:"));
    let links = sandbox.run("link recipes/codes.toml -f turtle").succeeds().stdout;
    assert!(links.contains(&format!("{NEW}languages/")) && !links.contains(OLD_DOMAIN), "{links}");
}

#[test]
fn a_base_that_cannot_move_the_graph_is_named() {
    let sandbox = Sandbox::new();
    sandbox.run("init").succeeds();
    edit(&sandbox, "ehri-kg.toml", OLD, "https://data.example.org");
    sandbox.run("check").ends(2, &["ehri-kg.toml", "must end in `/` or `#`"]);
    edit(&sandbox, "ehri-kg.toml", "former-bases", "# former-bases");
    sandbox.run("check").ends(0, &["no template has a prefix under the base", "`former-bases`"]);
    sandbox.run("convert --all --sample").ends(0, &["no template has a prefix under the base"]);
}

#[test]
fn a_graph_never_has_two_bases() {
    let (sandbox, old) = moved(NEW, |_| {});
    edit(&sandbox, "ehri-kg.toml", NEW, OLD);
    sandbox.run("convert --entity countries --offline").ends(1, &["would mix two bases", "convert --all"]);
    assert_eq!(whole_graph(&sandbox), with_base(&old, NEW));
    edit(&sandbox, "ehri-kg.toml", OLD, &format!("{OLD}vocabularies/"));
    sandbox.run("convert --all --offline").ends(2, &["unclear which to move"]);
}

#[test]
fn the_address_of_another_site_stays_and_what_does_not_move_is_named() {
    let archived = format!("https://web.archive.org/web/2025/{OLD}");
    let (sandbox, _) = moved(NEW, |sandbox| {
        edit(sandbox, "templates/countries.shexml", "PREFIX", &format!("PREFIX archived: <{archived}>\nPREFIX"));
        edit(
            sandbox,
            "templates/countries.shexml",
            "a ehri:Country ;",
            "a ehri:Country ; owl:sameAs archived:[country.id] ;",
        );
    });
    assert!(whole_graph(&sandbox).iter().any(|triple| triple.contains(&format!("<{archived}xa>"))));
    sandbox.run("check").ends(0, &["countries.shexml names lod.ehri-project-test.eu"]);
}
