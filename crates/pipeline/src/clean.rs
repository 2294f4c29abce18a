//! Removes what `convert` made, and nothing else.
//!
//! A download is known by its marker, a Turtle file by its first line, and state by its name inside
//! the state folder. No link is followed, and a folder goes only when it is empty.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::config::{ALL, Config, extra_folder, is_plain_name};
use crate::extras::{Extras, STAGED};
use crate::folder::store::{MARKERS, Store};
use crate::folder::{self, Folder, is_signed};
use crate::history::HISTORY;
use crate::history::send::STORES;
use crate::index::INDEXES;
use crate::project::Project;
use crate::publish::{MERGED, Publisher};
use crate::sync::SYNC_STATE;
use ehri_kg_io::Result;
use ehri_kg_io::atomic;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Downloads {
    Keep,
    Remove,
}

impl Downloads {
    /// Whether a file with this name in the state folder is to go.
    fn removes_state(self, name: &str) -> bool {
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let is_download = name == MARKERS || ends_in(&[".json", ".xml", STAGED]);
        if is_download { self == Self::Remove } else { ends_in(&[".index", ".ttl", ".ledger"]) }
    }
}

/// The files that `clean` would remove.
#[derive(Default)]
pub struct Cleaning {
    root: PathBuf,
    /// In an order that leaves each file's marker until the file is gone.
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    /// How many of the files took a download to get.
    pub downloads: usize,
    lock: Option<File>,
}

impl Cleaning {
    /// `entities` is empty for all of them.
    pub fn plan(project: &Project, root: &Path, entities: &[String], downloads: Downloads) -> Result<Self> {
        let names: Vec<_> = project
            .select(entities)?
            .into_iter()
            .filter(|_| !entities.is_empty())
            .map(|entity| entity.name.clone())
            .collect();
        let folder = Folder::open(root, project)?;
        if !folder.state().symlink_metadata().is_ok_and(|state| state.is_dir()) {
            return Ok(Self::default());
        }
        let lock = Some(folder.lock()?);
        let mut cleaning = Self { lock, ..Self::find_files(&folder, &project.config, &names, downloads)? };
        if entities.is_empty() {
            cleaning.add_state(&folder.sample(), |name| name.ends_with(".json") || name.ends_with(".ttl"));
            if downloads == Downloads::Remove || folder.sample().is_dir() {
                cleaning.add_state(&folder.state().join(STORES), |_| true);
                [SYNC_STATE, crate::folder::owner::OWNER, "format", "lock"]
                    .into_iter()
                    .for_each(|name| cleaning.add(folder.state().join(name)));
                cleaning.folders.extend([folder.state(), root.to_owned()]);
            }
        }
        Ok(cleaning)
    }

    pub(crate) fn find_files(
        folder: &Folder,
        config: &Config,
        entities: &[String],
        downloads: Downloads,
    ) -> Result<Self> {
        let mut cleaning = Self { root: folder.root.clone(), ..Self::default() };
        let names = if entities.is_empty() { all_entity_names(folder, config) } else { entities.to_vec() };
        let mut merged: Vec<_> = config.merged.with_extras.iter().cloned().chain([ALL.to_owned()]).collect();
        merged.extend_from_slice(&names);
        if entities.is_empty() {
            // The configuration may have given the file with the extras another name since it was written.
            let recorded = Publisher::open(folder, config)?.ledger.keys().into_iter();
            merged.extend(recorded.filter(|name| is_plain_name(name) && !merged.contains(name)).collect::<Vec<_>>());
        }
        merged.iter().for_each(|name| cleaning.add_signed(folder.merged(name)));
        cleaning.add_state(&folder.state().join(INDEXES), |_| true);
        names.iter().try_for_each(|entity| cleaning.add_entity(folder, entity, downloads))?;
        if entities.is_empty() {
            cleaning.add_extras(folder, config, downloads)?;
            cleaning.add_unfinished(&folder.root);
            cleaning.add(folder.state().join(MERGED));
            cleaning.add_state(&folder.state().join(HISTORY), |_| true);
            cleaning.add_unfinished(&folder.state());
            cleaning.folders.push(folder.entities_state());
        }
        Ok(cleaning)
    }

