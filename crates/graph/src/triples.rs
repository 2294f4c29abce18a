//! Finds the triples that match a pattern, in whichever order has them side by side.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::array::Array;
use crate::permutation::Permutation;
use crate::{Id, Pattern};

pub struct Triples {
    pub spo: Permutation,
    pub pso: Permutation,
    pub ops: Permutation,
    /// Sorted by id.
    pub predicates: Array<Predicate>,
}

/// How a predicate is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Predicate {
    pub id: Id,
    pub triples: u32,
    /// How many different subjects it has.
    pub subjects: u32,
    /// How many different objects it has.
    pub objects: u32,
}

impl Triples {
    /// Each order is made from the one before, which leaves its groups sorted.
    pub fn new(spo: Permutation, terms: usize) -> Self {
        let pso = Permutation::of_sorted_pairs(spo.triples().map(|[s, p, o]| [p, s, o]), terms);
        let ops = Permutation::of_sorted_pairs(pso.triples().map(|[p, s, o]| [o, p, s]), terms);
        // For each term, the last predicate that it was counted for as an object.
        let mut counted_for = vec![Id::MAX; terms];
        let used = (0..terms as Id).map(|id| (id, pso.group(id))).filter(|(_, pairs)| !pairs.is_empty());
        let predicates = used.map(|(id, pairs)| {
            let is_new = |pair: &&[Id; 2]| std::mem::replace(&mut counted_for[pair[1] as usize], id) != id;
            Predicate {
                id,
                triples: pairs.len() as u32,
                subjects: pairs.chunk_by(|one, other| one[0] == other[0]).count() as u32,
                objects: pairs.iter().filter(is_new).count() as u32,
            }
        });
        Self { predicates: predicates.collect::<Vec<_>>().into(), spo, pso, ops }
    }

    #[inline]
    pub fn matching(&self, pattern: Pattern) -> Matches<'_> {
        let of =
            |order, first, pairs| Matches { spo: &self.spo, order, first, pairs, later_subjects: 0..0, third: None };
        match pattern {
            [Some(s), Some(p), Some(o)] => {
                of(Order::Spo, s, self.spo.position([s, p, o]).map_or(&[][..], |at| &self.spo.pairs[at..=at]))
            }
            [Some(s), Some(p), None] => of(Order::Spo, s, self.spo.subgroup(s, p)),
            [None, Some(p), Some(o)] => of(Order::Ops, o, self.ops.subgroup(o, p)),
            [Some(s), None, Some(o)] if self.ops.group(o).len() < self.spo.group(s).len() => {
                Matches { third: Some(s), ..of(Order::Ops, o, self.ops.group(o)) }
            }
            [Some(s), None, third] => Matches { third, ..of(Order::Spo, s, self.spo.group(s)) },
            [None, Some(p), None] => of(Order::Pso, p, self.pso.group(p)),
            [None, None, Some(o)] => of(Order::Ops, o, self.ops.group(o)),
            [None, None, None] => {
                Matches { later_subjects: 0..self.spo.starts.len() as Id - 1, ..of(Order::Spo, 0, &[]) }
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Order {
    Spo,
    Pso,
    Ops,
}

/// Triples as subject, predicate and object. Counting them does not visit them.
#[derive(Clone)]
pub struct Matches<'g> {
    spo: &'g Permutation,
    order: Order,
    first: Id,
    /// What is left of the group of `first`.
    pairs: &'g [[Id; 2]],
    /// The subjects whose groups come next, if the pattern has no term.
    later_subjects: Range<Id>,
    /// What the last term of a pair must be, if the order does not put such pairs together.
    third: Option<Id>,
}

impl Iterator for Matches<'_> {
    type Item = [Id; 3];

    #[inline]
    fn next(&mut self) -> Option<[Id; 3]> {
        loop {
            let Some(&[second, third]) = self.pairs.split_off_first() else {
                self.first = self.later_subjects.next()?;
                self.pairs = self.spo.group(self.first);
                continue;
            };
            if self.third.is_none_or(|wanted| wanted == third) {
                return Some(match self.order {
                    Order::Spo => [self.first, second, third],
                    Order::Pso => [second, self.first, third],
                    Order::Ops => [third, second, self.first],
                });
            }
        }
    }

    #[inline]
    fn count(self) -> usize {
        let Range { start, end } = self.later_subjects;
        let later = self.spo.starts[end as usize] - self.spo.starts[start as usize];
        match self.third {
            Some(wanted) => self.pairs.iter().filter(|pair| pair[1] == wanted).count(),
            None => self.pairs.len() + later as usize,
        }
    }
}
