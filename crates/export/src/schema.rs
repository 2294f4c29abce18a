//! The shapes that everything a mapping makes conforms to, in neither language yet.
//!
//! Any field may be absent or repeated, so they count nothing. Two rules whose subjects can be the
//! same node add to each other's shapes.

use std::collections::BTreeSet;

use ehri_kg_engine::outline::{Kind, Outline, Rule, Statement};
use ehri_kg_rdf::Prefix;
use oxrdf::vocab::{rdf, xsd};

use crate::names::{RDF, local_name, unique};
use crate::pattern::{are_same, classes, constant_iri, is_type, may_be, may_meet};

pub(crate) const NAMESPACE: (&str, &str) = ("shape:", "urn:shexml:shapes#");

pub struct Schema {
    pub(crate) prefixes: Vec<Prefix>,
    pub(crate) shapes: Vec<Shape>,
}

pub(crate) struct Shape {
    pub name: String,
    pub target: Target,
    pub properties: Vec<(String, BTreeSet<Value>)>,
    /// The properties that other rules may give to the same nodes.
    pub others: BTreeSet<String>,
}

#[derive(PartialEq)]
pub(crate) enum Target {
    Class(String),
    SubjectsOf(Vec<String>),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Value {
    Exactly(String),
    StartsWith(String),
    Iri,
    Blank,
    Language(String),
    Datatype(String),
    Literal,
}

impl Schema {
    pub fn of(outline: &Outline) -> Self {
        let mut shapes: Vec<Shape> = Vec::new();
        for rule in &outline.rules {
            let siblings = || outline.rules.iter().filter(|other| are_same(&other.subject, &rule.subject));
            let mut targets: Vec<_> = classes(rule).map(|class| (local_name(&class), Target::Class(class))).collect();
            if siblings().flat_map(classes).next().is_none() {
                let name = local_name(&rule.place.file.content[rule.place.range.clone()]);
                let mut predicates = predicates(siblings());
                predicates.sort();
                targets.push((name, Target::SubjectsOf(predicates)));
            }
            for (name, target) in targets {
                if target != Target::SubjectsOf(Vec::new()) && shapes.iter().all(|shape| shape.target != target) {
                    let name = unique(&name, shapes.iter().map(|shape| shape.name.as_str()));
                    shapes.push(Shape::new(name, target, &outline.rules));
                }
            }
        }
        Self { prefixes: outline.prefixes.clone(), shapes }
    }
}

impl Shape {
    fn new(name: String, target: Target, rules: &[Rule]) -> Self {
        let selects = |statement: &Statement| match &target {
            Target::Class(class) => is_type(statement) && may_be(&statement.object, class),
            Target::SubjectsOf(predicates) => predicates.contains(&statement.predicate),
        };
        let selecting: Vec<_> = rules.iter().filter(|rule| rule.statements.iter().any(selects)).collect();
        let related = || rules.iter().filter(|rule| selecting.iter().any(|own| may_meet(&own.subject, &rule.subject)));
        let own = match &target {
            Target::SubjectsOf(predicates) => predicates.clone(),
            Target::Class(class) => {
                let typing = || selecting.iter().filter(|rule| classes(rule).any(|other| other == *class));
                predicates(rules.iter().filter(|rule| typing().any(|own| are_same(&own.subject, &rule.subject))))
            }
        };
        let others = predicates(related()).into_iter().filter(|predicate| !own.contains(predicate));
        let others = others.chain([rdf::TYPE.as_str().into()]).collect();
        let properties = own.into_iter().map(|predicate| {
            let statements = related().flat_map(|rule| &rule.statements);
            let values = statements.filter(|statement| statement.predicate == predicate).flat_map(values).collect();
            (predicate, without_implied(values))
        });
        Self { name, properties: properties.collect(), others, target }
    }
}

/// In the order of the mapping, and without `rdf:type`.
fn predicates<'a>(rules: impl Iterator<Item = &'a Rule>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let statements = rules.flat_map(|rule| &rule.statements);
    let new = statements.filter(|statement| !is_type(statement) && seen.insert(&statement.predicate));
    new.map(|statement| statement.predicate.clone()).collect()
}

fn values(statement: &Statement) -> Vec<Value> {
    if statement.collection.is_some() {
        return vec![Value::Blank];
    }
    if let Some(iri) = constant_iri(&statement.object) {
        return vec![Value::Exactly(iri)];
    }
    match &statement.object.kind {
        Kind::Iri(namespace) if !namespace.is_empty() => vec![Value::StartsWith(namespace.clone())],
        Kind::Iri(_) | Kind::Constant(_) => vec![Value::Iri],
        Kind::Blank => vec![Value::Blank],
        Kind::Bare => vec![Value::Iri, Value::Literal],
        Kind::Tagged(tag) => vec![Value::Language(tag.to_lowercase())],
        Kind::Typed(datatype) => vec![Value::Datatype(datatype.clone())],
        // A value with no tag stays plain.
        Kind::TaggedBy(_) => {
            vec![Value::Datatype(format!("{RDF}langString")), Value::Datatype(xsd::STRING.as_str().into())]
        }
        Kind::TypedBy(_) => vec![Value::Literal],
    }
}

fn without_implied(mut values: BTreeSet<Value>) -> BTreeSet<Value> {
    let [any_iri, any_literal, any_language] =
        [Value::Iri, Value::Literal, Value::Datatype(format!("{RDF}langString"))].map(|wide| values.contains(&wide));
    values.retain(|value| match value {
        Value::Exactly(_) | Value::StartsWith(_) => !any_iri,
        Value::Language(_) => !any_literal && !any_language,
        Value::Datatype(_) => !any_literal,
        _ => true,
    });
    values
}
