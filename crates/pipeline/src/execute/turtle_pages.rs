//! The Turtle file of each page, and the record of what it was made from.

use std::path::PathBuf;
use std::sync::Mutex;

use ehri_kg_engine::Report;
use ehri_kg_io::{Ledger, Result, lock};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::folder::fingerprint::Fingerprint;
use crate::folder::part::{Fingerprints, Part};
use crate::folder::{self, Folder};

pub const CONVERSIONS: &str = "conversions.ledger";

/// The marker of a Turtle page.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversion {
    /// Covers the page, the template with all that it reads, the options and the version.
    pub(super) key: String,
    pub(super) page: Fingerprint,
    #[serde(rename = "seals")]
    pub fingerprints: Fingerprints,
    pub items: u64,
    #[serde(default)]
    pub deleted: u64,
    pub has_next: Option<bool>,
    /// How many items the whole list has, by this page.
    #[serde(default)]
    pub total: Option<u64>,
    pub report: Report,
}

/// An entity's Turtle pages.
pub struct TurtlePages {
    entity: String,
    folder: PathBuf,
    state: PathBuf,
    baseline: Option<PathBuf>,
    pub ledger: Ledger<u64, Conversion>,
    /// The pages whose markers are not stored yet.
    unsaved: Mutex<Vec<u64>>,
}

impl TurtlePages {
    pub fn open(folder: &Folder, entity: &str) -> Result<Self> {
        let state = folder.entity_state(entity);
        Ok(Self {
            entity: entity.into(),
            folder: folder.root.join(entity),
            ledger: Ledger::load(state.join(CONVERSIONS))?,
            state,
            baseline: folder.baseline.clone(),
            unsaved: Mutex::default(),
        })
    }

    pub fn part(&self, number: u64) -> Part {
        let name = format!("{}_{number}", self.entity);
        Part {
            turtle: self.folder.join(format!("{name}.ttl")),
            index: self.state.join(format!("{name}.index")),
            baseline: self.baseline.clone(),
        }
    }

    pub(super) fn record(&self, number: u64, conversion: &Conversion) {
        if self.ledger.set_deferred(number, conversion) {
            lock(&self.unsaved).push(number);
        }
    }

    /// Puts the new pages on the disk, and then their markers. In one batch, that costs far less than page by page.
    pub fn save(&self) -> Result<()> {
        let mut numbers = std::mem::take(&mut *lock(&self.unsaved));
        // A page that was converted during the download may have been removed since.
        numbers.retain(|&number| self.part(number).turtle.exists());
        numbers.par_iter().try_for_each(|&number| self.part(number).sync())?;
        self.ledger.tidy()
    }

    /// Removes those whose page is gone. `pages` ascends.
    pub fn keep_only(&self, pages: &[u64]) -> Result<()> {
        let unrecorded = folder::numbered(&self.folder, &self.entity, "ttl")?.into_iter().map(|number| (number, false));
        for (number, is_recorded) in self.ledger.keys().into_iter().map(|number| (number, true)).chain(unrecorded) {
            if pages.binary_search(&number).is_err() && (is_recorded || folder::is_signed(&self.part(number).turtle)) {
                self.part(number).remove()?;
                self.ledger.set(number, None)?;
            }
        }
        Ok(())
    }
}
