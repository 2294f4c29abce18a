//! Keeps an index of the folder's graph, and makes it again when the graph has changed or the index is damaged.
//!
//! It reads only merged files. Those are replaced and never rewritten, so it needs no lock against `convert`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use ehri_kg_graph::{Builder, Document, Graph};
use ehri_kg_io::{AtPath, AtomicFile, Checksum, Error, Ledger, Location, Result, atomic, scratch_file};
use serde::{Deserialize, Serialize};

use crate::folder::Folder;
use crate::folder::fingerprint::{Fingerprint, Stamp, key, stamp};
use crate::folder::part::VERSION;
use crate::progress::Progress;
use crate::project::Project;
use crate::publish::merge::EXTRAS_HEADING;
use crate::publish::{MERGED, Merged};

/// The folder, inside the state folder, of everything that is made from the graph in order to read it.
pub const INDEXES: &str = "index";
const INDEX_FILE: &str = "graph.index";
const MARKER_FILE: &str = "marker.json";
/// The part of the graph that is of no entity.
const NO_ENTITY: &str = "";
/// `convert` renames its new files one after another, and then records them. This is time enough for that.
const PAUSES: [Duration; 3] = [Duration::from_millis(20), Duration::from_millis(100), Duration::from_millis(400)];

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
    stamps: Vec<Stamp>,
}

/// What the index was made from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Marker {
    version: String,
    /// Each merged file by its name.
    sources: Vec<(String, Fingerprint)>,
    index: Fingerprint,
}

/// A merged file, held open so that it stays the same while it is read.
struct Source {
    name: String,
    path: PathBuf,
    file: File,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Entity,
    /// The whole graph, of which only the extras are needed.
    Extras,
    Whole,
}

impl Index {
    /// Makes the index first, if need be.
    pub fn open(project: &Project, root: &Path, threads: usize, progress: &dyn Progress) -> Result<Self> {
        let folder = Folder::open(root, project)?;
        let home = folder.state().join(INDEXES);
        let sources = open_sources(project, &folder)?;
        let marker = read_marker(&home).filter(|marker| marker.is_untouched(&sources, &home));
        if let Some(index) = marker.and_then(|marker| Self::stored(&home, marker, &sources)) {
            return Ok(index);
        }
        // Whoever held the lock has probably made the index, and the graph may have changed in that time.
        let lock = lock(&home);
        let sources = open_sources(project, &folder)?;
        if let Some(index) = read_marker(&home).and_then(|marker| Self::stored(&home, marker, &sources)) {
            return Ok(index);
        }
        let (sources, known) = settled_sources(project, &folder)?;
        let maker = Maker { sources: &sources, known, threads };
        match lock {
            Ok(_lock) => {
                progress.note(&format!("indexing the graph in {}", root.display()));
                let (file, marker) = maker.make_in(&home)?;
                Self::new(file, &marker, &sources, Some(&home)).cannot("read", &home.join(INDEX_FILE))
            }
            Err(cause) => {
                progress.note(&format!("warning: {cause}, so the graph is indexed for this run only"));
                let temporary = std::env::temp_dir();
                let file = scratch_file(&temporary).cannot("write to", &temporary)?;
                let marker = maker.write(&file)?;
                Self::new(file, &marker, &sources, None).cannot("read", &temporary)
            }
        }
    }

    /// Whether the folder's merged files are still those that were indexed. This reads none of them.
    pub fn is_current(&self, project: &Project, root: &Path) -> bool {
        let sources = Folder::open(root, project).and_then(|folder| open_sources(project, &folder));
        sources.is_ok_and(|sources| stamps(&sources).is_ok_and(|stamps| stamps == self.stamps))
    }

