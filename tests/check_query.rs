//! `check` compares the fields of a template with its entity's query.

use crate::support::{Run, Sandbox};

fn check(selection: &str, fragments: &str, fields: &str, statements: &str) -> Run {
    let query = format!("query ($after: C) {{ list: boxes(after: $after) {{ items {{ {selection} }} }} }} {fragments}");
    let config = format!(
        "portal = {{ url = 'http://depot.invalid', graphql = '/' }}\n\
         entity = [{{ name = 'boxes', template = 't.shexml', items = 'data.list.items', query = '{query}' }}]"
    );
    let template = format!(
        "PREFIX : <http://example.org/> SOURCE page <p.json>\n\
         ITERATOR b <jsonpath: $.data.list.items[*]> {{ FIELD id <id>\n{fields} }}\n:Box :[page.b.id] {{ {statements} }}"
    );
    Sandbox::with(&[("ehri-kg.toml", &config), ("t.shexml", &template)]).run("check")
}

fn check_path(selection: &str, fragments: &str, path: &str) -> Run {
    check(selection, fragments, &format!("FIELD x <{path}>"), ":p [page.b.x]")
}

#[test]
fn a_field_that_is_not_selected_is_an_error_at_its_line() {
    let words = ["does not select `titel` in `list.items`; did you mean `title`?", "t.shexml:3:"];
    check_path("id title", "", "titel").ends(2, &words);
    for (selection, path, key) in [
        ("id heading: title", "title", "title"),
        ("id shelf { name }", "name", "name"),
        ("id files { size owner { name } }", "files[*].name", "name"),
        ("id files { name }", "files[?(@.kind == \"map\")].name", "kind"),
    ] {
        check_path(selection, "", path).ends(2, &[&format!("does not select `{key}`")]);
    }
}

#[test]
fn aliases_fragments_and_wildcards_are_followed() {
    for (selection, fragments, path) in [
        ("id heading: title", "", "heading"),
        ("id ... on Box { title }", "", "title"),
        ("...A", "fragment A on Box { id ...B } fragment B on Box { title ...A }", "title"),
        ("id shelf { id } shelf { room }", "", "shelf[?(@.id)].room"),
        ("id shelf { room { name } }", "", "..name"),
        ("id shelf { room { name } }", "", "shelf"),
        ("id anyJson", "", "anyJson.inner"),
    ] {
        let run = check_path(selection, fragments, path).succeeds();
        assert_eq!(run.stderr + &run.stdout, "1 mapping(s) checked: no errors\n", "{path}");
    }
    check_path("id shelf { room { name } }", "", "shelf.*.name").succeeds();
    check("id", "", "OPTIONAL_FIELDS FIELD x <title>", ":p [page.b.x]").succeeds();
    check("id parts { id parts { id } }", "", "RECURSE <parts[*]>", "a :Box").succeeds();
}

#[test]
fn a_field_that_is_not_read_is_a_note_and_an_unreadable_query_a_warning() {
    let printed = check_path("id title shelf { room }", "", "title").succeeds().stdout;
    assert!(printed.starts_with("note: the query of `boxes` selects `shelf.room`,"), "{printed}");
    check_path("id {", "", "title").ends(0, &["warning", "cannot be compared"]);
    check_path("...A", "fragment A on Box { id inner { ...A } }", "id").ends(0, &["more than the limit"]);
}
