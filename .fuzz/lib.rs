//! What the fuzz targets share. In a fuzzing build the readers cut their input every few bytes.

use std::num::NonZeroUsize;

use ehri_kg_engine::{Format, Mapping, Options, Source};

/// The lines of the graph, sorted, with every source replaced by `source`. `None` if the input is refused.
pub fn graph(mapping: &Mapping, source: Source) -> Option<Vec<String>> {
    let sources = mapping.sources().map(|name| (name, source)).collect();
    let mut bytes = Vec::new();
    mapping
        .write(&Options { sources, threads: NonZeroUsize::MIN, ..Options::default() }, Format::NQuads, &mut bytes)
        .ok()?;
    let quads = oxttl::NQuadsParser::new().for_slice(&bytes);
    let mut lines: Vec<_> = quads.map(|quad| quad.expect("the output parses").to_string()).collect();
    lines.sort();
    Some(lines)
}
