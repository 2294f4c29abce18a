//! Turns the shapes that have targets, and those that they refer to, into rules about the ids of one data graph.

use std::cmp::Ordering;

use ehri_kg_graph::Id;
use ehri_kg_io::{Error, Result};
use indexmap::IndexSet;
use oxrdf::{BlankNode, Term, TermRef};

use super::Shacl;
use super::component::{self, Component};
use super::document::{Document, with_subclasses};
use super::key::key;
use super::path::Path;
use super::sparql::SparqlConstraint;
use super::syntax_rules::check_shape;
use crate::SH;
use crate::data::Target;
use crate::strata::{Reference, Sign, Strata};
use crate::terms::Terms;
use crate::value_test::ValueTest;

/// Shapes refer to each other by their positions. Those with targets come first.
pub struct Program {
    pub shapes: Vec<Shape>,
    pub strata: Strata,
}

pub struct Shape {
    /// Its id in the shapes graph.
    pub node: Id,
    pub targets: Vec<Target>,
    pub path: Option<Path>,
    pub constraints: Vec<Constraint>,
    pub properties: Vec<usize>,
}

pub struct Constraint {
    /// The local name of its main parameter, such as `minCount`.
    pub parameter: String,
    /// That parameter's value, as an id in the shapes graph.
    pub argument: Id,
    /// See [`key`].
    pub key: String,
    pub rule: Rule,
}

/// Lists of ids are in ascending order.
pub enum Rule {
    EachValue(ValueRule),
    /// How many values there must be. With a qualifier, only the values that it accepts count.
    AtLeast(usize, Option<Qualifier>),
    AtMost(usize, Option<Qualifier>),
    HasValue(Id),
    UniqueLang,
    Equals(Id),
    /// How each value must compare to each value of this predicate.
    Precedes(Id, fn(Ordering) -> bool),
    Disjoint(Id),
    /// With the predicates that are allowed.
    Closed(Vec<Id>),
    Sparql(Box<SparqlConstraint>),
}

pub enum ValueRule {
    Test(ValueTest),
    /// With its subclasses.
    Class(Vec<Id>),
    In(Vec<Id>),
    LanguageIn(Vec<String>),
    Not(usize),
    /// `sh:and`, and `sh:node` as a list of one.
    All(Vec<usize>),
    Any(Vec<usize>),
    ExactlyOne(Vec<usize>),
}

pub struct Qualifier {
    pub shape: usize,
    /// The shapes that a value must not have.
    pub siblings: Vec<usize>,
}

struct Compiler<'a, 'g> {
    shacl: &'a Shacl,
    document: &'a Document,
    terms: &'a mut Terms<'g>,
    components: Vec<Component>,
    /// The shapes that have a position, by their ids in the shapes graph.
    nodes: IndexSet<Id>,
    references: Vec<Reference>,
    /// The position of the shape that is being compiled.
    current: usize,
}

pub fn compile(shacl: &Shacl, terms: &mut Terms) -> Result<Program> {
    let (document, nodes) = (&shacl.document, shacl.targeted.keys().copied().collect());
    let components = Component::all(document)?;
    let mut compiler = Compiler { shacl, document, terms, components, nodes, references: Vec::new(), current: 0 };
    let mut shapes = Vec::new();
    while let Some(&node) = compiler.nodes.get_index(shapes.len()) {
        compiler.current = shapes.len();
        shapes.push(compiler.shape(node)?);
    }
    let strata = Strata::new(shapes.len(), &compiler.references, |at| document.enclosing_shape(shapes[at].node))?;
    Ok(Program { shapes, strata })
}

/// What tells a constraint from others of its kind. A limit is left out, so that it can be tuned.
fn distinguishing(document: &Document, shape: Id, parameter: &str, argument: Id) -> Option<Id> {
    match parameter {
        "qualifiedMinCount" | "qualifiedMaxCount" => document.value(shape, "qualifiedValueShape"),
        "in" | "languageIn" => None,
        _ => Some(argument).filter(|_| parameter == "hasValue" || !document.is_literal(argument)),
    }
}

