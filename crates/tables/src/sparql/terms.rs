//! The text that stands for IRIs and blank nodes.

use indexmap::IndexSet;
use twox_hash::XxHash3_128;

/// What follows the last `#` or `/`, or the last `:` of an IRI with neither, such as a URN.
pub(super) fn local_name(iri: &str) -> &str {
    let split = iri.rsplit_once(['#', '/']).or_else(|| iri.rsplit_once(':'));
    split.map_or(iri, |(_, name)| name)
}

/// Numbers the blank nodes of one document or result as they appear. Their own labels may be
/// random, and may be in use elsewhere.
pub(super) struct BlankLabels {
    scope: u64,
    seen: IndexSet<String>,
}

impl BlankLabels {
    /// `origin` is whatever tells this document or result from others.
    pub fn new(origin: &[&str]) -> Self {
        Self { scope: XxHash3_128::oneshot(origin.join("\0").as_bytes()) as u64, seen: IndexSet::new() }
    }

    pub fn label(&mut self, own_label: &str) -> String {
        let (number, _) = self.seen.insert_full(own_label.to_owned());
        self.numbered(number)
    }

    /// For a blank node that already has a number of its own.
    pub fn numbered(&self, number: usize) -> String {
        format!("b{:016x}n{number}", self.scope)
    }
}
