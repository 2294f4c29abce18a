//! Joins parts into one Turtle file that holds each triple once. It copies bytes and parses nothing.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ehri_kg_io::parallel;
use ehri_kg_rdf::{Block, Deduplicator, GraphWriter, Output, Syntax};

use super::prefixes::Prefixes;
use crate::folder::SIGNATURE;
use crate::folder::part::{Fingerprints, Part};
use crate::progress::Progress;
use ehri_kg_io::Checksum;
use ehri_kg_io::atomic::AtomicFile;
use ehri_kg_io::{AtPath, Error, Result};

/// Stands before the first extra. A file without extras ends where this would come.
pub const EXTRAS_HEADING: &[u8] = b"\n# Extras\n";

pub type Parts = Vec<(Part, Fingerprints)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    EntitiesOnly,
    WithExtras,
}

/// A merged file that is written and not yet in place.
pub struct Pending {
    pub path: PathBuf,
    pub file: AtomicFile,
    pub checksum: Checksum,
    pub triples: u64,
    contents: Contents,
}

impl Pending {
    pub fn create(path: PathBuf, contents: Contents) -> Result<Self> {
        let file = AtomicFile::create(&path).cannot("write", &path)?;
        let mut pending = Self { path, file, checksum: Checksum::default(), triples: 0, contents };
        pending.write(SIGNATURE.as_bytes()).map_err(|error| Error::Failed(error.to_string()))?;
        Ok(pending)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.checksum.add(bytes);
        self.file.file().write_all(bytes).cannot("write", &self.path).map_err(io::Error::other)
    }
}

struct Targets<'a> {
    files: &'a mut [Pending],
    is_in_extras: bool,
}

impl Output for Targets<'_> {
    fn syntax(&self) -> Syntax {
        Syntax::Turtle
    }

    fn write(&mut self, block: &Block) -> io::Result<()> {
        self.is_in_extras |= block.bytes().starts_with(EXTRAS_HEADING);
        self.files.iter_mut().filter(|file| file.contents == Contents::WithExtras || !self.is_in_extras).try_for_each(
            |file| {
                file.triples += block.entries().len() as u64;
                file.write(block.bytes())
            },
        )
    }
}

pub struct Merger<'a> {
    pub threads: usize,
    pub memory: usize,
    pub spill_folder: &'a Path,
    pub progress: &'a dyn Progress,
}

impl Merger<'_> {
    pub fn merge(
        &self,
        parts: &[&(Part, Fingerprints)],
        extras: &[(Part, Fingerprints)],
        files: &mut [Pending],
    ) -> Result<()> {
        let names: Vec<_> =
            files.iter().filter_map(|file| file.path.file_name()).map(|name| name.to_string_lossy()).collect();
        self.progress.begin(&format!("merging {}", names.join(" and ")), Some((parts.len() + extras.len()) as u64));
        let failed = |error: io::Error| Error::Failed(error.to_string());
        let expected = parts.iter().copied().chain(extras).map(|(_, fingerprints)| fingerprints.triples()).sum();
        let mut targets = Targets { files, is_in_extras: false };
        let mut writer =
            GraphWriter::new(Deduplicator::new(self.memory, expected, self.spill_folder.to_owned()), &mut targets);
        let (GraphWriter { deduplicator, printer }, mut prefixes, mut position) = (&mut writer, Prefixes::default(), 0);
        let merged = parallel::run(
            self.threads,
            |submit| parts.iter().copied().chain(extras).try_for_each(submit),
            || {
                |_, (part, fingerprints): &(Part, Fingerprints), give: &mut parallel::Submit<_, _>| {
                    give(part.read(fingerprints)?)
                }
            },
            |(prologue, mut block): (Vec<u8>, Block)| {
                let heading = if position == parts.len() { EXTRAS_HEADING } else { b"" };
                position += 1;
                let declarations = prefixes.adopt(&prologue, &mut block);
                block.prepend(&[heading, declarations.as_bytes()].concat());
                deduplicator.deduplicate(&mut block).map(|()| (prologue, block)).map_err(failed)
            },
            |(_, block)| {
                self.progress.advance(0);
                printer.print(&block).map_err(failed)
            },
        );
        self.progress.end();
        merged.and_then(|()| writer.finish(self.threads).map(drop).map_err(failed))
    }
}
