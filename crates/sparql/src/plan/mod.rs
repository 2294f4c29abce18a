//! Decides how spareval is to join.
//!
//! Each join becomes a chain of `LATERAL`s, which spareval runs as nested loops in the order that it is given. A
//! member that cannot take bindings from those before it is left to a hash join.

mod estimate;
mod filters;
mod fuse;
mod order;

use std::mem;
use std::rc::Rc;

use ehri_kg_graph::Graph;
use foldhash::HashMap;
use oxrdf::Variable;
use spargebra::algebra::{AggregateExpression, AggregateFunction, Expression, Function, GraphPattern};
use spargebra::term::{NamedNodePattern, TriplePattern};

use crate::algebra::{Part, Variables, always_bound, hidden_variable, takes_bindings, variables_of};
use crate::id_join::{IdJoin, StepKind};

/// spareval looks through all rows of a `VALUES` for each binding that it is given.
const LONGEST_LOOPED_VALUES: usize = 16;

/// One of the patterns that a join joins.
enum Member {
    Triple(TriplePattern, StepKind),
    /// It runs once for each solution of the members before it.
    Looped(GraphPattern),
    /// It runs once, and is joined by a hash table.
    Hashed(GraphPattern),
}

impl Member {
    fn always_bound(&self) -> Variables {
        match self {
            Self::Triple(triple, StepKind::Match) => variables_of(triple).into_iter().flatten().cloned().collect(),
            Self::Triple(_, StepKind::Absent) => Variables::new(),
            Self::Looped(pattern) | Self::Hashed(pattern) => always_bound(pattern),
        }
    }
}

/// Whether one row may stand for several that are alike, with their number in a variable.
enum Counting {
    Forbidden,
    Allowed,
    Done(Variable),
}

pub struct Planner<'g> {
    graph: &'g Graph,
    /// How often each variable occurs in the query.
    occurrences: HashMap<Variable, usize>,
    /// The query has `COUNT(DISTINCT *)`, which reads variables without naming them.
    reads_all_variables: bool,
    /// The query has a function, such as `RAND`, that tells apart rows that are alike.
    is_random: bool,
    /// The query has `FROM`, or the planner is inside `GRAPH`. An [`IdJoin`] would see too many triples.
    is_in_named_graph: bool,
    /// Those of the `GRAPH`s that the planner is inside.
    graph_variables: Vec<Variable>,
    joins: Vec<Rc<IdJoin>>,
}

pub enum DefaultGraph {
    AllTriples,
    NamedGraphs,
}

/// Rewrites `pattern`, and gives the joins that it then refers to. `template` has the variables that are used after it.
pub fn plan(
    pattern: &mut GraphPattern,
    template: Vec<Variable>,
    graph: &Graph,
    default: DefaultGraph,
) -> Vec<Rc<IdJoin>> {
    let mut planner = Planner {
        graph,
        occurrences: HashMap::default(),
        reads_all_variables: false,
        is_random: false,
        is_in_named_graph: matches!(default, DefaultGraph::NamedGraphs),
        graph_variables: Vec::new(),
        joins: Vec::new(),
    };
    template.into_iter().for_each(|variable| *planner.occurrences.entry(variable).or_default() += 1);
    Part::Pattern(pattern).walk(&mut |part| planner.survey(part));
    planner.pattern(pattern, &Variables::new(), &mut Counting::Forbidden);
    planner.joins
}

