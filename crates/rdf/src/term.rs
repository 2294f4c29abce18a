//! Borrowed RDF terms, their text in N-Triples and Turtle, and their fingerprints.

use twox_hash::XxHash3_128;

use crate::iri::is_plain_local;
use crate::namespace::{RDF, RDF_TYPE};

const XSD_STRING: &str = "http://www.w3.org/2001/XMLSchema#string";

/// A fingerprint is the sum of its parts' hashes, each times the odd number for its role.
pub(crate) mod role {
    pub const GRAPH: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
    pub const SUBJECT: u128 = 0x6a09_e667_f3bc_c908_b2fb_1366_ea95_7d3f;
    pub const PREDICATE: u128 = 0xbb67_ae85_84ca_a73b_2574_2d70_78b8_3b8b;
    pub const BLANK: u128 = 0x3c6e_f372_fe94_f82b_e739_80c0_b9db_9069;
    pub const TEXT: u128 = 0xa54f_f53a_5f1d_36f1_cea7_e61f_c37a_20d7;
    pub const LANGUAGE: u128 = 0x510e_527f_ade6_82d1_de49_e330_e42b_4cbd;
    pub const DATATYPE: u128 = 0x9b05_688c_2b3e_6c1f_dbd9_9e6f_f3c9_0bd3;
}

#[inline]
fn hash(text: &str) -> u128 {
    XxHash3_128::oneshot(text.as_bytes())
}

/// A prefix that Turtle can declare.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prefix {
    name: String,
    namespace: String,
}

impl Prefix {
    /// `name` ends in its colon. Gives `None` for a name or namespace that some format cannot write.
    pub fn new(name: &str, namespace: &str) -> Option<Self> {
        let letters = name.strip_suffix(':')?;
        let is_plain = letters
            .chars()
            .enumerate()
            .all(|(at, c)| c.is_ascii_alphabetic() || at > 0 && (c.is_ascii_digit() || "_-".contains(c)));
        (is_plain && crate::iri::check(namespace).is_ok())
            .then(|| Self { name: name.into(), namespace: namespace.into() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The prefix with the longest namespace that `iri` starts with.
    pub fn best_for<'a>(iri: &str, prefixes: &'a [Prefix]) -> Option<&'a Prefix> {
        prefixes
            .iter()
            .rev()
            .filter(|prefix| iri.starts_with(&prefix.namespace))
            .max_by_key(|prefix| prefix.namespace.len())
    }
}

/// An IRI known before any data is read, so serialized and hashed once.
#[derive(Debug, Clone)]
pub struct Name {
    iri: String,
    /// In N-Triples and in Turtle.
    serialized: [Vec<u8>; 2],
    hash: u128,
    is_string_type: bool,
}

impl Name {
    /// `iri` must be valid.
    pub fn new(iri: &str, prefixes: &[Prefix]) -> Self {
        let serialized = [IriForm::Full, IriForm::Prefixed].map(|form| {
            let mut bytes = Vec::new();
            Iri::Made(iri, Prefix::best_for(iri, prefixes)).serialize(form, &mut bytes);
            bytes
        });
        Self { iri: iri.into(), serialized, hash: hash(iri), is_string_type: iri == XSD_STRING }
    }

    pub fn as_str(&self) -> &str {
        &self.iri
    }
}

/// How IRIs are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IriForm {
    /// `<http://example.org/a>`
    Full,
    /// `ex:a` where Turtle allows it.
    Prefixed,
}

/// A valid absolute IRI.
#[derive(Debug, Clone, Copy)]
pub enum Iri<'a> {
    Fixed(&'a Name),
    /// The whole IRI, and a declared prefix that it starts with.
    Made(&'a str, Option<&'a Prefix>),
}

impl<'a> Iri<'a> {
    #[inline]
    pub fn as_str(self) -> &'a str {
        match self {
            Self::Fixed(name) => &name.iri,
            Self::Made(text, _) => text,
        }
    }

    #[inline(always)]
    pub(crate) fn hash(self) -> u128 {
        match self {
            Self::Fixed(name) => name.hash,
            Self::Made(text, _) => hash(text),
        }
    }

    #[inline]
    pub(crate) fn is_rdf_type(self) -> bool {
        self.as_str() == RDF_TYPE
    }

    #[inline(always)]
    pub(crate) fn serialize(self, form: IriForm, out: &mut Vec<u8>) {
        match self {
            Self::Fixed(name) => out.extend_from_slice(&name.serialized[form as usize]),
            Self::Made(text, Some(prefix))
                if form == IriForm::Prefixed && is_plain_local(&text[prefix.namespace.len()..]) =>
            {
                out.extend_from_slice(prefix.name.as_bytes());
                out.extend_from_slice(&text.as_bytes()[prefix.namespace.len()..]);
            }
            Self::Made(text, _) => {
                out.push(b'<');
                out.extend_from_slice(text.as_bytes());
                out.push(b'>');
            }
        }
    }
}

