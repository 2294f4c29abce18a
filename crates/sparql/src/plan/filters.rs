//! Turns some tests of a `FILTER` into members of the join that it filters, where the index can answer them.

use std::collections::BTreeSet;

use oxrdf::{NamedNode, Variable};
use spargebra::algebra::{Expression, GraphPattern};
use spargebra::term::TriplePattern;

use super::{Member, Planner, is_looped, members_of};
use crate::algebra::{Variables, always_bound, variables_of};
use crate::id_join::StepKind;

impl Planner<'_> {
    /// The members of the join, and what is left to test after it.
    pub(super) fn apply_filter(&self, rows: GraphPattern, test: Expression) -> (Vec<Member>, Vec<Expression>) {
        let bound = always_bound(&rows);
        let (mut members, mut left) = (members_of(rows), Vec::new());
        let has_triples = matches!(members[0], Member::Triple(..));
        let in_triples: Variables = members
            .iter()
            .filter(|member| matches!(member, Member::Triple(..)))
            .flat_map(Member::always_bound)
            .collect();
        for test in conjuncts(test) {
            if let Some(triple) = self.absent_triple(&test, &bound).filter(|_| has_triples) {
                members.push(Member::Triple(triple.clone(), StepKind::Absent));
                continue;
            }
            // A triple pattern shares the variable, so the other members already allow for its being bound.
            if let Some((variable, iris)) = allowed_iris(&test).filter(|(variable, _)| in_triples.contains(variable)) {
                let bindings = iris.into_iter().map(|iri| vec![Some(iri.clone().into())]).collect();
                let mut values = GraphPattern::Values { variables: vec![variable.clone()], bindings };
                members.push(if is_looped(&mut values, &bound) {
                    Member::Looped(values)
                } else {
                    Member::Hashed(values)
                });
            }
            left.push(test);
        }
        (members, left)
    }

    /// The triple of `NOT EXISTS { … }`, if it shares one variable with the query, and that one is always bound.
    fn absent_triple<'e>(&self, test: &'e Expression, bound: &Variables) -> Option<&'e TriplePattern> {
        let Expression::Not(exists) = test else { return None };
        let Expression::Exists(pattern) = &**exists else { return None };
        let GraphPattern::Bgp { patterns } = &**pattern else { return None };
        let [triple] = &patterns[..] else { return None };
        let shared =
            variables_of(triple).into_iter().flatten().filter(|variable| self.is_used_outside(variable, [triple]));
        let is_simple = matches!(shared.collect::<Vec<_>>()[..], [only] if bound.contains(only));
        (is_simple && self.can_fuse(triple)).then_some(triple)
    }
}

fn conjuncts(test: Expression) -> Vec<Expression> {
    match test {
        Expression::And(one, other) => [*one, *other].into_iter().flat_map(conjuncts).collect(),
        test => vec![test],
    }
}

/// For `?x = <a>`, `sameTerm(?x, <a>)` and `?x IN (<a>, <b>)`. A literal can be equal to another that is not the same.
fn allowed_iris(test: &Expression) -> Option<(&Variable, BTreeSet<&NamedNode>)> {
    let (tested, list) = match test {
        Expression::Equal(one, other) | Expression::SameTerm(one, other) => match **one {
            Expression::Variable(_) => (one, std::slice::from_ref(&**other)),
            _ => (other, std::slice::from_ref(&**one)),
        },
        Expression::In(tested, list) => (tested, &list[..]),
        _ => return None,
    };
    let Expression::Variable(variable) = &**tested else { return None };
    let iris = list.iter().map(|item| if let Expression::NamedNode(iri) = item { Some(iri) } else { None });
    Some((variable, iris.collect::<Option<_>>()?))
}
