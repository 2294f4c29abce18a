//! Spells out the plain syntax that programs write: whole terms with white space between them.
//!
//! A general parser builds each term, which takes ten times as long as copying its text. This only copies, and gives
//! up on anything else, such as a bracket, a bare number, a relative IRI or a mistake. The parser then takes over.

use ehri_kg_rdf::iri::is_plain_local;
use ehri_kg_rdf::{Format, declared_prefixes, is_tagged_string};
use memchr::{memchr, memchr2};
use oxrdf::Literal;

use crate::quad::{RDF_TYPE, write_term};

const STRING_TYPE: &str = "^^<http://www.w3.org/2001/XMLSchema#string>";

/// Each name, with its colon, and its namespace.
pub type Namespaces = foldhash::HashMap<String, String>;

/// Learns the prefixes that lines of `text` declare, and says whether there were any.
pub fn declare(namespaces: &mut Namespaces, text: &[u8]) -> bool {
    declared_prefixes(text).map(|prefix| namespaces.insert(prefix.name().into(), prefix.namespace().into())).count() > 0
}

/// The [quads](crate::quads) of `text`, which is a line feed and then whole statements.
pub fn spell_out(text: &str, format: Format, namespaces: Namespaces) -> Option<String> {
    let mut reader = Reader { text, at: 0, format, namespaces, out: String::with_capacity(2 * text.len()) };
    while let Some(first) = reader.next_token() {
        if first == b'@' { reader.prefix()? } else { reader.statement()? }
    }
    Some(reader.out)
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    format: Format,
    namespaces: Namespaces,
    out: String,
}

