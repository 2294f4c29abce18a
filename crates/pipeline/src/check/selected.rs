//! What a GraphQL query selects, as an outline of its replies that a template's paths can be followed through.

use ehri_kg_io::{Diagnostic, Error, Place, Result, Severity, suggest};
use ehri_kg_json::Outline;

use super::query::Query;
use crate::config::GraphQl;

/// Fragments that contain each other would select without end.
const MAX_FIELDS: usize = 10_000;

/// A key of the reply.
#[derive(Default)]
struct Part {
    key: String,
    parent: usize,
    members: Vec<usize>,
    is_read: bool,
}

pub struct Selected<'a> {
    entity: &'a str,
    /// Each comes after its parent.
    parts: Vec<Part>,
    /// The list of items, if the query has it.
    items: Option<usize>,
    /// The path that is being followed, unless it may rightly find nothing.
    pub reading: Option<Place>,
    pub findings: Vec<Diagnostic>,
}

impl<'a> Selected<'a> {
    pub fn new(entity: &'a str, api: &GraphQl) -> Result<Self> {
        let query = Query::parse(&api.query)?;
        let parts = vec![Part { members: vec![1], ..Part::default() }, Part { key: "data".into(), ..Part::default() }];
        let mut selected = Self { entity, parts, items: None, reading: None, findings: Vec::new() };
        let mut waiting = vec![(1, Vec::from_iter(query.root()))];
        while let Some((parent, sets)) = waiting.pop() {
            for (key, sets) in query.members(sets) {
                let part = selected.parts.len();
                selected.parts.push(Part { key: key.into(), parent, ..Part::default() });
                selected.parts[parent].members.push(part);
                waiting.push((part, sets));
            }
            if selected.parts.len() > MAX_FIELDS {
                return Err(Error::Usage(format!("the query selects more than the limit of {MAX_FIELDS} fields")));
            }
        }
        selected.items = api.item_keys().try_fold(0, |part, key| selected.member(part, key));
        Ok(selected)
    }

    /// The paths from an item to the values that nothing has read, sorted.
    pub fn unread(&self) -> Vec<String> {
        let Some(items) = self.items else { return Vec::new() };
        let mut unread = self.descendants(&[items]).split_off(1);
        unread.retain(|&part| self.parts[part].members.is_empty() && !self.parts[part].is_read);
        let mut paths: Vec<_> = unread.into_iter().map(|part| self.path(items, part)).collect();
        paths.sort();
        paths
    }

    /// `part` and those that hold it, the innermost first.
    fn chain(&self, part: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(part), |&part| (part > 0).then(|| self.parts[part].parent))
    }

    /// The keys that lead from `outer` to `part`.
    fn path(&self, outer: usize, part: usize) -> String {
        let mut keys: Vec<_> =
            self.chain(part).take_while(|&part| part != outer).map(|part| self.parts[part].key.as_str()).collect();
        keys.reverse();
        keys.join(".")
    }
}

/// A query does not say which fields are lists, so each part also stands for its elements.
impl Outline for Selected<'_> {
    fn member(&self, part: usize, key: &str) -> Option<usize> {
        self.parts[part].members.iter().copied().find(|&member| self.parts[member].key == key)
    }

    /// From the items down, a wildcard is taken to mean the elements of a list.
    fn members(&self, part: usize) -> Vec<usize> {
        let is_in_items = self.chain(part).any(|outer| Some(outer) == self.items);
        if is_in_items { Vec::new() } else { self.parts[part].members.clone() }
    }

    fn elements(&self, part: usize) -> Option<usize> {
        Some(part)
    }

    fn descendants(&self, parts: &[usize]) -> Vec<usize> {
        (0..self.parts.len()).filter(|&part| self.chain(part).any(|outer| parts.contains(&outer))).collect()
    }

    fn note_read(&mut self, part: usize) {
        self.parts[part].is_read = true;
    }

    fn note_missing(&mut self, parts: &[usize], key: &str) {
        // A field with no selection of its own may be a scalar that holds any JSON.
        let are_objects = parts.iter().all(|&part| !self.parts[part].members.is_empty());
        let (Some(place), &[.., holder], true) = (&self.reading, parts, are_objects) else { return };
        let keys = parts.iter().flat_map(|&part| &self.parts[part].members).map(|&member| &*self.parts[member].key);
        let within = if holder > 1 { format!(" in `{}`", self.path(1, holder)) } else { String::new() };
        let message = format!("the query of `{}` does not select `{key}`{within}{}", self.entity, suggest(key, keys));
        self.findings.push(Diagnostic::new(Severity::Error, message, Some(place.clone())));
    }
}
