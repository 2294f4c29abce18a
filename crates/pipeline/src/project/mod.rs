//! A configuration with its templates, from a folder or from files that the program carries.

mod base;
mod schema;

use std::path::{Component, Path, PathBuf};

use ehri_kg_engine::Mapping;
use ehri_kg_io::{Diagnostic, Error, File, Files, LocalFiles, MappingError, Result, Severity, suggest};

use crate::config::{ALL, Config, Entity};
pub(crate) use base::Rebase;
pub use schema::{PageSchema, SchemaLoader};

pub const CONFIG_FILE: &str = "ehri-kg.toml";

/// What a user calls the project that the program carries.
pub(crate) const BUILT_IN: &str = "built-in";

/// Files carried in a program: each one's relative path, with `/`, and its text.
pub type Bundle = &'static [(&'static str, &'static str)];

pub struct Project {
    pub(crate) config: Config,
    storage: Storage,
    built_in: Bundle,
    /// Whether the user chose it, and not the working directory.
    pub(crate) is_named: bool,
    pub(crate) load_schema: Option<SchemaLoader>,
}

enum Storage {
    Folder(PathBuf),
    Bundle(Bundle),
}

/// Where a file of the project is.
pub(crate) enum ProjectFile {
    OnDisk(PathBuf),
    /// With its text.
    BuiltIn(&'static str),
}

impl Storage {
    fn config(&self, built_in: Option<&Config>) -> Result<Config> {
        let mut files = ProjectFiles { storage: self, rebase: &Rebase::default(), contents: Vec::new() };
        let file = files.read(CONFIG_FILE, "").map_err(Error::Usage)?;
        Config::parse(&file.content, built_in).map_err(|cause| Error::Usage(format!("{}: {cause}", file.name)))
    }
}

pub(crate) fn is_project(folder: &Path) -> bool {
    folder.join(CONFIG_FILE).symlink_metadata().is_ok()
}

/// Reads a project's files with its base in place of the former ones, and keeps what it has read.
pub(crate) struct ProjectFiles<'a> {
    storage: &'a Storage,
    rebase: &'a Rebase,
    pub contents: Vec<String>,
}

impl Files for ProjectFiles<'_> {
    fn read(&mut self, target: &str, named_in: &str) -> std::result::Result<File, String> {
        let file = match self.storage {
            Storage::Folder(folder) if named_in.is_empty() => {
                LocalFiles::default().read(&folder.join(target).to_string_lossy(), "")?
            }
            Storage::Folder(_) => LocalFiles::default().read(target, named_in)?,
            Storage::Bundle(files) => {
                let mut parts = Vec::new();
                for part in Path::new(named_in).with_file_name(target).components() {
                    match part {
                        Component::ParentDir => drop(parts.pop()),
                        _ => parts.push(part.as_os_str().to_string_lossy().into_owned()),
                    }
                }
                let name = parts.join("/");
                let (_, text) =
                    files.iter().find(|(path, _)| *path == name).ok_or_else(|| format!("{name} is not built in"))?;
                File::named(&name, text)
            }
        };
        self.rebase.check(&file)?;
        let file = self.rebase.file(file);
        self.contents.push(file.content.clone());
        Ok(file)
    }
}

impl Project {
    /// The project that the user has `named`. With no name, it is the one in the working directory if that has a
    /// configuration, and otherwise `built_in`.
    pub fn open(named: Option<&Path>, built_in: Bundle) -> Result<Self> {
        let folder = named.unwrap_or(Path::new(""));
        let storage = if is_project(folder) {
            Storage::Folder(folder.to_owned())
        } else if named.is_none_or(Self::is_built_in_name) {
            Storage::Bundle(built_in)
        } else {
            let folder = folder.display();
            return Err(Error::Usage(format!(
                "{folder} is not a project: it has no {CONFIG_FILE}; `ehri-kg init --project {folder}` writes one"
            )));
        };
        let config = storage.config(Storage::Bundle(built_in).config(None).ok().as_ref())?;
        Ok(Self { config, storage, built_in, is_named: named.is_some(), load_schema: None })
    }

    /// Has the pages of each entity checked against `schemas/<entity>.json`, where the project has that file.
    #[must_use]
    pub fn with_schemas(self, load: SchemaLoader) -> Self {
        Self { load_schema: Some(load), ..self }
    }

    /// Whether this is the word for the built-in project, and no project on disk has that name.
    pub fn is_built_in_name(name: &Path) -> bool {
        name == Path::new(BUILT_IN) && !is_project(name)
    }

    pub fn is_built_in(&self) -> bool {
        self.folder().is_none()
    }

    /// `None` for the built-in project.
    pub(crate) fn folder(&self) -> Option<&Path> {
        if let Storage::Folder(folder) = &self.storage { Some(folder) } else { None }
    }

    /// The built-in configuration with only the table `name` and those within it.
    pub(crate) fn built_in_table(&self, name: &str) -> String {
        let config = self.built_in.iter().find(|(name, _)| *name == CONFIG_FILE).map_or("", |(_, text)| text);
        let tables = config.split("\n[").filter(|table| table.split(['.', ']']).next() == Some(name));
        tables.flat_map(|table| ["\n[", table]).collect()
    }

