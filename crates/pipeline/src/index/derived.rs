//! Keeps beside the index another file that is made from the graph, such as the index for search.

use std::path::{Path, PathBuf};

use ehri_kg_io::{AtPath, AtomicFile, Result};

use super::{lock, read_marker, write_marker};
use crate::folder::fingerprint::Fingerprint;

pub struct Derived {
    /// In the folder of the [`Index`](super::Index).
    pub path: PathBuf,
    /// Covers all that the file is made from.
    pub key: String,
}

impl Derived {
    /// Has `make` fill an empty file first, unless the stored one has this key and is undamaged. No other process
    /// replaces the file while `open` runs.
    pub fn open<T>(&self, make: impl FnOnce(&Path) -> Result<()>, open: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let Self { path, key } = self;
        let (marker, _lock) = (path.with_extension("json"), lock(&path.with_extension("lock")));
        let stored = read_marker::<(String, Fingerprint)>(&marker);
        if !stored.is_some_and(|(made_from, mut fingerprint)| made_from == *key && fingerprint.verify(path)) {
            let unfinished = AtomicFile::create(path).cannot("write", path)?;
            make(unfinished.unfinished_path())?;
            let fingerprint = unfinished.commit_synced().and_then(|file| Fingerprint::of_open(&file));
            write_marker(&marker, &(key, fingerprint.cannot("write", path)?))?;
        }
        open(path)
    }
}
