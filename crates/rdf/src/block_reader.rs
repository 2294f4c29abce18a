//! Reads back the Turtle that a [`Block`](crate::Block) wrote, many times faster than a general parser could.
//!
//! That Turtle has a subject alone on its line, and then one indented line for each triple. Its terms are known to be
//! valid, so nothing is checked. It is only for files whose checksum shows that they are as they were written.

use memchr::{memchr, memchr_iter};

use crate::namespace::RDF_TYPE;
use crate::{Iri, Prefix, Term};

/// Receives the terms of each triple. A subject or predicate stays in force until the next one.
pub trait TripleSink {
    fn subject(&mut self, subject: Term);
    /// `token` is the predicate as it is written. The same token means the same IRI throughout one text.
    fn predicate(&mut self, token: &str, iri: &mut dyn FnMut() -> Option<String>) -> Option<()>;
    fn object(&mut self, object: Term);
}

/// The prefixes that the lines of `text` declare.
pub fn declared_prefixes(text: &[u8]) -> impl Iterator<Item = Prefix> {
    memchr::memmem::find_iter(text, b"\n@prefix ").filter_map(|at| {
        let line = &text[at + 1..];
        let mut words = str::from_utf8(&line[..memchr(b'\n', line)?]).ok()?.split(' ').skip(1);
        Prefix::new(words.next()?, words.next()?.strip_prefix('<')?.strip_suffix('>')?)
    })
}

/// `text` is whole lines that start before a subject, and `prefixes` has all that it uses. `None` if it is not such
/// Turtle.
pub fn read_blocks(text: &str, prefixes: &[Prefix], sink: &mut impl TripleSink) -> Option<()> {
    let (mut iri, mut lexical_form, mut start) = (String::new(), String::new(), 0);
    for end in memchr_iter(b'\n', text.as_bytes()) {
        let line = &text[std::mem::replace(&mut start, end + 1)..end];
        match line.as_bytes().first() {
            None | Some(b'#' | b'@') => {}
            Some(b' ') => {
                let triple = line.get("    ".len()..line.len().checked_sub(" .".len())?)?;
                let (predicate, object) = triple.split_at(memchr(b' ', triple.as_bytes())?);
                sink.predicate(predicate, &mut || match predicate {
                    "a" => Some(RDF_TYPE.into()),
                    _ => expand(predicate, prefixes, &mut iri).map(str::to_owned),
                })?;
                sink.object(match object[1..].strip_prefix('"') {
                    Some(quoted) => literal(quoted, prefixes, &mut lexical_form, &mut iri)?,
                    None => node(&object[1..], prefixes, &mut iri)?,
                });
            }
            Some(_) => sink.subject(node(line, prefixes, &mut iri)?),
        }
    }
    Some(())
}

fn node<'a>(token: &'a str, prefixes: &[Prefix], buffer: &'a mut String) -> Option<Term<'a>> {
    Some(match token.strip_prefix("_:") {
        Some(label) => Term::Blank(label),
        None => Term::Iri(Iri::Made(expand(token, prefixes, buffer)?, None)),
    })
}

fn expand<'a>(token: &'a str, prefixes: &[Prefix], buffer: &'a mut String) -> Option<&'a str> {
    if let Some(iri) = token.strip_prefix('<') {
        return iri.strip_suffix('>');
    }
    let (name, local) = token.split_at(token.bytes().position(|byte| byte == b':')? + 1);
    buffer.clear();
    buffer.push_str(prefixes.iter().find(|prefix| prefix.name() == name)?.namespace());
    buffer.push_str(local);
    Some(buffer)
}

/// `quoted` is a literal without its first quote.
fn literal<'a>(quoted: &'a str, prefixes: &[Prefix], text: &'a mut String, suffix: &'a mut String) -> Option<Term<'a>> {
    // Neither a language tag nor an IRI has a quote.
    let (escaped, after) = quoted.split_at(quoted.bytes().rposition(|byte| byte == b'"')?);
    let text = unescape(escaped, text)?;
    Some(match after.as_bytes() {
        [_] => Term::Plain(text),
        [_, b'@', ..] => Term::Tagged(text, &after[2..]),
        _ => Term::typed(text, Iri::Made(expand(after.strip_prefix("\"^^")?, prefixes, suffix)?, None)),
    })
}

fn unescape<'a>(mut escaped: &'a str, buffer: &'a mut String) -> Option<&'a str> {
    buffer.clear();
    while let Some(at) = memchr(b'\\', escaped.as_bytes()) {
        let (character, length) = match escaped.as_bytes().get(at + 1)? {
            b'n' => ('\n', 2),
            b'r' => ('\r', 2),
            b't' => ('\t', 2),
            b'u' => (char::from_u32(u32::from_str_radix(escaped.get(at + 2..at + 6)?, 16).ok()?)?, 6),
            &byte => (byte.into(), 2),
        };
        buffer.push_str(&escaped[..at]);
        buffer.push(character);
        escaped = escaped.get(at + length..)?;
    }
    if buffer.is_empty() {
        return Some(escaped);
    }
    buffer.push_str(escaped);
    Some(buffer)
}
