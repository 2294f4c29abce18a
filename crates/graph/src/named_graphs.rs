//! Which triples are in which named graph. Most data has none, and then this is empty.

use crate::Id;
use crate::array::Array;

pub struct NamedGraphs {
    /// Graph, subject, predicate and object, sorted.
    pub by_graph: Array<[Id; 4]>,
    /// Subject, predicate, object and graph, sorted.
    pub by_triple: Array<[Id; 4]>,
}

impl NamedGraphs {
    /// `quads` have their graph last.
    pub fn new(mut quads: Vec<[Id; 4]>) -> Self {
        quads.sort_unstable();
        quads.dedup();
        let mut by_graph: Vec<_> = quads.iter().map(|&[s, p, o, graph]| [graph, s, p, o]).collect();
        by_graph.sort_unstable();
        Self { by_graph: by_graph.into(), by_triple: quads.into() }
    }

    pub fn names(&self) -> impl Iterator<Item = Id> {
        let after =
            |name: &Id| self.by_graph.get(self.by_graph.partition_point(|quad| quad[0] <= *name)).map(|quad| quad[0]);
        std::iter::successors(self.by_graph.first().map(|quad| quad[0]), after)
    }
}

/// The part of a sorted list whose quads start with `start`.
pub fn starting_with<'a>(quads: &'a [[Id; 4]], start: &[Id]) -> &'a [[Id; 4]] {
    let from = &quads[quads.partition_point(|quad| quad[..start.len()] < *start)..];
    &from[..from.partition_point(|quad| quad.starts_with(start))]
}
