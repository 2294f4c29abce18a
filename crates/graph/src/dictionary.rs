//! From terms to ids and back.

use std::io::{self, Write};

use ehri_kg_rdf::Term;
use foldhash::HashMap;
use oxrdf::{BlankNodeRef, LiteralRef, NamedNodeRef, TermRef};
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::array::Array;

/// All of a term but its text. `T` holds a language tag, in lower case, or the IRI of a datatype.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind<T> {
    Iri,
    Blank,
    /// A literal of `xsd:string`.
    Plain,
    Tagged(T),
    Typed(T),
}

impl<T> Kind<T> {
    pub fn is_literal(&self) -> bool {
        !matches!(self, Self::Iri | Self::Blank)
    }

    #[inline]
    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Kind<U> {
        match self {
            Self::Iri => Kind::Iri,
            Self::Blank => Kind::Blank,
            Self::Plain => Kind::Plain,
            Self::Tagged(tag) => Kind::Tagged(convert(tag)),
            Self::Typed(datatype) => Kind::Typed(convert(datatype)),
        }
    }
}

impl Kind<String> {
    #[inline]
    fn as_deref(&self) -> Kind<&str> {
        match self {
            Self::Iri => Kind::Iri,
            Self::Blank => Kind::Blank,
            Self::Plain => Kind::Plain,
            Self::Tagged(tag) => Kind::Tagged(tag),
            Self::Typed(datatype) => Kind::Typed(datatype),
        }
    }
}

/// Marks a free slot of the hash table.
const FREE: Id = Id::MAX;

pub struct Dictionary {
    /// The texts of all terms, end to end.
    pub text: Array<u8>,
    /// Where each term's text starts, and where the last one ends.
    pub starts: Array<u64>,
    /// For each term, a position in `kind_table`.
    pub kinds: Array<u32>,
    pub kind_table: Vec<Kind<String>>,
    /// The ids, as a hash table with linear probing whose size is a power of two.
    pub slots: Array<Id>,
}

/// The slot that holds a term, or else the free one where it would go.
#[inline]
fn probe(slots: &[Id], fingerprint: u128, is_wanted: impl Fn(Id) -> bool) -> usize {
    let mut slot = home(slots, fingerprint);
    while slots[slot] != FREE && !is_wanted(slots[slot]) {
        slot = (slot + 1) & (slots.len() - 1);
    }
    slot
}

#[inline]
fn home(slots: &[Id], fingerprint: u128) -> usize {
    (fingerprint >> 64) as usize & (slots.len() - 1)
}

impl Dictionary {
    pub fn id(&self, term: TermRef) -> Option<Id> {
        let fingerprint = Term::from_oxrdf(term, &[]).ok()?.hash();
        Some(self.slots[probe(&self.slots, fingerprint, |id| self.term(id) == term)]).filter(|id| *id != FREE)
    }

    #[inline]
    pub fn bytes(&self, id: Id) -> &[u8] {
        &self.text[self.starts[id as usize] as usize..self.starts[id as usize + 1] as usize]
    }

    #[inline]
    pub fn text(&self, id: Id) -> &str {
        simdutf8::basic::from_utf8(self.bytes(id)).expect("the index is damaged; `ehri-kg clean` removes it")
    }

    #[inline]
    pub fn kind(&self, id: Id) -> Kind<&str> {
        self.kind_table[self.kinds[id as usize] as usize].as_deref()
    }

    #[inline]
    pub fn term(&self, id: Id) -> TermRef<'_> {
        let text = self.text(id);
        match self.kind(id) {
            Kind::Iri => NamedNodeRef::new_unchecked(text).into(),
            Kind::Blank => BlankNodeRef::new_unchecked(text).into(),
            Kind::Plain => LiteralRef::new_simple_literal(text).into(),
            Kind::Tagged(tag) => LiteralRef::new_language_tagged_literal_unchecked(text, tag).into(),
            Kind::Typed(datatype) => LiteralRef::new_typed_literal(text, NamedNodeRef::new_unchecked(datatype)).into(),
        }
    }
}

/// Gives each new term the next id, and writes its text to `W`.
///
/// The text is not read again, so that it need not be in memory. Terms are told apart by their 128-bit fingerprints,
/// as triples are when they are written.
pub struct Interner<W> {
    text: W,
    starts: Vec<u64>,
    kinds: Vec<u32>,
    kind_table: Vec<Kind<String>>,
    /// Positions in `kind_table`, by language tag or datatype. The two cannot be confused, since only IRIs have a colon.
    suffixes: HashMap<String, u32>,
    fingerprints: Vec<u128>,
    slots: Vec<Id>,
}

impl<W: Write> Interner<W> {
    pub fn new(text: W) -> Self {
        Self {
            text,
            starts: vec![0],
            kinds: Vec::new(),
            kind_table: vec![Kind::Iri, Kind::Blank, Kind::Plain],
            suffixes: HashMap::default(),
            fingerprints: Vec::new(),
            slots: vec![FREE; 16],
        }
    }

    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    /// Starts to fetch from memory what [`Self::intern`] will need.
    #[inline]
    pub fn prefetch(&self, fingerprint: u128) {
        prefetch_index::prefetch_index(&self.slots, home(&self.slots, fingerprint));
    }

    #[inline]
    pub fn intern(&mut self, fingerprint: u128, text: &str, kind: Kind<&str>) -> io::Result<Id> {
        let slot = probe(&self.slots, fingerprint, |id| self.fingerprints[id as usize] == fingerprint);
        if self.slots[slot] != FREE {
            return Ok(self.slots[slot]);
        }
        let id = self.len() as Id;
        self.text.write_all(text.as_bytes())?;
        self.starts.push(self.starts[id as usize] + text.len() as u64);
        let kind = self.kind_position(kind);
        self.kinds.push(kind);
        self.fingerprints.push(fingerprint);
        self.slots[slot] = id;
        if self.len() * 2 > self.slots.len() {
            self.grow();
        }
        Ok(id)
    }

    fn kind_position(&mut self, kind: Kind<&str>) -> u32 {
        match kind {
            Kind::Iri => 0,
            Kind::Blank => 1,
            Kind::Plain => 2,
            Kind::Tagged(suffix) | Kind::Typed(suffix) => self.suffixes.get(suffix).copied().unwrap_or_else(|| {
                let position = self.kind_table.len() as u32;
                self.kind_table.push(kind.map(str::to_owned));
                self.suffixes.insert(suffix.into(), position);
                position
            }),
        }
    }

    fn grow(&mut self) {
        self.slots = vec![FREE; self.slots.len() * 2];
        for (id, &fingerprint) in (0..).zip(&self.fingerprints) {
            let slot = probe(&self.slots, fingerprint, |_| false);
            self.slots[slot] = id;
        }
    }

    /// The dictionary has no text yet. That is in `W`.
    pub fn finish(self) -> (Dictionary, W) {
        let Self { text, starts, kinds, kind_table, slots, .. } = self;
        let (starts, kinds, slots) = (starts.into(), kinds.into(), slots.into());
        (Dictionary { text: Vec::new().into(), starts, kinds, kind_table, slots }, text)
    }
}
