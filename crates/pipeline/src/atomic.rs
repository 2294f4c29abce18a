//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

const SUFFIX: &str = ".ehri-kg-part";

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to exit: removes every unfinished file, and blocks any thread that would start or finish one.
pub fn abandon_unfinished_files() {
    let paths = unfinished();
    paths.iter().for_each(|path| drop(fs::remove_file(path)));
    std::mem::forget(paths);
}

pub(crate) fn is_unfinished(name: &str) -> bool {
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
        let mut file = Self::create(target)?;
        file.file.write_all(bytes)?;
        file.commit()
    }

    pub fn file(&mut self) -> &mut File {
        &mut self.file
    }

    /// Gives the file, now under its real name.
    pub fn commit(mut self) -> io::Result<File> {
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

/// Removes a file that may already be gone.
pub(crate) fn remove(path: &Path) -> crate::error::Result<()> {
    use crate::error::AtPath;
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.cannot("remove", path),
    }
}
