//! Follows a path through a description of JSON, to learn what it would read of any document.

use crate::Path;
use crate::filter::{Filter, Operand};
use crate::path::Step;

/// A description of documents as a tree of numbered parts, such as a schema. Part 0 is the whole.
pub trait Outline {
    /// What an object has under `key`.
    fn member(&self, part: usize, key: &str) -> Option<usize>;

    /// All that an object can hold.
    fn members(&self, part: usize) -> Vec<usize>;

    /// What an array holds.
    fn elements(&self, part: usize) -> Option<usize>;

    /// Called for each part that a path matches, or passes by name.
    fn note_read(&mut self, part: usize);

    /// Called when a path asks for a key that none of `parts` has, unless it has passed a `.*`.
    fn note_missing(&mut self, _parts: &[usize], _key: &str) {}

    /// `parts` and all below them.
    fn descendants(&self, parts: &[usize]) -> Vec<usize> {
        let (mut found, mut next) = (parts.to_vec(), 0);
        while let Some(&part) = found.get(next) {
            found.extend(self.members(part).into_iter().chain(self.elements(part)));
            next += 1;
        }
        found
    }
}

impl Path {
    /// The parts that it can match when asked of `rows`.
    pub fn trace(&self, outline: &mut dyn Outline, rows: &[usize]) -> Vec<usize> {
        let mut parts = if self.absolute { vec![0] } else { rows.to_vec() };
        let mut follows_any_key = false;
        for (step, text) in self.steps.iter().zip(&self.texts) {
            if let (Step::Key(key), false) = (step, follows_any_key)
                && parts.iter().all(|&part| outline.member(part, key).is_none())
            {
                outline.note_missing(&parts, key);
            }
            follows_any_key |= text.ends_with('*');
            parts = parts.iter().flat_map(|&part| step.trace(outline, part)).collect();
            parts.sort_unstable();
            parts.dedup();
        }
        parts.iter().for_each(|&part| outline.note_read(part));
        parts
    }
}

impl Step {
    fn trace(&self, outline: &mut dyn Outline, part: usize) -> Vec<usize> {
        let elements = outline.elements(part);
        match self {
            Self::Key(key) => {
                outline.member(part, key).inspect(|&found| outline.note_read(found)).into_iter().collect()
            }
            Self::Index(_) | Self::Slice { .. } => elements.into_iter().collect(),
            Self::Children => outline.members(part).into_iter().chain(elements).collect(),
            Self::Elements => elements.into_iter().chain([part]).collect(),
            Self::Filter { filter, .. } => {
                let tested: Vec<usize> = elements.into_iter().chain([part]).collect();
                filter.trace(outline, &tested);
                tested
            }
            Self::Several(steps) => steps.iter().flat_map(|step| step.trace(outline, part)).collect(),
            Self::Descendants => outline.descendants(&[part]),
            Self::Function(_) => {
                elements.into_iter().chain([part]).for_each(|read| outline.note_read(read));
                Vec::new()
            }
        }
    }
}

impl Filter {
    fn trace(&self, outline: &mut dyn Outline, tested: &[usize]) {
        match self {
            Self::Any(filters) | Self::All(filters) => filters.iter().for_each(|filter| filter.trace(outline, tested)),
            Self::Not(filter) => filter.trace(outline, tested),
            Self::Present(operand) | Self::Matches(operand, _) => operand.trace(outline, tested),
            Self::Compare(left, _, right) => [left, right].iter().for_each(|operand| operand.trace(outline, tested)),
        }
    }
}

impl Operand {
    fn trace(&self, outline: &mut dyn Outline, tested: &[usize]) {
        match self {
            Self::Path(path) | Self::Count(path) => drop(path.trace(outline, tested)),
            Self::List(items) => items.iter().for_each(|item| item.trace(outline, tested)),
            Self::Literal(..) => {}
        }
    }
}
