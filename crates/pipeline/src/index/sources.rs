//! The merged files that the index is made from.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ehri_kg_io::{AtPath, Error, Ledger, Result};

use crate::folder::Folder;
use crate::folder::fingerprint::{Fingerprint, Stamp, stamp};
use crate::project::Project;
use crate::publish::{MERGED, Merged};

/// `convert` renames its new files one after another, and then records them. This is time enough for that.
const PAUSES: [Duration; 3] = [Duration::from_millis(20), Duration::from_millis(100), Duration::from_millis(400)];

/// A merged file, held open so that it stays the same while it is read.
pub struct Source {
    pub name: String,
    pub path: PathBuf,
    pub file: File,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Entity,
    /// The whole graph, of which only the extras are needed.
    Extras,
    Whole,
}

/// Tells, without reading them, whether the merged files are still those that were indexed.
pub struct Stamps(Vec<Stamp>);

impl Stamps {
    pub(super) fn of(sources: &[Source]) -> io::Result<Self> {
        sources.iter().map(|source| Ok(stamp(&source.file.metadata()?))).collect::<io::Result<_>>().map(Self)
    }

    pub fn are_current(&self, project: &Project, root: &Path) -> bool {
        let sources = Folder::open(root, project).and_then(|folder| open_sources(project, &folder));
        sources.is_ok_and(|sources| Self::of(&sources).is_ok_and(|now| now.0 == self.0))
    }
}

/// The entities' own files say which triples are whose. A file of the whole graph gives the extras, and stands in for
/// any entity's file that has been removed.
pub fn open_sources(project: &Project, folder: &Folder) -> Result<Vec<Source>> {
    let open = |name: &str, role| {
        let path = folder.merged(name);
        match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            file => Ok(Some(Source { name: name.into(), file: file.cannot("read", &path)?, path, role })),
        }
    };
    let entities = &project.config.entities;
    let found = entities.iter().filter_map(|entity| open(&entity.name, Role::Entity).transpose());
    let mut sources = found.collect::<Result<Vec<_>>>()?;
    let whole = if sources.len() == entities.len() {
        project.config.merged.with_extras.as_deref().and_then(|name| open(name, Role::Extras).transpose())
    } else {
        project.whole_graph_names().filter_map(|name| open(name, Role::Whole).transpose()).last()
    };
    sources.extend(whole.transpose()?);
    if sources.is_empty() {
        return Err(Error::Failed(format!("{} has no graph; run `ehri-kg convert` first", folder.root.display())));
    }
    Ok(sources)
}

/// The sources, and the fingerprint of each that is as `convert` wrote it. They are not taken from the middle of
/// `convert`'s replacing them, when some would be old and some new.
pub fn settled_sources(project: &Project, folder: &Folder) -> Result<(Vec<Source>, Vec<Option<Fingerprint>>)> {
    let mut pauses = PAUSES.into_iter();
    loop {
        let sources = open_sources(project, folder)?;
        let ledger = Ledger::<String, Merged>::load(folder.state().join(MERGED))?;
        let known = sources.iter().map(|source| {
            let mut fingerprint = ledger.get(&source.name)?.fingerprint;
            fingerprint.verify_open(&source.file).then_some(fingerprint)
        });
        let known: Vec<_> = known.collect();
        match pauses.next().filter(|_| known.contains(&None)) {
            Some(pause) => std::thread::sleep(pause),
            None => return Ok((sources, known)),
        }
    }
}
