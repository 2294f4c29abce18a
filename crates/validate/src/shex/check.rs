//! The [meaning of ShEx](http://shex.io/shex-semantics/), and why a node fails, in the words of SHACL's constraints.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow::{self, Break, Continue};

use ehri_kg_graph::Id;

use super::compile::{Arc, ArcConstraints, Expression, Group, Program, Shape};
use super::triple_expression::{Class, Form, Interval, TooAmbiguous};
use crate::data::Data;
use crate::typing::{Ask, Goal, Rules, Typing};

pub struct Checker<'a> {
    program: &'a Program,
    data: &'a Data<'a>,
    typing: Typing<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// The node as a whole does not have the required form.
    Node,
    /// A value fits none of the constraints on its predicate.
    Value(Arc, Id),
    TooFew(Arc, usize),
    TooMany(Arc, usize),
    /// The values fit one by one, and not together.
    Combination(Arc),
    /// The predicate and object of a triple that a closed shape does not allow.
    Forbidden([Id; 2]),
}

/// Takes each failure, and says whether to look for more.
type Failures<'a> = &'a mut dyn FnMut(Failure) -> ControlFlow<()>;

impl Rules for Checker<'_> {
    fn holds(&self, goal: Goal, ask: Ask) -> bool {
        let has = |shape: &usize| ask(Goal { shape: *shape, ..goal });
        match &self.program.expressions[goal.shape] {
            Expression::Node(constraint) => constraint.accepts(&self.data.terms, goal.node),
            Expression::Shape(shape) => {
                shape.restrictions.iter().all(has) && self.check(shape, goal, ask, &mut |_| Break(())).is_continue()
            }
            Expression::Declared { own, children } => own.iter().chain(children).any(has),
            Expression::All(parts) => parts.iter().all(has),
            Expression::Any(parts) => parts.iter().any(has),
            Expression::Not(inner) => !ask(Goal { shape: *inner, ..goal }.negated()),
        }
    }
}

impl<'a> Checker<'a> {
    pub fn new(program: &'a Program, data: &'a Data) -> Self {
        Self { program, data, typing: Typing::new(&program.strata, data.terms.count()) }
    }

    /// Empty if the goal holds.
    pub fn failures(&self, start: Goal) -> Vec<Failure> {
        let mut ask = |goal| self.typing.conforms(self, goal);
        if ask(start) {
            return Vec::new();
        }
        let (mut failures, mut pending, mut seen) = (Vec::new(), vec![start.shape], HashSet::new());
        while let Some(goal) = pending.pop().map(|shape| Goal { shape, ..start }) {
            if !seen.insert(goal.shape) || ask(goal) {
                continue;
            }
            match &self.program.expressions[goal.shape] {
                Expression::Shape(shape) => {
                    pending.extend(&shape.restrictions);
                    let _ = self.check(shape, goal, &mut ask, &mut |failure| {
                        failures.push(failure);
                        Continue(())
                    });
                }
                Expression::Declared { own: Some(own), .. } => pending.push(*own),
                Expression::All(parts) => pending.extend(parts),
                _ => failures.push(Failure::Node),
            }
        }
        failures.sort_unstable();
        failures.dedup();
        if failures.is_empty() { vec![Failure::Node] } else { failures }
    }

    fn check(&self, shape: &Shape, goal: Goal, ask: Ask, failures: Failures) -> ControlFlow<()> {
        if let Some(allowed) = &shape.allowed {
            for &[predicate, object] in self.data.terms.graph.outgoing(goal.node) {
                if !allowed.contains(&predicate) && !self.data.is_foreign(goal.scope, [goal.node, predicate, object]) {
                    failures(Failure::Forbidden([predicate, object]))?;
                }
            }
        }
        shape.groups.iter().try_for_each(|group| match (&group.expression.form, &group.arcs[..]) {
            (Form::Constraint(_), [arc]) => self.check_constraint(arc, group.expression.times, goal, ask, failures),
            _ => self.check_group(group, goal, ask, failures),
        })
    }

    fn values(&self, Arc { predicate, is_inverse }: Arc, node: Id) -> impl Iterator<Item = Id> {
        let graph = self.data.terms.graph;
        let pattern =
            if is_inverse { [None, Some(predicate), Some(node)] } else { [Some(node), Some(predicate), None] };
        graph.matching(pattern).map(move |[subject, _, object]| if is_inverse { subject } else { object })
    }

