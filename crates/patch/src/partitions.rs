//! Finds the fingerprints that only one of two graphs has, with most of them on disk.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use ehri_kg_io::scratch_file;

const PARTITIONS: usize = 256;
const ENTRIES_PER_WRITE: usize = 2048;

/// The halves of a fingerprint, and its quad's position.
type Entry = [u64; 3];

#[derive(Default, Clone)]
struct Partition {
    waiting: Vec<Entry>,
    /// Where each full batch of entries is in the file.
    written: Vec<u64>,
}

pub struct Partitions {
    partitions: Vec<Partition>,
    file: File,
}

/// A set of positions, with one bit for each.
pub struct Positions(Vec<u64>);

impl Positions {
    pub fn contains(&self, position: u64) -> bool {
        self.0.get(position as usize / 64).is_some_and(|bits| bits >> (position % 64) & 1 == 1)
    }

    pub fn meets(&self, mut range: Range<u64>) -> bool {
        range.any(|position| self.contains(position))
    }
}

impl Partitions {
    pub fn new() -> io::Result<Self> {
        Ok(Self { partitions: vec![Partition::default(); PARTITIONS], file: scratch_file(&std::env::temp_dir())? })
    }

    pub fn add(&mut self, fingerprint: u128, position: u64) -> io::Result<()> {
        let Partition { waiting, written } = &mut self.partitions[fingerprint as usize % PARTITIONS];
        waiting.push([fingerprint as u64, (fingerprint >> 64) as u64, position]);
        if waiting.len() == ENTRIES_PER_WRITE {
            written.push(self.file.stream_position()?);
            self.file.write_all(bytemuck::cast_slice(waiting))?;
            waiting.clear();
        }
        Ok(())
    }

    /// One position for each fingerprint that only one graph has. The second graph has the positions in `second`.
    pub fn unshared(mut self, second: Range<u64>) -> io::Result<Positions> {
        const SHARED: u64 = u64::MAX;
        let mut bits = vec![0; second.end.div_ceil(64) as usize];
        let (mut seen, mut batch) = (foldhash::HashMap::default(), vec![Entry::default(); ENTRIES_PER_WRITE]);
        for Partition { waiting, written } in self.partitions {
            let mut note = |entries: &[Entry]| {
                for &[low, high, position] in entries {
                    let first = seen.entry((low, high)).or_insert(position);
                    if second.contains(first) != second.contains(&position) {
                        *first = SHARED;
                    }
                }
            };
            for offset in written {
                self.file.seek(SeekFrom::Start(offset))?;
                self.file.read_exact(bytemuck::cast_slice_mut(&mut batch))?;
                note(&batch);
            }
            note(&waiting);
            for (_, position) in seen.drain().filter(|&(_, position)| position != SHARED) {
                bits[position as usize / 64] |= 1 << (position % 64);
            }
        }
        Ok(Positions(bits))
    }
}
