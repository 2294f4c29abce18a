//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use crate::error::{AtPath, Result};
use crate::parallel::lock;

const SUFFIX: &str = ".ehri-kg-part";

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    lock(&PATHS)
}

/// For a process that is about to exit: removes every unfinished file, and blocks any thread that would start or finish one.
pub fn abandon_unfinished_files() {
    let paths = unfinished();
    paths.iter().for_each(|path| drop(fs::remove_file(path)));
    std::mem::forget(paths);
}

pub fn is_unfinished(name: &str) -> bool {
    name.starts_with('.') && name.ends_with(SUFFIX)
}

/// Written under a fixed hidden name beside its target, so that what a kill leaves behind cannot pile up.
pub struct AtomicFile {
    file: File,
    part: PathBuf,
    target: PathBuf,
}

impl AtomicFile {
    pub fn create(target: &Path) -> io::Result<Self> {
        let name = target.file_name().ok_or(io::ErrorKind::InvalidFilename)?.to_string_lossy();
        let part = target.with_file_name(format!(".{}{SUFFIX}", &name[..name.floor_char_boundary(200)]));
        let open = || File::options().read(true).write(true).create_new(true).open(&part);
        unfinished().push(part.clone());
        let opened = match open() {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                match File::open(&part).map(|left| left.try_lock()) {
                    Ok(Err(fs::TryLockError::WouldBlock)) => Err(io::Error::other("another run is writing it")),
                    _ => fs::remove_file(&part).and_then(|()| open()),
                }
            }
            opened => opened,
        };
        let file = opened.inspect_err(|_| unfinished().retain(|path| *path != part))?;
        // The lock only tells a live writer from a dead one, so a file system without locks can do without.
        drop(file.try_lock());
        Ok(Self { file, part, target: target.to_owned() })
    }

    pub fn write(target: &Path, bytes: &[u8]) -> io::Result<File> {
        Self::holding(target, bytes)?.commit()
    }

    /// A file that is written and not yet in place.
    pub fn holding(target: &Path, bytes: &[u8]) -> io::Result<Self> {
        let mut file = Self::create(target)?;
        file.file.write_all(bytes)?;
        Ok(file)
    }

    /// Where it is until it is committed, for a library that must open it by name.
    pub fn unfinished_path(&self) -> &Path {
        &self.part
    }

    pub fn file(&mut self) -> &mut File {
        &mut self.file
    }

    /// Gives the file, now under its real name. One that replaces another is first put on the disk, so that a power
    /// cut cannot lose both. A new one is left to the system, since nothing that was there before is at stake.
    pub fn commit(self) -> io::Result<File> {
        if self.target.exists() { self.commit_synced() } else { self.commit_unsynced() }
    }

    /// When this returns, the content and the name both outlast a power cut.
    pub fn commit_synced(self) -> io::Result<File> {
        self.file.sync_all()?;
        let target = self.target.clone();
        let file = self.commit_unsynced()?;
        sync_folder_of(&target)?;
        Ok(file)
    }

    /// For a caller that syncs many files together.
    pub fn commit_unsynced(mut self) -> io::Result<File> {
        let file = self.file.try_clone()?;
        fs::rename(&self.part, &self.target)?;
        let part = std::mem::take(&mut self.part);
        unfinished().retain(|path| *path != part);
        Ok(file)
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        if !self.part.as_os_str().is_empty() {
            drop(fs::remove_file(&self.part));
            unfinished().retain(|path| *path != self.part);
        }
    }
}

/// Puts on the disk the names in the folder that holds `path`. Syncing a file does not do that for its name.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Some file systems cannot sync a folder, and one that may only be written to cannot be opened.
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => Ok(()),
        synced => synced,
    }
}

/// Makes the folders that lead to `path`, so that they outlast a power cut.
pub fn create_folder_of(path: &Path) -> io::Result<()> {
    let Some(folder) = path.parent().filter(|parent| !parent.as_os_str().is_empty() && !parent.is_dir()) else {
        return Ok(());
    };
    create_folder_of(folder)?;
    fs::create_dir_all(folder)?;
    sync_folder_of(folder)
}

/// Removes a file that may already be gone.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.cannot("remove", path),
    }
}

/// A file that the system removes when it is closed, also after a kill.
pub fn scratch_file(folder: &Path) -> io::Result<File> {
    tempfile::tempfile_in(folder)
        .map_err(|error| io::Error::new(error.kind(), format!("cannot spill to {}: {error}", folder.display())))
}