    fn add_entity(&mut self, folder: &Folder, entity: &str, downloads: Downloads) -> Result<()> {
        let pages = folder.root.join(entity);
        if self.is_inside(&pages) && pages.is_dir() {
            for number in folder::numbered(&pages, entity, "ttl")? {
                self.add_signed(pages.join(format!("{entity}_{number}.ttl")));
            }
        }
        if downloads == Downloads::Remove {
            let (pages, staged) = Store::downloads(folder, entity)?;
            self.add_downloads(pages.into_iter());
            self.downloads += staged;
        }
        self.add_unfinished(&pages);
        self.add_state(&folder.entity_state(entity), |name| downloads.removes_state(name));
        Ok(())
    }

    fn add_extras(&mut self, folder: &Folder, config: &Config, downloads: Downloads) -> Result<()> {
        if downloads == Downloads::Remove {
            let names = Extras::open(folder)?.markers.keys().into_iter().filter(|name| extra_folder(name).is_some());
            self.add_downloads(names.map(|name| folder.root.join(name)));
        }
        config.extra_folders().iter().for_each(|name| self.add_unfinished(&folder.root.join(name)));
        self.add_state(&folder.extras_state(), |name| downloads.removes_state(name));
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.files.len()
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn remove_files(self) -> Result<()> {
        self.files.iter().try_for_each(|file| atomic::remove(file))?;
        // This fails for a folder that holds someone else's files, which is what keeps them.
        self.folders.iter().for_each(|folder| drop(fs::remove_dir(folder)));
        drop(self.lock);
        Ok(())
    }

    /// Whether `path` exists, and no step to it from the root is a link.
    fn is_inside(&self, path: &Path) -> bool {
        path.ancestors()
            .take_while(|step| *step != self.root)
            .all(|step| step.symlink_metadata().is_ok_and(|found| !found.is_symlink()))
    }

    fn add(&mut self, path: PathBuf) {
        if self.is_inside(&path) && path.is_file() {
            self.folders.extend(
                path.parent()
                    .filter(|parent| *parent != self.root && self.folders.last().is_none_or(|last| last != parent))
                    .map(Path::to_owned),
            );
            self.files.push(path);
        }
    }

    fn add_signed(&mut self, path: PathBuf) {
        if is_signed(&path) {
            self.add(path);
        }
    }

    fn add_downloads(&mut self, paths: impl Iterator<Item = PathBuf>) {
        let before = self.files.len();
        paths.for_each(|path| self.add(path));
        self.downloads += self.files.len() - before;
    }

    fn add_unfinished(&mut self, folder: &Path) {
        let entries = self.is_inside(folder).then(|| fs::read_dir(folder)).into_iter().flatten().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_str().is_some_and(atomic::is_unfinished))
            .for_each(|entry| self.add(entry.path()));
    }

    fn add_state(&mut self, folder: &Path, is_ours: impl Fn(&str) -> bool) {
        let entries =
            self.is_inside(folder).then(|| WalkDir::new(folder).contents_first(true)).into_iter().flatten().flatten();
        for entry in entries {
            if entry.file_type().is_dir() {
                self.folders.push(entry.into_path());
            } else if entry.file_name().to_str().is_some_and(|name| is_ours(name) || atomic::is_unfinished(name)) {
                self.add(entry.into_path());
            }
        }
    }
}

/// Includes the entities that have left the configuration, and still have state in the folder.
fn all_entity_names(folder: &Folder, config: &Config) -> Vec<String> {
    let entries = fs::read_dir(folder.entities_state()).into_iter().flatten().flatten();
    let recorded = entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| is_plain_name(name));
    let mut names: Vec<_> = recorded.chain(config.entities.iter().map(|entity| entity.name.clone())).collect();
    names.sort();
    names.dedup();
    names
}
