//! What is known of a row besides its fields: its position, its file, and its place in a hierarchy.

use ehri_kg_plan::{IteratorId, Relative, RowProperty};

use super::error::EvalResult;
use super::evaluator::Evaluator;

impl<'a> Evaluator<'a, '_> {
    pub(super) fn row_property(&self, iterator: IteratorId, property: RowProperty) -> &'a str {
        let (row, number) =
            (self.cursor[iterator], |number| &*self.arena.alloc_str(itoa::Buffer::new().format(number)));
        match property {
            RowProperty::Index => number(self.index(iterator)),
            RowProperty::Position => number(self.index(iterator) + 1),
            RowProperty::Depth => number(self.environment.rows[iterator].lineages[row].depth),
            RowProperty::Path => {
                let mut path = bumpalo::collections::String::new_in(self.arena);
                self.write_path(iterator, row, &mut path);
                path.into_bump_str()
            }
            RowProperty::File => {
                let top = self.environment.plan.iterators[iterator].top;
                let files = &self.environment.files[top];
                &files[files.partition_point(|(first_row, _)| *first_row <= self.cursor[top]) - 1].1
            }
        }
    }

    /// Calls `arrive` at a relative of the iterator's current row, if there is one.
    pub fn at_relative(
        &mut self,
        relative: Relative,
        iterator: IteratorId,
        arrive: impl FnOnce(&mut Self) -> EvalResult,
    ) -> EvalResult {
        let row = self.cursor[iterator];
        let other = match relative {
            Relative::Parent => self.parent_row(iterator, row),
            Relative::Previous => self.previous_row(iterator, row),
        };
        let Some(other) = other else { return Ok(()) };
        self.cursor[iterator] = other;
        let outcome = arrive(self);
        self.cursor[iterator] = row;
        outcome
    }

    fn parent_row(&self, iterator: IteratorId, row: usize) -> Option<usize> {
        let distance = self.environment.rows[iterator].lineages[row].parent_distance;
        (distance > 0).then(|| row - distance)
    }

    /// It is the row just before, or one that the row just before lies within.
    fn previous_row(&self, iterator: IteratorId, row: usize) -> Option<usize> {
        let parent = self.parent_row(iterator, row)?;
        std::iter::successors(Some(row - 1), |&earlier| self.parent_row(iterator, earlier))
            .take_while(|&earlier| earlier != parent)
            .last()
    }

    fn index(&self, iterator: IteratorId) -> usize {
        let (rows, row) = (&self.environment.rows[iterator], self.cursor[iterator]);
        match (rows.lineages.get(row), self.environment.plan.iterators[iterator].parent) {
            (Some(lineage), _) => lineage.position,
            (None, Some(parent)) => row - rows.children(self.cursor[parent]).start,
            (None, None) => row + self.environment.earlier[iterator],
        }
    }

    fn write_path(&self, iterator: IteratorId, row: usize, path: &mut bumpalo::collections::String) {
        if let Some(parent) = self.parent_row(iterator, row) {
            self.write_path(iterator, parent, path);
            path.push('.');
        }
        path.push_str(itoa::Buffer::new().format(self.environment.rows[iterator].lineages[row].position + 1));
    }
}
