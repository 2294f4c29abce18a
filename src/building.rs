//! The options that say how the graph is built, and which store it goes to.

use std::num::NonZeroUsize;

use clap::Args;
use ehri_kg_io::Result;
use ehri_kg_pipeline::{BadRecords, Destination, Settings, Shrinking, Source};
use ehri_kg_store::{OtherTriples, Target};

use crate::arguments::{Folder, Work};

#[derive(Args)]
pub struct BuildOptions {
    #[command(flatten)]
    pub folder: Folder,
    /// The portal's address [default: https://portal.ehri-project.eu, or as in ehri-kg.toml]
    #[arg(long, value_name = "URL")]
    portal: Option<String>,
    /// Seconds between requests; waits between retries scale with it [default: 5]
    #[arg(long, value_name = "SECONDS")]
    delay: Option<f64>,
    /// Seconds of silence after which a request is given up and tried again [default: 120]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// Items to ask for in each request [default: 1000]
    #[arg(long, value_name = "N")]
    page_size: Option<NonZeroUsize>,
    /// Download again, and convert the pages that differ
    #[arg(long)]
    refresh: bool,
    /// Accept a download that has over a tenth fewer items or triples than the one that it replaces
    #[arg(long)]
    allow_shrink: bool,
    /// Leave out the merged file that also has the extras
    #[arg(long)]
    no_extras: bool,
    #[command(flatten)]
    work: Work,
}

impl BuildOptions {
    /// `entities` is empty for all.
    pub fn settings(&self, entities: Vec<String>) -> Settings {
        let &Self { delay, timeout, page_size, refresh, ref work, .. } = self;
        let (url, page_size) = (self.portal.clone(), page_size.map(NonZeroUsize::get));
        Settings {
            folder: self.folder.path(),
            entities,
            source: Source::Portal { url, delay, timeout, page_size, refresh },
            with_extras: !self.no_extras,
            shrinking: if self.allow_shrink { Shrinking::Allow } else { Shrinking::HoldBack },
            bad_records: if work.skip_bad_records { BadRecords::Skip } else { BadRecords::Fail },
            jobs: work.jobs(),
            memory: work.memory,
        }
    }
}

#[derive(Args)]
pub struct StoreOptions {
    /// The store's address for SPARQL Update, or for the Graph Store Protocol
    #[arg(long, value_name = "URL", long_help = TO_HELP)]
    to: Option<String>,
    /// The graph in the store [default: its default graph]
    #[arg(long, value_name = "IRI", requires = "to")]
    graph: Option<String>,
    /// The address for updates, which makes --to that for the Graph Store Protocol
    #[arg(long, value_name = "URL", requires = "to")]
    update_url: Option<String>,
    /// The address for queries [default: that for updates, with /query for /update]
    #[arg(long, value_name = "URL", requires = "to")]
    query_url: Option<String>,
    /// Empty that graph and load it whole, even if it has triples from elsewhere
    #[arg(long, requires = "to")]
    replace: bool,
}

const TO_HELP: &str = "The store's address for SPARQL Update, or for the Graph Store Protocol if it ends in /store, \
    /data, /sparql-graph-crud or /sparql-graph-crud-auth. Credentials come from EHRI_KG_STORE_USERNAME and \
    EHRI_KG_STORE_PASSWORD, or from EHRI_KG_STORE_TOKEN";

impl StoreOptions {
    /// `None` without `--to`.
    pub fn destination(&self) -> Result<Option<Destination>> {
        let Some(to) = &self.to else { return Ok(None) };
        let target = Target::new(to, self.update_url.as_deref(), self.query_url.as_deref(), self.graph.as_deref())?;
        Ok(Some(Destination {
            target,
            others: if self.replace { OtherTriples::Replace } else { OtherTriples::Refuse },
        }))
    }
}
