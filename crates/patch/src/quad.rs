//! A quad as a line of text.

use ehri_kg_io::{Error, Result};
use ehri_kg_rdf::Term;
use memchr::{memchr, memchr_iter};
use oxrdf::{GraphNameRef, TermRef};
use twox_hash::XxHash3_128;

pub const RDF_TYPE: &str = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>";

/// A line of N-Quads without its final ` .`. It has one space between terms, language tags in lower case, and the
/// escapes that [`Term::serialize_in_full`] writes.
#[derive(Debug, Clone, Copy)]
pub struct Quad<'a>(pub &'a str);

/// The quads of a text in which each ends in a line feed.
pub fn quads(text: &str) -> impl Iterator<Item = Quad<'_>> {
    let mut start = 0;
    memchr_iter(b'\n', text.as_bytes()).map(move |end| Quad(&text[std::mem::replace(&mut start, end + 1)..end]))
}

pub fn hash(text: &str) -> u128 {
    XxHash3_128::oneshot(text.as_bytes())
}

fn split_word(text: &str) -> (&str, &str) {
    memchr(b' ', text.as_bytes()).map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}

impl<'a> Quad<'a> {
    /// The subject, predicate, object and graph. The default graph is empty.
    pub fn terms(self) -> [&'a str; 4] {
        let (subject, rest) = split_word(self.0);
        let (predicate, rest) = split_word(rest);
        // Only a literal has quotes, and only between them can a term have a space.
        let last_quote = if rest.starts_with('"') { rest.rfind('"').unwrap_or(0) } else { 0 };
        let (end, graph) = split_word(&rest[last_quote..]);
        [subject, predicate, &rest[..last_quote + end.len()], graph]
    }

    pub fn has_blank_node(self) -> bool {
        self.terms().into_iter().any(is_blank)
    }

    /// Whether the object is a literal that is neither a string nor text in a language.
    pub fn has_datatype(self) -> bool {
        let [_, _, object, _] = self.terms();
        object.starts_with('"') && object.ends_with('>')
    }
}

pub fn is_blank(term: &str) -> bool {
    term.starts_with("_:")
}

pub fn write_term(term: TermRef, out: &mut Vec<u8>) -> Result<()> {
    Term::from_oxrdf(term, &[]).map(|term| term.serialize_in_full(out)).map_err(Error::failed)
}

pub fn write_quad(quad: oxrdf::QuadRef, out: &mut Vec<u8>) -> Result<()> {
    let graph = match quad.graph_name {
        GraphNameRef::NamedNode(node) => Some(node.into()),
        GraphNameRef::BlankNode(node) => Some(node.into()),
        GraphNameRef::DefaultGraph => None,
    };
    write_term(quad.subject.into(), out)?;
    for term in [quad.predicate.into(), quad.object].into_iter().chain(graph) {
        out.push(b' ');
        write_term(term, out)?;
    }
    out.push(b'\n');
    Ok(())
}
