//! The triples that a store does not keep as they were sent, so that `DELETE DATA` cannot be trusted with them.
//!
//! A store gives blank nodes labels of its own. It also keeps a number or a date as a value, so `1.50` and `1.5` may
//! become one triple, and removing either removes both. Such triples are therefore removed by a pattern, and those of
//! the pattern that should stay are sent again, from this copy on disk.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use ehri_kg_io::{AtPath, AtomicFile, Result};
use ehri_kg_patch::{BlankNodes, Operation, Quad, quads};

/// Whether `?o` is a literal with a datatype, as [`Quad::has_datatype`] has it.
pub const IS_TYPED: &str =
    "isLiteral(?o) && lang(?o) = \"\" && datatype(?o) != <http://www.w3.org/2001/XMLSchema#string>";
pub const HAS_BLANK_NODE: &str = "isBlank(?s) || isBlank(?o)";

#[derive(Default)]
pub struct Unstable(BTreeSet<String>);

pub fn is_unstable(quad: Quad) -> bool {
    quad.has_datatype() || quad.has_blank_node()
}

/// The subject and the predicate, with a space after each.
pub fn subject_and_predicate(quad: Quad<'_>) -> &str {
    let [subject, predicate, ..] = quad.terms();
    &quad.0[..subject.len() + predicate.len() + 2]
}

impl Unstable {
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).cannot("read", path)?;
        Ok(Self(quads(&text).map(|quad| quad.0.trim_end_matches(" .").to_owned()).collect()))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let write = || -> io::Result<_> {
            let mut file = AtomicFile::create(path)?;
            let mut out = BufWriter::new(file.file());
            self.0.iter().try_for_each(|line| writeln!(out, "{line} ."))?;
            out.into_inner()?;
            file.commit_synced()
        };
        write().map(drop).cannot("write", path)
    }

    pub fn apply(&mut self, operation: Operation, quad: Quad) {
        match operation {
            Operation::Add => self.0.insert(quad.0.into()),
            Operation::Delete => self.0.remove(quad.0),
        };
    }

    fn quads(&self) -> impl Iterator<Item = Quad<'_>> {
        self.0.iter().map(|line| Quad(line))
    }

    /// The triples with a datatype that have this subject and predicate.
    pub fn values_of<'a>(&'a self, start: &'a str) -> impl Iterator<Item = Quad<'a>> {
        let lines = self.0.range(start.to_owned()..).take_while(move |line| line.starts_with(start));
        lines.map(|line| Quad(line)).filter(|quad| quad.has_datatype())
    }

    /// How many triples have a datatype, and the fewest that a store can make of them.
    pub fn count_typed(&self) -> (u64, u64) {
        let starts: Vec<_> = self.quads().filter(|quad| quad.has_datatype()).map(subject_and_predicate).collect();
        (starts.len() as u64, starts.chunk_by(|one, next| one == next).count() as u64)
    }

    /// The triples with blank nodes. Those that share a node are together, since they must go in one request.
    pub fn blank_groups(&self) -> Vec<Vec<Quad<'_>>> {
        let (quads, mut nodes): (Vec<_>, _) =
            (self.quads().filter(|quad| quad.has_blank_node()).collect(), BlankNodes::default());
        (0..).zip(&quads).for_each(|(position, &quad)| nodes.add(quad, position));
        nodes.groups().iter().map(|group| group.iter().map(|&position| quads[position as usize]).collect()).collect()
    }
}
