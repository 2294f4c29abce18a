//! Any text is read or refused, and any text in a quoted cell comes out as it went in.
#![no_main]

use std::sync::LazyLock;

use ehri_kg_engine::oxrdf::Literal;
use ehri_kg_engine::{Mapping, Source};
use ehri_kg_fuzz::graph;

static MAPPING: LazyLock<Mapping> = LazyLock::new(|| {
    Mapping::parse(
        "PREFIX : <http://example.org/> SOURCE s <x> ITERATOR i <csvperrow> { FIELD id <id> FIELD title <title> }
         :Row :[s.i.id] { :title [s.i.title] @en }",
    )
    .unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    drop(graph(&MAPPING, Source::Text(text)));
    let cells = || text.split('!').filter(|cell| !cell.is_empty()).enumerate();
    let separator = [',', ';', '\t', '|'][text.len() % 4];
    let rows = cells().map(|(row, cell)| format!("{row}{separator}\"{}\"\r\n", cell.replace('"', "\"\"")));
    let table = format!("id{separator}title\r\n{}", rows.collect::<String>());
    let triple = |(row, cell)| {
        format!(
            "<http://example.org/{row}> <http://example.org/title> {}",
            Literal::new_language_tagged_literal_unchecked(cell, "en")
        )
    };
    let mut expected: Vec<_> = cells().map(triple).collect();
    expected.sort();
    assert_eq!(graph(&MAPPING, Source::Text(&table)), Some(expected));
});
