//! Reads the files that shapes import. Nothing is fetched.

use ehri_kg_io::{Error, File, Files, LocalFiles, Location, Result, location};

const MAX_FILES: usize = 1000;

/// What the caller does to each imported file before it is parsed.
pub type Prepare<'a> = &'a dyn Fn(File) -> File;

/// A file of shapes, followed by those that it imports, directly or not.
pub struct Imports<'a> {
    pub files: Vec<File>,
    prepare: Prepare<'a>,
}

impl<'a> Imports<'a> {
    pub fn of(first: &File, prepare: Prepare<'a>) -> Self {
        Self { files: vec![first.clone()], prepare }
    }

    /// Adds the file that `iri` names, unless it is there already. Gives `false` if that is no local file.
    ///
    /// `importer` is a position in `files`. `endings` are tried in turn after an IRI that names no file as it is.
    pub fn add(&mut self, iri: &str, importer: usize, endings: &[&str]) -> Result<bool> {
        let importer = &self.files[importer];
        if !iri.starts_with("file:") || matches!(importer.location(), Location::Web(_)) {
            return Ok(false);
        }
        let iri = iri.split('#').next().unwrap_or(iri);
        let exists =
            |iri: &String| matches!(&location::candidates(iri, "")[..], [Location::Path(path)] if path.is_file());
        let found = [""].iter().chain(endings).map(|ending| format!("{iri}{ending}")).find(exists);
        let in_importer = |cause| Error::Usage(format!("{}: an import fails: {cause}", importer.name));
        let file = LocalFiles::default().read(found.as_deref().unwrap_or(iri), "").map_err(in_importer)?;
        if self.files.len() == MAX_FILES {
            return Err(in_importer(format!("there are more than the limit of {MAX_FILES} files")));
        }
        if self.files.iter().all(|known| known.identity != file.identity) {
            self.files.push((self.prepare)(file));
        }
        Ok(true)
    }
}
