//! Drops repeated triples by their 128-bit fingerprints, in bounded memory.
//!
//! Fingerprints are spread over shards. A shard that may grow no more sends new fingerprints to
//! disk and lets their triples pass for now. At the end each shard is settled on its own.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use hashbrown::HashTable;

use crate::Block;

type Fingerprint = [u64; 2];
/// A fingerprint, and its triple's position among the provisional ones.
type Deferral = [u64; 3];

const SHARDS: usize = 256;
/// A small graph is quicker in one table.
const UNSHARDED: usize = 14_000;
const DEFERRALS_A_WRITE: usize = 1024;

#[derive(Default)]
struct Shard {
    seen: HashTable<Fingerprint>,
    waiting: Vec<Deferral>,
    /// Where each full batch of deferrals is in the file.
    written: Vec<u64>,
}

pub struct Sieve {
    /// Empty when repeats are kept.
    shards: Vec<Shard>,
    /// Bytes by which the shards may still grow.
    budget: usize,
    folder: PathBuf,
    file: Option<File>,
    /// How many triples have passed since the block with the first deferral.
    provisional: Option<u64>,
    repeats: Vec<usize>,
}

#[inline]
fn insert(seen: &mut HashTable<Fingerprint>, fingerprint: Fingerprint) -> bool {
    let is_new = seen.find(fingerprint[0], |other| *other == fingerprint).is_none();
    if is_new {
        seen.insert_unique(fingerprint[0], fingerprint, |other| other[0]);
    }
    is_new
}

impl Sieve {
    /// Past `memory` bytes it uses nameless files in `folder`.
    pub fn new(memory: usize, folder: PathBuf) -> Self {
        Self {
            shards: vec![Shard::default()],
            budget: memory,
            folder,
            file: None,
            provisional: None,
            repeats: Vec::new(),
        }
    }

    /// A sieve that drops nothing.
    pub fn open() -> Self {
        Self { shards: Vec::new(), ..Self::new(0, PathBuf::new()) }
    }

    pub(crate) fn folder(&self) -> PathBuf {
        self.folder.clone()
    }

    pub fn sift(&mut self, block: &mut Block) -> io::Result<()> {
        if let [only] = &mut self.shards[..] {
            if only.seen.len() + block.entries.len() <= UNSHARDED {
                only.seen.reserve(block.entries.len(), |other| other[0]);
            } else {
                self.split();
            }
        }
        let Some(mask) = self.shards.len().checked_sub(1) else {
            return Ok(());
        };
        self.repeats.clear();
        for (at, entry) in block.entries.iter().enumerate() {
            let fingerprint = entry.fingerprint;
            let shard = fingerprint[1] as usize & mask;
            let seen = &mut self.shards[shard].seen;
            let is_new = if seen.len() < seen.capacity() {
                insert(seen, fingerprint)
            } else {
                self.insert_in_full(shard, fingerprint, (at - self.repeats.len()) as u64)?
            };
            if !is_new {
                self.repeats.push(at);
            }
        }
        block.remove(&self.repeats);
        if let Some(count) = &mut self.provisional {
            *count += block.entries.len() as u64;
            block.provisional = true;
        }
        Ok(())
    }

    fn split(&mut self) {
        let all = std::mem::replace(&mut self.shards, (0..SHARDS).map(|_| Shard::default()).collect());
        for fingerprint in all.into_iter().flat_map(|shard| shard.seen) {
            insert(&mut self.shards[fingerprint[1] as usize % SHARDS].seen, fingerprint);
        }
    }

    #[inline(never)]
    fn insert_in_full(&mut self, shard: usize, fingerprint: Fingerprint, position_in_block: u64) -> io::Result<bool> {
        let Shard { seen, waiting, written } = &mut self.shards[shard];
        if seen.find(fingerprint[0], |other| *other == fingerprint).is_some() {
            return Ok(false);
        }
        // Growing doubles a table. The budget never rises, so a shard that was refused once stays full.
        if let Some(left) = self.budget.checked_sub(seen.allocation_size()) {
            self.budget = left;
            return Ok(insert(seen, fingerprint));
        }
        waiting.push([fingerprint[0], fingerprint[1], *self.provisional.get_or_insert(0) + position_in_block]);
        if waiting.len() == DEFERRALS_A_WRITE {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(crate::spool::scratch_file(&self.folder)?),
            };
            written.push(file.stream_position()?);
            file.write_all(bytemuck::cast_slice(waiting))?;
            waiting.clear();
        }
        Ok(true)
    }

    /// One bit for each provisional triple, set if it is a repeat.
    pub(crate) fn settle(mut self) -> io::Result<Vec<u64>> {
        let Some(count) = self.provisional else {
            return Ok(Vec::new());
        };
        self.shards.iter_mut().for_each(|shard| shard.seen = HashTable::new());
        let mut repeats = vec![0; count.div_ceil(64) as usize];
        let mut seen = HashTable::new();
        let mut batch = vec![Deferral::default(); DEFERRALS_A_WRITE];
        for shard in &self.shards {
            seen.clear();
            let mut check = |deferrals: &[Deferral]| {
                for &[low, high, position] in deferrals {
                    if !insert(&mut seen, [low, high]) {
                        repeats[(position / 64) as usize] |= 1 << (position % 64);
                    }
                }
            };
            for (&offset, mut file) in shard.written.iter().zip(self.file.iter().cycle()) {
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(bytemuck::cast_slice_mut(&mut batch))?;
                check(&batch);
            }
            check(&shard.waiting);
        }
        Ok(repeats)
    }
}
