//! Decides which merged files are out of date, and replaces them together.

pub mod merge;
pub mod prefixes;

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use self::merge::{Contents, Merger, Parts, Pending};
use crate::config::{ALL, Config};
use crate::execute::TurtlePages;
use crate::folder::Folder;
use crate::folder::fingerprint::{Fingerprint, key};
use crate::folder::part::VERSION;
use crate::progress::Progress;
use ehri_kg_io::Ledger;
use ehri_kg_io::atomic;
use ehri_kg_io::{AtPath, Result};

pub const MERGED: &str = "merged.ledger";

/// The marker of a merged file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merged {
    /// Covers the parts, in order.
    pub key: String,
    #[serde(rename = "seal")]
    pub fingerprint: Fingerprint,
    pub triples: u64,
}

/// The keys that the two files of the whole graph must have.
pub struct WholeKeys {
    pub all: String,
    /// It starts with `all`, so the entities can be compared even when the extras are not at hand.
    pub with_extras: String,
}

impl WholeKeys {
    pub fn new(entity_keys: &[String], extras: Option<&Parts>) -> Self {
        // Another version may rename prefixes differently while it merges, even if all parts are the same.
        let all = key(entity_keys.iter().map(String::as_str).chain([VERSION]));
        Self { with_extras: format!("{all} {}", extras.map(key_of).unwrap_or_default()), all }
    }
}

pub fn key_of(parts: &Parts) -> String {
    key(parts.iter().map(|(_, fingerprints)| &fingerprints.turtle.digest))
}

pub struct Publisher<'a> {
    folder: &'a Folder,
    /// The name of the file that also holds the extras, if the project has one.
    with_extras: Option<&'a str>,
    pub ledger: Ledger<String, Merged>,
    /// Each with its name and key.
    pending: Vec<(String, String, Pending)>,
    /// Files of the whole graph that go, with nothing to replace them.
    stale: Vec<&'a str>,
}

impl<'a> Publisher<'a> {
    pub fn open(folder: &'a Folder, config: &'a Config) -> Result<Self> {
        Ok(Self {
            folder,
            with_extras: config.merged.with_extras.as_deref(),
            ledger: Ledger::load(folder.state().join(MERGED))?,
            pending: Vec::new(),
            stale: Vec::new(),
        })
    }

    /// The marker of a merged file, if the file is intact.
    pub fn intact(&self, name: &str) -> Option<Merged> {
        let mut merged = self.ledger.get(&name.to_owned())?;
        merged.fingerprint.verify(&self.folder.merged(name)).then_some(merged)
    }

    fn is_current(&self, name: &str, key: &str) -> Result<bool> {
        let has_key = self.ledger.get(&name.to_owned()).is_some_and(|merged| merged.key == key);
        let merged = has_key.then(|| self.intact(name)).flatten();
        merged.as_ref().map_or(Ok(()), |merged| self.ledger.set(name.to_owned(), Some(merged)))?;
        Ok(merged.is_some())
    }

    /// The parts that an entity's merged file was made from, if that file and all of them are intact.
    pub fn parts_behind(&self, entity: &str) -> Result<Option<Parts>> {
        let pages = TurtlePages::open(self.folder, entity)?;
        let verified = pages.ledger.all().into_iter().map(|(number, mut done)| {
            let part = pages.part(number);
            part.verify(&mut done.fingerprints).then_some((part, done.fingerprints))
        });
        let parts: Option<Parts> = verified.collect();
        Ok(parts.filter(|parts| self.intact(entity).is_some_and(|merged| merged.key == key_of(parts))))
    }

    /// Prepares `<entity>.ttl` if it is out of date, and says how long that took.
    pub fn entity(&mut self, merger: &Merger, entity: &str, parts: &Parts) -> Result<Duration> {
        let (start, key) = (Instant::now(), key_of(parts));
        if !self.is_current(entity, &key)? {
            let mut files = [Pending::create(self.folder.merged(entity), Contents::EntitiesOnly)?];
            merger.merge(&parts.iter().collect::<Vec<_>>(), &[], &mut files)?;
            self.pending.extend(files.map(|file| (entity.to_owned(), key.clone(), file)));
        }
        Ok(start.elapsed())
    }

