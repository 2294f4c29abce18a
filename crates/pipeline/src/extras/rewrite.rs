//! Reads an extra, and makes its IRIs, blank nodes and language tags fit the graph.

use std::collections::HashMap;

use ehri_kg_io::stream::Bytes;
use ehri_kg_io::{Error, Result};
use ehri_kg_rdf::{Block, Output, Prefix, RdfReader, Syntax, current_tag};
use oxrdf::vocab::rdf::LANG_STRING;
use oxrdf::{BlankNode, GraphNameRef, Literal, NamedNode, NamedNodeRef, NamedOrBlankNode, Term, Triple};

use crate::config::Extra;
use crate::folder::fingerprint::sha256;
use crate::folder::part::Draft;
use crate::project::Rebase;

/// Reads Turtle. A relative IRI is an error, since the graph must be the same wherever the extra is kept.
pub fn parse(bytes: &[u8]) -> Result<(Vec<Triple>, Vec<Prefix>)> {
    let text = Bytes::unpack(Box::new(bytes)).map_err(Error::failed)?;
    let mut reader = RdfReader::new("extra.ttl", None, text).map_err(Error::failed)?;
    let triples = reader.by_ref().map(|quad| quad.map(Triple::from)).collect::<Result<_, _>>();
    Ok((triples.map_err(Error::failed)?, reader.prefixes()))
}

pub fn rewrite(extra: &Extra, rebase: &Rebase, bytes: &[u8]) -> Result<Draft> {
    let ((triples, prefixes), mut rewriter) = (parse(bytes)?, Rewriter::new(extra, rebase));
    let prefixes: Vec<_> =
        prefixes.iter().filter_map(|prefix| Prefix::new(prefix.name(), &rewriter.iri(prefix.namespace()))).collect();
    let mut block = Block::new(Syntax::Turtle);
    for triple in triples {
        let triple = rewriter.triple(triple)?;
        let quad = triple.as_ref().in_graph(GraphNameRef::DefaultGraph);
        block.add_quad(quad, &prefixes).map_err(|cause| Error::Failed(format!("{cause}, which cannot be merged")))?;
    }
    let mut draft = Draft::new(&prefixes, block.bytes().len());
    draft.write(&block).map_err(Error::failed)?;
    Ok(draft)
}

/// It must be given all of an extra's triples, in their order.
pub struct Rewriter<'a> {
    extra: &'a Extra,
    rebase: &'a Rebase,
    scope: String,
    labels: HashMap<BlankNode, usize>,
}

impl<'a> Rewriter<'a> {
    pub fn new(extra: &'a Extra, rebase: &'a Rebase) -> Self {
        Self { extra, rebase, scope: sha256(extra.name().as_bytes()), labels: HashMap::new() }
    }

    pub fn triple(&mut self, Triple { subject, predicate, object }: Triple) -> Result<Triple> {
        let subject: NamedOrBlankNode = match subject {
            NamedOrBlankNode::NamedNode(node) => self.named(&node)?.into(),
            NamedOrBlankNode::BlankNode(node) => self.blank(node).into(),
        };
        let object: Term = match object {
            Term::NamedNode(node) => self.named(&node)?.into(),
            Term::BlankNode(node) => self.blank(node).into(),
            Term::Literal(literal) if literal.datatype() == LANG_STRING => {
                let tag = current_tag(literal.language().unwrap_or_default());
                Literal::new_language_tagged_literal_unchecked(literal.value(), tag).into()
            }
            Term::Literal(literal) => {
                let datatype = checked(literal.datatype(), self.rebase.iri(literal.datatype().as_str()))?;
                Literal::new_typed_literal(literal.value(), datatype).into()
            }
            #[allow(unreachable_patterns, reason = "triple terms are a feature of oxrdf")]
            other => other,
        };
        Ok(Triple { subject, predicate: self.named(&predicate)?, object })
    }

    fn iri(&self, iri: &str) -> String {
        // Of the starts that match, the longest sorts last.
        let mut starts = self.extra.rewrite.iter().rev();
        let rewritten = starts.find_map(|(from, to)| Some(format!("{to}{}", iri.strip_prefix(from)?)));
        self.rebase.iri(rewritten.as_deref().unwrap_or(iri))
    }

    fn named(&self, node: &NamedNode) -> Result<NamedNode> {
        checked(node.as_ref(), self.iri(node.as_str()))
    }

    /// The parser labels `[]` at random, and another file may use the same labels.
    fn blank(&mut self, node: BlankNode) -> BlankNode {
        let next = self.labels.len();
        BlankNode::new_unchecked(format!("x{}n{}", &self.scope[..16], self.labels.entry(node).or_insert(next)))
    }
}

fn checked(old: NamedNodeRef, new: String) -> Result<NamedNode> {
    NamedNode::new(new).map_err(|cause| Error::Failed(format!("rewriting {old} gives no IRI: {cause}")))
}
