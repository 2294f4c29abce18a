//! Checks that a shapes graph is well-formed.
//!
//! SHACL lets a validator ignore what it does not know, such as a mistyped property. Data would then conform unchecked.

use std::collections::BTreeSet;

use ehri_kg_graph::Id;
use ehri_kg_io::{Error, Result};
use oxrdf::vocab::{rdf, xsd};

use super::document::Document;
use super::path::Path;
use crate::SH;
use crate::value_test::ValueTest;

/// Properties that put no constraint on data, wherever they are.
const INFORMATIVE: &str = "name description message order group defaultValue declare prefix namespace shapesGraph \
    suggestedShapesGraph labelTemplate prefixes alternativePath inversePath zeroOrMorePath oneOrMorePath zeroOrOnePath";
/// Properties of reports, queries and components. On a shape they are mistakes, as `sh:value` is for `sh:hasValue`.
const NOT_OF_SHAPES: &str = "conforms result focusNode value resultPath resultMessage resultSeverity sourceShape \
    sourceConstraint sourceConstraintComponent detail shapesGraphWellFormed select ask parameter validator \
    nodeValidator propertyValidator";

#[derive(PartialEq)]
enum Cardinality {
    AtMostOne,
    Any,
}

pub fn check(shapes: &Document) -> Result<()> {
    let nodes = 0..shapes.graph.term_count() as Id;
    let is_misspelt =
        |id: &Id| shapes.is_iri(*id) && shapes.graph.text(*id).starts_with("https://www.w3.org/ns/shacl#");
    if let Some(misspelt) = nodes.clone().filter(is_misspelt).find(|id| !shapes.graph.pairs(*id).is_empty()) {
        return Err(Error::Usage(format!(
            "{} is not part of SHACL, whose namespace is <{SH}>",
            shapes.graph.term(misspelt)
        )));
    }
    nodes.filter(|node| !is_data(shapes, *node)).try_for_each(|node| check_node(shapes, node))
}

/// A file of shapes may hold data too, which may have a `sh:` property of its own. A shape that does anything has two,
/// or has a target, or is used by another shape and is checked then.
fn is_data(shapes: &Document, node: Id) -> bool {
    let in_shacl = |&[predicate, object]: &[Id; 2]| {
        shapes.local_name(if shapes.graph.term(predicate) == rdf::TYPE.into() { object } else { predicate })
    };
    let names: BTreeSet<_> = shapes.graph.outgoing(node).iter().filter_map(in_shacl).collect();
    shapes.is_iri(node) && names.len() == 1 && names.iter().all(|name| !name.starts_with("target"))
}

fn check_node(shapes: &Document, node: Id) -> Result<()> {
    for &[predicate, object] in shapes.graph.outgoing(node) {
        if let Some(fault) = shapes.local_name(predicate).and_then(|name| violated_rule(shapes, node, name, object)) {
            let (property, shape) = (shapes.show(predicate), shapes.enclosing_shape(node));
            return Err(Error::Usage(format!("{property} in {shape} {fault}")));
        }
    }
    Ok(())
}

