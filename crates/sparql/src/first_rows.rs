//! Spares `ORDER BY … LIMIT` most of its sorting. A row is dropped as it comes if enough rows are known to precede it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;
use std::sync::Mutex;

use ehri_kg_io::lock;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNodeRef, Term};
use spareval::QueryEvaluator;
use spargebra::algebra::{Expression, Function, GraphPattern, OrderExpression};

use crate::algebra::hidden_variable;
use crate::functions::is_text;

const IS_TOO_LATE: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:is-too-late");

/// The kinds of sort key whose order is plain. A row with any other key is kept, and left to spareval.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Iri(String),
    Text(String),
    Integer(i64),
}

impl Key {
    fn of(term: &Term) -> Option<Self> {
        match term {
            Term::NamedNode(iri) => Some(Self::Iri(iri.as_str().into())),
            Term::Literal(literal) if is_text(literal) => Some(Self::Text(literal.value().into())),
            Term::Literal(literal) if literal.datatype() == xsd::INTEGER => {
                literal.value().parse().ok().map(Self::Integer)
            }
            _ => None,
        }
    }
}

/// The function that tests each row. It remembers the earliest `wanted` keys so far.
fn test<K: Ord + Send>(wanted: usize, direct: fn(Key) -> K) -> impl Fn(&[Term]) -> Option<Term> + Send + Sync {
    let earliest = Mutex::new(BinaryHeap::new());
    move |arguments| {
        let (key, mut earliest) = (direct(Key::of(arguments.first()?)?), lock(&earliest));
        if earliest.len() < wanted {
            earliest.push(key);
            return None;
        }
        let mut last = earliest.peek_mut()?;
        if key > *last {
            return Some(Literal::from(true).into());
        }
        *last = key;
        None
    }
}

/// Only the outermost `SELECT` is changed, since that alone is sure to run once.
pub fn drop_late_rows(pattern: &mut GraphPattern, evaluator: QueryEvaluator) -> QueryEvaluator {
    let GraphPattern::Slice { inner, start, length: Some(length) } = pattern else { return evaluator };
    let GraphPattern::Project { inner, .. } = &mut **inner else { return evaluator };
    let GraphPattern::OrderBy { inner: rows, expression: keys } = &mut **inner else { return evaluator };
    let (name, wanted) = (IS_TOO_LATE.into_owned(), start.saturating_add(*length));
    // `normalise` has put the class of the first key before it.
    let (key, evaluator) = match keys[1].clone() {
        OrderExpression::Asc(key) => (key, evaluator.with_custom_function(name.clone(), test(wanted, |key| key))),
        OrderExpression::Desc(key) => (key, evaluator.with_custom_function(name.clone(), test(wanted, Reverse))),
    };
    // The optimiser would move a filter into the join, where it would count rows that go on to match nothing.
    let (variable, expression) =
        (hidden_variable("late", 0), Expression::FunctionCall(Function::Custom(name), vec![key]));
    let tested = GraphPattern::Extend { inner: mem::take(rows), variable: variable.clone(), expression };
    **rows = GraphPattern::Filter { expr: Expression::Not(Expression::Bound(variable).into()), inner: tested.into() };
    evaluator
}
