//! What a plan writes.

use std::sync::Arc;

use ehri_kg_io::Place;
use ehri_kg_rdf::iri::Stem;
use ehri_kg_rdf::{Name, Prefix, XsdType};

use crate::expr::{Condition, Selection};
use crate::ids::IteratorId;

/// One way to reach subjects, and what is said of them. It is a triples map in RML. A shape in ShExML has one for each
/// side of a `UNION` in its subject.
pub struct Rule {
    /// Where the mapping names it.
    pub place: Place,
    /// The top iterator on each of whose rows it runs. `None` for a rule that runs once.
    pub top: Option<IteratorId>,
    pub subject: TermMap,
    /// The iterators whose current rows tell one subject's row from another's.
    pub rows: Vec<IteratorId>,
    /// `None` for the default graph.
    pub graph: Option<Graph>,
    pub statements: Vec<Statement>,
    /// `None` when a row without a subject is no loss, or is counted by another rule.
    pub loss: Option<Loss>,
}

impl Rule {
    /// A rule with no statements yet, whose subjects are on the rows of `top`.
    pub fn new(place: Place, top: Option<IteratorId>, subject: TermMap) -> Self {
        Self { place, top, subject, rows: Vec::from_iter(top), graph: None, statements: Vec::new(), loss: None }
    }

    /// Its term maps in all four positions, without those that give tags and datatypes.
    pub fn term_maps(&self) -> impl Iterator<Item = &TermMap> {
        let graph = self.graph.iter().filter_map(|graph| graph.name.generated());
        let statements = self
            .statements
            .iter()
            .flat_map(|statement| statement.predicate.generated().into_iter().chain(&statement.objects));
        std::iter::once(&self.subject).chain(graph).chain(statements)
    }

    /// Every selection in the rule.
    pub fn visit(&self, see: &mut dyn FnMut(&Selection)) {
        self.term_maps().for_each(|map| map.visit(see));
    }
}

/// `name [[ … ]]`
#[derive(Clone)]
pub struct Graph {
    pub place: Place,
    pub name: IriMap,
}

/// `predicate objects ;`. Each predicate goes with each object.
#[derive(Clone)]
pub struct Statement {
    pub place: Place,
    pub predicate: IriMap,
    pub objects: Vec<TermMap>,
    /// Makes the objects the members of one collection.
    pub collection: Option<Collection>,
}

/// `AS RDFList`, and the three containers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Collection {
    List,
    Bag,
    Seq,
    Alt,
}

impl Collection {
    /// The name of its class in the RDF namespace.
    pub fn class(self) -> &'static str {
        match self {
            Self::List => "List",
            Self::Bag => "Bag",
            Self::Seq => "Seq",
            Self::Alt => "Alt",
        }
    }
}

/// A predicate or the name of a graph.
#[derive(Clone)]
pub enum IriMap {
    Constant(Name),
    /// Evaluated at the subject's row. A term that is no IRI fails the record.
    Generated(Box<TermMap>),
}

impl IriMap {
    pub fn constant(&self) -> Option<&Name> {
        if let Self::Constant(name) = self { Some(name) } else { None }
    }

    pub fn generated(&self) -> Option<&TermMap> {
        if let Self::Generated(map) = self { Some(map) } else { None }
    }
}

/// Turns values into RDF terms: `prefix:[values IF condition] annotation`.
#[derive(Clone)]
pub struct TermMap {
    pub values: Selection,
    /// Evaluated at each row where the route of `values` ends, as are the term maps in `kind`.
    pub condition: Option<Condition>,
    pub kind: TermKind,
}

impl TermMap {
    pub fn new(values: Selection, kind: TermKind) -> Self {
        Self { values, condition: None, kind }
    }

    pub fn visit<'a>(&'a self, see: &mut dyn FnMut(&'a Selection)) {
        see(&self.values);
        self.visit_qualifiers(see);
    }

    /// The selections of its condition, and of its tag or datatype.
    pub fn visit_qualifiers<'a>(&'a self, see: &mut dyn FnMut(&'a Selection)) {
        self.condition.iter().for_each(|condition| condition.visit(see));
        if let TermKind::TaggedBy(maps) | TermKind::TypedBy(maps) = &self.kind {
            maps.iter().for_each(|map| map.visit(see));
        }
    }

    pub fn visit_mut(&mut self, see: &mut dyn FnMut(&mut Selection)) {
        see(&mut self.values);
        self.condition.iter_mut().for_each(|condition| condition.visit_mut(see));
        if let TermKind::TaggedBy(maps) | TermKind::TypedBy(maps) = &mut self.kind {
            maps.iter_mut().for_each(|map| map.visit_mut(see));
        }
    }
}

#[derive(Clone)]
pub enum TermKind {
    /// `p:name`, once for each value, whatever that is.
    Constant(Arc<Name>),
    /// `p:[x]`
    Iri(Namespace),
    /// `_:[x]`
    Blank,
    /// `[x]`: an IRI if the value is a web address, and otherwise a literal.
    Bare,
    /// `[x] @en`
    Tagged(Arc<str>),
    /// `[x] xsd:date`. Values are checked against the [`XsdType`], if the datatype is one.
    Typed(Arc<Name>, Option<XsdType>),
    /// `[x] @[y]`
    TaggedBy(Vec<TermMap>),
    /// `[x] xsd:[y]`
    TypedBy(Vec<TermMap>),
}

/// The start of the IRIs that a term map makes. If it is empty, each value must be a whole IRI.
#[derive(Clone)]
pub struct Namespace {
    pub stem: Stem,
    pub prefix: Option<Prefix>,
}

impl Namespace {
    pub fn new(iri: &str, prefix: Option<Prefix>) -> Self {
        Self { stem: Stem::new(iri), prefix }
    }
}

/// Tells whether facts are lost at a row that gave a rule no subject.
pub struct Loss {
    /// Holds unless an `IF` rules the row out, or another side of a `UNION` gives it a subject.
    pub lacks_subject: Condition,
    /// The fields that the statements read on the row or below it and the subject does not, each with its `IF`.
    pub facts: Vec<TermMap>,
}
