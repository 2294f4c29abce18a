//! Keeps verdicts for as long as the graph and the shapes stay the same.

use std::path::{Path, PathBuf};

use ehri_kg_io::{AtomicFile, Checksum};

use crate::shapes::Shapes;
use crate::verdict::Verdict;

#[derive(Clone, Copy)]
pub struct Cache<'a> {
    pub folder: &'a Path,
    /// Changes whenever the graph does.
    pub graph_key: &'a str,
}

/// The place for the verdict of one job in one language.
pub struct Entry {
    path: PathBuf,
    key: String,
}

impl Cache<'_> {
    pub(crate) fn entry(&self, job: &str, shapes: &Shapes) -> Option<Entry> {
        // A file's address counts too, since its relative IRIs start from it.
        let files = shapes.files().iter().flat_map(|file| [&file.identity, &file.content]).map(String::as_str);
        let key = files.chain([self.graph_key, env!("CARGO_PKG_VERSION")]).map(|part| Checksum::of(part.as_bytes()));
        let path = self.folder.join(format!("{job}.{}.verdict", shapes.engine.language()));
        shapes.engine.is_repeatable().then(|| Entry { path, key: key.collect() })
    }
}

impl Entry {
    pub fn read(&self) -> Option<Verdict> {
        let text = std::fs::read_to_string(&self.path).ok()?;
        let (checksum, json) = text.split_once('\n')?;
        serde_json::from_str(json).ok().filter(|_| checksum == self.checksum(json))
    }

    /// It is no fault if the verdict cannot be kept.
    pub fn write(&self, verdict: &Verdict) {
        if let Ok(json) = serde_json::to_string(verdict) {
            let text = format!("{}\n{json}", self.checksum(&json));
            drop(AtomicFile::holding(&self.path, text.as_bytes()).and_then(AtomicFile::commit_unsynced));
        }
    }

    /// Differs both for a verdict on something else and for a damaged one.
    fn checksum(&self, json: &str) -> String {
        let mut checksum = Checksum::default();
        [self.key.as_str(), json].iter().for_each(|part| checksum.add(part.as_bytes()));
        checksum.finish()
    }
}