    /// What the IRIs of the graph's own resources start with, if the configuration says so.
    pub fn base(&self) -> Option<&str> {
        self.config.base.as_deref()
    }

    /// A file that is written for the project, as it reads with the base in place of the former ones.
    pub fn rebased(&self, file: File) -> File {
        self.config.rebase.file(file)
    }

    /// Warns of what `base` leaves unmoved. `templates` are those of all entities.
    pub fn base_warnings(&self, templates: &[&Mapping]) -> Vec<Diagnostic> {
        let namespaces: Vec<_> = templates.iter().flat_map(|template| &template.plan().namespaces).collect();
        let is_unused =
            |base: &&str| !namespaces.is_empty() && namespaces.iter().all(|(_, iri)| !iri.starts_with(base));
        let unused = self.base().filter(is_unused).map(|base| {
            format!(
                "no template has a prefix under the base {base}; to move the graph there, list the base that they are \
                 written with in `former-bases`"
            )
        });
        let left = self.config.entities.iter().filter_map(|Entity { template, .. }| {
            let host = self.config.rebase.host_left_in(&self.read(template).ok()?)?;
            Some(format!(
                "{template} names {host} in a way that does not move; where it should, write the whole former base"
            ))
        });
        unused.into_iter().chain(left).map(|message| Diagnostic::new(Severity::Warning, message, None)).collect()
    }

    pub fn entity_names(&self) -> impl Iterator<Item = &str> {
        self.config.entities.iter().map(|entity| entity.name.as_str())
    }

    /// Compiles every entity's template, in the order of [`Self::entity_names`].
    pub fn templates(&self) -> impl Iterator<Item = std::result::Result<Mapping, MappingError>> {
        self.config.entities.iter().map(|entity| Mapping::load_from(&entity.template, &mut self.files()))
    }

    pub(crate) fn files(&self) -> ProjectFiles<'_> {
        ProjectFiles { storage: &self.storage, rebase: &self.config.rebase, contents: Vec::new() }
    }

    pub(crate) fn locate(&self, name: &str) -> ProjectFile {
        match &self.storage {
            Storage::Folder(folder) => ProjectFile::OnDisk(folder.join(name)),
            Storage::Bundle(files) => match files.iter().find(|(path, _)| *path == name) {
                Some((_, text)) => ProjectFile::BuiltIn(text),
                None => ProjectFile::OnDisk(name.into()),
            },
        }
    }

    /// Whether there is a file for [`Self::read`] to try.
    pub fn has(&self, path: &str) -> bool {
        match (&self.storage, self.locate(path)) {
            (Storage::Folder(_), ProjectFile::OnDisk(path)) => path.symlink_metadata().is_ok(),
            (_, file) => matches!(file, ProjectFile::BuiltIn(_)),
        }
    }

    /// A file of the project, by its path from the configuration.
    pub fn read(&self, path: &str) -> Result<File> {
        self.files().read(path, "").map_err(Error::Usage)
    }

    /// The templates of the entities with these names, or of all for no names.
    pub fn named_templates(&self, names: &[String]) -> Result<Vec<(String, Mapping)>> {
        let entities = self.select(names)?.into_iter();
        entities
            .map(|entity| Ok((entity.name.clone(), Mapping::load_from(&entity.template, &mut self.files())?)))
            .collect()
    }

    /// The portal's page for the record that `iri` names, or that it is a part of.
    pub fn record_page(&self, iri: &str) -> Option<String> {
        let mut starts = self.config.record_pages.iter().rev();
        let (path, rest) = starts.find_map(|(start, path)| Some((path, iri.strip_prefix(start)?)))?;
        let portal = ehri_kg_fetch::redact(self.config.portal.as_ref()?.url.trim_end_matches('/'));
        Some(format!("{}{path}{}", portal.trim_end_matches('/'), rest.split('/').next()?))
    }

    /// The names, without `.ttl`, of the files that hold the whole graph.
    pub fn whole_graph_names(&self) -> impl Iterator<Item = &str> {
        [ALL].into_iter().chain(self.config.merged.with_extras.as_deref())
    }

    /// The names, without `.ttl`, of all merged files.
    pub fn merged_names(&self) -> impl Iterator<Item = &str> {
        self.entity_names().chain(self.whole_graph_names())
    }

    /// The entities with these names, or all for no names, in the order of the configuration.
    pub(crate) fn select(&self, names: &[String]) -> Result<Vec<&Entity>> {
        let all = &self.config.entities;
        let is_named = |entity: &Entity, name: &String| entity.name.eq_ignore_ascii_case(name);
        if let Some(name) = names.iter().find(|name| !all.iter().any(|entity| is_named(entity, name))) {
            return Err(Error::Usage(format!(
                "there is no entity `{name}`{}",
                suggest(name, all.iter().map(|entity| entity.name.as_str()))
            )));
        }
        Ok(all.iter().filter(|entity| names.is_empty() || names.iter().any(|name| is_named(entity, name))).collect())
    }
}
