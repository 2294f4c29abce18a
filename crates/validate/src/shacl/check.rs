//! The meaning of each [constraint of SHACL Core](https://www.w3.org/TR/shacl/#core-components).

use std::ops::ControlFlow::{self, Break, Continue};

use ehri_kg_graph::{Id, Kind};

use super::compile::{Constraint, Program, Qualifier, Rule, Shape, ValueRule};
use super::sparql::{Solution, SparqlConstraint};
use crate::data::Data;
use crate::typing::{Ask, Flags, Goal, Rules, Typing};
use crate::value::compare;
use crate::value_test::is_in_language_range;

pub struct Checker<'a> {
    program: &'a Program,
    data: &'a Data<'a>,
    typing: Typing<'a>,
}

/// What a result says beyond its focus node and its constraint.
pub enum Fault {
    Node,
    Value(Id),
    /// The predicate and object of a triple that a closed shape does not allow.
    Triple([Id; 2]),
    Solution(Box<Solution>),
}

/// Takes each fault, and says whether to look for more.
type Faults<'a> = &'a mut dyn FnMut(Fault) -> ControlFlow<()>;

/// A goal with the value nodes of its shape, in ascending order.
struct Focus<'a> {
    data: &'a Data<'a>,
    goal: Goal,
    shape: &'a Shape,
    values: Vec<Id>,
}

impl Rules for Checker<'_> {
    fn holds(&self, goal: Goal, ask: Ask) -> bool {
        let focus = self.focus(goal);
        focus.shape.constraints.iter().all(|it| focus.check(&it.rule, ask, &mut |_| Break(())).is_continue())
            && focus.shape.properties.iter().flat_map(|shape| focus.goals_of_values(*shape)).all(ask)
    }
}

impl<'a> Checker<'a> {
    pub fn new(program: &'a Program, data: &'a Data) -> Self {
        Self { program, data, typing: Typing::new(&program.strata, data.terms.count()) }
    }

    fn focus(&self, goal: Goal) -> Focus<'a> {
        let shape = &self.program.shapes[goal.shape];
        let values =
            shape.path.as_ref().map_or_else(|| vec![goal.node], |path| path.values(self.data.terms.graph, goal.node));
        Focus { data: self.data, goal, shape, values }
    }

    /// Gives `take` each fault of the focus nodes of one shape, and of the values that its property shapes lead to.
    ///
    /// A property shape that contains itself is reported once for each node: `reported` has those that were.
    pub fn report(&self, goals: Vec<Goal>, reported: &Flags, take: &mut dyn FnMut(Goal, &Constraint, Fault)) {
        let (mut pending, mut ask, mut is_first) = (vec![goals], |goal| self.typing.conforms(self, goal), true);
        while let Some(mut goals) = pending.pop() {
            goals.retain(|goal| self.program.strata.circle(goal.shape).is_none() || reported.insert(*goal));
            let batch: Vec<_> = goals.into_iter().map(|goal| self.focus(goal)).collect();
            let Some(&Focus { shape, .. }) = batch.first() else { continue };
            for constraint in &shape.constraints {
                if let Rule::Sparql(query) = &constraint.rule {
                    query_faults(query, &batch).for_each(|(goal, fault)| take(goal, constraint, fault));
                    continue;
                }
                for focus in &batch {
                    let _ = focus.check(&constraint.rule, &mut ask, &mut |fault| {
                        take(focus.goal, constraint, fault);
                        Continue(())
                    });
                }
            }
            // The properties of a targeted node shape are met once, so remembering their answers would not pay.
            let is_met_once = std::mem::take(&mut is_first) && shape.path.is_none();
            for &property in &shape.properties {
                let goals = batch.iter().flat_map(|focus| focus.goals_of_values(property));
                pending.push(goals.filter(|goal| is_met_once || !ask(*goal)).collect());
            }
        }
    }
}

/// Starting a query costs much more than answering it for one node, so one query serves a whole batch.
fn query_faults(query: &SparqlConstraint, batch: &[Focus]) -> impl Iterator<Item = (Goal, Fault)> + use<> {
    let (mut goals, mut rows) = (Vec::new(), Vec::new());
    for focus in batch.iter().filter(|focus| !focus.data.has_failed()) {
        match query.is_of_values() {
            true => rows.extend(focus.own_values().map(|value| vec![focus.goal.node, value])),
            false => rows.push(vec![focus.goal.node]),
        }
        goals.resize(rows.len(), focus.goal);
    }
    let solutions = batch.first().filter(|_| !rows.is_empty()).and_then(|Focus { data, .. }| {
        query.solutions(&data.terms, &rows).map_err(|cause| data.fail(cause.to_string())).ok()
    });
    solutions.into_iter().flatten().map(move |(row, solution)| (goals[row], Fault::Solution(Box::new(solution))))
}

