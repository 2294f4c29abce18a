//! Puts oxrdf's quads, as the reader gives them, into blocks.

use oxrdf::vocab::rdf::LANG_STRING;
use oxrdf::{GraphNameRef, QuadRef, TermRef};

use crate::{Block, Iri, Prefix, Term};

/// What a quad may have and a block cannot hold.
#[derive(Debug, thiserror::Error)]
pub enum Unsupported {
    /// A triple term, or text with a direction. The parser takes these only in a build with the validators.
    #[error("{0} is RDF 1.2")]
    Rdf12(oxrdf::Term),
    #[error("a graph is named by a blank node")]
    BlankGraphName,
}

fn iri<'a>(text: &'a str, prefixes: &'a [Prefix]) -> Iri<'a> {
    Iri::Made(text, Prefix::best_for(text, prefixes))
}

impl<'a> Term<'a> {
    /// Each IRI gets the one of `prefixes` that suits it best.
    #[inline]
    pub fn from_oxrdf(term: TermRef<'a>, prefixes: &'a [Prefix]) -> Result<Self, Unsupported> {
        Ok(match term {
            TermRef::NamedNode(node) => Self::Iri(iri(node.as_str(), prefixes)),
            TermRef::BlankNode(node) => Self::Blank(node.as_str()),
            TermRef::Literal(literal) if literal.language().is_none() => {
                Self::typed(literal.value(), iri(literal.datatype().as_str(), prefixes))
            }
            TermRef::Literal(literal) if literal.datatype() == LANG_STRING => {
                Self::Tagged(literal.value(), literal.language().unwrap_or_default())
            }
            other => return Err(Unsupported::Rdf12(other.into_owned())),
        })
    }
}

fn graph<'a>(name: GraphNameRef<'a>, prefixes: &'a [Prefix]) -> Result<Option<Iri<'a>>, Unsupported> {
    match name {
        GraphNameRef::NamedNode(node) => Ok(Some(iri(node.as_str(), prefixes))),
        GraphNameRef::BlankNode(_) => Err(Unsupported::BlankGraphName),
        GraphNameRef::DefaultGraph => Ok(None),
    }
}

impl Block {
    /// Fails as [`Self::add_quad`] would.
    pub fn check_quad(quad: QuadRef) -> Result<(), Unsupported> {
        graph(quad.graph_name, &[]).and(Term::from_oxrdf(quad.object, &[])).map(drop)
    }

    /// In Turtle, IRIs are written with these prefixes, which the caller must declare.
    pub fn add_quad(&mut self, quad: QuadRef, prefixes: &[Prefix]) -> Result<(), Unsupported> {
        let (graph, object) = (graph(quad.graph_name, prefixes)?, Term::from_oxrdf(quad.object, prefixes)?);
        self.subject(Term::from_oxrdf(quad.subject.into(), prefixes)?, graph);
        self.triple(iri(quad.predicate.as_str(), prefixes), object);
        Ok(())
    }
}