/// Labels and language tags must be valid. Text may be anything.
#[derive(Debug, Clone, Copy)]
pub enum Term<'a> {
    Iri(Iri<'a>),
    Blank(&'a str),
    Plain(&'a str),
    Tagged(&'a str, &'a str),
    /// Never `xsd:string`: see [`Term::typed`].
    Typed(&'a str, Iri<'a>),
}

impl<'a> Term<'a> {
    /// A literal typed `xsd:string` is the same term as a plain one, and must have its fingerprint.
    #[inline(always)]
    pub fn typed(text: &'a str, datatype: Iri<'a>) -> Self {
        match datatype {
            Iri::Fixed(Name { is_string_type: true, .. }) | Iri::Made(XSD_STRING, _) => Self::Plain(text),
            _ => Self::Typed(text, datatype),
        }
    }

    /// The term in N-Triples.
    pub fn serialize_in_full(self, out: &mut Vec<u8>) {
        self.serialize(IriForm::Full, out);
    }

    /// The term's fingerprint, in which the case of a language tag plays no part.
    #[inline(always)]
    pub fn hash(self) -> u128 {
        let literal = |text, suffix: u128| hash(text).wrapping_mul(role::TEXT).wrapping_add(suffix);
        match self {
            Self::Iri(iri) => iri.hash(),
            Self::Blank(label) => hash(label).wrapping_mul(role::BLANK),
            Self::Plain(text) => literal(text, 0),
            Self::Typed(text, datatype) => literal(text, datatype.hash().wrapping_mul(role::DATATYPE)),
            Self::Tagged(text, tag) => {
                let is_lower = !tag.bytes().any(|byte| byte.is_ascii_uppercase());
                let tag = if is_lower { hash(tag) } else { hash(&tag.to_ascii_lowercase()) };
                literal(text, tag.wrapping_mul(role::LANGUAGE))
            }
        }
    }

    #[inline(always)]
    pub(crate) fn serialize(self, form: IriForm, out: &mut Vec<u8>) {
        match self {
            Self::Iri(iri) => iri.serialize(form, out),
            Self::Blank(label) => {
                out.extend_from_slice(b"_:");
                out.extend_from_slice(label.as_bytes());
            }
            Self::Plain(text) => quote(text, out),
            Self::Tagged(text, tag) => {
                quote(text, out);
                out.push(b'@');
                out.extend_from_slice(tag.as_bytes());
            }
            Self::Typed(text, datatype) => {
                quote(text, out);
                out.extend_from_slice(b"^^");
                datatype.serialize(form, out);
            }
        }
    }
}

const NEEDS_ESCAPE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 128 {
        table[byte as usize] = needs_escape(byte);
        byte += 1;
    }
    table
};

#[inline]
const fn needs_escape(byte: u8) -> bool {
    (byte < 0x20) | (byte == b'"') | (byte == b'\\') | (byte == 0x7F)
}

/// The length of the run that needs no escape. Lanes are tested with no early exit, so that they vectorise.
#[inline]
fn plain_run(bytes: &[u8]) -> usize {
    let is_plain = |lane: &&[u8; 16]| !lane.iter().fold(false, |any, &byte| any | needs_escape(byte));
    let skipped = 16 * bytes.as_chunks().0.iter().take_while(is_plain).count();
    // Most values are short and need no escape, so the tail too is first tested as a whole.
    let tail = &bytes[skipped..bytes.len().min(skipped + 16)];
    if !tail.iter().fold(false, |any, &byte| any | NEEDS_ESCAPE[byte as usize]) {
        return bytes.len();
    }
    skipped + tail.iter().take_while(|&&byte| !needs_escape(byte)).count()
}

#[inline]
fn quote(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    let mut rest = text.as_bytes();
    loop {
        let (plain, others) = rest.split_at(plain_run(rest));
        out.extend_from_slice(plain);
        let Some((&byte, after)) = others.split_first() else {
            return out.push(b'"');
        };
        let hex = |digit: u8| b"0123456789ABCDEF"[digit as usize];
        match byte {
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
            _ => out.extend_from_slice(&[b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte & 15)]),
        }
        rest = after;
    }
}

/// Whether this is the datatype of literals that have a language tag, which no other literal may have.
pub fn is_tagged_string(datatype: &str) -> bool {
    matches!(datatype.strip_prefix(RDF), Some("langString" | "dirLangString"))
}
