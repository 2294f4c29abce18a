//! Chooses the order of a join's members: from each start, always the member that costs least next.

use super::estimate::{self, SHARE_THAT_PASSES_FILTER, TripleCounts};
use super::{Member, Planner};
use crate::algebra::{Variables, variables_of};
use crate::id_join::StepKind;

/// In a longer join only the smallest member is tried as the start, so that planning stays quick.
const MOST_STARTS: usize = 12;
/// Finding a range in the index costs about as much as reading this many triples from it.
const COST_OF_LOOKUP: f64 = 4.0;
/// spareval tests a row by its terms, and not by their ids.
const COST_OF_TEST: f64 = 30.0;

struct Candidate<'a> {
    member: &'a Member,
    binds: Variables,
    /// What must be bound before it.
    needs: Variables,
    counts: Option<TripleCounts>,
}

/// Some members in order.
#[derive(Clone)]
struct Chain {
    /// Each with its position in the join.
    links: Vec<(usize, Estimate)>,
    bound: Variables,
    cost: f64,
}

/// What is expected after a member of the join.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub rows: f64,
    /// How many tests of the join's `FILTER` can be made here and no sooner.
    pub tests: i32,
}

impl Estimate {
    fn rows_that_pass(self) -> f64 {
        self.rows * SHARE_THAT_PASSES_FILTER.powi(self.tests)
    }
}

/// `tests` has the variables of each test that the join's rows must pass.
pub fn order(
    members: Vec<Member>,
    tests: &[Variables],
    bound: &Variables,
    planner: &Planner,
) -> Vec<(Member, Estimate)> {
    let candidates = members.iter().map(|member| {
        let triple = if let Member::Triple(triple, kind) = member { Some((triple, *kind)) } else { None };
        let needs = triple.filter(|(_, kind)| *kind == StepKind::Absent).into_iter().flat_map(|(triple, _)| {
            variables_of(triple)
                .into_iter()
                .flatten()
                .filter(move |variable| planner.is_used_outside(variable, [triple]))
        });
        let counts = triple.map(|(triple, _)| TripleCounts::new(planner.graph, triple));
        Candidate { member, binds: member.always_bound(), needs: needs.cloned().collect(), counts }
    });
    let search = Search { candidates: candidates.collect(), tests, outer: bound, planner };
    let empty = Chain { links: Vec::new(), bound: bound.clone(), cost: 0.0 };
    let mut starts = search.next_links(&empty);
    starts.sort_by(|one, other| one.after.rows.total_cmp(&other.after.rows));
    starts.truncate(if members.len() <= MOST_STARTS { MOST_STARTS } else { 1 });
    let chains = starts.into_iter().map(|start| search.complete(empty.clone(), start));
    let best = chains.min_by(|one, other| one.cost.total_cmp(&other.cost)).unwrap_or(empty);

    let mut members: Vec<_> = members.into_iter().map(Some).collect();
    best.links.into_iter().filter_map(|(at, after)| Some((members[at].take()?, after))).collect()
}

struct Search<'a> {
    candidates: Vec<Candidate<'a>>,
    tests: &'a [Variables],
    outer: &'a Variables,
    planner: &'a Planner<'a>,
}

/// A member as the next in a chain.
struct Link {
    position: usize,
    after: Estimate,
    cost: f64,
}

impl Search<'_> {
    fn complete(&self, mut chain: Chain, first: Link) -> Chain {
        let mut next = Some(first);
        while let Some(Link { position, after, cost }) = next {
            chain.links.push((position, after));
            chain.bound.extend(self.candidates[position].binds.iter().cloned());
            chain.cost += cost;
            next = self.next_links(&chain).into_iter().min_by(|one, other| one.cost.total_cmp(&other.cost));
        }
        chain
    }

    fn next_links(&self, chain: &Chain) -> Vec<Link> {
        let mut is_used = vec![false; self.candidates.len()];
        chain.links.iter().for_each(|(position, _)| is_used[*position] = true);
        let unused = self.candidates.iter().enumerate().filter(|(position, _)| !is_used[*position]);
        let ready = unused.filter(|(_, candidate)| candidate.needs.is_subset(&chain.bound));
        ready.map(|(position, candidate)| self.link(chain, position, candidate)).collect()
    }

    fn link(&self, chain: &Chain, position: usize, candidate: &Candidate) -> Link {
        // An estimate below one row is not trusted, since the rest of the order would then seem not to matter.
        let before = chain.links.last().map_or(1.0, |(_, after)| after.rows_that_pass().max(1.0));
        let looped = |each: f64| (before * each, before * (COST_OF_LOOKUP + each));
        let (rows, cost) = match (candidate.member, &candidate.counts) {
            (Member::Triple(triple, StepKind::Match), Some(counts)) => looped(counts.rows(triple, &chain.bound)),
            (Member::Triple(..), _) => looped(SHARE_THAT_PASSES_FILTER),
            (Member::Looped(pattern), _) => looped(estimate::rows(self.planner.graph, pattern, &chain.bound)),
            (Member::Hashed(pattern), _) => {
                let own = estimate::rows(self.planner.graph, pattern, self.outer);
                let has_key = (&candidate.binds & &chain.bound).difference(self.outer).next().is_some();
                let rows = if has_key { before.min(own) } else { before * own };
                (rows, (before + own) * COST_OF_LOOKUP + rows)
            }
        };
        let is_bound = |variable| chain.bound.contains(variable) || candidate.binds.contains(variable);
        let tests = self.tests.iter().filter(|test| !test.is_subset(&chain.bound) && test.iter().all(is_bound)).count();
        Link {
            position,
            after: Estimate { rows, tests: tests as i32 },
            cost: cost + rows * tests as f64 * COST_OF_TEST,
        }
    }
}
