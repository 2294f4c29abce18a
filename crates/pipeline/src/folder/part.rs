//! A small Turtle file with an index of its triples, which is what the merger joins.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;

use bytemuck::Zeroable;
use ehri_kg_rdf::{Block, Entry, Output, Prefix, Syntax, declare_prefix};
use serde::{Deserialize, Serialize};

use crate::folder::fingerprint::Fingerprint;
use crate::folder::{self, SIGNATURE};
use ehri_kg_io::Checksum;
use ehri_kg_io::atomic;
use ehri_kg_io::{AtPath, Error, Result};

/// Part of every key: a new version may map the same input differently.
pub const VERSION: &str = concat!("ehri-kg ", env!("CARGO_PKG_VERSION"));

#[derive(Debug, Clone)]
pub struct Part {
    pub turtle: PathBuf,
    pub index: PathBuf,
    /// The [folder's](crate::folder::Folder::baseline).
    pub baseline: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprints {
    pub turtle: Fingerprint,
    index: Fingerprint,
}

impl Fingerprints {
    pub fn triples(&self) -> usize {
        self.index.len() / size_of::<Entry>()
    }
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

    /// Its triples, without the lines before them.
    pub fn into_block(mut self) -> Option<Block> {
        self.text.drain(..self.text.len() - Entry::text_len(&self.entries));
        Block::restore(Syntax::Turtle, self.text, self.entries)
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
    /// The fingerprints may be stored only after [`Self::sync`].
    pub fn write(&self, draft: &Draft) -> Result<Fingerprints> {
        let write = |path: &PathBuf, bytes: &[u8]| {
            let file = folder::prepare(path, bytes)?.commit_unsynced();
            file.and_then(|file| Fingerprint::new(Checksum::of(bytes), &file)).cannot("write", path)
        };
        // Renaming over an old file makes some file systems flush at once, which a file that can be made again does not need.
        self.remove()?;
        Ok(Fingerprints {
            turtle: write(&self.turtle, &draft.text)?,
            index: write(&self.index, bytemuck::cast_slice(&draft.entries))?,
        })
    }

    /// Puts the content on the disk. A power cut can lose a file's content and keep its size and time, and its
    /// fingerprint would then still match. The folder needs no sync: a file that has vanished is simply made again.
    pub fn sync(&self) -> Result<()> {
        let sync = |path: &PathBuf| File::open(path).and_then(|file| file.sync_all()).cannot("write", path);
        sync(&self.turtle).and_then(|()| sync(&self.index))
    }

    pub fn verify(&self, fingerprints: &mut Fingerprints) -> bool {
        fingerprints.turtle.verify(&self.turtle) && fingerprints.index.verify(&self.index)
    }

    pub fn entries(&self, fingerprints: &Fingerprints) -> Result<Vec<Entry>> {
        let mut entries = vec![Entry::zeroed(); fingerprints.triples()];
        File::open(&self.index)
            .and_then(|mut index| index.read_exact(bytemuck::cast_slice_mut(&mut entries)))
            .cannot("read", &self.index)?;
        Ok(entries)
    }

    /// Gives the lines before the first triple, and the triples.
    pub fn read(&self, fingerprints: &Fingerprints) -> Result<(Vec<u8>, Block)> {
        let entries = self.entries(fingerprints)?;
        let len = Entry::text_len(&entries).min(fingerprints.turtle.len());
        let (mut prologue, mut text) = (vec![0; fingerprints.turtle.len() - len], Vec::with_capacity(len));
        let read = File::open(&self.turtle).and_then(|mut file| {
            file.read_exact(&mut prologue).and_then(|()| file.take(len as u64).read_to_end(&mut text))
        });
        read.cannot("read", &self.turtle)?;
        let is_intact = fingerprints.turtle.is_untouched(&self.turtle) && fingerprints.index.is_untouched(&self.index);
        let block = Block::restore(Syntax::Turtle, text, entries).filter(|_| is_intact);
        Ok((
            prologue,
            block
                .ok_or_else(|| Error::Failed(format!("{} changed during the run; run again", self.turtle.display())))?,
        ))
    }

    /// The first file to go since the latest version was recorded is that version's, so it is kept for the next patch.
    pub fn remove(&self) -> Result<()> {
        for path in [&self.turtle, &self.index] {
            let kept = self.baseline.as_ref().zip(path.file_name()).map(|(folder, name)| folder.join(name));
            if let Some(kept) = kept.filter(|kept| path.is_file() && !kept.exists()) {
                // If it cannot be kept, the graph is still right, and has no patch.
                drop(fs::rename(path, &kept).or_else(|_| fs::copy(path, &kept).map(drop)));
            }
            atomic::remove(path)?;
        }
        Ok(())
    }
}
