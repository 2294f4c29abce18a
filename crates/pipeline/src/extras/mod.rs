//! Other people's RDF that is merged with the graph: downloaded or in the project, with IRIs rewritten.

mod provenance;
mod rewrite;

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use ehri_kg_fetch::{Error as Fault, Request};
use serde::{Deserialize, Serialize};

use self::rewrite::{parse, rewrite};
use crate::config::Extra;
use crate::download::Downloader;
use crate::execute::CONVERSIONS;
use crate::folder::fingerprint::{key, sha256};
use crate::folder::part::{Fingerprints, Part, VERSION};
use crate::folder::store::{MARKERS, REFRESH};
use crate::folder::{self, Folder};
use crate::project::{Project, ProjectFile};
use crate::shrink::{Shrinking, Size};
use ehri_kg_io::Ledger;
use ehri_kg_io::atomic;
use ehri_kg_io::{AtPath, Error, Result};

/// Ends the name of a download that has yet to replace an extra.
pub const STAGED: &str = ".download";

/// Stored in the ledger, so a change to it is a change of format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marker {
    /// The SHA-256 of the URL. Empty while a refresh is due.
    url: String,
    sha256: String,
}

pub struct Extras<'a> {
    folder: &'a Folder,
    pub markers: Ledger<String, Marker>,
    /// The markers of downloads that have yet to replace an extra.
    staged: Ledger<String, Marker>,
    conversions: Ledger<String, (String, Fingerprints)>,
}

impl<'a> Extras<'a> {
    pub fn open(folder: &'a Folder) -> Result<Self> {
        let state = folder.extras_state();
        Ok(Self {
            folder,
            markers: Ledger::load(state.join(MARKERS))?,
            staged: Ledger::load(state.join(REFRESH).join(MARKERS))?,
            conversions: Ledger::load(state.join(CONVERSIONS))?,
        })
    }

    /// Makes the next download fetch the extras whose names are `chosen`.
    pub fn mark_for_refresh(&self, chosen: impl Fn(&String) -> bool) -> Result<()> {
        for name in self.staged.keys().into_iter().filter(&chosen) {
            self.discard_staged(&name)?;
        }
        let mark = |(name, marker)| self.markers.set(name, Some(&Marker { url: String::new(), ..marker }));
        self.markers.all().into_iter().filter(|(name, _)| chosen(name)).try_for_each(mark)?;
        self.markers.sync()
    }

    /// Whether a download waits to replace one of these.
    pub fn has_staged(&self, extras: &[Extra]) -> bool {
        extras.iter().any(|extra| self.read_staged(&extra.name()).is_some())
    }

    fn staged_path(&self, name: &str) -> PathBuf {
        self.part(name).turtle.with_extension(&STAGED[1..])
    }

    fn read_staged(&self, name: &str) -> Option<(Marker, Vec<u8>)> {
        let (marker, bytes) = (self.staged.get(&name.to_owned())?, fs::read(self.staged_path(name)).ok()?);
        (marker.sha256 == sha256(&bytes)).then_some((marker, bytes))
    }

    fn discard_staged(&self, name: &str) -> Result<()> {
        atomic::remove(&self.staged_path(name))?;
        self.staged.set(name.to_owned(), None)
    }

    /// Lets a staged download replace the extra, unless it has lost too much. Stopped halfway, it can be done again.
    pub fn review(&self, extra: &Extra, shrinking: Shrinking) -> Result<()> {
        let name = extra.name();
        let Some((marker, bytes)) = self.read_staged(&name) else {
            return Ok(());
        };
        let path = self.folder.inputs.join(&name);
        let count = |bytes: &[u8]| parse(bytes).ok().map(|(triples, _)| triples.iter().collect::<HashSet<_>>().len());
        let recorded = || self.conversions.get(&name).map(|(_, fingerprints)| fingerprints.triples());
        let old = fs::read(&path).ok().and_then(|old| count(&old)).or_else(recorded);
        let [old, new] = [old, count(&bytes)].map(|count| Size { items: 0, triples: count.unwrap_or(0) as u64 });
        if let Some(counts) = new.excessive_loss(old).filter(|_| shrinking == Shrinking::HoldBack) {
            return Err(crate::shrink::held_back(&counts));
        }
        folder::write(&path, &bytes)?;
        self.markers.set(name.clone(), Some(&marker))?;
        self.markers.sync()?;
        self.discard_staged(&name)
    }

