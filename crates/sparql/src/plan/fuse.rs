//! Replaces runs of triple patterns by an [`IdJoin`], which spareval sees as one pattern.

use std::ops::Range;
use std::rc::Rc;

use oxrdf::Variable;
use spargebra::term::{TermPattern, TriplePattern};

use super::estimate::constants;
use super::order::Estimate;
use super::{Counting, Member, Planner};
use crate::algebra::variables_of;
use crate::dataset::join_iri;
use crate::id_join::{IdJoin, Output, Place, Step, StepKind, VISIBLE};

/// Longer runs are cut, so that the search for them stays quick.
const LONGEST_RUN: usize = 12;

type Run<'a> = Vec<(&'a TriplePattern, StepKind)>;
/// The variables at the subject and the object of the pattern that stands for a join.
type Ends = [Option<Variable>; VISIBLE];

impl Planner<'_> {
    /// Each member that is left, with the positions of those that it stands for.
    pub(super) fn fuse(
        &mut self,
        ordered: Vec<(Member, Estimate)>,
        counting: &mut Counting,
    ) -> Vec<(Range<usize>, Member)> {
        let counted = matches!(counting, Counting::Allowed).then(|| self.run_to_count(&ordered)).flatten();
        let (mut fused, mut start) = (Vec::new(), 0);
        while start < ordered.len() {
            let (members, pattern) = match &counted {
                Some((members, key)) if members.start == start => {
                    let rows = self.count_variable();
                    *counting = Counting::Done(rows.clone());
                    let run = self.run(&ordered[members.clone()]).unwrap_or_default();
                    (members.clone(), Some(self.id_join(&run, [Some(rows), key.clone()], Output::Counts)))
                }
                _ => {
                    let limit = counted.as_ref().map(|(members, _)| members.start).filter(|limit| *limit > start);
                    let (length, pattern) = self.longest_join(&ordered[start..limit.unwrap_or(ordered.len())]);
                    (start..start + length, pattern)
                }
            };
            start = members.end;
            fused.push((members, pattern));
        }
        let mut originals: Vec<_> = ordered.into_iter().map(|(member, _)| Some(member)).collect();
        let member = |(members, pattern): (Range<usize>, Option<TriplePattern>)| {
            let member = pattern
                .map(|pattern| Member::Triple(pattern, StepKind::Match))
                .or_else(|| originals[members.start].take())?;
            Some((members, member))
        };
        fused.into_iter().filter_map(member).collect()
    }

    pub(super) fn can_fuse(&self, triple: &TriplePattern) -> bool {
        let is_plain =
            |term| matches!(term, &TermPattern::NamedNode(_) | &TermPattern::Literal(_) | &TermPattern::Variable(_));
        !self.is_in_named_graph && is_plain(&triple.subject) && is_plain(&triple.object)
    }

    /// `None` unless all are triple patterns. A test is made after a whole run, so a run also does not go past a place
    /// where the test would have fewer rows.
    fn run<'m>(&self, members: &'m [(Member, Estimate)]) -> Option<Run<'m>> {
        let triple = |(member, _): &'m (Member, Estimate)| match member {
            Member::Triple(triple, kind) if self.can_fuse(triple) => Some((triple, *kind)),
            _ => None,
        };
        let (_, at_end) = members.last()?;
        let puts_off_test = members.iter().any(|(_, after)| after.tests > 0 && after.rows < at_end.rows);
        if puts_off_test { None } else { members.iter().map(triple).collect() }
    }

    /// The variables of a run that the rest of the query uses, and those that it does not.
    fn visible_and_hidden(&self, run: &Run) -> (Vec<Variable>, Vec<Variable>) {
        let mut all: Vec<_> = run.iter().flat_map(|(triple, _)| variables_of(triple)).flatten().cloned().collect();
        all.sort_unstable();
        all.dedup();
        all.into_iter().partition(|variable| self.is_used_outside(variable, run.iter().map(|(triple, _)| *triple)))
    }

    /// The run with the most rows of which the query needs one variable at most, and that variable.
    fn run_to_count(&self, members: &[(Member, Estimate)]) -> Option<(Range<usize>, Option<Variable>)> {
        let ranges = (0..members.len())
            .flat_map(|start| (start + 1..=members.len().min(start + LONGEST_RUN)).map(move |end| start..end));
        let countable = ranges.filter_map(|range| {
            let (mut visible, hidden) = self.visible_and_hidden(&self.run(&members[range.clone()])?);
            (visible.len() <= 1 && !hidden.is_empty()).then(|| (range, visible.pop()))
        });
        let most_rows =
            |range: &Range<usize>| members[range.clone()].iter().map(|(_, after)| after.rows).fold(0.0, f64::max);
        countable.max_by(|(one, _), (other, _)| {
            most_rows(one).total_cmp(&most_rows(other)).then(one.len().cmp(&other.len()))
        })
    }

    /// How many of the first members become one, and the pattern that stands for them unless the first stays as it is.
    fn longest_join(&mut self, members: &[(Member, Estimate)]) -> (usize, Option<TriplePattern>) {
        for length in (1..=members.len().min(LONGEST_RUN)).rev() {
            if let Some(run) = self.run(&members[..length])
                && !matches!(run[..], [(_, StepKind::Match)])
                && let Some(ends) = self.ends(&run)
            {
                return (length, Some(self.id_join(&run, ends, Output::Rows)));
            }
        }
        (1, None)
    }

    /// spareval takes it that a subject is no literal, and compares it accordingly. So only a variable that really is
    /// a subject or a predicate may go there.
    fn ends(&self, run: &Run) -> Option<Ends> {
        let is_node = |variable: &Variable| {
            let mut matched = run.iter().filter(|(_, kind)| *kind == StepKind::Match);
            matched.any(|(triple, _)| variables_of(triple)[..2].contains(&Some(variable)))
        };
        match &self.visible_and_hidden(run).0[..] {
            [] => Some([None, None]),
            [only] => Some([None, Some(only.clone())]),
            [one, other] | [other, one] if is_node(one) => Some([Some(one.clone()), Some(other.clone())]),
            _ => None,
        }
    }

    fn id_join(&mut self, run: &Run, ends: Ends, output: Output) -> TriplePattern {
        let mut slots = ends.to_vec();
        slots.extend(self.visible_and_hidden(run).1.into_iter().map(Some));
        let steps = run.iter().map(|&(triple, kind)| {
            let (constants, variables) = (constants(self.graph, triple), variables_of(triple));
            let slot =
                |at: usize| slots.iter().position(|variable| variable.as_ref() == variables[at]).unwrap_or_default();
            Step {
                places: [0, 1, 2].map(|at| constants[at].map_or_else(|| Place::Slot(slot(at)), Place::Constant)),
                kind,
            }
        });
        let predicate = join_iri(self.joins.len());
        self.joins.push(Rc::new(IdJoin { steps: steps.collect(), slots: slots.len(), output }));
        let [subject, object] = ends.map(|end| end.map_or_else(|| predicate.clone().into(), TermPattern::from));
        TriplePattern { subject, predicate: predicate.into(), object }
    }
}
