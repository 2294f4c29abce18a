//! Ids for the terms that shapes name, whether or not the data has them.

use ehri_kg_graph::{Graph, Id, Kind};
use ehri_kg_rdf::{Prefix, abbreviate};
use indexmap::IndexSet;
use oxrdf::vocab::xsd;
use oxrdf::{NamedNodeRef, Term, TermRef};

pub struct Terms<'g> {
    pub graph: &'g Graph,
    /// The terms that the graph lacks. Their ids follow its last one, so they are in no triple.
    absent: IndexSet<Term>,
}

impl<'g> Terms<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self { graph, absent: IndexSet::new() }
    }

    pub fn id<'a>(&mut self, term: impl Into<TermRef<'a>>) -> Id {
        let term = term.into();
        self.graph.id(term).unwrap_or_else(|| (self.graph.term_count() + self.absent.insert_full(term.into()).0) as Id)
    }

    pub fn iri(&mut self, iri: &str) -> Id {
        self.id(NamedNodeRef::new_unchecked(iri))
    }

    /// More than the largest id.
    pub fn count(&self) -> usize {
        self.graph.term_count() + self.absent.len()
    }

    /// The IRIs that were asked for and that the graph lacks.
    pub fn absent_iris(&self) -> impl Iterator<Item = &str> {
        self.absent.iter().filter(|term| term.is_named_node()).map(|term| text_of(term.as_ref()))
    }

    #[inline]
    fn absent(&self, id: Id) -> Option<TermRef<'_>> {
        (id as usize).checked_sub(self.graph.term_count()).map(|at| self.absent[at].as_ref())
    }

    pub fn is_in_graph(&self, id: Id) -> bool {
        self.absent(id).is_none()
    }

    pub fn term(&self, id: Id) -> TermRef<'_> {
        self.absent(id).unwrap_or_else(|| self.graph.term(id))
    }

    pub fn text(&self, id: Id) -> &str {
        self.absent(id).map_or_else(|| self.graph.text(id), text_of)
    }

    #[inline]
    pub fn bytes(&self, id: Id) -> &[u8] {
        self.absent(id).map_or_else(|| self.graph.bytes(id), |term| text_of(term).as_bytes())
    }

    #[inline]
    pub fn kind(&self, id: Id) -> Kind<&str> {
        match self.absent(id) {
            None => self.graph.kind(id),
            Some(TermRef::Literal(literal)) => match literal.language() {
                Some(tag) => Kind::Tagged(tag),
                None if literal.datatype() == xsd::STRING => Kind::Plain,
                None => Kind::Typed(literal.datatype().as_str()),
            },
            Some(TermRef::NamedNode(_)) => Kind::Iri,
            Some(_) => Kind::Blank,
        }
    }
}

/// An IRI, the label of a blank node, or the lexical form of a literal.
pub fn text_of(term: TermRef<'_>) -> &str {
    match term {
        TermRef::NamedNode(iri) => iri.as_str(),
        TermRef::BlankNode(node) => node.as_str(),
        TermRef::Literal(literal) => literal.value(),
        // The index refuses the triple terms of RDF 1.2.
        TermRef::Triple(_) => "",
    }
}

/// A term for a message: an IRI with its prefix, or a literal with no quotes or datatype.
pub fn show(term: TermRef, prefixes: &[Prefix]) -> String {
    match term {
        TermRef::NamedNode(node) => abbreviate(node.as_str(), prefixes),
        TermRef::Literal(literal) => literal.value().into(),
        _ => "[]".into(),
    }
}
