//! The graph as one set of shapes sees it.
//!
//! An entity's shapes see the whole graph, and answer only for the entity's part of it. Their focus nodes come from
//! that part. At one of the entity's records, a triple from outside the part can supply what is required, and is never
//! at fault: a date of the holdings may also be someone's date of birth. At any other node, every triple counts.

use std::sync::OnceLock;

use ehri_kg_graph::{Id, Part};
use ehri_kg_io::{Error, Result};
use oxrdf::vocab::rdf;

use crate::terms::Terms;

pub struct Data<'g> {
    pub terms: Terms<'g>,
    pub rdf_type: Id,
    part: Option<Part<'g>>,
    failure: OnceLock<String>,
}

/// Which of a node's triples can be at fault.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Graph,
    Part,
}

/// Selects focus nodes.
#[derive(Clone, Copy)]
pub enum Target {
    Node(Id),
    Subjects { predicate: Id, object: Option<Id> },
    Objects { subject: Option<Id>, predicate: Id },
}

impl<'g> Data<'g> {
    pub fn new(mut terms: Terms<'g>, part: Option<Part<'g>>) -> Self {
        Self { rdf_type: terms.id(rdf::TYPE), terms, part, failure: OnceLock::new() }
    }

    /// In ascending order, each once.
    pub fn focus_nodes(&self, targets: &[Target]) -> Vec<Id> {
        let own = |pattern| {
            self.terms.graph.matching(pattern).filter(|triple| self.part.is_none_or(|part| part.contains(*triple)))
        };
        let mut nodes = Vec::new();
        for target in targets {
            match *target {
                Target::Node(node) => nodes.push(node),
                Target::Subjects { predicate, object } => {
                    nodes.extend(own([None, Some(predicate), object]).map(|[subject, ..]| subject));
                }
                Target::Objects { subject, predicate } => {
                    nodes.extend(own([subject, Some(predicate), None]).map(|[.., object]| object));
                }
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    /// How many of the nodes show that the shapes fit the data. A literal that a shape names needs no triple.
    pub fn count_present(&self, nodes: &[Id]) -> usize {
        nodes.iter().filter(|node| self.terms.is_in_graph(**node) || self.terms.kind(**node).is_literal()).count()
    }

    pub fn scope_of_focus(&self) -> Scope {
        if self.part.is_some() { Scope::Part } else { Scope::Graph }
    }

    /// The scope at the far end of a link. The entity's records are the nodes to which it gives a class.
    pub fn scope_of_value(&self, node: Id) -> Scope {
        let is_record = |part: Part| {
            self.terms.graph.objects(node, self.rdf_type).any(|class| part.contains([node, self.rdf_type, class]))
        };
        if self.part.is_some_and(is_record) { Scope::Part } else { Scope::Graph }
    }

    /// Whether the graph has this triple from outside the scope.
    #[inline]
    pub fn is_foreign(&self, scope: Scope, triple: [Id; 3]) -> bool {
        scope == Scope::Part
            && self.part.is_some_and(|part| !part.contains(triple))
            && self.terms.graph.contains(triple)
    }

    /// Notes that a constraint could not be evaluated, so that the verdict is void.
    pub fn fail(&self, cause: String) {
        drop(self.failure.set(cause));
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    pub fn outcome(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(Error::usage(cause)))
    }
}
