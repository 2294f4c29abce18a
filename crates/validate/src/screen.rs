//! Refuses a SHACL graph that has anything the validator would pass over in silence.

use std::collections::HashSet;

use oxrdf::Term;
use oxrdf::vocab::{rdf, xsd};

use crate::Result;
use crate::graph::{Graph, iri, show};

pub const SH: &str = "http://www.w3.org/ns/shacl#";
const IMPORTS: &str = "http://www.w3.org/2002/07/owl#imports";
const NODE_KINDS: [&str; 6] = ["IRI", "BlankNode", "Literal", "BlankNodeOrIRI", "BlankNodeOrLiteral", "IRIOrLiteral"];
const PATH_STEPS: [&str; 4] = ["inversePath", "zeroOrMorePath", "oneOrMorePath", "zeroOrOnePath"];
/// The most parts that one path may have. It also ends a path that holds itself.
const MAX_PATH_PARTS: usize = 200;

pub fn screen(shapes: &Graph) -> Result<()> {
    for [subject, predicate, object] in shapes.find([None; 3]) {
        let Term::NamedNode(name) = predicate else { continue };
        let fault = match name.as_str().strip_prefix(SH) {
            Some(name) => fault(shapes, subject, name, object),
            None => (name.as_str() == IMPORTS).then(|| "is not followed; put the imported shapes in this file".into()),
        };
        if let Some(fault) = fault {
            return Err(format!("{} in {} {fault}", show(predicate, &shapes.prefixes), place(shapes, subject)));
        }
    }
    Ok(())
}

fn fault(shapes: &Graph, subject: &Term, name: &str, object: &Term) -> Option<String> {
    let count = |node: &Term, name: &str| shapes.objects(node, &format!("{SH}{name}")).count();
    let literal = |datatype| match object {
        Term::Literal(literal) if literal.datatype() == datatype => Some(literal.value()),
        _ => None,
    };
    let list_of = |fits: fn(&Term) -> bool| list(shapes, object).is_some_and(|members| members.into_iter().all(fits));
    let (fits, wanted, is_single) = match name {
        "name"
        | "description"
        | "message"
        | "order"
        | "group"
        | "defaultValue"
        | "declare"
        | "prefix"
        | "namespace"
        | "hasValue"
        | "shapesGraph"
        | "suggestedShapesGraph" => return None,
        "targetNode" => (!object.is_blank_node(), "an IRI or a literal", false),
        "targetClass" | "targetSubjectsOf" | "targetObjectsOf" | "class" | "equals" | "disjoint" | "lessThan"
        | "lessThanOrEquals" => (object.is_named_node(), "an IRI", false),
        "datatype" | "severity" => (object.is_named_node(), "an IRI", true),
        "nodeKind" => (NODE_KINDS.iter().any(|kind| *object == iri(&format!("{SH}{kind}"))), "a kind of node", true),
        "minCount" | "maxCount" | "minLength" | "maxLength" | "qualifiedMinCount" | "qualifiedMaxCount" => {
            (literal(xsd::INTEGER).is_some_and(|text| text.parse::<u32>().is_ok()), "a whole number", true)
        }
        "minInclusive" | "maxInclusive" | "minExclusive" | "maxExclusive" => (object.is_literal(), "a literal", true),
        "pattern" | "flags" => (literal(xsd::STRING).is_some(), "a string", true),
        "closed" | "uniqueLang" | "deactivated" | "qualifiedValueShapesDisjoint" => {
            (matches!(literal(xsd::BOOLEAN), Some("true" | "false" | "1" | "0")), "true or false", true)
        }
        "node" | "not" => (!object.is_literal(), "a shape", false),
        "qualifiedValueShape" => (!object.is_literal(), "a shape", true),
        "property" => (count(object, "path") > 0, "a shape with sh:path", false),
        "and" | "or" | "xone" => (list_of(|member| !member.is_literal()), "a list of shapes", false),
        "in" => (list_of(|_| true), "a list", true),
        "languageIn" => (list_of(Term::is_literal), "a list of language tags", true),
        "ignoredProperties" => (list_of(Term::is_named_node), "a list of IRIs", true),
        "path" => (is_path(shapes, object, &mut 0), "a path", true),
        _ if name == "alternativePath" || PATH_STEPS.contains(&name) => return None,
        _ => return Some("is not part of SHACL Core, so it cannot be checked".into()),
    };
    match fits {
        false if object.is_blank_node() => Some(format!("must be {wanted}")),
        false => Some(format!("must be {wanted}, and is {object}")),
        true => (is_single && count(subject, name) > 1).then(|| "has more than one value".into()),
    }
}

/// The members, if `head` starts a well-formed list.
fn list<'a>(graph: &'a Graph, mut head: &'a Term) -> Option<Vec<&'a Term>> {
    let (mut members, mut seen) = (Vec::new(), HashSet::new());
    while head.as_ref() != rdf::NIL.into() {
        let [first, rest] = [rdf::FIRST, rdf::REST].map(|link| graph.objects(head, link.as_str()).collect::<Vec<_>>());
        let (&[first], &[rest], true) = (&first[..], &rest[..], seen.insert(head)) else { return None };
        members.push(first);
        head = rest;
    }
    Some(members)
}

fn is_path(graph: &Graph, path: &Term, parts: &mut usize) -> bool {
    *parts += 1;
    if !path.is_blank_node() || *parts > MAX_PATH_PARTS {
        return path.is_named_node();
    }
    let step = |name: &str| graph.objects(path, &format!("{SH}{name}")).next();
    match list(graph, path).or_else(|| list(graph, step("alternativePath")?)) {
        Some(members) => !members.is_empty() && members.into_iter().all(|member| is_path(graph, member, parts)),
        None => PATH_STEPS.into_iter().find_map(step).is_some_and(|inner| is_path(graph, inner, parts)),
    }
}

/// The nearest named shape that holds `node`.
fn place<'a>(graph: &'a Graph, node: &'a Term) -> String {
    let holder = |node: &&'a Term| graph.find([None, None, Some(node)]).next().map(|[holder, _, _]| holder);
    let named = std::iter::successors(Some(node), holder).take(MAX_PATH_PARTS).find(|node| node.is_named_node());
    named.map_or_else(|| "a shape with no name".into(), |node| show(node, &graph.prefixes))
}
