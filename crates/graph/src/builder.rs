//! Makes a graph of documents.

use std::io::{self, Read, Write};
use std::path::Path;

use ehri_kg_io::stream::Bytes;
use ehri_kg_io::{AtPath, Error, Location, Result};
use ehri_kg_rdf::{Document, Prefix, Term, base_iri, read_in_parallel};
use foldhash::HashMap;

use crate::batch::Batch;
use crate::dictionary::{Dictionary, Interner, Kind};
use crate::named_graphs::NamedGraphs;
use crate::permutation::Permutation;
use crate::triples::Triples;
use crate::{Graph, Id};

/// Ids and positions have 32 bits. This leaves room for one more batch, and for ids that callers make up.
const MAX_ITEMS: usize = 4_000_000_000;
/// How many terms ahead of the one being numbered the hash table is fetched from memory.
const LOOK_AHEAD: usize = 12;
/// The parser labels a blank node that has no label with a random number of 128 bits, in hexadecimal.
const SHORTEST_RANDOM_LABEL: usize = 24;

/// The text of the terms goes straight to `W`, so a graph that is built in a file needs little memory.
pub struct Builder<W> {
    interner: Interner<W>,
    triples: Vec<[Id; 3]>,
    quads: Vec<[Id; 4]>,
    /// Each with the position in `triples` at which it starts.
    parts: Vec<(String, usize)>,
    prefixes: Vec<Prefix>,
    documents: usize,
    pub(crate) threads: usize,
}

/// Gives the blank nodes of one document labels that no other document has, and that are the same on every run.
struct BlankLabels {
    document: usize,
    random: HashMap<String, usize>,
}

impl BlankLabels {
    fn label(&mut self, own: &str) -> String {
        if own.len() < SHORTEST_RANDOM_LABEL || !own.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return format!("file{}_{own}", self.document);
        }
        let next = self.random.len() + 1;
        format!("file{}-{}", self.document, self.random.entry(own.into()).or_insert(next))
    }
}

impl Builder<Vec<u8>> {
    pub fn in_memory() -> Self {
        Self::new(Vec::new())
    }

    pub fn finish(self) -> Graph {
        let (graph, text) = self.index();
        Graph { dictionary: Dictionary { text: text.into(), ..graph.dictionary }, ..graph }
    }
}

impl<W: Write + Send> Builder<W> {
    /// A builder that writes the file for [`Graph::open`] to `out`, which should be buffered. [`Self::save`] ends it.
    pub fn new(out: W) -> Self {
        let (triples, quads, parts, prefixes) = Default::default();
        Self { interner: Interner::new(out), triples, quads, parts, prefixes, documents: 0, threads: 1 }
    }

    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// What is read from here on is the [part](Graph::part) with this name.
    pub fn start_part(&mut self, name: &str) {
        self.parts.push((name.into(), self.triples.len()));
    }

    /// Adds a document in any format. Its blank nodes are its own: `_:x` in the first one becomes `_:file1_x`.
    pub fn read(&mut self, document: Document<impl Read>) -> Result<()> {
        self.documents += 1;
        self.parse(document, Some(BlankLabels { document: self.documents, random: HashMap::default() }))
    }

    /// Like [`Self::read`], for a document whose blank nodes are those of the other documents with the same labels.
    pub fn read_with_shared_labels(&mut self, document: Document<impl Read>) -> Result<()> {
        self.parse(document, None)
    }

    /// Like [`Self::read`], for a file that may be packed with gzip or bzip2.
    pub fn read_file(&mut self, path: &Path) -> Result<()> {
        let text = std::fs::File::open(path).and_then(|file| Bytes::unpack(Box::new(file))).cannot("read", path)?;
        let (name, base_iri) = (&path.display().to_string(), &base_iri(&Location::Path(path.to_owned())));
        self.read(Document { name, base_iri, text })
    }

    fn parse(&mut self, document: Document<impl Read>, mut labels: Option<BlankLabels>) -> Result<()> {
        let prefixes = read_in_parallel(document, self.threads, &mut |batch| self.number(&batch, labels.as_mut()))?;
        self.declare(prefixes);
        Ok(())
    }

    pub(crate) fn declare(&mut self, prefixes: Vec<Prefix>) {
        for prefix in prefixes {
            if self.prefixes.iter().all(|known| known.name() != prefix.name()) {
                self.prefixes.push(prefix);
            }
        }
    }

    pub(crate) fn add(&mut self, batch: &Batch) -> Result<()> {
        self.number(batch, None)
    }

    fn number(&mut self, batch: &Batch, mut labels: Option<&mut BlankLabels>) -> Result<()> {
        if self.interner.len().max(self.triples.len()) > MAX_ITEMS {
            return Err(Error::Failed(format!("the graph has more than the limit of {MAX_ITEMS} terms or triples")));
        }
        let ids = batch.terms().enumerate().map(|(at, (fingerprint, text, kind))| {
            batch.fingerprint(at + LOOK_AHEAD).inspect(|later| self.interner.prefetch(*later));
            match &mut labels {
                Some(labels) if matches!(kind, Kind::Blank) => {
                    let label = labels.label(text);
                    self.interner.intern(Term::Blank(&label).hash(), &label, kind)
                }
                _ => self.interner.intern(fingerprint, text, kind),
            }
        });
        let ids = ids.collect::<io::Result<Vec<_>>>().map_err(cannot_write)?;
        let numbered = |triple: &[u32; 3]| triple.map(|at| ids[at as usize]);
        self.triples.extend(batch.triples.iter().map(numbered));
        self.quads.extend(batch.graph_names.iter().map(|&[triple, name]| {
            let [subject, predicate, object] = numbered(&batch.triples[triple as usize]);
            [subject, predicate, object, ids[name as usize]]
        }));
        Ok(())
    }

    /// Writes the rest of the file.
    pub fn save(self) -> Result<W> {
        let (graph, mut out) = self.index();
        crate::file::write_after_text(&graph, &mut out).and_then(|()| out.flush()).map_err(cannot_write)?;
        Ok(out)
    }

    /// The graph has no text of terms, which is in `W`.
    fn index(self) -> (Graph, W) {
        let Self { interner, triples, quads, parts, prefixes, .. } = self;
        let terms = interner.len();
        let (dictionary, text) = interner.finish();
        let spo = Permutation::of_unsorted(&triples, terms);
        let ends = parts.iter().skip(1).map(|(_, start)| *start).chain([triples.len()]);
        let parts = parts.iter().zip(ends).map(|((name, start), end)| {
            let mut bits = vec![0_u64; spo.pairs.len().div_ceil(64)];
            let positions = triples[*start..end].iter().filter_map(|triple| spo.position(*triple));
            positions.for_each(|at| bits[at / 64] |= 1 << (at % 64));
            (name.clone(), bits.into())
        });
        let parts = parts.collect();
        drop(triples);
        let (triples, named_graphs) = (Triples::new(spo, terms), NamedGraphs::new(quads));
        (Graph { dictionary, triples, named_graphs, parts, prefixes }, text)
    }
}

fn cannot_write(error: io::Error) -> Error {
    Error::Failed(format!("cannot write the index of the graph: {error}"))
}
