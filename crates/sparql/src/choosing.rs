//! `MIN`, `MAX` and `SAMPLE` of a variable, which give one of its terms as it is written.
//!
//! spareval's own give `1.5` for `1.50`, and an `xsd:integer` for an `xsd:int`. Such a result is not in the graph, so
//! joining it with the graph, as in "which box is the heaviest?", would find nothing.

use std::cmp::Ordering;

use oxrdf::{Literal, NamedNodeRef, Term, Variable};
use spareval::{AggregateFunctionAccumulator, QueryEvaluator};
use spargebra::algebra::{AggregateFunction, Expression, Function};

use crate::functions::{AS_WRITTEN, sort_class, written_literal};

const MIN: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:min");
const MAX: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:max");
const SAMPLE: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:sample");

pub fn replace_aggregate(name: &mut AggregateFunction, argument: &mut Expression) {
    let own = match (&name, &argument) {
        (AggregateFunction::Min, Expression::Variable(_)) => MIN,
        (AggregateFunction::Max, Expression::Variable(_)) => MAX,
        (AggregateFunction::Sample, Expression::Variable(_)) => SAMPLE,
        _ => return,
    };
    *name = AggregateFunction::Custom(own.into_owned());
    *argument = Expression::FunctionCall(Function::Custom(AS_WRITTEN.into_owned()), vec![argument.clone()]);
    if own == SAMPLE {
        // A row with no value would spoil the aggregate. The function's own name stands for that, and is passed over.
        *argument = Expression::Coalesce(vec![argument.clone(), SAMPLE.into_owned().into()]);
    }
}

pub fn add_aggregates(evaluator: QueryEvaluator) -> QueryEvaluator {
    let aggregates = [(MIN, Some(Ordering::Less)), (MAX, Some(Ordering::Greater)), (SAMPLE, None)];
    aggregates.into_iter().fold(evaluator, |evaluator, (name, better)| {
        evaluator.with_custom_aggregate_function(name.into_owned(), move || Box::new(Choice { better, chosen: None }))
    })
}

struct Choice {
    /// How a term must compare to the chosen one to replace it.
    better: Option<Ordering>,
    chosen: Option<Term>,
}

impl AggregateFunctionAccumulator for Choice {
    fn accumulate(&mut self, term: Term) {
        let is_better = |chosen| self.better.is_some_and(|better| compare(&term, chosen) == better);
        if term.as_ref() != SAMPLE.into() && self.chosen.as_ref().is_none_or(is_better) {
            self.chosen = Some(term);
        }
    }

    fn finish(&mut self) -> Option<Term> {
        self.chosen.take()
    }
}

/// The order of `ORDER BY`.
fn compare(one: &Term, other: &Term) -> Ordering {
    match (one, other) {
        (Term::Literal(one), Term::Literal(other)) => {
            let [one, other] = [one, other].map(|literal| written_literal(literal).unwrap_or_else(|| literal.clone()));
            let by_value = match (sort_class(&one), sort_class(&other)) {
                (Some(class), Some(other_class)) if class == other_class && one != other => {
                    compare_values(&one, &other)
                }
                (class, other_class) => class.cmp(&other_class),
            };
            by_value.then_with(|| (one.value(), one.language()).cmp(&(other.value(), other.language())))
        }
        (Term::NamedNode(one), Term::NamedNode(other)) => one.cmp(other),
        _ => (one.is_literal(), one.is_named_node()).cmp(&(other.is_literal(), other.is_named_node())),
    }
}

fn compare_values(one: &Literal, other: &Literal) -> Ordering {
    let is_less = |one: &Literal, other: &Literal| {
        let test = sparopt::algebra::Expression::Less(Box::new(one.clone().into()), Box::new(other.clone().into()));
        QueryEvaluator::new().evaluate_effective_boolean_value_expression(&test, None::<(&Variable, Term)>)
            == Some(true)
    };
    if is_less(one, other) { Ordering::Less } else { is_less(other, one).cmp(&false) }
}
