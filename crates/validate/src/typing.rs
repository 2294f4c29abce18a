//! Decides which nodes have which shapes, each pair once, from any number of threads.
//!
//! Where shapes refer to each other in a circle, the answer is the greatest fixed point: every pair is assumed to hold,
//! and those that fail are taken out until none does. That needs no recursion, so a chain of nodes may have any length.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use ehri_kg_graph::Id;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::data::Scope;
use crate::strata::Strata;

/// The question whether a node has a shape.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Goal {
    pub node: Id,
    pub shape: usize,
    pub scope: Scope,
}

impl Goal {
    /// The goal as it is asked under a negation, where every triple counts. Another entity's triple is otherwise taken
    /// as there or not, whichever helps, so that a node could have both a shape and its opposite.
    pub fn negated(self) -> Self {
        Self { scope: Scope::Graph, ..self }
    }
}

/// Answers the goals that another goal depends on.
pub type Ask<'a> = &'a mut dyn FnMut(Goal) -> bool;

/// The meaning of a language's shapes.
pub trait Rules {
    fn holds(&self, goal: Goal, ask: Ask) -> bool;
}

const PAGE_BYTES: usize = 4096;
const HOLDS: u8 = 1;
const FAILS: u8 = 2;

type Pages = Vec<OnceLock<Box<[AtomicU8; PAGE_BYTES]>>>;

/// Two flags for each goal. Memory is taken only for the shapes and the ranges of nodes that are asked about.
pub struct Flags {
    by_shape: Vec<OnceLock<Pages>>,
    nodes: usize,
}

impl Flags {
    pub fn new(shapes: usize, nodes: usize) -> Self {
        Self { by_shape: (0..shapes).map(|_| OnceLock::new()).collect(), nodes }
    }

    /// A byte holds the flags of two nodes in both scopes. Also gives the place of this goal's in it.
    fn locate(&self, Goal { node, shape, scope }: Goal) -> (&AtomicU8, u32) {
        let pages = || (0..=self.nodes / 2 / PAGE_BYTES).map(|_| OnceLock::new()).collect();
        let at = node as usize / 2;
        let page = &self.by_shape[shape].get_or_init(pages)[at / PAGE_BYTES];
        let page = page.get_or_init(|| Box::new([const { AtomicU8::new(0) }; PAGE_BYTES]));
        (&page[at % PAGE_BYTES], node % 2 * 4 + scope as u32 * 2)
    }

    fn get(&self, goal: Goal) -> u8 {
        let (byte, shift) = self.locate(goal);
        byte.load(Relaxed) >> shift & (HOLDS | FAILS)
    }

    fn set(&self, goal: Goal, flag: u8) -> u8 {
        let (byte, shift) = self.locate(goal);
        byte.fetch_or(flag << shift, Relaxed) >> shift & (HOLDS | FAILS)
    }

    /// For use as a set. Tells whether the goal is new to it.
    pub fn insert(&self, goal: Goal) -> bool {
        self.set(goal, HOLDS) == 0
    }
}

pub struct Typing<'s> {
    strata: &'s Strata,
    answers: Flags,
}

/// A goal that is assumed to hold while its circle is solved.
#[derive(Default)]
struct Assumption {
    /// The assumptions that relied on this one when they were last evaluated.
    dependents: Vec<u32>,
    /// How many goals its last evaluation asked about.
    cost: u32,
    is_queued: bool,
    has_failed: bool,
}

impl<'s> Typing<'s> {
    /// `nodes` is more than the largest id.
    pub fn new(strata: &'s Strata, nodes: usize) -> Self {
        Self { strata, answers: Flags::new(strata.len(), nodes) }
    }

    fn known(&self, goal: Goal) -> Option<bool> {
        Some(self.answers.get(goal)).filter(|flags| *flags != 0).map(|flags| flags == HOLDS)
    }

    pub fn conforms(&self, rules: &dyn Rules, goal: Goal) -> bool {
        self.known(goal).unwrap_or_else(|| match self.strata.circle(goal.shape) {
            Some(circle) => self.solve(rules, goal, circle),
            None => {
                let holds = rules.holds(goal, &mut |other| self.conforms(rules, other));
                self.answers.set(goal, if holds { HOLDS } else { FAILS });
                holds
            }
        })
    }

