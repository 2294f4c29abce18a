//! Tells whether a file is still what it was, usually without reading it.

use std::fs::{File, Metadata};
use std::io::{self, Seek};
use std::path::Path;

use ehri_kg_io::Checksum;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The SHA-256 of several parts. Each is hashed with its length, so that `ab, c` and `a, bc` give different keys.
pub fn key<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let hasher = parts.into_iter().fold(Sha256::new(), |hasher, part| {
        hasher.chain_update((part.as_ref().len() as u64).to_le_bytes()).chain_update(part)
    });
    hex::encode(hasher.finalize())
}

/// A file's size, inode and time of the last status change. Any write changes that time, and no program can set it back.
pub type Stamp = [i64; 4];

#[cfg(unix)]
pub fn stamp(metadata: &Metadata) -> Stamp {
    use std::os::unix::fs::MetadataExt;
    [metadata.len() as i64, metadata.ino() as i64, metadata.ctime(), metadata.ctime_nsec()]
}

#[cfg(not(unix))]
pub fn stamp(metadata: &Metadata) -> Stamp {
    let changed =
        metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).unwrap_or_default();
    [metadata.len() as i64, 0, changed.as_secs() as i64, changed.subsec_nanos().into()]
}

/// A hash of a file's content, and the stamp that the file had then. While the stamp is the same, so is the hash.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub digest: String,
    pub stamp: Stamp,
}

impl Fingerprint {
    pub fn new(digest: String, file: &File) -> io::Result<Self> {
        Ok(Self { digest, stamp: stamp(&file.metadata()?) })
    }

    /// The file's size.
    pub fn len(&self) -> usize {
        self.stamp[0] as usize
    }

    pub fn is_untouched(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|metadata| stamp(&metadata) == self.stamp)
    }

    /// For a fingerprint whose digest is a [`Checksum`]. A file that was only copied or touched gets a new stamp.
    pub fn verify(&mut self, path: &Path) -> bool {
        self.is_untouched(path) || File::open(path).is_ok_and(|file| self.verify_open(&file))
    }

    /// Like [`Self::verify`], for a file that is open at its start, and is left so.
    pub fn verify_open(&mut self, file: &File) -> bool {
        let Ok(now) = file.metadata().map(|metadata| stamp(&metadata)) else { return false };
        let has_digest = || Self::of_open(file).is_ok_and(|found| found.digest == self.digest);
        let is_same = now == self.stamp || now[0] == self.stamp[0] && has_digest();
        if is_same {
            self.stamp = now;
        }
        is_same
    }

    /// The [`Checksum`] of a file that is open at its start, and is left so.
    pub fn of_open(mut file: &File) -> io::Result<Self> {
        let (stamp, digest) = (stamp(&file.metadata()?), Checksum::of_file(file)?);
        file.rewind().map(|()| Self { digest, stamp })
    }
}
