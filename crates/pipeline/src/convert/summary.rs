//! What a run has done, for the caller to show.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ehri_kg_io::Diagnostic;
use ehri_kg_patch::Counts;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    Written,
    Unchanged,
    Failed,
    /// Its new download has lost too much to replace the old one.
    Shrunk,
    /// Ready, and not merged because the last complete graph stays until nothing fails.
    HeldBack,
    /// Waits for these entities, or for the extras.
    Lacks(Vec<String>),
}

/// An entity or a file of the whole graph.
#[derive(Debug)]
pub struct Row {
    pub name: String,
    pub items: Option<u64>,
    /// How many pages were converted in this run, and how many there are.
    pub pages: Option<(u64, u64)>,
    pub triples: Option<u64>,
    pub time: Duration,
    pub outcome: Outcome,
}

#[derive(Debug, Default)]
pub struct Summary {
    pub rows: Vec<Row>,
    pub warnings: Vec<Diagnostic>,
    /// The graph is complete only if there are none.
    pub failures: Vec<String>,
    /// How many of the failures are downloads that have lost too much.
    pub shrunk: usize,
    /// What the whole graph has gained and lost, if that is known.
    pub change: Option<Counts>,
}

impl Row {
    /// Its merged file.
    pub fn file(&self, folder: &Path) -> PathBuf {
        folder.join(&self.name).with_extension("ttl")
    }

    pub(super) fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            items: None,
            pages: None,
            triples: None,
            time: Duration::ZERO,
            outcome: Outcome::Failed,
        }
    }
}