impl Focus<'_> {
    fn is_own(&self, value: Id) -> bool {
        let triple = self.shape.path.as_ref().and_then(|path| path.triple(self.goal.node, value));
        !triple.is_some_and(|triple| self.data.is_foreign(self.goal.scope, triple))
    }

    /// The values that can be at fault.
    fn own_values(&self) -> impl Iterator<Item = Id> {
        self.values.iter().copied().filter(|value| self.is_own(*value))
    }

    fn goal_of(&self, value: Id, shape: usize) -> Goal {
        let scope = if self.shape.path.is_some() { self.data.scope_of_value(value) } else { self.goal.scope };
        Goal { node: value, shape, scope }
    }

    fn goals_of_values(&self, shape: usize) -> impl Iterator<Item = Goal> {
        self.own_values().map(move |value| self.goal_of(value, shape))
    }

    fn check(&self, rule: &Rule, ask: Ask, faults: Faults) -> ControlFlow<()> {
        let (terms, Goal { node, scope, .. }) = (&self.data.terms, self.goal);
        let (graph, values) = (terms.graph, self.values.iter().copied());
        let own_objects = |predicate| {
            graph.objects(node, predicate).filter(move |it| !self.data.is_foreign(scope, [node, predicate, *it]))
        };
        let mut require = |is_met: bool| if is_met { Continue(()) } else { faults(Fault::Node) };
        match rule {
            // Few values fail, so only those are looked up in the part.
            Rule::EachValue(rule) => values
                .filter(|value| !self.accepts(rule, *value, ask) && self.is_own(*value))
                .try_for_each(|value| faults(Fault::Value(value))),
            Rule::AtLeast(min, qualifier) => {
                require(values.filter(|value| self.qualifies(qualifier, *value, ask)).count() >= *min)
            }
            Rule::AtMost(max, qualifier) => require(
                values.len() <= *max
                    || self.own_values().filter(|value| self.qualifies(qualifier, *value, ask)).count() <= *max,
            ),
            Rule::HasValue(wanted) => require(self.values.binary_search(wanted).is_ok()),
            Rule::UniqueLang => {
                let tag = |value| if let Kind::Tagged(tag) = terms.kind(value) { Some(tag) } else { None };
                let mut tags: Vec<_> = self.own_values().filter_map(tag).collect();
                tags.sort_unstable();
                tags.chunk_by(PartialEq::eq).try_for_each(|same| require(same.len() == 1))
            }
            Rule::Equals(other) => {
                let surplus = self.own_values().filter(|value| !graph.contains([node, *other, *value]));
                let missing = own_objects(*other).filter(|value| self.values.binary_search(value).is_err());
                surplus.chain(missing).try_for_each(|value| faults(Fault::Value(value)))
            }
            Rule::Disjoint(other) => own_objects(*other)
                .filter(|value| self.values.binary_search(value).is_ok() && self.is_own(*value))
                .try_for_each(|value| faults(Fault::Value(value))),
            Rule::Precedes(other, fits) => self.own_values().try_for_each(|value| {
                let mut wrong = own_objects(*other).filter(|later| !compare(terms, value, *later).is_some_and(fits));
                wrong.try_for_each(|_| faults(Fault::Value(value)))
            }),
            Rule::Closed(allowed) => self.own_values().try_for_each(|value| {
                let scope = self.goal_of(value, self.goal.shape).scope;
                let is_forbidden = |&&[predicate, object]: &&[Id; 2]| {
                    allowed.binary_search(&predicate).is_err()
                        && !self.data.is_foreign(scope, [value, predicate, object])
                };
                graph.outgoing(value).iter().filter(is_forbidden).try_for_each(|pair| faults(Fault::Triple(*pair)))
            }),
            Rule::Sparql(query) => {
                query_faults(query, std::slice::from_ref(self)).try_for_each(|(_, fault)| faults(fault))
            }
        }
    }

    #[inline]
    fn accepts(&self, rule: &ValueRule, value: Id, ask: Ask) -> bool {
        let terms = &self.data.terms;
        let is_negated = matches!(rule, ValueRule::Not(_) | ValueRule::ExactlyOne(_));
        let mut has = |shape: &usize| {
            let goal = self.goal_of(value, *shape);
            ask(if is_negated { goal.negated() } else { goal })
        };
        match rule {
            ValueRule::Test(test) => test.accepts(terms, value),
            ValueRule::Class(classes) => {
                terms.graph.objects(value, self.data.rdf_type).any(|class| classes.binary_search(&class).is_ok())
            }
            ValueRule::In(allowed) => allowed.binary_search(&value).is_ok(),
            ValueRule::LanguageIn(ranges) => {
                matches!(terms.kind(value), Kind::Tagged(tag) if ranges.iter().any(|range| is_in_language_range(tag, range)))
            }
            ValueRule::Not(shape) => !has(shape),
            ValueRule::All(shapes) => shapes.iter().all(has),
            ValueRule::Any(shapes) => shapes.iter().any(has),
            ValueRule::ExactlyOne(shapes) => shapes.iter().filter(|shape| has(shape)).count() == 1,
        }
    }

    fn qualifies(&self, qualifier: &Option<Qualifier>, value: Id, ask: Ask) -> bool {
        let mut has = |shape: &usize| ask(self.goal_of(value, *shape));
        qualifier.as_ref().is_none_or(|Qualifier { shape, siblings }| has(shape) && !siblings.iter().any(has))
    }
}
