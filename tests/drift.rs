//! How `convert` answers pages that differ from their entity's schema.

use serde_json::{Map, Value, json};

use crate::support::{Run, Sandbox, files_in, repository};

/// A folder with the sample's pages of one entity, as if they had been downloaded.
struct Pages {
    sandbox: Sandbox,
    entity: &'static str,
}

impl Pages {
    fn of(entity: &'static str) -> Self {
        let pages = Self { sandbox: Sandbox::new(), entity };
        let sample = repository(&format!("sample/{entity}/{entity}_1.json"));
        pages.sandbox.write(&pages.file(), std::fs::read(sample).unwrap());
        pages
    }

    fn file(&self) -> String {
        format!("kg/{0}/{0}_1.json", self.entity)
    }

    /// Changes every object that has `key`.
    fn edit(self, key: &str, change: impl Fn(&mut Map<String, Value>)) -> Self {
        fn visit(value: &mut Value, key: &str, change: &dyn Fn(&mut Map<String, Value>)) {
            match value {
                Value::Object(object) if object.contains_key(key) => change(object),
                Value::Object(object) => object.values_mut().for_each(|inner| visit(inner, key, change)),
                Value::Array(array) => array.iter_mut().for_each(|inner| visit(inner, key, change)),
                _ => {}
            }
        }
        let mut page = serde_json::from_str(&self.sandbox.read(&self.file())).unwrap();
        visit(&mut page, key, &change);
        self.sandbox.write(&self.file(), page.to_string());
        self
    }

    fn rename(self, key: &str, new: &str) -> Self {
        self.edit(key, |object| drop(object.remove(key).map(|value| object.insert(new.into(), value))))
    }

    fn set(self, key: &str, value: Value) -> Self {
        self.edit(key, |object| object[key] = value.clone())
    }

    fn convert(&self) -> Run {
        self.sandbox.run(&format!("convert --offline --no-extras --entity {}", self.entity))
    }
}

#[track_caller]
fn has_no_drift(run: Run) {
    let stderr = run.succeeds().stderr;
    assert!(!stderr.contains("drift"), "{stderr}");
}

#[test]
fn init_writes_a_schema_that_fits_each_entity() {
    let sandbox = Sandbox::new();
    sandbox.run("init").succeeds();
    let pages: Vec<_> = files_in(&repository("sample")).into_iter().filter(|name| name.ends_with(".json")).collect();
    assert_eq!(pages.len(), files_in(&sandbox.path("schemas")).len());
    for page in pages {
        sandbox.write("page.json", std::fs::read(repository("sample").join(&page)).unwrap());
        sandbox.run(&format!("schema diff schemas/{}.json page.json", page.split('/').next().unwrap())).succeeds();
    }
    has_no_drift(sandbox.run("convert --all --sample"));
}

#[test]
fn a_renamed_field_fails_every_run_and_leaves_the_graph() {
    let pages = Pages::of("holdings");
    has_no_drift(pages.convert());
    let before = pages.sandbox.read("kg/holdings.ttl");
    let pages = pages.rename("scopeAndContent", "scopeContent");
    for _ in 0..2 {
        let path = "items[*].descriptions[*].scopeAndContent: likely renamed to `scopeContent`";
        pages.convert().ends(1, &[path, "holdings_1.json:1:", "templates/holdings.shexml", "ehri-kg init"]);
    }
    assert_eq!(pages.sandbox.read("kg/holdings.ttl"), before);
}

#[test]
fn a_field_that_is_read_must_keep_its_place_and_shape() {
    Pages::of("countries").rename("history", "past").convert().ends(1, &["history: missing", "past: new field"]);
    Pages::of("countries").set("summary", json!({"en": "x"})).convert().ends(1, &["summary: new type"]);
    Pages::of("holdings").set("repository", json!("nl-1")).convert().ends(1, &["repository: new type"]);
    Pages::of("holdings").set("notes", json!([{"text": "x"}])).convert().ends(1, &["notes[*]: new type"]);
    // Only a filter reads this one.
    Pages::of("links").set("body", json!([{}])).convert().ends(1, &["body[*].type: missing"]);
}

#[test]
fn null_or_empty_everywhere_has_not_vanished() {
    let pages = Pages::of("holdings").set("parent", Value::Null).set("dates", json!([])).set("ref", Value::Null);
    has_no_drift(pages.convert());
}

#[test]
fn harmless_drift_is_reported_for_new_pages_only() {
    let pages = Pages::of("countries").edit("history", |country| drop(country.insert("ark".into(), json!("x"))));
    pages.convert().ends(0, &["1 new page(s) drift", "items[*].ark: new field"]);
    has_no_drift(pages.convert());
}

#[test]
fn a_project_that_follows_a_rename_is_told_how_to_accept_it() {
    let pages = Pages::of("countries").rename("history", "histories");
    let sandbox = &pages.sandbox;
    sandbox.run("init").succeeds();
    let advice = "schema harden schemas/countries.json kg/countries/countries_*.json";
    pages.convert().ends(1, &[advice]);
    let template = "templates/countries.shexml";
    sandbox.write(template, sandbox.read(template).replace("<history>", "<histories>"));
    pages.convert().ends(0, &["likely renamed", advice]);
    sandbox.run(advice).succeeds();
    let run = pages.convert();
    assert!(run.stdout.contains("1/1 pages"), "a new schema checks the pages again: {}", run.stdout);
    has_no_drift(run);
    assert!(sandbox.read("kg/countries.ttl").contains("archivalHistory"));
}

#[test]
fn an_entity_needs_no_schema_but_a_broken_one_is_named() {
    let pages = Pages::of("countries").rename("history", "past");
    pages.sandbox.run("init").succeeds();
    pages.sandbox.write("schemas/countries.json", "{\n\"type\": }");
    pages.convert().ends(2, &["schemas/countries.json: line 2"]);
    std::fs::remove_file(pages.sandbox.path("schemas/countries.json")).unwrap();
    has_no_drift(pages.convert());
}