    /// The stored index, if it and the sources have the content that `marker` records.
    fn stored(home: &Path, recorded: Marker, sources: &[Source]) -> Option<Self> {
        let (file, mut marker) = (File::open(home.join(INDEX_FILE)).ok()?, recorded.clone());
        let is_same = marker.is_of(sources)
            && marker.sources.iter_mut().zip(sources).all(|((_, known), source)| known.verify_open(&source.file))
            && marker.index.verify_open(&file);
        if is_same && marker != recorded {
            // With the new stamps, the next run need not read the files. It is no fault if they cannot be stored.
            drop(write_marker(home, &marker));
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
            stamps: stamps(sources)?,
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

fn read_marker(home: &Path) -> Option<Marker> {
    serde_json::from_slice(&std::fs::read(home.join(MARKER_FILE)).ok()?).ok()
}

fn write_marker(home: &Path, marker: &Marker) -> Result<()> {
    let path = home.join(MARKER_FILE);
    let json = serde_json::to_vec(marker).map_err(io::Error::from);
    json.and_then(|json| AtomicFile::holding(&path, &json)?.commit_unsynced()).map(drop).cannot("write", &path)
}

/// Waits for any other process that is making the index.
fn lock(home: &Path) -> Result<File> {
    let path = home.join("lock");
    let file = atomic::create_folder_of(&path).and_then(|()| File::create(&path)).cannot("write to", home)?;
    file.lock().cannot("lock", &path).map(|()| file)
}

fn stamps(sources: &[Source]) -> io::Result<Vec<Stamp>> {
    sources.iter().map(|source| Ok(stamp(&source.file.metadata()?))).collect()
}

/// The entities' own files say which triples are whose. A file of the whole graph gives the extras, and stands in for
/// any entity's file that has been removed.
fn open_sources(project: &Project, folder: &Folder) -> Result<Vec<Source>> {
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
fn settled_sources(project: &Project, folder: &Folder) -> Result<(Vec<Source>, Vec<Option<Fingerprint>>)> {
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

struct Maker<'a> {
    sources: &'a [Source],
    known: Vec<Option<Fingerprint>>,
    threads: usize,
}

impl Maker<'_> {
    fn make_in(&self, home: &Path) -> Result<(File, Marker)> {
        let path = home.join(INDEX_FILE);
        let mut unfinished = AtomicFile::create(&path).cannot("write", &path)?;
        let mut marker = self.write(unfinished.file())?;
        let file = unfinished.commit_synced().cannot("write", &path)?;
        // Renaming a file changes its stamp.
        marker.index = Fingerprint::new(marker.index.digest, &file).cannot("read", &path)?;
        write_marker(home, &marker)?;
        Ok((file, marker))
    }

    fn write(&self, file: &File) -> Result<Marker> {
        let out = BufWriter::with_capacity(1 << 18, Summed { file, checksum: Checksum::default() });
        let mut builder = Builder::new(out).with_threads(self.threads);
        let mut sources = Vec::new();
        for (source, known) in self.sources.iter().zip(&self.known) {
            builder.start_part(if source.role == Role::Entity { &source.name } else { NO_ENTITY });
            let fingerprint = known.clone().map_or_else(|| Fingerprint::of_open(&source.file), Ok);
            sources.push((source.name.clone(), fingerprint.cannot("read", &source.path)?));
            let (path, text) = (&source.path, &source.file);
            if known.is_some() {
                builder.read_written(path, text, (source.role == Role::Extras).then_some(EXTRAS_HEADING))?;
            } else {
                let (name, base_iri) =
                    (&path.display().to_string(), &ehri_kg_rdf::base_iri(&Location::Path(path.clone())));
                builder.read_with_shared_labels(Document { name, base_iri, text })?;
            }
        }
        let digest = builder.save()?.get_ref().checksum.finish();
        let index = Fingerprint::new(digest, file).map_err(Error::failed)?;
        Ok(Marker { version: VERSION.into(), sources, index })
    }
}

/// Takes the checksum of what is written to a file.
struct Summed<'a> {
    file: &'a File,
    checksum: Checksum,
}

impl Write for Summed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.checksum.add(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
