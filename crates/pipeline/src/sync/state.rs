//! What `sync` has heard and has yet to do. It is saved before the pages change, so a kill only makes work happen twice.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use ehri_kg_io::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::folder::{self, Folder};

/// The file, inside the state folder.
pub const SYNC_STATE: &str = "sync.json";

/// The ids of some items of each entity.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ids(pub BTreeMap<String, BTreeSet<String>>);

impl Ids {
    pub fn insert(&mut self, entity: &str, id: &str) {
        self.0.entry(entity.into()).or_default().insert(id.into());
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(entity, ids)| self.0.entry(entity).or_default().extend(ids));
    }

    pub fn take(&mut self, entity: &str) -> BTreeSet<String> {
        self.0.remove(entity).unwrap_or_default()
    }
}

/// Stored, so a change to it is a change of format.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub last_event: Option<String>,
    /// The entities whose pages, with the work below, reflect every event up to that one. Each has the settings that
    /// said which events were its own.
    pub followed: BTreeMap<String, String>,
    /// The type and id of each item that an event has named.
    pub named: BTreeSet<(String, String)>,
    /// The items to ask for.
    pub due: Ids,
    /// The records with copies of links that have changed since the stream was last quiet.
    pub recent: Ids,
    /// The [downloads](super::records::Records::downloads) that are known to be older than every event yet to come.
    pub settled_downloads: String,
}

/// How many of an entity's items `sync` has yet to fetch. A download since it last ran has brought them.
pub fn items_left(folder: &Folder, entity: &str, age_of_pages: Duration) -> usize {
    let saved = folder.state().join(SYNC_STATE).metadata().and_then(|file| file.modified());
    match saved.is_ok_and(|saved| saved.elapsed().unwrap_or_default() <= age_of_pages) {
        true => State::load(folder).due.take(entity).len(),
        false => 0,
    }
}

impl State {
    /// Without a readable file nothing is known, which leads to a refresh.
    pub fn load(folder: &Folder) -> Self {
        let json = std::fs::read(folder.state().join(SYNC_STATE)).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    pub fn save(&self, folder: &Folder) -> Result<()> {
        folder::write(&folder.state().join(SYNC_STATE), &serde_json::to_vec(self).map_err(Error::failed)?).map(drop)
    }

    pub fn is_idle(&self) -> bool {
        self.named.is_empty() && self.due.0.is_empty()
    }
}
