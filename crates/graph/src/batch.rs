//! Triples whose terms are hashed and have no ids yet. Any thread can fill a batch, and one thread then numbers it.

use ehri_kg_io::{Error, Result};
use ehri_kg_rdf::{Iri, QuadBatch, Term, TripleSink};
use foldhash::HashMap;
use oxrdf::{GraphName, NamedOrBlankNode, Quad, TermRef};

use crate::dictionary::Kind;

#[derive(Default)]
pub struct Batch {
    /// The text of each term, followed by its language tag or datatype.
    text: String,
    terms: Vec<Entry>,
    /// Positions in `terms`.
    pub triples: Vec<[u32; 3]>,
    /// For each triple that is in a named graph, its position in `triples` and that of the graph's name in `terms`.
    pub graph_names: Vec<[u32; 2]>,
    /// The subject and predicate of the next triple.
    current: [u32; 2],
    last_subject: Option<NamedOrBlankNode>,
    /// Predicates repeat so often that it pays to hash each only once.
    predicates: HashMap<Box<str>, u32>,
}

struct Entry {
    fingerprint: u128,
    text_end: usize,
    end: usize,
    kind: Kind<()>,
}

impl Batch {
    fn push(&mut self, term: Term) -> u32 {
        let (text, kind, suffix) = match term {
            Term::Iri(iri) => (iri.as_str(), Kind::Iri, ""),
            Term::Blank(label) => (label, Kind::Blank, ""),
            Term::Plain(text) => (text, Kind::Plain, ""),
            Term::Tagged(text, tag) => (text, Kind::Tagged(()), tag),
            Term::Typed(text, datatype) => (text, Kind::Typed(()), datatype.as_str()),
        };
        self.text.push_str(text);
        let text_end = self.text.len();
        self.text.push_str(suffix);
        if kind == Kind::Tagged(()) {
            self.text[text_end..].make_ascii_lowercase();
        }
        self.terms.push(Entry { fingerprint: term.hash(), text_end, end: self.text.len(), kind });
        self.terms.len() as u32 - 1
    }

    fn push_parsed(&mut self, term: TermRef) -> Result<u32> {
        Ok(self.push(
            Term::from_oxrdf(term, &[]).map_err(|cause| Error::Failed(format!("{cause}, which is not supported")))?,
        ))
    }

    pub fn fingerprint(&self, position: usize) -> Option<u128> {
        self.terms.get(position).map(|entry| entry.fingerprint)
    }

    /// The fingerprint, text and kind of each term.
    pub fn terms(&self) -> impl Iterator<Item = (u128, &str, Kind<&str>)> {
        let mut start = 0;
        self.terms.iter().map(move |&Entry { fingerprint, text_end, end, kind }| {
            let text = &self.text[std::mem::replace(&mut start, end)..text_end];
            (fingerprint, text, kind.map(|()| &self.text[text_end..end]))
        })
    }
}

impl TripleSink for Batch {
    fn subject(&mut self, subject: Term) {
        self.current[0] = self.push(subject);
    }

    fn predicate(&mut self, token: &str, iri: &mut dyn FnMut() -> Option<String>) -> Option<()> {
        self.current[1] = match self.predicates.get(token) {
            Some(&known) => known,
            None => {
                let position = self.push(Term::Iri(Iri::Made(&iri()?, None)));
                self.predicates.insert(token.into(), position);
                position
            }
        };
        Some(())
    }

    fn object(&mut self, object: Term) {
        let ([subject, predicate], object) = (self.current, self.push(object));
        self.triples.push([subject, predicate, object]);
    }
}

impl QuadBatch for Batch {
    /// Prefixed names grow when they are written out.
    fn for_text(bytes: usize) -> Self {
        Self { text: String::with_capacity(2 * bytes), ..Self::default() }
    }

    fn add(&mut self, Quad { subject, predicate, object, graph_name }: Quad) -> Result<()> {
        if self.last_subject.as_ref() != Some(&subject) {
            self.current[0] = self.push_parsed(subject.as_ref().into())?;
            self.last_subject = Some(subject);
        }
        self.predicate(predicate.as_str(), &mut || Some(predicate.as_str().into()));
        let ([subject, predicate], object) = (self.current, self.push_parsed(object.as_ref())?);
        let name = match &graph_name {
            GraphName::NamedNode(name) => Some(self.push_parsed(name.into())?),
            GraphName::BlankNode(name) => Some(self.push_parsed(name.into())?),
            GraphName::DefaultGraph => None,
        };
        self.graph_names.extend(name.map(|name| [self.triples.len() as u32, name]));
        self.triples.push([subject, predicate, object]);
        Ok(())
    }
}
