//! What `convert` and `status` tell programs and logs.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

fn object(run: Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap()
}

fn keys(object: &Value) -> Vec<&String> {
    object.as_object().unwrap().keys().collect()
}

#[test]
fn convert_prints_one_object_with_the_same_keys_however_it_ends() {
    let sandbox = Sandbox::new();
    sandbox.run("init").succeeds();
    let done = object(sandbox.run("convert --all --sample --json").succeeds());
    let mut countries = done["rows"][0].clone();
    assert!(done["ok"] == true && countries["seconds"].take().is_number());
    assert_eq!(
        countries,
        json!({"name": "countries", "file": "kg/countries.ttl", "result": "written", "lacks": [], "items": 2,
               "pages": 1, "converted_pages": 1, "triples": 11, "seconds": null})
    );

    let failed = object(sandbox.run("convert --all --offline --dir empty --json").ends(1, &["error"]));
    assert_eq!((&failed["ok"], &failed["rows"][0]["result"]), (&json!(false), &json!("failed")));
    assert!(failed["errors"][0]["message"].as_str().unwrap().starts_with("countries: "));

    sandbox.write("templates/countries.shexml", "\nnonsense");
    let refused = object(sandbox.run("convert --all --sample --json").ends(2, &["error"]));
    assert_eq!((&refused["ok"], &refused["errors"][0]["line"]), (&json!(false), &json!(2)));
    assert_eq!([keys(&failed), keys(&refused)], [keys(&done), keys(&done)]);
}

#[test]
fn status_check_fails_while_work_is_left() {
    let sandbox = Sandbox::new();
    let empty = object(sandbox.run("status --json").succeeds());
    assert_eq!((&empty["ok"], &empty["rows"][0]["due"]), (&json!(false), &json!("not downloaded")));
    sandbox.run("convert --all --sample --no-extras").succeeds();
    sandbox.run("status --check").ends(1, &["work is left for allWithExtras.ttl"]);
    assert_eq!(object(sandbox.run("status --check --no-extras --json").succeeds())["ok"], true);
    sandbox.run("convert --all --sample").succeeds();
    sandbox.run("status --check").succeeds();
    let wrong = object(sandbox.run("status --json --project absent").ends(2, &["not a project"]));
    assert_eq!((keys(&wrong), &wrong["ok"]), (keys(&empty), &json!(false)));
}

#[test]
fn the_log_counts_items_and_names_only_the_pages_that_are_converted() {
    let sandbox = Sandbox::new();
    sandbox.run("init").succeeds();
    sandbox.run("convert --all --sample").ends(0, &["converting countries (1 of 9): 1 of 1 page(s), 2 item(s)"]);
    sandbox.write("templates/links.shexml", sandbox.read("templates/links.shexml") + "# Edited\n");
    let log = sandbox.run("convert --all --sample").ends(0, &["converting links (9 of 9)"]).stderr;
    assert_eq!(log.matches("converting").count(), 1, "{log}");
}