/// With no early exit, so that it vectorises.
fn has_any(text: &str, is_unwanted: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(false, |found, byte| found | is_unwanted(byte))
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        self.text.get(self.at..self.at + length).inspect(|_| self.at += length)
    }

    fn word(&mut self) -> Option<&'a str> {
        self.take(memchr2(b' ', b'\n', self.rest())?)
    }

    /// Passes white space and comments, and gives the byte after them.
    fn next_token(&mut self) -> Option<u8> {
        loop {
            self.at += match *self.rest().first()? {
                b' ' | b'\n' | b'\r' | b'\t' => 1,
                b'#' => memchr2(b'\n', b'\r', self.rest())?,
                byte => return Some(byte),
            }
        }
    }

    fn prefix(&mut self) -> Option<()> {
        let start = self.at - 1;
        let line = self.take(memchr(b'\n', self.rest())?)?;
        let is_alone = matches!(line.trim_end().split(' ').collect::<Vec<_>>()[..], [_, _, _, "."]);
        let line = &self.text.as_bytes()[start..=self.at];
        (self.format == Format::Turtle && is_alone && declare(&mut self.namespaces, line)).then_some(())
    }

    fn statement(&mut self) -> Option<()> {
        let (start, is_turtle) = (self.out.len(), self.format == Format::Turtle);
        self.node()?;
        self.out.push(' ');
        let subject = start..self.out.len();
        loop {
            if self.next_token()? == b'a' && self.rest().starts_with(b"a ") && is_turtle {
                self.at += 1;
                self.out.push_str(RDF_TYPE);
            } else {
                self.iri()?;
            }
            self.out.push(' ');
            if self.next_token()? == b'"' {
                self.literal()?
            } else {
                self.node()?
            }
            if self.next_token()? != b'.' && self.format == Format::NQuads {
                self.out.push(' ');
                self.node()?;
            }
            self.out.push('\n');
            self.next_token()?;
            match self.take(1)? {
                "." => return Some(()),
                ";" if is_turtle => self.out.extend_from_within(subject.clone()),
                _ => return None,
            }
        }
    }

    fn node(&mut self) -> Option<()> {
        if self.next_token()? != b'_' {
            return self.iri();
        }
        let word = self.word()?;
        let label = word.strip_prefix("_:").filter(|label| !label.is_empty())?;
        let is_plain = label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_plain.then(|| self.out.push_str(word))
    }

    fn iri(&mut self) -> Option<()> {
        if self.rest().first()? != &b'<' {
            let word = self.word()?;
            let (name, local) = word.split_at(word.bytes().position(|byte| byte == b':')? + 1);
            let namespace = self.namespaces.get(name).filter(|_| is_plain_local(local))?;
            ["<", namespace, local, ">"].iter().for_each(|part| self.out.push_str(part));
            return Some(());
        }
        let token = self.take(memchr(b'>', self.rest())? + 1)?;
        let iri = &token[1..];
        let after_scheme = iri.bytes().find(|byte| !byte.is_ascii_alphanumeric());
        let is_absolute = iri.starts_with(|c: char| c.is_ascii_alphabetic()) && after_scheme == Some(b':');
        let is_odd = |byte| (byte <= b' ') | b"<\"{}|^`\\".iter().fold(false, |found, &odd| found | (byte == odd));
        (is_absolute && !has_any(iri, is_odd)).then(|| self.out.push_str(token))
    }

    fn literal(&mut self) -> Option<()> {
        let (rest, mut end, mut has_other_escapes) = (self.rest(), 1, false);
        loop {
            end += memchr2(b'"', b'\\', rest.get(end..)?)?;
            if rest[end] == b'"' {
                break;
            }
            has_other_escapes |= !b"\"\\nrt".contains(rest.get(end + 1)?);
            end += 2;
        }
        let quoted = self.take(end + 1)?;
        if has_other_escapes || has_any(quoted, |byte| (byte < b' ') | (byte == 0x7F)) {
            let literal: Literal = quoted.parse().ok().filter(|_| !quoted.contains(['\n', '\r']))?;
            let mut written = Vec::new();
            write_term(literal.as_ref().into(), &mut written).ok()?;
            self.out.push_str(str::from_utf8(&written).ok()?);
        } else {
            self.out.push_str(quoted);
        }
        match self.rest() {
            [b'@', ..] => self.language(),
            [b'^', b'^', ..] => self.datatype(),
            _ => Some(()),
        }
    }

    fn language(&mut self) -> Option<()> {
        let word = self.word()?;
        let is_subtag = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
        word[1..].split('-').all(is_subtag).then(|| self.out.extend(word.chars().map(|c| c.to_ascii_lowercase())))
    }

    fn datatype(&mut self) -> Option<()> {
        let start = self.out.len();
        self.at += 2;
        self.out.push_str("^^");
        self.iri()?;
        if is_tagged_string(&self.out[start + "^^<".len()..self.out.len() - 1]) {
            return None;
        }
        if &self.out[start..] == STRING_TYPE {
            self.out.truncate(start);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use ehri_kg_rdf::RdfReader;

    use super::*;
    use crate::quad::write_quad;

    const NODES: [&str; 10] =
        [":a", "p:b-1", "<urn:c>", "<http://e.org/é/../x>", "_:b1", "<rel>", "[]", ":d.e", "q:f", "<urn:\\u0041>"];
    const LITERALS: [&str; 14] = [
        r#""""#,
        r#""a \" . b\\"@en-GB"#,
        r#""\u0041\u0001\U0001F600\n""#,
        r#""\b\f\'""#,
        "\"tab\there\u{7F}\"",
        "\"two\nlines\"",
        r#""1"^^p:n"#,
        r#""s"^^<http://www.w3.org/2001/XMLSchema#string>"#,
        r#""s"^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#langString>"#,
        r#""""long""""#,
        r##""# no comment""##,
        r#""\x""#,
        "'single'",
        "1.5",
    ];

    #[test]
    fn what_it_accepts_is_what_the_parser_gives() {
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
            let (name, format) = match pick(&["ttl", "ttl", "nt", "nq"]) {
                "ttl" => ("a.ttl", Format::Turtle),
                "nt" => ("a.nt", Format::NTriples),
                _ => ("a.nq", Format::NQuads),
            };
            let prefixes = "@prefix : <urn:x:> .\n@prefix p: <urn:p:> .\n@prefix p: <urn:again:> .\n";
            let mut text = format!("\n{}", if format == Format::Turtle { prefixes } else { "" });
            let (objects, gap) = ([&NODES[..], &LITERALS].concat(), pick(&[" ", " ", " \t", " # note\n"]));
            let ending = pick(&[".", ".", "; a :T .", "<urn:g> .", ", :z .", ";"]);
            let words = [pick(&NODES), pick(&["a", ":p", "<urn:p>", "_:p"]), pick(&objects), ending];
            text += &(words.join(if format == Format::Turtle { gap } else { " " }) + "\n");
            if let Some(found) = spell_out(&text, format, Namespaces::default()) {
                let mut expected = Vec::new();
                for quad in RdfReader::new(name, Some("http://base.example/"), text.as_bytes()).unwrap() {
                    write_quad(quad.unwrap_or_else(|error| panic!("{error}: {text}")).as_ref(), &mut expected).unwrap();
                }
                assert_eq!(Ok(found), String::from_utf8(expected), "{text}");
                accepted += 1;
            }
        }
        assert!(accepted > 500, "{accepted}");
    }
}