    /// Prepares the files of the whole graph. When there are no `extras`, an old file that holds extras is kept if its
    /// entities are still the same, and removed otherwise.
    pub fn whole(&mut self, merger: &Merger, entities: &[Parts], extras: Option<&Parts>) -> Result<()> {
        let keys = WholeKeys::new(&entities.iter().map(key_of).collect::<Vec<_>>(), extras);
        let mut targets = vec![(ALL, keys.all.clone(), Contents::EntitiesOnly)];
        if let Some(name) = self.with_extras {
            if extras.is_some() {
                targets.insert(0, (name, keys.with_extras, Contents::WithExtras));
            } else if self.ledger.get(&name.to_owned()).is_none_or(|merged| !merged.key.starts_with(&keys.all)) {
                self.stale.push(name);
            }
        }
        let (mut wanted, mut files) = (Vec::new(), Vec::new());
        for (name, key, contents) in targets {
            if !self.is_current(name, &key)? {
                files.push(Pending::create(self.folder.merged(name), contents)?);
                wanted.push((name, key));
            }
        }
        if !files.is_empty() {
            merger.merge(
                &entities.iter().flatten().collect::<Vec<_>>(),
                extras.map_or(&[], Vec::as_slice),
                &mut files,
            )?;
        }
        for ((name, key), file) in wanted.into_iter().zip(files) {
            self.pending.push((name.to_owned(), key, file));
        }
        Ok(())
    }

    /// For when the whole graph cannot be built: its files go if an entity's file is about to change.
    pub fn withdraw_whole(&mut self) {
        if !self.pending.is_empty() {
            self.stale.extend([ALL].into_iter().chain(self.with_extras));
        }
    }

    /// Renames a file that is in the way and that `convert` did not write.
    fn rename_users_file(&self, name: &str, progress: &dyn Progress) -> Result<()> {
        let path = self.folder.merged(name);
        if path.exists() && self.ledger.get(&name.to_owned()).is_none() && !crate::folder::is_signed(&path) {
            let mut spares = (1..).map(|number| path.with_extension(format!("ttl.old{number}")));
            let spare = spares.find(|spare| spare.symlink_metadata().is_err()).unwrap_or_default();
            std::fs::rename(&path, &spare).cannot("rename", &path)?;
            progress.note(&format!("{} was not written by ehri-kg; it is now {}", path.display(), spare.display()));
        }
        Ok(())
    }

    fn remove(&self, name: &str) -> Result<()> {
        let path = self.folder.merged(name);
        if self.ledger.get(&name.to_string()).is_some() || crate::folder::is_signed(&path) {
            atomic::remove(&path)?;
        }
        self.ledger.set(name.to_string(), None)
    }

    /// Puts the new files in place, and gives their names.
    pub fn commit(&mut self, progress: &dyn Progress) -> Result<Vec<String>> {
        self.pending.iter().try_for_each(|(name, ..)| self.rename_users_file(name, progress))?;
        let (stale, mut pending) = (std::mem::take(&mut self.stale), std::mem::take(&mut self.pending));
        // All are on the disk before any is renamed, so that the renames follow each other closely.
        for (_, _, Pending { path, file, .. }) in &mut pending {
            file.file().sync_all().cannot("write", path)?;
        }
        // Freeing the space of a large file takes time. Holding the old files open puts that off until all are replaced.
        let replaced = stale.iter().copied().chain(pending.iter().map(|(name, ..)| name.as_str()));
        let _old: Vec<_> = replaced.flat_map(|name| std::fs::File::open(self.folder.merged(name))).collect();
        stale.iter().rev().try_for_each(|name| self.remove(name))?;
        // The whole goes first, so that a kill never leaves it older than an entity's file.
        pending.sort_by_key(|(name, ..)| name != ALL && Some(name.as_str()) != self.with_extras);
        let mut names = Vec::new();
        for (name, key, Pending { path, file, checksum, triples, .. }) in pending {
            let fingerprint = file.commit_unsynced().and_then(|file| Fingerprint::new(checksum.finish(), &file));
            self.ledger
                .set_deferred(name.clone(), &Merged { key, fingerprint: fingerprint.cannot("write", &path)?, triples });
            names.push(name);
        }
        if !names.is_empty() {
            atomic::sync_folder_of(&self.folder.merged(ALL)).cannot("write", &self.folder.root)?;
        }
        self.ledger.tidy()?;
        Ok(names)
    }
}