    /// Answers `start`, and every goal of its circle that it depends on.
    ///
    /// No reference in a circle is negative, so a goal that fails under the assumptions fails for good. The cheapest
    /// goal is evaluated again first, so that a node with many values waits until their failures have spread.
    fn solve(&self, rules: &dyn Rules, start: Goal, circle: usize) -> bool {
        let mut assumed = IndexMap::<Goal, Assumption, RandomState>::default();
        assumed.insert(start, Assumption::default());
        let mut queue = BinaryHeap::from([(Reverse(0), 0)]);
        while let Some((_, at)) = queue.pop() {
            let (goal, mut cost) = (assumed.keys()[at as usize], 0);
            let holds = rules.holds(goal, &mut |other| {
                cost += 1;
                if self.strata.circle(other.shape) != Some(circle) {
                    return self.conforms(rules, other);
                }
                self.known(other).unwrap_or_else(|| {
                    let next = assumed.len() as u32;
                    let assumption = assumed.entry(other).or_insert_with(|| {
                        queue.push((Reverse(0), next));
                        Assumption { is_queued: true, ..Assumption::default() }
                    });
                    assumption.dependents.push(at);
                    true
                })
            });
            let assumption = &mut assumed[at as usize];
            (assumption.cost, assumption.is_queued, assumption.has_failed) = (cost, false, !holds);
            if holds {
                continue;
            }
            self.answers.set(goal, FAILS);
            for at in std::mem::take(&mut assumption.dependents) {
                let dependent = &mut assumed[at as usize];
                if !dependent.has_failed && !std::mem::replace(&mut dependent.is_queued, true) {
                    queue.push((Reverse(dependent.cost), at));
                }
            }
        }
        for (goal, _) in assumed.iter().filter(|(_, assumption)| !assumption.has_failed) {
            self.answers.set(*goal, HOLDS);
        }
        !assumed[0].has_failed
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;
    use crate::strata::{Reference, Sign};

    /// A node conforms if at least `needed` of its links do.
    struct Quorums {
        links: Vec<Vec<Id>>,
        needed: Vec<usize>,
        questions: AtomicUsize,
    }

    impl Rules for Quorums {
        fn holds(&self, goal: Goal, ask: Ask) -> bool {
            let links = &self.links[goal.node as usize];
            self.questions.fetch_add(links.len(), Relaxed);
            links.iter().filter(|node| ask(Goal { node: **node, ..goal })).count() >= self.needed[goal.node as usize]
        }
    }

    fn solve(rules: &Quorums) -> Vec<bool> {
        let strata = Strata::new(1, &[Reference { from: 0, to: 0, sign: Sign::Positive }], |_| String::new()).unwrap();
        let typing = Typing::new(&strata, rules.links.len());
        (0..rules.links.len() as Id)
            .map(|node| typing.conforms(rules, Goal { node, shape: 0, scope: Scope::Graph }))
            .collect()
    }

    #[test]
    fn the_answer_is_the_greatest_fixed_point() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let links: Vec<Vec<Id>> =
                (0..12).map(|_| (0..random.usize(..4)).map(|_| random.u32(..12)).collect()).collect();
            let needed: Vec<_> = (0..12).map(|_| random.usize(..3)).collect();
            let mut expected = vec![true; 12];
            for node in (0..12).cycle().take(12 * 12) {
                expected[node] = links[node].iter().filter(|link| expected[**link as usize]).count() >= needed[node];
            }
            assert_eq!(solve(&Quorums { links, needed, questions: 0.into() }), expected);
        }
    }

    #[test]
    fn a_long_chain_that_one_node_watches_takes_linear_work() {
        const LENGTH: Id = 100_000;
        let mut links = vec![(1..=LENGTH).collect::<Vec<_>>()];
        links.extend((1..=LENGTH).map(|node| (node < LENGTH).then_some(node + 1).into_iter().collect()));
        let rules = Quorums { needed: vec![1; links.len()], links, questions: 0.into() };
        assert!(!solve(&rules).contains(&true));
        assert!(rules.questions.into_inner() < 6 * LENGTH as usize);
    }
}
