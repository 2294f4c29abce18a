//! A small project that has nothing to do with EHRI, and its portal: boxes, shelves and one extra.

use std::collections::{BTreeMap, BTreeSet};

use oxrdfio::RdfFormat;
use serde_json::{Value, json};

use super::portal::{Collection, Data, Portal};
use super::{Run, Sandbox, files_in, graph, repository};

pub const BOXES: usize = 45;
pub const MERGED: [&str; 4] = ["boxes.ttl", "shelves.ttl", "all.ttl", "allWithExtras.ttl"];

pub struct Depot {
    pub portal: Portal,
    pub home: Sandbox,
}

pub fn a_box(number: usize) -> Value {
    json!({"id": format!("b{number}"), "title": format!("Box \"{number}\""), "shelf": format!("s{}", number % 3)})
}

pub fn data() -> Data {
    let shelves = (0..3).map(|number| json!({"id": format!("s{number}"), "room": "north"})).collect();
    let collection = |name: &str, items| {
        (name.to_owned(), Collection { marker: format!("{name}("), path: vec!["data".into(), name.into()], items })
    };
    let notes = "@prefix old: <http://old.example/> .\nold:b1 old:note \"see http://old.example/b2\" ; old:by [ old:role \"keeper\" ] .";
    Data {
        collections: [collection("boxes", (0..BOXES).map(a_box).collect()), collection("shelves", shelves)].into(),
        files: [("/notes.ttl".to_owned(), notes.to_owned())].into(),
        ..Data::default()
    }
}

impl Depot {
    pub fn new() -> Self {
        Self { portal: Portal::start(data()), home: Sandbox::copy_of(&repository("tests/fixtures/depot")) }
    }

    /// One whose graph is already built.
    pub fn built() -> Self {
        let depot = Self::new();
        depot.convert("").succeeds();
        depot.portal.requests();
        depot
    }

    pub fn line(&self, flags: &str) -> String {
        let which = if flags.contains("--entity") { "" } else { "--all" };
        format!("convert {which} --portal {} {flags}", self.portal.url)
    }

    pub fn convert(&self, flags: &str) -> Run {
        self.home.run(&self.line(flags))
    }

    pub fn merged(&self, folder: &str) -> BTreeMap<&'static str, String> {
        MERGED.map(|name| (name, self.home.read(&format!("{folder}/{name}")))).into()
    }

    /// Asserts that `kg` holds, byte for byte, what an undisturbed run now gives, and no unfinished file.
    #[track_caller]
    pub fn assert_as_undisturbed(&self) {
        self.portal.heal();
        drop(std::fs::remove_dir_all(self.home.path("undisturbed")));
        self.convert("--dir undisturbed").succeeds();
        assert_eq!(self.merged("kg"), self.merged("undisturbed"));
        assert_eq!(self.unfinished_files(), Vec::<String>::new());
    }

    pub fn unfinished_files(&self) -> Vec<String> {
        files_in(&self.home.path("kg")).into_iter().filter(|name| name.ends_with("-part")).collect()
    }

    /// The numbers of the boxes in `boxes.ttl`.
    pub fn boxes(&self) -> BTreeSet<usize> {
        let triples = graph(&self.home.read("kg/boxes.ttl"), RdfFormat::Turtle);
        triples
            .iter()
            .filter_map(|triple| triple.strip_prefix("<http://example.org/b")?.split('>').next()?.parse().ok())
            .collect()
    }
}
