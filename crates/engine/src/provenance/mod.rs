//! Where the triples of one resource come from.

mod tracer;
mod values;

use std::collections::HashMap;

use ehri_kg_io::Place;
use oxrdf::Quad;

pub(crate) use tracer::{Inquiry, Tracer};

/// How many origins of one triple are kept. Any others are only counted.
pub const MAX_ORIGINS: usize = 10;

/// Which triples to explain. Each list has the IRIs that a name may stand for.
#[derive(Debug, Clone, Default)]
pub struct Question {
    /// A blank node is `_:label`.
    pub subjects: Vec<String>,
    /// Empty for all.
    pub predicates: Vec<String>,
}

impl Question {
    pub fn has_subject(&self, subject: &str) -> bool {
        self.subjects.iter().any(|asked| asked == subject)
    }

    pub fn has_predicate(&self, predicate: &str) -> bool {
        self.predicates.is_empty() || self.predicates.iter().any(|asked| asked == predicate)
    }
}

/// One way in which a triple was made.
#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    /// The statement in the mapping. `None` for a triple that was copied from a file of RDF.
    pub statement: Option<Place>,
    /// The file, and the record or line in it. `None` if the statement reads no source.
    pub record: Option<String>,
    pub values: Vec<SourceValue>,
}

/// What a field held, for the subject, the object, or a tag or condition of theirs.
#[derive(Debug, Clone, PartialEq)]
pub struct SourceValue {
    /// As the mapping has it, with its iterators and its query: `boxes.title <name>`.
    pub field: String,
    pub values: Vec<String>,
    /// The record that has it, if that is another than the origin's, as across a join.
    pub record: Option<String>,
}

#[derive(Debug)]
pub struct Explained {
    pub quad: Quad,
    pub origins: Vec<Origin>,
    /// How many there are besides.
    pub more: usize,
}

/// Triples with their origins, in the order in which they were first made.
#[derive(Debug, Default)]
pub struct Provenance {
    triples: Vec<Explained>,
    positions: HashMap<Quad, usize>,
}

impl Provenance {
    pub fn triples(&self) -> &[Explained] {
        &self.triples
    }

    pub fn add(&mut self, quad: Quad, origin: Origin) {
        let triple = self.entry(quad);
        if triple.origins.contains(&origin) {
            return;
        }
        if triple.origins.len() < MAX_ORIGINS { triple.origins.push(origin) } else { triple.more += 1 }
    }

    pub fn append(&mut self, later: Self) {
        for Explained { quad, origins, more } in later.triples {
            origins.into_iter().for_each(|origin| self.add(quad.clone(), origin));
            self.entry(quad).more += more;
        }
    }

    fn entry(&mut self, quad: Quad) -> &mut Explained {
        let position = *self.positions.entry(quad).or_insert_with_key(|quad| {
            self.triples.push(Explained { quad: quad.clone(), origins: Vec::new(), more: 0 });
            self.triples.len() - 1
        });
        &mut self.triples[position]
    }
}
