//! The versions that the graph has had, each with the patch that leads to it from the one before.
//!
//! Beside the log lies the *baseline*: the list of the latest version's parts. A part that is replaced moves there, so
//! the next patch is the difference between a few old parts and a few new ones, whenever and by whichever run it is made.

mod difference;
mod last_change;
pub mod send;

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use ehri_kg_io::{AtPath, AtomicFile, Error, Ledger, Result, atomic};
use ehri_kg_patch::{Counts, Patch, PatchWriter};
use serde::{Deserialize, Serialize};

use crate::folder::part::{Fingerprints, Part, VERSION};
use crate::folder::{self, Folder, now};
pub use last_change::{Change, last_change};

/// The folder, inside the state folder.
pub const HISTORY: &str = "changes";
const LOG: &str = "versions.ledger";
const PART_LIST: &str = "parts.list";

/// Stored in the log, so a change to it is a change of format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Version {
    /// That of its merged file.
    key: String,
    /// The [name](name_of) of the version before. `None` if the difference from that is not known.
    follows: Option<String>,
    /// Seconds since 1970.
    time: u64,
    /// How many triples each entity has gained and lost. Without any, there is no patch.
    entities: BTreeMap<String, (u64, u64)>,
}

/// What a store's record calls a version. The number alone would come again after `clean`.
fn name_of(number: u64, version: &Version) -> String {
    format!("{number} {}", version.key)
}

/// A part, and the entity that it belongs to.
pub struct EntityPart<'a> {
    pub entity: &'a str,
    pub part: Part,
    pub fingerprints: Fingerprints,
}

/// The version of the program, which may compute fingerprints differently, and for each part its entity, its two
/// paths from the folder and its fingerprints.
type PartList = (String, Vec<(String, [PathBuf; 2], Fingerprints)>);

pub struct History {
    root: PathBuf,
    home: PathBuf,
    log: Ledger<u64, Version>,
}

impl Version {
    fn counts(&self) -> BTreeMap<String, Counts> {
        self.entities.iter().map(|(name, &(added, removed))| (name.clone(), Counts { added, removed })).collect()
    }
}

impl History {
    pub fn open(folder: &Folder) -> Result<Self> {
        let home = folder.state().join(HISTORY);
        Ok(Self { root: folder.root.clone(), log: Ledger::load(home.join(LOG))?, home })
    }

    fn latest(&self) -> Option<(u64, Version)> {
        self.log.keys().pop().and_then(|number| Some((number, self.log.get(&number)?)))
    }

    pub fn latest_key(&self) -> Option<String> {
        self.latest().map(|(_, version)| version.key)
    }

    /// Where a part goes when it is replaced. `None` before the first version.
    pub fn baseline(&self) -> Option<PathBuf> {
        self.latest().map(|(number, _)| self.baseline_of(number))
    }

    fn baseline_of(&self, number: u64) -> PathBuf {
        self.home.join(format!("baseline-{number}"))
    }

    fn patch_path(&self, number: u64) -> PathBuf {
        self.home.join(format!("change_{number}.rdfp"))
    }

    fn patch(&self, number: u64) -> Result<Patch> {
        let path = self.patch_path(number);
        Ok(Patch::new(&path, File::open(&path).cannot("read", &path)?))
    }

    /// Makes `parts` the latest version, unless they are. Gives what they change, if that is known.
    pub fn record(&self, key: &str, parts: &[EntityPart], memory: usize) -> Result<Option<Counts>> {
        let latest = self.latest();
        let mut number = latest.as_ref().map_or(0, |&(number, _)| number);
        let mut total = Some(Counts::default());
        if latest.as_ref().is_none_or(|(_, version)| version.key != key) {
            let entities = self.write_patch(number, parts, memory)?;
            total = entities.as_ref().map(|entities| entities.values().copied().sum());
            let version = Version {
                key: key.into(),
                follows: latest.filter(|_| entities.is_some()).map(|(number, version)| name_of(number, &version)),
                time: now(),
                entities: entities.into_iter().flatten().map(|(name, sum)| (name, (sum.added, sum.removed))).collect(),
            };
            number += 1;
            self.write_part_list(number, parts)?;
            // With this line the version exists. A run that is killed before it leaves files that the next one replaces.
            self.log.set(number, Some(&version))?;
            self.log.sync()?;
        } else {
            // In case it is damaged.
            self.write_part_list(number, parts)?;
        }
        self.remove_old_parts(number).map(|()| total)
    }