/// Checks a node that is used as a shape.
pub fn check_shape(shapes: &Document, shape: Id) -> Result<()> {
    // A shape may be its own SPARQL-based constraint.
    let is_query =
        shapes.graph.iri(&format!("{SH}sparql")).is_some_and(|it| shapes.graph.subjects(it, shape).len() > 0);
    let is_misplaced = |name: &str| is_among(NOT_OF_SHAPES, name) && !(is_query && name == "select");
    let mut predicates = shapes.graph.outgoing(shape).iter().map(|[predicate, _]| *predicate);
    match predicates.find(|predicate| shapes.local_name(*predicate).is_some_and(is_misplaced)) {
        Some(predicate) => {
            let (property, shape) = (shapes.show(predicate), shapes.enclosing_shape(shape));
            Err(Error::Usage(format!("{property} in {shape} is not a property of shapes, so it cannot be checked")))
        }
        None => check_node(shapes, shape),
    }
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// What is wrong with the triple `subject sh:name object`, as the rest of a sentence.
fn violated_rule(shapes: &Document, subject: Id, name: &str, object: Id) -> Option<String> {
    use Cardinality::{Any, AtMostOne};
    let has = |node: Id, name: &str| shapes.value(node, name).is_some();
    let list_of = |fits: &dyn Fn(Id) -> bool| shapes.list(object).is_some_and(|members| members.into_iter().all(fits));
    // Whether the object is right, what it should be, and how many of them a shape may have.
    let (fits, wanted, cardinality) = match name {
        "hasValue" => return None,
        "targetNode" => (!shapes.is_blank(object), "an IRI or a literal", Any),
        "targetClass" | "targetSubjectsOf" | "targetObjectsOf" | "class" | "equals" | "disjoint" | "lessThan"
        | "lessThanOrEquals" => (shapes.is_iri(object), "an IRI", Any),
        "datatype" | "severity" => (shapes.is_iri(object), "an IRI", AtMostOne),
        "nodeKind" => (shapes.local_name(object).and_then(ValueTest::node_kind).is_some(), "a kind of node", AtMostOne),
        "minCount" | "maxCount" | "minLength" | "maxLength" | "qualifiedMinCount" | "qualifiedMaxCount" => {
            let is_count = shapes.typed(object, xsd::INTEGER).is_some_and(|text| text.parse::<u32>().is_ok());
            (is_count, "a whole number, as an xsd:integer", AtMostOne)
        }
        "minInclusive" | "maxInclusive" | "minExclusive" | "maxExclusive" => {
            (shapes.is_literal(object), "a literal", AtMostOne)
        }
        "pattern" | "flags" | "select" | "ask" => (shapes.typed(object, xsd::STRING).is_some(), "a string", AtMostOne),
        "closed" | "uniqueLang" | "deactivated" | "qualifiedValueShapesDisjoint" | "optional" => (
            matches!(shapes.typed(object, xsd::BOOLEAN), Some("true" | "false" | "1" | "0")),
            "true or false",
            AtMostOne,
        ),
        "node" | "not" => (!shapes.is_literal(object), "a shape", Any),
        "qualifiedValueShape" => (!shapes.is_literal(object), "a shape", AtMostOne),
        "property" => (has(object, "path"), "a shape with sh:path", Any),
        "and" | "or" | "xone" => (list_of(&|member| !shapes.is_literal(member)), "a list of shapes", Any),
        "in" => (list_of(&|_| true), "a list", AtMostOne),
        "languageIn" => (list_of(&|member| shapes.is_literal(member)), "a list of language tags", AtMostOne),
        "ignoredProperties" => (list_of(&|member| shapes.is_iri(member)), "a list of IRIs", AtMostOne),
        "path" => (Path::read(shapes, object, &mut |id| id).is_some(), "a path", AtMostOne),
        "sparql" => (has(object, "select"), "a constraint with sh:select", Any),
        "parameter" => (
            shapes.value(object, "path").is_some_and(|path| shapes.is_iri(path)),
            "a parameter with an IRI as sh:path",
            Any,
        ),
        _ if is_among(INFORMATIVE, name) || is_among(NOT_OF_SHAPES, name) => return None,
        _ => return Some("is not part of SHACL Core or SHACL-SPARQL, so it cannot be checked".into()),
    };
    if fits {
        (cardinality == AtMostOne && shapes.values(subject, name).len() > 1).then(|| "has more than one value".into())
    } else if shapes.is_blank(object) {
        Some(format!("must be {wanted}"))
    } else {
        Some(format!("must be {wanted}, and is {}", shapes.graph.term(object)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::graph;

    #[test]
    fn a_broken_rule_is_named_with_its_shape() {
        for (constraints, expected) in [
            (
                "sh:path :p ; sh:mincount 1",
                "sh:mincount in :S is not part of SHACL Core or SHACL-SPARQL, so it cannot be checked",
            ),
            (
                "sh:path :p ; sh:minCount '1'",
                "sh:minCount in :S must be a whole number, as an xsd:integer, and is \"1\"",
            ),
            ("sh:path :p ; sh:maxCount 1, 2", "sh:maxCount in :S has more than one value"),
            ("sh:minCount 1", "sh:property in :S must be a shape with sh:path"),
            ("sh:path _:loop . _:loop sh:inversePath _:loop", "sh:path in :S must be a path"),
            ("sh:path :p ; sh:in _:loop . _:loop rdf:first 1 ; rdf:rest _:loop", "sh:in in :S must be a list"),
        ] {
            let graph = graph(&format!(":S a sh:NodeShape ; sh:property _:property . _:property {constraints} ."));
            assert_eq!(check(&Document { graph }).unwrap_err().to_string(), expected);
        }
    }

    #[test]
    fn nested_paths_and_repeatable_constraints_are_accepted() {
        let path = "( :p [ sh:alternativePath ( :q [ sh:inversePath :r ] ) ] )";
        let graph = graph(&format!(":S sh:path {path} ; sh:class :A, :B ; sh:in ( 1 'a' ) ."));
        assert!(check(&Document { graph }).is_ok());
    }
}
