//! What a finished graph can be asked.

use std::path::PathBuf;

use ehri_kg_io::Result;
use ehri_kg_rdf::Prefix;
use oxrdf::{NamedNodeRef, TermRef};

use crate::array::Array;
use crate::dictionary::{Dictionary, Kind};
use crate::named_graphs::{NamedGraphs, starting_with};
use crate::triples::{Matches, Predicate, Triples};
use crate::{Builder, Id, Pattern};

/// A set of triples. Those of named graphs are among them, and [`Self::quads`] tells which graphs they are in.
pub struct Graph {
    pub(crate) dictionary: Dictionary,
    pub(crate) triples: Triples,
    pub(crate) named_graphs: NamedGraphs,
    /// Each with its name, and a bit for each triple in the order of subjects.
    pub(crate) parts: Vec<(String, Array<u64>)>,
    pub(crate) prefixes: Vec<Prefix>,
}

impl Graph {
    /// The union of the files, which share no blank node.
    pub fn read(paths: &[PathBuf], threads: usize) -> Result<Self> {
        let mut builder = Builder::in_memory().with_threads(threads);
        paths.iter().try_for_each(|path| builder.read_file(path))?;
        Ok(builder.finish())
    }

    /// The number of triples.
    pub fn len(&self) -> usize {
        self.triples.spo.pairs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of terms, whose ids are those below it.
    pub fn term_count(&self) -> usize {
        self.dictionary.kinds.len()
    }

    /// Those that the documents declare. Where a name has several meanings, it keeps the first document's.
    pub fn prefixes(&self) -> &[Prefix] {
        &self.prefixes
    }

    pub fn id<'a>(&self, term: impl Into<TermRef<'a>>) -> Option<Id> {
        self.dictionary.id(term.into())
    }

    pub fn iri(&self, iri: &str) -> Option<Id> {
        self.id(NamedNodeRef::new_unchecked(iri))
    }

    #[inline]
    pub fn term(&self, id: Id) -> TermRef<'_> {
        self.dictionary.term(id)
    }

    /// An IRI, the label of a blank node, or the lexical form of a literal.
    #[inline]
    pub fn text(&self, id: Id) -> &str {
        self.dictionary.text(id)
    }

    /// [`Self::text`] in UTF-8, which is quicker to get.
    #[inline]
    pub fn bytes(&self, id: Id) -> &[u8] {
        self.dictionary.bytes(id)
    }

    /// This does not read the term's text.
    #[inline]
    pub fn kind(&self, id: Id) -> Kind<&str> {
        self.dictionary.kind(id)
    }

    #[inline]
    pub fn matching(&self, pattern: Pattern) -> Matches<'_> {
        self.triples.matching(pattern)
    }

    #[inline]
    pub fn contains(&self, triple: [Id; 3]) -> bool {
        self.triples.spo.position(triple).is_some()
    }

    /// In ascending order.
    #[inline]
    pub fn objects(&self, subject: Id, predicate: Id) -> impl ExactSizeIterator<Item = Id> + Clone + use<'_> {
        self.triples.spo.subgroup(subject, predicate).iter().map(|pair| pair[1])
    }

    /// In ascending order.
    #[inline]
    pub fn subjects(&self, predicate: Id, object: Id) -> impl ExactSizeIterator<Item = Id> + Clone + use<'_> {
        self.triples.ops.subgroup(object, predicate).iter().map(|pair| pair[1])
    }

    /// The predicate and object of each triple that has this subject, sorted.
    #[inline]
    pub fn outgoing(&self, subject: Id) -> &[[Id; 2]] {
        self.triples.spo.group(subject)
    }

    /// The predicate and subject of each triple that has this object, sorted.
    #[inline]
    pub fn incoming(&self, object: Id) -> &[[Id; 2]] {
        self.triples.ops.group(object)
    }

    /// The subject and object of each triple that has this predicate, sorted.
    #[inline]
    pub fn pairs(&self, predicate: Id) -> &[[Id; 2]] {
        self.triples.pso.group(predicate)
    }

    /// Sorted by id.
    pub fn predicates(&self) -> &[Predicate] {
        &self.triples.predicates
    }

    pub fn predicate(&self, id: Id) -> Option<&Predicate> {
        self.predicates().binary_search_by_key(&id, |predicate| predicate.id).ok().map(|at| &self.predicates()[at])
    }

    pub fn graph_names(&self) -> impl Iterator<Item = Id> {
        self.named_graphs.names()
    }

    pub fn has_graph(&self, name: Id) -> bool {
        !starting_with(&self.named_graphs.by_graph, &[name]).is_empty()
    }

    /// The matching triples of one named graph, or of each for no `name`, with the graph that each is in.
    pub fn quads(&self, pattern: Pattern, name: Option<Id>) -> Box<dyn Iterator<Item = ([Id; 3], Id)> + '_> {
        let NamedGraphs { by_graph, by_triple } = &self.named_graphs;
        let start: Vec<_> = std::iter::once(name).chain(pattern).map_while(|id| id).collect();
        let (in_graph, matches) = (starting_with(by_graph, &start), self.matching(pattern));
        if in_graph.len() <= matches.clone().count() {
            let fits = move |triple: &[Id; 3]| (0..3).all(|at| pattern[at].is_none_or(|id| id == triple[at]));
            return Box::new(
                in_graph.iter().map(|&[name, s, p, o]| ([s, p, o], name)).filter(move |quad| fits(&quad.0)),
            );
        }
        Box::new(matches.flat_map(move |triple @ [s, p, o]| {
            let quads =
                starting_with(by_triple, &[s, p, o, name.unwrap_or_default()][..3 + usize::from(name.is_some())]);
            quads.iter().map(move |quad| (triple, quad[3]))
        }))
    }

    /// The triples that were read between [`Builder::start_part`] with this name and the start of the next part.
    pub fn part(&self, name: &str) -> Option<Part<'_>> {
        self.parts.iter().find(|(known, _)| known == name).map(|(_, bits)| Part { graph: self, bits })
    }
}

/// The triples that came from one source, such as an entity. A triple can be in several parts.
#[derive(Clone, Copy)]
pub struct Part<'g> {
    graph: &'g Graph,
    bits: &'g [u64],
}

impl Part<'_> {
    #[inline]
    pub fn contains(&self, triple: [Id; 3]) -> bool {
        self.graph.triples.spo.position(triple).is_some_and(|at| self.bits[at / 64] >> (at % 64) & 1 == 1)
    }

    /// The number of its triples.
    pub fn len(&self) -> usize {
        self.bits.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.bits.iter().all(|word| *word == 0)
    }

    /// The predicate of each of its triples. The time this takes depends on the part, and hardly on the graph.
    pub fn predicates(&self) -> impl Iterator<Item = Id> {
        let words = self.bits.iter().zip(self.graph.triples.spo.pairs.chunks(64)).filter(|(word, _)| **word != 0);
        words.flat_map(|(word, pairs)| {
            pairs.iter().enumerate().filter(move |(at, _)| word >> at & 1 == 1).map(|(_, [predicate, _])| *predicate)
        })
    }

    /// In the order of their subjects.
    pub fn triples(&self) -> impl Iterator<Item = [Id; 3]> {
        let all = self.graph.matching([None; 3]).enumerate();
        all.filter(|(at, _)| self.bits[at / 64] >> (at % 64) & 1 == 1).map(|(_, triple)| triple)
    }
}
