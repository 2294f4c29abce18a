//! A small Turtle file with an index of its triples, which is what the merger joins.

use std::fs;
use std::io;
use std::path::PathBuf;

use ehri_kg_rdf::{Block, Entry, Output, Prefix, Syntax, declare_prefix};
use serde::{Deserialize, Serialize};

use crate::atomic;
use crate::error::{AtPath, Error, Result};
use crate::folder::{self, SIGNATURE};
use crate::seal::{Checksum, Seal};

/// Part of every key: a new version may map the same input differently.
pub const VERSION: &str = concat!("ehri-kg ", env!("CARGO_PKG_VERSION"));

#[derive(Debug, Clone)]
pub struct Part {
    pub turtle: PathBuf,
    pub index: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seals {
    pub turtle: Seal,
    index: Seal,
}

/// Gathers a part in memory.
pub struct Draft {
    text: Vec<u8>,
    entries: Vec<Entry>,
}

impl Draft {
    pub fn new(prefixes: &[Prefix], capacity: usize) -> Self {
        let mut text = Vec::with_capacity(capacity);
        text.extend_from_slice(SIGNATURE.as_bytes());
        prefixes.iter().for_each(|prefix| declare_prefix(prefix, &mut text));
        Self { text, entries: Vec::new() }
    }
}

impl Output for Draft {
    fn syntax(&self) -> Syntax {
        Syntax::Turtle
    }

    fn write(&mut self, block: &Block) -> io::Result<()> {
        self.text.extend_from_slice(block.bytes());
        self.entries.extend_from_slice(block.entries());
        Ok(())
    }
}

impl Part {
    pub fn write(&self, draft: &Draft) -> Result<Seals> {
        let write = |path: &PathBuf, bytes: &[u8]| {
            Seal::new(Checksum::of(bytes), &folder::write(path, bytes)?).cannot("write", path)
        };
        // Renaming over an old file makes some file systems flush at once, which a file that can be made again does not need.
        self.remove()?;
        Ok(Seals {
            turtle: write(&self.turtle, &draft.text)?,
            index: write(&self.index, bytemuck::cast_slice(&draft.entries))?,
        })
    }

    pub fn verify(&self, seals: &mut Seals) -> bool {
        seals.turtle.verify(&self.turtle) && seals.index.verify(&self.index)
    }

    pub fn read(&self, seals: &Seals) -> Result<Block> {
        let (text, index) =
            (fs::read(&self.turtle).cannot("read", &self.turtle)?, fs::read(&self.index).cannot("read", &self.index)?);
        let is_intact = seals.turtle.is_untouched(&self.turtle) && seals.index.is_untouched(&self.index);
        let entries = index.chunks_exact(size_of::<Entry>()).map(bytemuck::pod_read_unaligned).collect();
        let block = Block::restore(Syntax::Turtle, text, entries).filter(|_| is_intact);
        block.ok_or_else(|| Error::Failed(format!("{} changed during the run; run again", self.turtle.display())))
    }

    pub fn remove(&self) -> Result<()> {
        atomic::remove(&self.turtle).and_then(|()| atomic::remove(&self.index))
    }
}
