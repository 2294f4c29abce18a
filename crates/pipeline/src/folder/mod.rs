//! Where everything is in the working folder, and the lock that keeps two runs out of it.

pub mod edit;
pub mod fingerprint;
pub mod owner;
pub mod part;
pub mod store;

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::config::Config;
use crate::project::Project;
use ehri_kg_io::atomic::{self, AtomicFile};
use ehri_kg_io::{AtPath, Error, Result};

/// The version of the ledgers and of the layout. A change needs a migration from each earlier one.
const FORMAT: u32 = 1;
pub const STATE: &str = ".ehri-kg";
/// The first line of each Turtle file, by which `clean` knows it from a user's own.
pub const SIGNATURE: &str = "# Written by `ehri-kg convert`, which replaces any change made here.\n";

#[derive(Clone)]
pub struct Folder {
    pub root: PathBuf,
    /// Where the pages and extras are: the root, or the built-in sample's own place.
    pub inputs: PathBuf,
    /// For a run that replaces parts: where the old ones go. See [`crate::history`].
    pub baseline: Option<PathBuf>,
}

impl Folder {
    /// Changes nothing on disk. Fails for a folder that is another project's.
    pub fn open(root: &Path, project: &Project) -> Result<Self> {
        let folder = Self { root: root.to_owned(), inputs: root.to_owned(), baseline: None };
        match folder.stored_format() {
            Some(format) if format > FORMAT => Err(Error::Failed(format!(
                "{} has format {format}, and this ehri-kg reads up to {FORMAT}; install a newer one",
                root.display()
            ))),
            _ => owner::check(&folder, project).map(|()| folder),
        }
    }

    /// Like [`Self::open`], with the sample as the inputs if the folder holds it.
    pub fn open_to_read(root: &Path, project: &Project) -> Result<Self> {
        let folder = Self::open(root, project)?;
        Ok(if folder.sample().is_dir() { Self { inputs: folder.sample(), ..folder } } else { folder })
    }

    fn stored_format(&self) -> Option<u32> {
        fs::read_to_string(self.state().join("format")).ok()?.trim().parse().ok()
    }

    /// Makes the folder ready for work. It is this process's until the file is closed.
    pub fn lock(&self) -> Result<File> {
        let path = self.state().join("lock");
        atomic::create_folder_of(&path).cannot("create", &self.state())?;
        let lock = File::options().create(true).write(true).truncate(false).open(&path).cannot("write", &path)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err(Error::Failed(format!(
                    "another run is working in {}; wait for it to end",
                    self.root.display()
                )));
            }
            Err(TryLockError::Error(error)) => return Err(error).cannot("lock", &path),
            Ok(()) => {}
        }
        if self.stored_format() != Some(FORMAT) {
            write(&self.state().join("format"), format!("{FORMAT}\n").as_bytes())?;
        }
        Ok(lock)
    }

    /// Removes the unfinished files that a killed run left behind.
    pub fn remove_unfinished_files(&self, config: &Config) -> Result<()> {
        let entities = config.entities.iter().map(|entity| entity.name.clone());
        let outside = entities
            .chain(config.extra_folders())
            .chain([String::new()])
            .map(|name| WalkDir::new(self.root.join(name)).max_depth(1));
        let files = outside.chain([WalkDir::new(self.state())]).flatten().flatten();
        // In the root, an unfinished file may be that of a `map` that is running now.
        let is_left = |path: &Path| File::open(path).is_ok_and(|file| file.try_lock().is_ok());
        let mut left =
            files.filter(|file| file.file_name().to_str().is_some_and(atomic::is_unfinished) && is_left(file.path()));
        left.try_for_each(|file| atomic::remove(file.path()))
    }

    pub fn state(&self) -> PathBuf {
        self.root.join(STATE)
    }

    pub fn sample(&self) -> PathBuf {
        self.state().join("sample")
    }

    pub fn entities_state(&self) -> PathBuf {
        self.state().join("entities")
    }

    pub fn entity_state(&self, entity: &str) -> PathBuf {
        self.entities_state().join(entity)
    }

    pub fn extras_state(&self) -> PathBuf {
        self.state().join("extras")
    }

    pub fn merged(&self, name: &str) -> PathBuf {
        self.root.join(format!("{name}.ttl"))
    }
}

/// Seconds since 1970.
pub fn now() -> u64 {
    std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

/// Whether the file starts with the [`SIGNATURE`].
pub fn is_signed(path: &Path) -> bool {
    let mut start = [0; SIGNATURE.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == SIGNATURE.as_bytes()
}

/// Writes a file beside its place, and makes its folder if need be.
pub fn prepare(path: &Path, bytes: &[u8]) -> Result<AtomicFile> {
    atomic::create_folder_of(path).and_then(|()| AtomicFile::holding(path, bytes)).cannot("write", path)
}

/// Writes a file atomically, and waits until it is on the disk.
pub fn write(path: &Path, bytes: &[u8]) -> Result<File> {
    prepare(path, bytes)?.commit_synced().cannot("write", path)
}

/// The `n` of each `<stem>_<n>.<extension>` in `folder`, ascending.
pub fn numbered(folder: &Path, stem: &str, extension: &str) -> Result<Vec<u64>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<std::io::Result<Vec<_>>>).cannot("list", folder)?,
    };
    let number = |name: &str| {
        let digits = name.strip_prefix(stem)?.strip_prefix('_')?.strip_suffix(extension)?.strip_suffix('.')?;
        digits.parse::<u64>().ok().filter(|number| number.to_string() == digits)
    };
    let mut numbers: Vec<_> = entries.iter().filter_map(|entry| number(entry.file_name().to_str()?)).collect();
    numbers.sort_unstable();
    Ok(numbers)
}
