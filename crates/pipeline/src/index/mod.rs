//! Keeps an index of the folder's graph, and makes it again when the graph has changed or the index is damaged.
//!
//! It reads only merged files. Those are replaced and never rewritten, so it needs no lock against `convert`.

mod derived;
mod indexer;
mod sources;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use ehri_kg_graph::Graph;
use ehri_kg_io::{AtPath, AtomicFile, Result, atomic, scratch_file};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::derived::Derived;
use self::indexer::Indexer;
pub use self::sources::Stamps;
use self::sources::{Source, open_sources, settled_sources};
use crate::folder::Folder;
use crate::folder::fingerprint::{Fingerprint, key};
use crate::folder::part::VERSION;
use crate::progress::Progress;
use crate::project::Project;

/// The folder, inside the state folder, of everything that is made from the graph in order to read it.
pub const INDEXES: &str = "index";
const INDEX_FILE: &str = "graph.index";
const MARKER_FILE: &str = "marker.json";
/// The graph of a folder, in which each entity is a [part](Graph::part) with the entity's name.
pub struct Index {
    pub graph: Graph,
    /// What `graph` maps. It stays readable when a newer index replaces it.
    pub file: File,
    /// The same for as long as the graph is.
    pub key: String,
    /// Where other indexes of this graph can be kept, so that `clean` removes them. `None` if the folder cannot be
    /// written to.
    pub folder: Option<PathBuf>,
    /// The merged files that it was made from.
    pub sources: Vec<PathBuf>,
    pub stamps: Stamps,
}

/// What the index was made from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Marker {
    version: String,
    /// Each merged file by its name.
    sources: Vec<(String, Fingerprint)>,
    index: Fingerprint,
}

impl Index {
    /// Makes the index first, if need be.
    pub fn open(project: &Project, root: &Path, threads: usize, progress: &dyn Progress) -> Result<Self> {
        let folder = Folder::open(root, project)?;
        let home = folder.state().join(INDEXES);
        let sources = open_sources(project, &folder)?;
        let marker =
            read_marker(&home.join(MARKER_FILE)).filter(|marker: &Marker| marker.is_untouched(&sources, &home));
        if let Some(index) = marker.and_then(|marker| Self::stored(&home, marker, &sources)) {
            return Ok(index);
        }
        // Whoever held the lock has probably made the index, and the graph may have changed in that time.
        let lock = lock(&home.join("lock"));
        let sources = open_sources(project, &folder)?;
        if let Some(index) =
            read_marker(&home.join(MARKER_FILE)).and_then(|marker| Self::stored(&home, marker, &sources))
        {
            return Ok(index);
        }
        let (sources, known) = settled_sources(project, &folder)?;
        let indexer = Indexer { sources: &sources, known, threads };
        match lock {
            Ok(_lock) => {
                progress.note(&format!("indexing the graph in {}", root.display()));
                let (file, marker) = indexer.write_in(&home)?;
                Self::new(file, &marker, &sources, Some(&home)).cannot("read", &home.join(INDEX_FILE))
            }
            Err(cause) => {
                progress.note(&format!("warning: {cause}, so the graph is indexed for this run only"));
                let temporary = std::env::temp_dir();
                let file = scratch_file(&temporary).cannot("write to", &temporary)?;
                let marker = indexer.write(&file)?;
                Self::new(file, &marker, &sources, None).cannot("read", &temporary)
            }
        }
    }

    /// The stored index, if it and the sources have the content that `marker` records.
    fn stored(home: &Path, recorded: Marker, sources: &[Source]) -> Option<Self> {
        let (file, mut marker) = (File::open(home.join(INDEX_FILE)).ok()?, recorded.clone());
        let is_same = marker.is_of(sources)
            && marker.sources.iter_mut().zip(sources).all(|((_, known), source)| known.verify_open(&source.file))
            && marker.index.verify_open(&file);
        if is_same && marker != recorded {
            // With the new stamps, the next run need not read the files. It is no fault if they cannot be stored.
            drop(write_marker(&home.join(MARKER_FILE), &marker));
        }
        is_same.then(|| Self::new(file, &marker, sources, Some(home)).ok())?
    }

    fn new(file: File, marker: &Marker, sources: &[Source], home: Option<&Path>) -> io::Result<Self> {
        Ok(Self {
            graph: Graph::open(&file)?,
            file,
            key: key([VERSION, &marker.index.digest]),
            folder: home.map(Path::to_owned),
            sources: sources.iter().map(|source| source.path.clone()).collect(),
            stamps: Stamps::of(sources)?,
        })
    }
}

impl Marker {
    fn is_of(&self, sources: &[Source]) -> bool {
        self.version == VERSION
            && self.sources.iter().map(|(name, _)| name).eq(sources.iter().map(|source| &source.name))
    }

    fn is_untouched(&self, sources: &[Source], home: &Path) -> bool {
        self.index.is_untouched(&home.join(INDEX_FILE))
            && self.sources.iter().zip(sources).all(|((_, known), source)| known.is_untouched(&source.path))
    }
}

fn read_marker<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn write_marker(path: &Path, marker: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec(marker).map_err(io::Error::from);
    json.and_then(|json| AtomicFile::holding(path, &json)?.commit_unsynced()).map(drop).cannot("write", path)
}

/// Waits for any other process that is making the same index.
fn lock(path: &Path) -> Result<File> {
    let file = atomic::create_folder_of(path).and_then(|()| File::create(path)).cannot("write", path)?;
    file.lock().cannot("lock", path).map(|()| file)
}