impl Planner<'_> {
    fn survey(&mut self, part: &Part) {
        use Function::{BNode, Rand, StrUuid, Uuid};
        match part {
            Part::Variable(variable) => *self.occurrences.entry((*variable).clone()).or_default() += 1,
            Part::Expression(Expression::FunctionCall(Rand | BNode | Uuid | StrUuid, _)) => self.is_random = true,
            Part::Pattern(GraphPattern::Group { aggregates, .. }) => {
                let reads_all =
                    |(_, aggregate): &(_, _)| *aggregate == AggregateExpression::CountSolutions { distinct: true };
                self.reads_all_variables |= aggregates.iter().any(reads_all);
            }
            _ => {}
        }
    }

    /// Whether `variable` is used anywhere but in `triples`.
    fn is_used_outside<'t>(&self, variable: &Variable, triples: impl IntoIterator<Item = &'t TriplePattern>) -> bool {
        let inside = triples.into_iter().flat_map(variables_of).filter(|found| *found == Some(variable)).count();
        self.reads_all_variables || self.occurrences[variable] > inside
    }

    /// `bound` has the variables that will have values when the pattern is run. It guides only the order of joins.
    fn pattern(&mut self, pattern: &mut GraphPattern, bound: &Variables, counting: &mut Counting) {
        use GraphPattern::*;
        match pattern {
            Bgp { patterns } if patterns.is_empty() => {}
            Bgp { .. } | Join { .. } => {
                let members = members_of(mem::take(pattern));
                *pattern = self.join(members, &[], bound, counting);
            }
            Filter { expr, inner } => {
                let after = bound | &always_bound(inner);
                let (members, mut tests) = self.apply_filter(mem::take(&mut **inner), expr.clone());
                let tested: Vec<_> = tests.iter_mut().map(|test| Part::Expression(test).variables()).collect();
                *pattern = self.join(members, &tested, bound, counting);
                if let Some(mut expr) = tests.into_iter().reduce(|one, other| Expression::And(one.into(), other.into()))
                {
                    self.expression(&mut expr, &after);
                    *pattern = Filter { expr, inner: Box::new(mem::take(pattern)) };
                }
            }
            LeftJoin { left, right, expression } => {
                let (left, right, test) = (mem::take(&mut **left), mem::take(&mut **right), expression.take());
                *pattern = self.optional(left, right, test, bound, counting);
            }
            Lateral { left, right } => {
                let after = bound | &always_bound(left);
                self.pattern(left, bound, counting);
                self.pattern(right, &after, &mut Counting::Forbidden);
            }
            Minus { left, right } => {
                self.pattern(left, bound, counting);
                self.pattern(right, bound, &mut Counting::Forbidden);
            }
            Extend { inner, expression, .. } => {
                self.expression(expression, &(bound | &always_bound(inner)));
                self.pattern(inner, bound, counting);
            }
            Graph { name, inner } => {
                let outside = (mem::replace(&mut self.is_in_named_graph, true), self.graph_variables.clone());
                if let NamedNodePattern::Variable(variable) = name {
                    self.graph_variables.push(variable.clone());
                }
                self.pattern(inner, bound, &mut Counting::Forbidden);
                (self.is_in_named_graph, self.graph_variables) = outside;
            }
            Project { inner, variables } => {
                let visible = variables.iter().filter(|variable| bound.contains(variable)).cloned().collect();
                self.pattern(inner, &visible, &mut Counting::Forbidden);
            }
            Group { inner, aggregates, .. } => self.group(inner, aggregates, bound),
            Union { left, right } => {
                [left, right].into_iter().for_each(|arm| self.pattern(arm, bound, &mut Counting::Forbidden))
            }
            OrderBy { inner, .. } | Distinct { inner } | Reduced { inner } | Slice { inner, .. } => {
                self.pattern(inner, bound, &mut Counting::Forbidden);
            }
            Path { .. } | Values { .. } | Service { .. } => {}
        }
    }

    /// Plans each `EXISTS`.
    fn expression(&mut self, expression: &mut Expression, bound: &Variables) {
        for part in Part::Expression(expression).children() {
            match part {
                Part::Pattern(pattern) => self.pattern(pattern, bound, &mut Counting::Forbidden),
                Part::Expression(operand) => self.expression(operand, bound),
                Part::Term(_) | Part::Variable(_) => {}
            }
        }
    }

    fn group(
        &mut self,
        rows: &mut GraphPattern,
        aggregates: &mut [(Variable, AggregateExpression)],
        bound: &Variables,
    ) {
        use AggregateFunction::{Custom, Max, Min, Sample};
        let (count, in_rows) = (AggregateExpression::CountSolutions { distinct: false }, bound | &always_bound(rows));
        let mut counting = if self.is_random { Counting::Forbidden } else { Counting::Allowed };
        for (_, aggregate) in aggregates.iter_mut() {
            if let AggregateExpression::FunctionCall { name, expr, distinct } = aggregate {
                self.expression(expr, &in_rows);
                // The only custom aggregates are this crate's forms of the other three.
                if !*distinct && !matches!(name, Min | Max | Sample | Custom(_)) {
                    counting = Counting::Forbidden;
                }
            }
        }
        self.pattern(rows, bound, &mut counting);
        if let Counting::Done(rows) = counting {
            let sum =
                AggregateExpression::FunctionCall { name: AggregateFunction::Sum, expr: rows.into(), distinct: false };
            aggregates
                .iter_mut()
                .filter(|(_, aggregate)| *aggregate == count)
                .for_each(|(_, count)| *count = sum.clone());
        }
    }

    fn optional(
        &mut self,
        mut left: GraphPattern,
        mut right: GraphPattern,
        mut expression: Option<Expression>,
        bound: &Variables,
        counting: &mut Counting,
    ) -> GraphPattern {
        let after = bound | &always_bound(&left);
        expression.iter_mut().for_each(|test| self.expression(test, &(&after | &always_bound(&right))));
        let is_looped = is_looped(&mut right, &Part::Pattern(&mut left).variables());
        self.pattern(&mut left, bound, counting);
        self.pattern(&mut right, if is_looped { &after } else { bound }, &mut Counting::Forbidden);
        if !is_looped {
            return GraphPattern::LeftJoin { left: left.into(), right: self.sealed(right).into(), expression };
        }
        let one_row = GraphPattern::Values { variables: Vec::new(), bindings: vec![Vec::new()] };
        let optional = GraphPattern::LeftJoin { left: one_row.into(), right: right.into(), expression };
        GraphPattern::Lateral { left: left.into(), right: optional.into() }
    }

    fn join(
        &mut self,
        mut members: Vec<Member>,
        tests: &[Variables],
        bound: &Variables,
        counting: &mut Counting,
    ) -> GraphPattern {
        if let [Member::Looped(only) | Member::Hashed(only)] = &mut members[..] {
            self.pattern(only, bound, counting);
            return mem::take(only);
        }
        let ordered = order::order(members, tests, bound, self);
        let (mut so_far, mut chain) = (bound.clone(), None::<GraphPattern>);
        let always_bound: Vec<_> = ordered.iter().map(|(member, _)| member.always_bound()).collect();
        for (members, link) in self.fuse(ordered, counting) {
            let (pattern, is_hashed) = match link {
                Member::Triple(triple, _) => (GraphPattern::Bgp { patterns: vec![triple] }, false),
                Member::Looped(mut pattern) => {
                    self.pattern(&mut pattern, &so_far, &mut Counting::Forbidden);
                    (pattern, false)
                }
                Member::Hashed(mut pattern) => {
                    self.pattern(&mut pattern, bound, &mut Counting::Forbidden);
                    (pattern, true)
                }
            };
            so_far.extend(always_bound[members].iter().flatten().cloned());
            chain = Some(match chain {
                None => pattern,
                Some(left) if is_hashed => {
                    GraphPattern::Join { left: self.sealed(left).into(), right: self.sealed(pattern).into() }
                }
                Some(left) => GraphPattern::Lateral { left: left.into(), right: pattern.into() },
            });
        }
        chain.unwrap_or_default()
    }

    /// The same pattern as a subquery. spareval's optimiser might otherwise run it in a loop, in an order that was
    /// chosen for running it once.
    fn sealed(&self, mut pattern: GraphPattern) -> GraphPattern {
        let mut variables = Part::Pattern(&mut pattern).variables();
        variables.extend(self.graph_variables.iter().cloned());
        GraphPattern::Project { inner: pattern.into(), variables: variables.into_iter().collect() }
    }

    fn count_variable(&self) -> Variable {
        hidden_variable("rows", self.joins.len())
    }
}