    /// A triple from outside the scope may be matched or be left over, as suits the node.
    fn is_own(&self, Arc { predicate, is_inverse }: Arc, Goal { node, scope, .. }: Goal, value: Id) -> bool {
        !self.data.is_foreign(scope, if is_inverse { [value, predicate, node] } else { [node, predicate, value] })
    }

    #[inline]
    fn fits(&self, value: Id, expression: Option<usize>, ask: Ask) -> bool {
        expression.is_none_or(|shape| match &self.program.expressions[shape] {
            // This is quicker than looking up an earlier answer.
            Expression::Node(constraint) => constraint.accepts(&self.data.terms, value),
            _ => ask(Goal { node: value, shape, scope: self.data.scope_of_value(value) }),
        })
    }

    /// The usual case, in which one triple constraint has a predicate to itself and there is nothing to share out.
    fn check_constraint(
        &self,
        only: &ArcConstraints,
        times: Interval,
        goal: Goal,
        ask: Ask,
        failures: Failures,
    ) -> ControlFlow<()> {
        let (arc, (_, expression)) = (only.arc, only.constraints[0]);
        let (mut fitting, mut has_wrong_value) = (0, false);
        for value in self.values(arc, goal.node) {
            if self.fits(value, expression, ask) {
                fitting += 1;
            } else if !only.is_extra && self.is_own(arc, goal, value) {
                has_wrong_value = true;
                failures(Failure::Value(arc, value))?;
            }
        }
        let must_match = |value: &Id| self.is_own(arc, goal, *value) && self.fits(*value, expression, ask);
        if fitting < times.min && !has_wrong_value {
            failures(Failure::TooFew(arc, times.min))
        } else if fitting > times.max && self.values(arc, goal.node).filter(must_match).count() > times.max {
            failures(Failure::TooMany(arc, times.max))
        } else {
            Continue(())
        }
    }

    fn check_group(&self, group: &Group, goal: Goal, ask: Ask, failures: Failures) -> ControlFlow<()> {
        let (mut alike, mut has_wrong_value) = (BTreeMap::<Vec<usize>, Interval>::new(), false);
        for ArcConstraints { arc, is_extra, constraints } in &group.arcs {
            for value in self.values(*arc, goal.node) {
                let fitting = constraints.iter().filter(|(_, expression)| self.fits(value, *expression, ask));
                let (fitting, is_own) = (Vec::from_iter(fitting.map(|(at, _)| *at)), self.is_own(*arc, goal, value));
                if !fitting.is_empty() {
                    let triples = alike.entry(fitting).or_insert(Interval { min: 0, max: 0 });
                    (triples.min, triples.max) = (triples.min + usize::from(is_own), triples.max + 1);
                } else if is_own && !is_extra {
                    has_wrong_value = true;
                    failures(Failure::Value(*arc, value))?;
                }
            }
        }
        if has_wrong_value || self.data.has_failed() {
            return Continue(());
        }
        let classes: Vec<_> = alike.into_iter().map(|(constraints, triples)| Class { constraints, triples }).collect();
        let wrong_counts = wrong_counts(group, &classes);
        if !wrong_counts.is_empty() {
            return wrong_counts.into_iter().try_for_each(failures);
        }
        match (group.expression.matches(&group.bounds, &classes), &group.arcs[..]) {
            (Ok(true), _) => Continue(()),
            (Ok(false), [only]) => failures(Failure::Combination(only.arc)),
            (Ok(false), _) => failures(Failure::Node),
            (Err(TooAmbiguous), _) => {
                let node = self.data.terms.term(goal.node);
                self.data.fail(format!("the triples of {node} fit one shape's constraints in too many ways to try"));
                Continue(())
            }
        }
    }
}

/// The constraints that get too few or too many triples, however those are shared out.
fn wrong_counts(group: &Group, classes: &[Class]) -> Vec<Failure> {
    let mut shares = vec![Interval { min: 0, max: 0 }; group.bounds.len()];
    for Class { constraints, triples } in classes {
        constraints.iter().for_each(|at| shares[*at].max += triples.max);
        if let [only] = constraints[..] {
            shares[only].min += triples.min;
        }
    }
    let constraints = group.arcs.iter().flat_map(|it| it.constraints.iter().map(|(at, _)| (it.arc, *at)));
    let failures = constraints.filter_map(|(arc, at)| match (shares[at], group.bounds[at]) {
        (share, bound) if share.max < bound.min => Some(Failure::TooFew(arc, bound.min)),
        (share, bound) => (share.min > bound.max).then_some(Failure::TooMany(arc, bound.max)),
    });
    failures.collect()
}
