//! Readies a query of SHACL-SPARQL for [pre-binding](https://www.w3.org/TR/shacl/#pre-binding).

use ehri_kg_graph::Graph;
use ehri_kg_io::{Error, Result};
use ehri_kg_sparql::spargebra::algebra::GraphPattern;
use ehri_kg_sparql::spargebra::term::{NamedNodePattern, TermPattern};
use ehri_kg_sparql::{Part, Query, QueryResults, failure, ground_term, spargebra};
use oxrdf::Variable;

use super::compile::own_term;

pub const SHAPES_GRAPH: &str = "shapesGraph";
pub const CURRENT_SHAPE: &str = "currentShape";

/// Refuses what the specification forbids, and answers `GRAPH $shapesGraph` from `shapes`.
///
/// `pre_bound` has the variables that can have a value from the start, other than the two above.
pub fn prepare(pattern: &mut GraphPattern, pre_bound: &[Variable], shapes: &Graph) -> Result<()> {
    let (optional, mut outcome) = ([SHAPES_GRAPH, CURRENT_SHAPE].map(Variable::new_unchecked), Ok(()));
    let forbid = |what: &str| Err(Error::Usage(format!("SHACL does not allow {what} in a query")));
    Part::Pattern(body(pattern)).walk(&mut |part| {
        let (Part::Pattern(pattern), Ok(())) = (part, &outcome) else { return };
        outcome = match pattern {
            GraphPattern::Minus { .. } => forbid("MINUS"),
            GraphPattern::Service { .. } => forbid("SERVICE"),
            GraphPattern::Values { .. } => forbid("VALUES"),
            GraphPattern::Extend { variable, .. } if pre_bound.contains(variable) || optional.contains(variable) => {
                forbid(&format!("AS {variable}"))
            }
            GraphPattern::Project { variables, .. } => match pre_bound.iter().find(|it| !variables.contains(it)) {
                Some(hidden) => forbid(&format!("a subquery that does not select {hidden}")),
                None => {
                    variables.extend(Vec::from_iter(optional.iter().filter(|it| !variables.contains(it)).cloned()));
                    Ok(())
                }
            },
            _ => Ok(()),
        };
    });
    Part::Pattern(pattern).walk(&mut |part| {
        if let (Part::Pattern(pattern), Ok(())) = (part, &outcome)
            && let GraphPattern::Graph { name: NamedNodePattern::Variable(name), inner } = pattern
            && name.as_str() == SHAPES_GRAPH
        {
            outcome = answer_from(shapes, inner);
            **pattern = std::mem::take(inner);
        }
    });
    outcome
}

/// What is inside the outermost `SELECT`.
fn body(pattern: &mut GraphPattern) -> &mut GraphPattern {
    match pattern {
        GraphPattern::Distinct { inner } | GraphPattern::Reduced { inner } | GraphPattern::Slice { inner, .. } => {
            body(inner)
        }
        GraphPattern::Project { inner, .. } => inner,
        other => other,
    }
}

/// Replaces each group of triple patterns, and each path, by a table of its solutions in `shapes`. The data's index
/// cannot be given another graph.
fn answer_from(shapes: &Graph, pattern: &mut GraphPattern) -> Result<()> {
    // The steps of a path are joined by blank nodes, which must become columns.
    Part::Pattern(pattern).walk(&mut |part| {
        if let Part::Term(term) = part
            && let TermPattern::BlankNode(node) = term
        {
            **term = Variable::new_unchecked(format!("step-{}", node.as_str())).into();
        }
    });
    let mut outcome = Ok(());
    Part::Pattern(pattern).walk(&mut |part| {
        if let (Part::Pattern(leaf @ (GraphPattern::Bgp { .. } | GraphPattern::Path { .. })), Ok(())) = (part, &outcome)
        {
            outcome = table(shapes, std::mem::take(leaf)).map(|table| **leaf = table);
        }
    });
    outcome
}

fn table(shapes: &Graph, mut leaf: GraphPattern) -> Result<GraphPattern> {
    let variables = Vec::from_iter(Part::Pattern(&mut leaf).variables());
    let pattern = GraphPattern::Project { inner: leaf.into(), variables: variables.clone() };
    Query::from_algebra(spargebra::Query::Select { dataset: None, pattern, base_iri: None }).run(shapes, |results| {
        let mut bindings = Vec::new();
        if let QueryResults::Solutions(solutions) = results {
            for solution in solutions {
                let solution = solution.map_err(failure)?;
                let cell = |variable| ground_term(own_term(solution.get(variable)?.as_ref()));
                bindings.push(variables.iter().map(cell).collect());
            }
        }
        Ok(GraphPattern::Values { variables, bindings })
    })
}
