//! Brings a store to the latest version. It reads only files that are replaced whole, and so needs no lock.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use ehri_kg_io::{Error, Result};
use ehri_kg_patch::{Counts, Input};
use ehri_kg_store::{Count, Observer, OtherTriples, Replica, Target};

use super::{History, Version, name_of};
use crate::folder::Folder;
use crate::progress::Progress;
use crate::project::Project;
use crate::publish::Publisher;

/// The folder, inside the state folder, of the records of what each store has.
pub const STORES: &str = "stores";
/// A run renames its merged files and then records them. So many pauses of this length are time enough for that.
const PAUSES: [Duration; 3] = [Duration::from_millis(200); 3];

pub struct Destination {
    pub target: Target,
    pub others: OtherTriples,
}

/// Sends the folder's graph, or what has changed in it, and gives the store's count of triples.
pub fn publish(project: &Project, root: &Path, to: &Destination, progress: &dyn Progress) -> Result<u64> {
    let folder = Folder::open(root, project)?;
    if History::open(&folder)?.latest().is_none() {
        return Err(not_built(&folder));
    }
    Sender::open(project, &folder, to, &progress)?.send_and_count()
}

fn not_built(folder: &Folder) -> Error {
    let root = folder.root.display();
    Error::Failed(format!("{root} has no whole graph that is up to date; run `ehri-kg convert --all` first"))
}

impl Observer for &dyn Progress {
    fn note(&self, message: &str) {
        Progress::note(*self, message);
    }

    fn is_stopped(&self) -> bool {
        Progress::is_stopped(*self)
    }
}

pub struct Sender<'a> {
    project: &'a Project,
    folder: &'a Folder,
    replica: Replica<'a>,
    observer: &'a dyn Observer,
}

impl<'a> Sender<'a> {
    pub fn open(
        project: &'a Project,
        folder: &'a Folder,
        to: &'a Destination,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let replica = Replica::open(&to.target, &folder.state().join(STORES), to.others, observer)?;
        Ok(Self { project, folder, replica, observer })
    }

    /// Sends the patches that the store lacks. `false` if there are none that lead from its version to the latest.
    pub fn send_changes(&self) -> Result<bool> {
        let history = History::open(self.folder)?;
        let Some(due) = self.replica.version().and_then(|name| history.since(&name)) else { return Ok(false) };
        let mut sent = None;
        for (number, version) in due {
            let patch = (!version.entities.is_empty()).then(|| history.patch(number)).transpose()?;
            self.replica.apply(&name_of(number, &version), patch.as_ref())?;
            version.counts().into_values().for_each(|counts| *sent.get_or_insert(Counts::default()) += counts);
        }
        sent.inspect(|counts| self.observer.note(&format!("sent to the store: {counts}")));
        Ok(true)
    }

    /// Loads the graph if need be, and again if the store turns out to have lost triples.
    pub fn send_and_count(&self) -> Result<u64> {
        if !self.send_changes()? {
            self.load()?;
        }
        let mut count = self.replica.count()?;
        if let Count::Short(counts) = count {
            self.observer.note(&counts);
            count = self.load().and_then(|()| self.replica.count())?;
        }
        match count {
            Count::Right(triples) => Ok(triples),
            Count::Short(counts) => Err(Error::Failed(format!("{counts}, also after loading it again"))),
        }
    }

    fn load(&self) -> Result<()> {
        let mut pauses = PAUSES.into_iter();
        let (version, mut graph) = loop {
            match self.merged_graph()? {
                Some(found) => break found,
                None => std::thread::sleep(pauses.next().ok_or_else(|| not_built(self.folder))?),
            }
        };
        self.replica.load(&version, &mut graph)?;
        if self.send_changes()? { Ok(()) } else { Err(not_built(self.folder)) }
    }

    /// The latest version that an intact merged file has, and that file.
    fn merged_graph(&self) -> Result<Option<(String, Input)>> {
        let (history, ledger) =
            (History::open(self.folder)?, Publisher::open(self.folder, &self.project.config)?.ledger);
        let versions = history.log.all();
        let found = self.project.whole_graph_names().filter_map(|name| {
            let (path, mut merged) = (self.folder.merged(name), ledger.get(&name.to_owned())?);
            let (&number, version) = versions.iter().rfind(|(_, version)| version.key == merged.key)?;
            let file = File::open(&path).ok().filter(|file| merged.fingerprint.verify_open(file))?;
            Some((number, name_of(number, version), Input::new(&path, file, 1)))
        });
        let latest = found.max_by_key(|&(number, ..)| number).map(|(_, name, graph)| (name, graph));
        Ok(latest.filter(|(name, _)| history.since(name).is_some()))
    }
}

impl History {
    /// The versions after the one with this name, if patches lead through them all.
    fn since(&self, name: &str) -> Option<Vec<(u64, Version)>> {
        let (mut wanted, mut due) = (self.latest().map(|(number, version)| name_of(number, &version))?, Vec::new());
        let mut versions = self.log.all().into_iter().rev();
        while wanted != name {
            let (number, version) = versions.next().filter(|(number, version)| name_of(*number, version) == wanted)?;
            wanted =
                version.follows.clone().filter(|_| version.entities.is_empty() || self.patch_path(number).exists())?;
            due.push((number, version));
        }
        due.reverse();
        Some(due)
    }
}
