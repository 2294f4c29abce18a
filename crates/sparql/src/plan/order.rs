//! Chooses the order of a join's members: from each start, always the member that leaves the fewest rows.

use super::estimate::{self, TripleCounts};
use super::{Member, Planner};
use crate::algebra::{Variables, variables_of};
use crate::id_join::StepKind;

/// In a longer join only the smallest member is tried as the start, so that planning stays quick.
const MOST_STARTS: usize = 12;
/// Finding a range in the index costs about as much as reading this many triples from it.
const COST_OF_LOOKUP: f64 = 4.0;
const SHARE_THAT_IS_ABSENT: f64 = 0.5;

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
    /// The position of each in the join, and the number of rows after it.
    links: Vec<(usize, f64)>,
    bound: Variables,
    cost: f64,
}

/// Each member with an estimate of the number of rows after it.
pub fn order(members: Vec<Member>, bound: &Variables, planner: &Planner) -> Vec<(Member, f64)> {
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
    let search = Search { candidates: candidates.collect(), outer: bound, planner };
    let empty = Chain { links: Vec::new(), bound: bound.clone(), cost: 0.0 };
    let mut starts = search.next_links(&empty);
    starts.sort_by(|one, other| one.rows.total_cmp(&other.rows));
    starts.truncate(if members.len() <= MOST_STARTS { MOST_STARTS } else { 1 });
    let chains = starts.into_iter().map(|start| search.complete(empty.clone(), start));
    let best = chains.min_by(|one, other| one.cost.total_cmp(&other.cost)).unwrap_or(empty);

    let mut members: Vec<_> = members.into_iter().map(Some).collect();
    best.links.into_iter().filter_map(|(at, rows)| Some((members[at].take()?, rows))).collect()
}

struct Search<'a> {
    candidates: Vec<Candidate<'a>>,
    outer: &'a Variables,
    planner: &'a Planner<'a>,
}

/// A member as the next in a chain.
struct Link {
    position: usize,
    rows: f64,
    cost: f64,
}

impl Search<'_> {
    fn complete(&self, mut chain: Chain, first: Link) -> Chain {
        let mut next = Some(first);
        while let Some(Link { position, rows, cost }) = next {
            chain.links.push((position, rows));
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
        let before = chain.links.last().map_or(1.0, |(_, rows)| rows.max(1.0));
        let looped = |each: f64| Link { position, rows: before * each, cost: before * (COST_OF_LOOKUP + each) };
        match (candidate.member, &candidate.counts) {
            (Member::Triple(triple, StepKind::Match), Some(counts)) => looped(counts.rows(triple, &chain.bound)),
            (Member::Triple(..), _) => looped(SHARE_THAT_IS_ABSENT),
            (Member::Looped(pattern), _) => looped(estimate::rows(self.planner.graph, pattern, &chain.bound)),
            (Member::Hashed(pattern), _) => {
                let own = estimate::rows(self.planner.graph, pattern, self.outer);
                let has_key = (&candidate.binds & &chain.bound).difference(self.outer).next().is_some();
                let rows = if has_key { before.min(own) } else { before * own };
                Link { position, rows, cost: (before + own) * COST_OF_LOOKUP + rows }
            }
        }
    }
}
