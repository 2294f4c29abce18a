//! Carries terms through a block to writers that want oxrdf's quads and not text.

use std::io;

use oxrdf::{BlankNodeRef, GraphNameRef, LiteralRef, NamedNodeRef, NamedOrBlankNodeRef, QuadRef, TermRef};

use crate::{Block, Term};

pub(crate) fn write(term: Option<Term>, out: &mut Vec<u8>) {
    let (kind, text, suffix) = match term {
        None => (b'-', "", ""),
        Some(Term::Iri(iri)) => (b'<', iri.as_str(), ""),
        Some(Term::Blank(label)) => (b'_', label, ""),
        Some(Term::Plain(text)) => (b'"', text, ""),
        Some(Term::Tagged(text, tag)) => (b'@', text, tag),
        Some(Term::Typed(text, datatype)) => (b'^', text, datatype.as_str()),
    };
    out.push(kind);
    for part in [text, suffix] {
        out.extend_from_slice(&(part.len() as u32).to_le_bytes());
        out.extend_from_slice(part.as_bytes());
    }
    if kind == b'@' {
        let start = out.len() - suffix.len();
        out[start..].make_ascii_lowercase();
    }
}

fn read_text<'a>(bytes: &mut &'a [u8]) -> Option<&'a str> {
    let len = u32::from_le_bytes(*bytes.split_off(..4)?.as_array()?);
    str::from_utf8(bytes.split_off(..len as usize)?).ok()
}

fn read_term<'a>(bytes: &mut &'a [u8]) -> Option<TermRef<'a>> {
    let (kind, text, suffix) = (*bytes.split_off_first()?, read_text(bytes)?, read_text(bytes)?);
    Some(match kind {
        b'<' => NamedNodeRef::new_unchecked(text).into(),
        b'_' => BlankNodeRef::new_unchecked(text).into(),
        b'@' => LiteralRef::new_language_tagged_literal_unchecked(text, suffix).into(),
        b'^' => LiteralRef::new_typed_literal(text, NamedNodeRef::new_unchecked(suffix)).into(),
        _ => LiteralRef::new_simple_literal(text).into(),
    })
}

fn read_quad<'a>(bytes: &mut &'a [u8]) -> Option<QuadRef<'a>> {
    let subject: NamedOrBlankNodeRef = match read_term(bytes)? {
        TermRef::NamedNode(node) => node.into(),
        TermRef::BlankNode(node) => node.into(),
        _ => return None,
    };
    let TermRef::NamedNode(predicate) = read_term(bytes)? else {
        return None;
    };
    let object = read_term(bytes)?;
    let graph = if let TermRef::NamedNode(name) = read_term(bytes)? { name.into() } else { GraphNameRef::DefaultGraph };
    Some(QuadRef::new(subject, predicate, object, graph))
}

impl Block {
    /// For a block in [`Syntax::Packed`](crate::Syntax::Packed).
    pub fn for_each_quad(&self, mut take: impl FnMut(QuadRef) -> io::Result<()>) -> io::Result<()> {
        let mut bytes = &self.bytes[self.lead..];
        while !bytes.is_empty() {
            take(read_quad(&mut bytes).ok_or_else(|| io::Error::other("a block of triples is damaged"))?)?;
        }
        Ok(())
    }
}
