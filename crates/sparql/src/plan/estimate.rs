//! How many rows a pattern gives each time it is run. The count for a triple pattern's constants is exact.

use ehri_kg_graph::{Graph, Id, Pattern};
use spargebra::algebra::{GraphPattern, PropertyPathExpression};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use crate::algebra::{Variables, variable_of, variables_of};

/// Guesses, where the index knows nothing.
const ROWS_OF_PATH_FROM_NODE: f64 = 10.0;
const ROWS_OF_SERVICE: f64 = 1000.0;
const ROWS_PER_GROUP: f64 = 10.0;
pub const SHARE_THAT_PASSES_FILTER: f64 = 0.5;

/// The ids of the constants. One that the graph lacks gets a number that matches nothing.
pub fn constants(graph: &Graph, triple: &TriplePattern) -> Pattern {
    let id = |found: Option<Id>| Some(found.unwrap_or(Id::MAX));
    let of_term = |term: &TermPattern| match term {
        TermPattern::NamedNode(iri) => id(graph.id(iri)),
        TermPattern::Literal(literal) => id(graph.id(literal)),
        _ => None,
    };
    let predicate = if let NamedNodePattern::NamedNode(iri) = &triple.predicate { id(graph.id(iri)) } else { None };
    [of_term(&triple.subject), predicate, of_term(&triple.object)]
}

/// What the index knows of a triple pattern.
pub struct TripleCounts {
    matches: f64,
    /// How many different terms each place could have.
    distinct: [f64; 3],
}

impl TripleCounts {
    pub fn new(graph: &Graph, triple: &TriplePattern) -> Self {
        let constants = constants(graph, triple);
        let distinct = match constants[1].and_then(|predicate| graph.predicate(predicate)) {
            Some(predicate) => [predicate.subjects as usize, 1, predicate.objects as usize],
            None => [graph.term_count() / 2, graph.predicates().len(), graph.term_count()],
        };
        Self { matches: graph.matching(constants).count() as f64, distinct: distinct.map(|count| count.max(1) as f64) }
    }

    pub fn rows(&self, triple: &TriplePattern, bound: &Variables) -> f64 {
        let places = variables_of(triple).into_iter().zip(self.distinct);
        let given = places.filter(|(variable, _)| variable.is_some_and(|variable| bound.contains(variable)));
        self.matches / given.map(|(_, distinct)| distinct).product::<f64>()
    }
}

pub fn rows(graph: &Graph, pattern: &GraphPattern, bound: &Variables) -> f64 {
    use GraphPattern::*;
    let of = |inner| rows(graph, inner, bound);
    match pattern {
        // A join is taken to be as large as its smallest member.
        Bgp { patterns } => patterns
            .iter()
            .map(|triple| TripleCounts::new(graph, triple).rows(triple, bound))
            .reduce(f64::min)
            .unwrap_or(1.0),
        Join { left, right } | Lateral { left, right } => of(left).min(of(right)),
        Path { subject, path, object } => {
            let is_given = |end| variable_of(end).is_none_or(|variable| bound.contains(variable));
            match (is_given(subject), is_given(object)) {
                (true, true) => 1.0,
                (false, false) => rows_of_path(graph, path),
                _ => ROWS_OF_PATH_FROM_NODE,
            }
        }
        Union { left, right } => of(left) + of(right),
        Values { variables, .. }
            if !variables.is_empty() && variables.iter().all(|variable| bound.contains(variable)) =>
        {
            SHARE_THAT_PASSES_FILTER
        }
        Values { bindings, .. } => bindings.len() as f64,
        Filter { inner, .. } | Minus { left: inner, .. } => of(inner) * SHARE_THAT_PASSES_FILTER,
        Slice { inner, length, .. } => of(inner).min(length.unwrap_or(usize::MAX) as f64),
        Group { variables, .. } if variables.is_empty() => 1.0,
        Group { inner, .. } => of(inner) / ROWS_PER_GROUP,
        LeftJoin { left: inner, .. }
        | Extend { inner, .. }
        | Graph { inner, .. }
        | OrderBy { inner, .. }
        | Project { inner, .. }
        | Distinct { inner }
        | Reduced { inner } => of(inner),
        Service { .. } => ROWS_OF_SERVICE,
    }
}

/// With neither end given.
fn rows_of_path(graph: &Graph, path: &PropertyPathExpression) -> f64 {
    use PropertyPathExpression::*;
    match path {
        NamedNode(iri) => graph.id(iri).map_or(0, |predicate| graph.pairs(predicate).len()) as f64,
        Reverse(inner) => rows_of_path(graph, inner),
        Sequence(one, other) | Alternative(one, other) => rows_of_path(graph, one) + rows_of_path(graph, other),
        OneOrMore(inner) => rows_of_path(graph, inner) * ROWS_OF_PATH_FROM_NODE,
        ZeroOrMore(_) | ZeroOrOne(_) | NegatedPropertySet(_) => graph.len() as f64 * ROWS_OF_PATH_FROM_NODE,
    }
}
