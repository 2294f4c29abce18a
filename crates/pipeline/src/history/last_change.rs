//! The folder's latest patch. Reading it needs no lock.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ehri_kg_io::{Error, Result};
use ehri_kg_patch::{Counts, Patch};

use super::History;
use crate::folder::{Folder, now};
use crate::project::Project;

pub struct Change {
    pub patch: Patch,
    pub age: Duration,
    /// A triple that several entities give counts for the first.
    pub entities: BTreeMap<String, Counts>,
    /// The merged file of the whole graph. While `sync` runs, it may not have the change yet.
    pub graph: Option<PathBuf>,
}

/// `None` if the graph has not changed since its first version.
pub fn last_change(project: &Project, root: &Path) -> Result<Option<Change>> {
    let folder = Folder::open(root, project)?;
    let history = History::open(&folder)?;
    let versions = history.log.all();
    let unknown = |cause: &str| Err(Error::Failed(format!("{} {cause}", root.display())));
    match versions.iter().rfind(|(_, version)| version.follows.is_none() || !version.entities.is_empty()) {
        None if versions.is_empty() => unknown("has no record of its graph; run `ehri-kg convert --all` first"),
        None | Some((1, _)) => Ok(None),
        Some((_, version)) if version.follows.is_none() => {
            unknown("has no patch for its last change: files of the graph before it were gone, or of another release")
        }
        Some((&number, version)) => Ok(Some(Change {
            patch: history.patch(number)?,
            age: Duration::from_secs(now().saturating_sub(version.time)),
            entities: version.counts(),
            graph: project.whole_graph_names().map(|name| folder.merged(name)).filter(|path| path.exists()).last(),
        })),
    }
}