fn is_looped(pattern: &mut GraphPattern, outer: &Variables) -> bool {
    !matches!(pattern, GraphPattern::Values { bindings, .. } if bindings.len() > LONGEST_LOOPED_VALUES)
        && takes_bindings(pattern, outer)
}

/// The members of a join, however its groups nest. Any other pattern is the only member.
fn members_of(join: GraphPattern) -> Vec<Member> {
    let (mut triples, mut others, mut left_to_do) = (Vec::new(), Vec::new(), vec![join]);
    while let Some(pattern) = left_to_do.pop() {
        match pattern {
            GraphPattern::Join { left, right } => left_to_do.extend([*right, *left]),
            GraphPattern::Bgp { patterns } if !patterns.is_empty() => triples.extend(patterns),
            other => others.push(other),
        }
    }
    // A variable that two members have may be bound by the one when the other runs.
    let mut users: HashMap<Variable, usize> = HashMap::default();
    let own: Vec<_> = others.iter_mut().map(|other| Part::Pattern(other).variables()).collect();
    own.iter().flatten().chain(triples.iter().flat_map(variables_of).flatten()).for_each(|variable| {
        *users.entry(variable.clone()).or_default() += 1;
    });
    let others = others.into_iter().zip(own).map(|(mut other, mut shared)| {
        shared.retain(|variable| users[variable] > 1);
        if is_looped(&mut other, &shared) { Member::Looped(other) } else { Member::Hashed(other) }
    });
    triples.into_iter().map(|triple| Member::Triple(triple, StepKind::Match)).chain(others).collect()
}
