//! Which parts of its JSON a mapping reads, found without data.

use ehri_kg_io::Place;
use ehri_kg_json::{Outline, Path};
use ehri_kg_plan::{IteratorId, Language, Plan, QueryText};

pub struct Trace<'a, O> {
    pub plan: &'a Plan,
    pub outline: &'a mut O,
    /// See [`Mapping::trace_json_paths`](crate::Mapping::trace_json_paths).
    pub begin: fn(&mut O, Option<&Place>),
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Expected,
    Optional,
}

impl<O: Outline> Trace<'_, O> {
    pub fn source(mut self, name: &str) {
        let plan = self.plan;
        for (id, scan) in plan.scans.iter_enumerated() {
            if scan.language == Language::JsonPath && plan.sources[scan.source].name == name {
                plan.tops(id).for_each(|top| self.iterator(top, &[0], Presence::Expected));
            }
        }
    }

    fn iterator(&mut self, iterator: IteratorId, parents: &[usize], presence: Presence) {
        let iterator = &self.plan.iterators[iterator];
        let mut rows = self.rows(&iterator.query, parents, presence);
        let presence = if iterator.has_optional_fields { Presence::Optional } else { Presence::Expected };
        // The outline has an end, so following the recursion finds nothing new at some point.
        let (mut newest, mut of_level) = (rows.clone(), presence);
        while let (Some(recursion), [_, ..]) = (&iterator.recursion, &newest[..]) {
            newest = self.rows(recursion, &newest, std::mem::replace(&mut of_level, Presence::Optional));
            newest.retain(|row| !rows.contains(row));
            rows.extend(&newest);
        }
        rows.iter().for_each(|&row| self.outline.note_read(row));
        for field in &iterator.fields {
            // A field gives all that is in what it matches: an array's elements, or an object as JSON.
            let matched = self.matches(&field.query, &rows, presence);
            self.outline.descendants(&matched).into_iter().for_each(|part| self.outline.note_read(part));
        }
        iterator.children.iter().for_each(|&child| self.iterator(child, &rows, presence));
    }

    /// An array stands for its elements.
    fn rows(&mut self, query: &QueryText, parents: &[usize], presence: Presence) -> Vec<usize> {
        let mut rows = self.matches(query, parents, presence);
        rows.extend(rows.iter().filter_map(|&row| self.outline.elements(row)).collect::<Vec<_>>());
        rows
    }

    fn matches(&mut self, query: &QueryText, rows: &[usize], presence: Presence) -> Vec<usize> {
        (self.begin)(self.outline, (presence == Presence::Expected).then_some(&query.place));
        query.text.parse::<Path>().map(|path| path.trace(self.outline, rows)).unwrap_or_default()
    }
}