/// A term of the shapes graph, as it is named among those of the data. The two graphs share no blank node.
pub fn own_term(term: TermRef) -> Term {
    match term {
        TermRef::BlankNode(node) => BlankNode::new_unchecked(format!("shapes_{}", node.as_str())).into(),
        other => other.into(),
    }
}

impl Compiler<'_, '_> {
    /// From an id in the shapes graph to one in the data.
    fn id(&mut self, id: Id) -> Id {
        self.terms.id(&own_term(self.document.graph.term(id)))
    }

    fn sorted_ids(&mut self, ids: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut ids: Vec<_> = ids.into_iter().map(|id| self.id(id)).collect();
        ids.sort_unstable();
        ids
    }

    fn classes(&mut self, class: Id) -> Vec<Id> {
        with_subclasses(self.terms.graph, self.id(class))
    }

    fn refer(&mut self, shape: Id, sign: Sign) -> usize {
        let to = self.nodes.insert_full(shape).0;
        self.references.push(Reference { from: self.current, to, sign });
        to
    }

    fn refer_to_all(&mut self, list: Id, sign: Sign) -> Vec<usize> {
        self.document.list(list).into_iter().flatten().map(|member| self.refer(member, sign)).collect()
    }

    fn shape(&mut self, node: Id) -> Result<Shape> {
        let document = self.document;
        check_shape(document, node)?;
        if let Some(import) = self.shacl.unread.first().filter(|_| document.graph.outgoing(node).is_empty()) {
            return Err(Error::Usage(format!(
                "the shape {} is not defined, and the import <{import}> is not fetched; save it as a file and import that",
                document.show(node)
            )));
        }
        let path = document.value(node, "path").and_then(|path| Path::read(document, path, &mut |id| self.id(id)));
        let mut shape = Shape { node, targets: self.targets(node), path, constraints: vec![], properties: vec![] };
        if document.is_true(node, "deactivated") {
            return Ok(shape);
        }
        let in_shape = |cause: Error| Error::Usage(format!("in {}, {cause}", document.enclosing_shape(node)));
        for &[predicate, argument] in document.graph.outgoing(node) {
            match document.local_name(predicate) {
                Some("property") => shape.properties.push(self.refer(argument, Sign::Positive)),
                Some(parameter) => {
                    let rule = self.rule(node, parameter, argument).map_err(in_shape)?;
                    shape.constraints.extend(rule.map(|rule| Constraint {
                        parameter: parameter.into(),
                        argument,
                        key: key(document, node, distinguishing(document, node, parameter, argument)),
                        rule,
                    }));
                }
                None => {}
            }
        }
        for used in component::uses(document, &self.components, &shape).map_err(in_shape)? {
            let arguments = used.arguments.iter().filter_map(|(_, value)| *value);
            let key = key(document, node, arguments.chain(used.component.is_none().then_some(used.executable)));
            let query = SparqlConstraint::new(document, &shape, used, self.terms).map_err(in_shape)?;
            let (parameter, rule) = ("sparql".into(), Rule::Sparql(Box::new(query)));
            shape.constraints.push(Constraint { parameter, argument: node, key, rule });
        }
        Ok(shape)
    }

    fn targets(&mut self, shape: Id) -> Vec<Target> {
        let mut targets = Vec::new();
        for &(kind, value) in self.shacl.targeted.get(&shape).into_iter().flatten() {
            match kind {
                "targetNode" => targets.push(Target::Node(self.id(value))),
                "targetSubjectsOf" => targets.push(Target::Subjects { predicate: self.id(value), object: None }),
                "targetObjectsOf" => targets.push(Target::Objects { subject: None, predicate: self.id(value) }),
                _ => {
                    let predicate = self.terms.id(oxrdf::vocab::rdf::TYPE);
                    let classes = self.classes(value).into_iter();
                    targets.extend(classes.map(|class| Target::Subjects { predicate, object: Some(class) }));
                }
            }
        }
        targets
    }

