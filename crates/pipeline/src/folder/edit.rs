//! Changes the items of a stored page, and keeps it a link in the chain of its download.
//!
//! A page and its marker cannot be replaced in one step. So the new page is first kept aside, and a run that finds it
//! there does both steps again.

use std::fs;

use ehri_kg_io::{AtPath, Result, atomic};

use crate::config::Entity;
use crate::folder::fingerprint::sha256;
use crate::folder::store::{Marker, Store, Verdict};
use crate::folder::{self, Folder};

const EDITED: &str = "edited";

/// `bytes` must lack the items that the page's marker leaves out.
pub fn replace_page(folder: &Folder, entity: &Entity, live: &Store, number: u64, bytes: &[u8]) -> Result<()> {
    folder::write(&folder.entity_state(&entity.name).join(format!("{EDITED}_{number}.json")), bytes)?;
    finish(folder, entity, live)
}

/// Completes any change to the live pages that a run has begun, since they may not match their markers until then.
pub fn finish(folder: &Folder, entity: &Entity, live: &Store) -> Result<()> {
    let state = folder.entity_state(&entity.name);
    for number in folder::numbered(&state, EDITED, "json")? {
        let path = state.join(format!("{EDITED}_{number}.json"));
        if let Some(old) = live.markers.get(&number) {
            let bytes = fs::read(&path).cannot("read", &path)?;
            let downloaded = old.downloaded.or(Some(old.sha256));
            live.put(number, &Marker { sha256: sha256(&bytes), downloaded, repeats: Vec::new(), ..old }, &bytes)?;
        }
        // If a power cut brought it back, it would replace a newer page.
        atomic::remove(&path)?;
        atomic::sync_folder_of(&path).cannot("write", &state)?;
    }
    let staged = Store::staged(folder, entity)?;
    if staged.verdict() == Some(Verdict::Accepted) && staged.is_ready() { staged.replace(live) } else { Ok(()) }
}