    /// Stages a new copy, unless a good one is stored or staged.
    pub fn download(&self, downloader: &Downloader, extra: &Extra) -> Result<()> {
        let Some(address) = &extra.url else {
            return Ok(());
        };
        let (name, url) = (extra.name(), downloader.resolve(address));
        let path = self.folder.inputs.join(&name);
        match self.read_staged(&name) {
            Some((marker, _)) if marker.url == sha256(url.as_bytes()) => return Ok(()),
            _ => self.discard_staged(&name)?,
        }
        let is_good = match (fs::read(&path), self.markers.get(&name)) {
            (Ok(bytes), Some(marker)) => marker == Marker { url: sha256(url.as_bytes()), sha256: sha256(&bytes) },
            // A copy that was put there by hand serves, unless it must match the portal's pages.
            (Ok(bytes), None) => url == *address && parse(&bytes).is_ok_and(|(triples, _)| !triples.is_empty()),
            (Err(_), _) => false,
        };
        if is_good {
            return Ok(());
        }
        let bytes = downloader.retry(&format!("the extra {name}"), || {
            let bytes = downloader.client.send(&Request::get(&url))?.body;
            let (triples, _) =
                parse(&bytes).map_err(|cause| Fault::transient(format!("the reply is not Turtle: {cause}")))?;
            if triples.is_empty() { Err(Fault::transient("the reply has no triples")) } else { Ok(bytes) }
        })?;
        folder::write(&self.staged_path(&name), &bytes)?;
        self.staged.set(name, Some(&Marker { url: sha256(url.as_bytes()), sha256: sha256(&bytes) }))?;
        self.staged.sync()?;
        downloader.progress.advance(0);
        Ok(())
    }

    /// For a built-in file, only its name.
    fn path(&self, project: &Project, extra: &Extra) -> PathBuf {
        match extra.file.as_ref().map(|file| project.locate(file)) {
            Some(ProjectFile::BuiltIn(_)) => extra.name().into(),
            Some(ProjectFile::OnDisk(path)) => path,
            None => self.folder.inputs.join(extra.name()),
        }
    }

    fn read(&self, project: &Project, extra: &Extra) -> Result<Vec<u8>> {
        if let Some(ProjectFile::BuiltIn(built_in)) = extra.file.as_ref().map(|file| project.locate(file)) {
            return Ok(built_in.into());
        }
        let (name, path) = (extra.name(), self.path(project, extra));
        if !path.exists() {
            return Err(Error::Failed(format!(
                "the extra {} is missing; --no-extras leaves the extras out",
                path.display()
            )));
        }
        let bytes = fs::read(&path).cannot("read", &path)?;
        if extra.url.is_some() && bytes.trim_ascii().is_empty() {
            return Err(Error::Failed(format!(
                "the extra {} is empty; a run without --offline replaces it",
                path.display()
            )));
        }
        if self.markers.get(&name).is_some_and(|marker| extra.url.is_some() && marker.sha256 != sha256(&bytes)) {
            return Err(Error::Failed(format!(
                "{} is damaged: it is not the file that was downloaded; a run without --offline replaces it",
                path.display()
            )));
        }
        Ok(bytes)
    }

    pub fn part(&self, name: &str) -> Part {
        let path = self.folder.extras_state().join(&sha256(name.as_bytes())[..16]);
        Part {
            turtle: path.with_extension("ttl"),
            index: path.with_extension("index"),
            baseline: self.folder.baseline.clone(),
        }
    }

    /// The extra as a part for the merger, if that part is up to date. Writes nothing.
    pub fn current(&self, project: &Project, extra: &Extra) -> Option<(Part, Fingerprints)> {
        let name = extra.name();
        self.verified(&name, &conversion_key(project, extra, &self.read(project, extra).ok()?))
    }

    /// The extra as a part for the merger, which is made unless it is up to date.
    pub fn prepare(&self, project: &Project, extra: &Extra) -> Result<(Part, Fingerprints)> {
        let (name, bytes) = (extra.name(), self.read(project, extra)?);
        let key = conversion_key(project, extra, &bytes);
        let (part, fingerprints) = match self.verified(&name, &key) {
            Some(done) => done,
            None => {
                let draft = rewrite(extra, &project.config.rebase, &bytes)
                    .map_err(|cause| Error::Failed(format!("the extra {name}: {cause}")))?;
                let part = self.part(&name);
                let fingerprints = part.write(&draft)?;
                part.sync()?;
                (part, fingerprints)
            }
        };
        self.conversions.set(name, Some(&(key, fingerprints.clone())))?;
        Ok((part, fingerprints))
    }

    fn verified(&self, name: &str, key: &str) -> Option<(Part, Fingerprints)> {
        let (_, mut fingerprints) = self.conversions.get(&name.to_owned()).filter(|(done, _)| done == key)?;
        let part = self.part(name);
        part.verify(&mut fingerprints).then_some((part, fingerprints))
    }

    pub fn tidy(&self) -> Result<()> {
        self.markers.tidy()?;
        self.staged.tidy()?;
        let staging = self.folder.extras_state().join(REFRESH);
        if self.staged.keys().is_empty() {
            atomic::remove(&staging.join(MARKERS))?;
            drop(fs::remove_dir(staging));
        }
        self.conversions.tidy()
    }
}

fn conversion_key(project: &Project, extra: &Extra, bytes: &[u8]) -> String {
    key([VERSION, &sha256(bytes), &format!("{:?}", extra.rewrite)].into_iter().chain(project.config.rebase.key()))
}
