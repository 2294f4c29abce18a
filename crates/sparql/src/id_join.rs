//! Joins triple patterns on ids alone, by nested loops over the index.
//!
//! To spareval such a join looks like one triple pattern. So it has two variables at most that the rest of the query
//! can see or bind. It can also give, in place of its rows, how many there are for each value of one variable.

use std::rc::Rc;

use ehri_kg_graph::{Graph, Id, Matches, Pattern};
use foldhash::fast::FixedState;

/// The slots of the two visible variables. The others follow.
pub const VISIBLE: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Place {
    Constant(Id),
    Slot(usize),
}

#[derive(Debug)]
pub struct Step {
    pub places: [Place; 3],
    pub kind: StepKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StepKind {
    Match,
    /// `FILTER NOT EXISTS`: a row goes on only if no triple matches.
    Absent,
}

#[derive(Debug)]
pub struct IdJoin {
    pub steps: Vec<Step>,
    pub slots: usize,
    pub output: Output,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Output {
    /// The values of the visible slots in each row.
    Rows,
    /// For each value of the slot [`KEY`], the number of its rows.
    Counts,
}

pub const KEY: usize = 1;

/// The triples that one step has yet to try, for the values that the steps before it have chosen.
struct Loop<'g> {
    matches: Matches<'g>,
    /// The slot that each term of a triple goes to, where it was empty.
    fills: [Option<usize>; 3],
}

/// The ways to match the first `depth` steps.
pub struct Rows<'g> {
    graph: &'g Graph,
    join: Rc<IdJoin>,
    depth: usize,
    values: Vec<Option<Id>>,
    /// One for each step that has been entered. An `Absent` step has no loop.
    loops: Vec<Option<Loop<'g>>>,
    has_started: bool,
}

impl<'g> Rows<'g> {
    pub fn new(graph: &'g Graph, join: Rc<IdJoin>, given: [Option<Id>; VISIBLE]) -> Self {
        let mut values = vec![None; join.slots];
        values[..VISIBLE].copy_from_slice(&given);
        Self {
            graph,
            depth: join.steps.len(),
            values,
            loops: Vec::with_capacity(join.steps.len()),
            join,
            has_started: false,
        }
    }

    #[inline]
    fn start(&self, step: &Step) -> Loop<'g> {
        let (mut pattern, mut fills): (Pattern, _) = ([None; 3], [None; 3]);
        for (at, place) in step.places.into_iter().enumerate() {
            match place {
                Place::Constant(id) => pattern[at] = Some(id),
                Place::Slot(slot) if self.values[slot].is_some() => pattern[at] = self.values[slot],
                Place::Slot(slot) => fills[at] = Some(slot),
            }
        }
        Loop { matches: self.graph.matching(pattern), fills }
    }

    /// Moves to the next row. `false` if there is none.
    fn advance(&mut self) -> bool {
        let mut is_matched = !std::mem::replace(&mut self.has_started, true);
        loop {
            if !is_matched {
                let Some(last) = self.loops.last_mut() else { return false };
                is_matched = last.as_mut().is_some_and(|last| last.advance(&mut self.values));
                if !is_matched {
                    self.loops.pop();
                }
            } else if self.loops.len() == self.depth {
                return true;
            } else {
                let step = &self.join.steps[self.loops.len()];
                let mut next = self.start(step);
                is_matched = step.kind == StepKind::Absent && next.next_triple().is_none();
                self.loops.push((step.kind == StepKind::Match).then_some(next));
            }
        }
    }

    /// The number of rows for each value of [`KEY`]. If the join has no such slot, there is one count, for `None`.
    pub fn counts(mut self) -> impl Iterator<Item = (Option<Id>, u64)> + use<> {
        let mut counts = Counts::default();
        let join = Rc::clone(&self.join);
        let last = join.steps.last().filter(|last| last.kind == StepKind::Match);
        self.depth -= usize::from(last.is_some());
        while self.advance() {
            match last {
                Some(last) => self.count_last(self.start(last), &mut counts),
                None => counts.add(self.values[KEY], 1),
            }
        }
        counts.finish()
    }

    /// The last step's triples need not be visited, unless they differ in the key.
    fn count_last(&self, last: Loop, counts: &mut Counts) {
        let key_position = last.fills.iter().position(|slot| *slot == Some(KEY));
        let key = |triple: [Id; 3]| key_position.map_or(self.values[KEY], |at| Some(triple[at]));
        match (key_position, last.fills) {
            _ if last.repeats_a_slot() => {
                last.matches
                    .clone()
                    .filter(|triple| last.is_consistent(*triple))
                    .for_each(|triple| counts.add(key(triple), 1));
            }
            (None, _) => counts.add(self.values[KEY], last.matches.count() as u64),
            (Some(1), [Some(_), _, Some(_)]) => {
                self.graph
                    .predicates()
                    .iter()
                    .for_each(|predicate| counts.add(Some(predicate.id), predicate.triples.into()));
            }
            _ => last.matches.for_each(|triple| counts.add(key(triple), 1)),
        }
    }
}

impl Iterator for Rows<'_> {
    type Item = [Option<Id>; VISIBLE];

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().then(|| [self.values[0], self.values[1]])
    }
}

impl Loop<'_> {
    /// Fills its slots from the next triple, or empties them if there is none.
    #[inline]
    fn advance(&mut self, values: &mut [Option<Id>]) -> bool {
        let triple = self.next_triple();
        for (at, slot) in self.fills.into_iter().enumerate() {
            if let Some(slot) = slot {
                values[slot] = triple.map(|triple| triple[at]);
            }
        }
        triple.is_some()
    }

    #[inline]
    fn next_triple(&mut self) -> Option<[Id; 3]> {
        loop {
            let triple = self.matches.next()?;
            if self.is_consistent(triple) {
                return Some(triple);
            }
        }
    }

    /// Whether a slot that the step has twice, as in `?x :knows ?x`, gets one value.
    #[inline]
    fn is_consistent(&self, triple: [Id; 3]) -> bool {
        let agree = |one: usize, other: usize| {
            self.fills[one].is_none() || self.fills[one] != self.fills[other] || triple[one] == triple[other]
        };
        agree(0, 1) && agree(0, 2) && agree(1, 2)
    }

    fn repeats_a_slot(&self) -> bool {
        !self.is_consistent([0, 1, 2])
    }
}

/// Rows with one key often come together, so the table is used only when the key changes.
#[derive(Default)]
struct Counts {
    table: std::collections::HashMap<Option<Id>, u64, FixedState>,
    run: (Option<Id>, u64),
}

impl Counts {
    #[inline]
    fn add(&mut self, key: Option<Id>, rows: u64) {
        if key != self.run.0 {
            let (ended, rows) = std::mem::replace(&mut self.run, (key, 0));
            if rows > 0 {
                *self.table.entry(ended).or_default() += rows;
            }
        }
        self.run.1 += rows;
    }

    fn finish(self) -> impl Iterator<Item = (Option<Id>, u64)> {
        // The last key may be in the table too. Two counts for one key are no fault, since they are summed.
        self.table.into_iter().chain([self.run]).filter(|(_, rows)| *rows > 0)
    }
}