    /// Writes the patch that follows version `number`, if it has any row. `None` if that version's parts are gone.
    fn write_patch(&self, number: u64, new: &[EntityPart], memory: usize) -> Result<Option<BTreeMap<String, Counts>>> {
        let (baseline, path) = (self.baseline_of(number), self.patch_path(number + 1));
        atomic::remove(&path)?;
        let list = fs::read(baseline.join(PART_LIST)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let Some((_, old)): Option<PartList> = list.filter(|(version, _): &PartList| version == VERSION) else {
            return Ok(None);
        };
        let old_digests: HashSet<_> = old.iter().map(|(.., fingerprints)| &fingerprints.turtle.digest).collect();
        let (kept, come): (Vec<_>, Vec<_>) =
            new.iter().partition(|part| old_digests.contains(&part.fingerprints.turtle.digest));
        let kept_digests: HashSet<_> = kept.iter().map(|part| &part.fingerprints.turtle.digest).collect();
        let gone = old.iter().filter(|(.., fingerprints)| !kept_digests.contains(&fingerprints.turtle.digest));
        let gone = gone.map(|(entity, paths, fingerprints)| self.find(&baseline, entity, paths, fingerprints.clone()));
        let Some(gone) = gone.collect::<Option<Vec<_>>>() else { return Ok(None) };

        let mut file = AtomicFile::create(&path).cannot("write", &path)?;
        let mut patch = PatchWriter::new(file.file(), &path)?;
        let entities = difference::write(&Vec::from_iter(&gone), &come, &kept, memory, &mut patch)?;
        patch.finish()?;
        if !entities.is_empty() {
            file.commit_synced().cannot("write", &path)?;
        }
        Ok(Some(entities))
    }

    /// An old part is in the baseline, or still in its place if its entity has left the configuration.
    fn find<'a>(
        &self,
        baseline: &Path,
        entity: &'a str,
        paths: &[PathBuf; 2],
        mut fingerprints: Fingerprints,
    ) -> Option<EntityPart<'a>> {
        let moved = paths.each_ref().map(|path| baseline.join(path.file_name().unwrap_or_default()));
        let places = [moved, paths.each_ref().map(|path| self.root.join(path))];
        let mut parts = places.into_iter().map(|[turtle, index]| Part { turtle, index, baseline: None });
        let part = parts.find(|part| part.verify(&mut fingerprints))?;
        Some(EntityPart { entity, part, fingerprints })
    }

    fn write_part_list(&self, number: u64, parts: &[EntityPart]) -> Result<()> {
        let parts = parts.iter().map(|EntityPart { entity, part, fingerprints }| {
            (
                entity,
                [&part.turtle, &part.index].map(|path| path.strip_prefix(&self.root).unwrap_or(path)),
                fingerprints,
            )
        });
        let json = serde_json::to_vec(&(VERSION, parts.collect::<Vec<_>>())).map_err(Error::failed)?;
        let path = self.baseline_of(number).join(PART_LIST);
        if fs::read(&path).is_ok_and(|stored| stored == json) { Ok(()) } else { folder::write(&path, &json).map(drop) }
    }

    /// Leaves only the list of version `number`, whose parts are all in their places.
    fn remove_old_parts(&self, number: u64) -> Result<()> {
        let (baseline, entries) =
            (self.baseline_of(number), |folder| fs::read_dir(folder).into_iter().flatten().flatten());
        let folders = entries(&self.home).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        for older in folders.map(|entry| entry.path()).filter(|folder| *folder != baseline) {
            fs::remove_dir_all(&older).cannot("remove", &older)?;
        }
        entries(&baseline)
            .filter(|file| file.file_name() != PART_LIST)
            .try_for_each(|file| atomic::remove(&file.path()))
    }

    /// Forgets the versions that are older than `seconds`, but for the latest and the latest that has a patch.
    pub fn expire(&self, seconds: u64) -> Result<()> {
        let versions = self.log.all();
        let last_patch = versions.iter().rfind(|(_, version)| !version.entities.is_empty()).map(|(number, _)| number);
        for (number, version) in versions.iter().rev().skip(1).rev() {
            if version.time.saturating_add(seconds) <= now() && Some(number) != last_patch {
                atomic::remove(&self.patch_path(*number))?;
                self.log.set(*number, None)?;
            }
        }
        self.log.tidy()
    }
}