    /// `None` for a property that is no constraint, or only a part of one.
    fn rule(&mut self, shape: Id, parameter: &str, argument: Id) -> Result<Option<Rule>> {
        let (document, text) = (self.document, self.document.graph.text(argument));
        // The syntax rules have made sure of the counts and the lists.
        let (count, members) = (text.parse().unwrap_or(0), || document.list(argument).unwrap_or_default());
        let test = |test| Rule::EachValue(ValueRule::Test(test));
        Ok(Some(match parameter {
            "class" => Rule::EachValue(ValueRule::Class(self.classes(argument))),
            "datatype" => test(ValueTest::datatype(text)),
            "nodeKind" => return Ok(document.local_name(argument).and_then(ValueTest::node_kind).map(test)),
            "minCount" => Rule::AtLeast(count, None),
            "maxCount" => Rule::AtMost(count, None),
            "minExclusive" => test(ValueTest::Range(self.id(argument), Ordering::is_gt)),
            "minInclusive" => test(ValueTest::Range(self.id(argument), Ordering::is_ge)),
            "maxExclusive" => test(ValueTest::Range(self.id(argument), Ordering::is_lt)),
            "maxInclusive" => test(ValueTest::Range(self.id(argument), Ordering::is_le)),
            "minLength" => test(ValueTest::MinLength(count)),
            "maxLength" => test(ValueTest::MaxLength(count)),
            "pattern" => {
                let flags = document.value(shape, "flags").map_or("", |flags| document.graph.text(flags));
                test(ValueTest::pattern(text, flags)?)
            }
            "languageIn" => {
                let ranges = members().into_iter().map(|range| document.graph.text(range).into());
                Rule::EachValue(ValueRule::LanguageIn(ranges.collect()))
            }
            // The specification asks for the term `true`, which `"1"^^xsd:boolean` is not.
            "uniqueLang" if text == "true" => Rule::UniqueLang,
            "equals" => Rule::Equals(self.id(argument)),
            "disjoint" => Rule::Disjoint(self.id(argument)),
            "lessThan" => Rule::Precedes(self.id(argument), Ordering::is_lt),
            "lessThanOrEquals" => Rule::Precedes(self.id(argument), Ordering::is_le),
            "not" => Rule::EachValue(ValueRule::Not(self.refer(argument, Sign::Negative))),
            "node" => Rule::EachValue(ValueRule::All(vec![self.refer(argument, Sign::Positive)])),
            "and" => Rule::EachValue(ValueRule::All(self.refer_to_all(argument, Sign::Positive))),
            "or" => Rule::EachValue(ValueRule::Any(self.refer_to_all(argument, Sign::Positive))),
            "xone" => Rule::EachValue(ValueRule::ExactlyOne(self.refer_to_all(argument, Sign::Negative))),
            "qualifiedMinCount" => {
                return Ok(self.qualifier(shape, Sign::Positive).map(|it| Rule::AtLeast(count, Some(it))));
            }
            "qualifiedMaxCount" => {
                return Ok(self.qualifier(shape, Sign::Negative).map(|it| Rule::AtMost(count, Some(it))));
            }
            "closed" if document.is_true(shape, "closed") => {
                let properties = document.values(shape, "property").into_iter();
                let paths = properties.filter_map(|property| document.value(property, "path"));
                let ignored = document.value(shape, "ignoredProperties").and_then(|list| document.list(list));
                Rule::Closed(self.sorted_ids(paths.chain(ignored.into_iter().flatten())))
            }
            "hasValue" => Rule::HasValue(self.id(argument)),
            "in" => Rule::EachValue(ValueRule::In(self.sorted_ids(members()))),
            _ => return Ok(None),
        }))
    }

    fn qualifier(&mut self, shape: Id, sign: Sign) -> Option<Qualifier> {
        let (document, own) = (self.document, self.document.value(shape, "qualifiedValueShape")?);
        let mut siblings = Vec::new();
        if let Some(property) = document.graph.iri(&format!("{SH}property"))
            && document.is_true(shape, "qualifiedValueShapesDisjoint")
        {
            let parents = document.graph.subjects(property, shape);
            let properties = parents.flat_map(|parent| document.graph.objects(parent, property));
            let others = properties.filter_map(|property| document.value(property, "qualifiedValueShape"));
            siblings.extend(others.filter(|other| *other != own).map(|other| self.refer(other, Sign::Negative)));
        }
        Some(Qualifier { shape: self.refer(own, sign), siblings })
    }
}
