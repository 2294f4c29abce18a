//! A graph as a file that is mapped into memory and used as it lies.
//!
//! The file has the text of the terms, then the arrays, then its [`Contents`] in JSON, and last the length of that
//! JSON. Numbers are in the byte order of the machine. It can always be made again, so no other version reads it.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use ehri_kg_rdf::Prefix;
use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use crate::Graph;
use crate::array::Array;
use crate::dictionary::{Dictionary, Kind};
use crate::named_graphs::NamedGraphs;
use crate::permutation::Permutation;
use crate::triples::Triples;

const ALIGNMENT: usize = 64;

#[derive(Serialize, Deserialize)]
struct Contents {
    version: String,
    /// The bytes of each array, in the order in which they are written.
    arrays: Vec<Range<usize>>,
    kinds: Vec<Kind<String>>,
    parts: Vec<String>,
    prefixes: Vec<[String; 2]>,
}

fn version() -> String {
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), 1_u16.to_ne_bytes())
}

/// `out` has had the text of the terms, and nothing else.
pub fn write_after_text(graph: &Graph, out: &mut dyn Write) -> io::Result<()> {
    let Graph { dictionary, triples, named_graphs, parts, prefixes } = graph;
    let mut arrays: Vec<&[u8]> =
        vec![cast_slice(&dictionary.starts), cast_slice(&dictionary.kinds), cast_slice(&dictionary.slots)];
    for Permutation { starts, pairs } in [&triples.spo, &triples.pso, &triples.ops] {
        arrays.extend([cast_slice::<_, u8>(starts), cast_slice(pairs)]);
    }
    arrays.push(cast_slice(&triples.predicates));
    arrays.extend([cast_slice::<_, u8>(&named_graphs.by_graph), cast_slice(&named_graphs.by_triple)]);
    arrays.extend(parts.iter().map(|(_, bits)| cast_slice::<_, u8>(bits)));

    let mut end = dictionary.starts.last().map_or(0, |end| *end as usize);
    let mut ranges = Vec::from_iter(std::iter::once(0..end));
    for bytes in arrays {
        let start = end.next_multiple_of(ALIGNMENT);
        out.write_all(&[0; ALIGNMENT][..start - end])?;
        out.write_all(bytes)?;
        end = start + bytes.len();
        ranges.push(start..end);
    }
    let contents = serde_json::to_vec(&Contents {
        version: version(),
        arrays: ranges,
        kinds: dictionary.kind_table.clone(),
        parts: parts.iter().map(|(name, _)| name.clone()).collect(),
        prefixes: prefixes.iter().map(|prefix| [prefix.name().into(), prefix.namespace().into()]).collect(),
    })?;
    out.write_all(&contents)?;
    out.write_all(&contents.len().to_ne_bytes())
}

struct Arrays {
    file: Arc<Mmap>,
    ranges: std::vec::IntoIter<Range<usize>>,
}

impl Arrays {
    fn array<T: Pod + Send + Sync>(&mut self) -> Option<Array<T>> {
        Array::mapped(&self.file, self.ranges.next()?)
    }

    fn permutation(&mut self) -> Option<Permutation> {
        Some(Permutation { starts: self.array()?, pairs: self.array()? })
    }
}

impl Graph {
    /// Maps a file that [`Builder::save`](crate::Builder::save) ended. Only its table of contents is read, so it is
    /// for the caller to know that the rest is undamaged. The file may be replaced or removed, but never written to.
    pub fn open(file: &File) -> io::Result<Self> {
        // SAFETY: an index is written under another name or with none, and is not changed once it is opened.
        let file = Arc::new(unsafe { Mmap::map(file)? });
        Self::of_mapping(file)
            .ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "it is no index of this version"))
    }

    fn of_mapping(file: Arc<Mmap>) -> Option<Self> {
        let (before, length) = file.split_last_chunk()?;
        let json = &before[before.len().checked_sub(usize::from_ne_bytes(*length))?..];
        let contents = serde_json::from_slice(json).ok().filter(|contents: &Contents| contents.version == version())?;
        let mut arrays = Arrays { file, ranges: contents.arrays.into_iter() };
        Some(Self {
            dictionary: Dictionary {
                text: arrays.array()?,
                starts: arrays.array()?,
                kinds: arrays.array()?,
                slots: arrays.array()?,
                kind_table: contents.kinds,
            },
            triples: Triples {
                spo: arrays.permutation()?,
                pso: arrays.permutation()?,
                ops: arrays.permutation()?,
                predicates: arrays.array()?,
            },
            named_graphs: NamedGraphs { by_graph: arrays.array()?, by_triple: arrays.array()? },
            parts: contents.parts.into_iter().map(|name| Some((name, arrays.array()?))).collect::<Option<_>>()?,
            prefixes: contents.prefixes.iter().filter_map(|[name, namespace]| Prefix::new(name, namespace)).collect(),
        })
    }
}
