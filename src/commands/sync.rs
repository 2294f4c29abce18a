//! `ehri-kg sync`

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Args;
use ehri_kg_io::{Error, Result};
use ehri_kg_pipeline::{Progress, SyncSettings};

use crate::building::{BuildOptions, StoreOptions};
use crate::messages;
use crate::progress::Display;

static IS_STOPPED: AtomicBool = AtomicBool::new(false);

#[derive(Args)]
pub struct Arguments {
    /// Every entity, as without this option
    #[arg(long, conflicts_with = "entity")]
    all: bool,
    /// Only these entities, such as countries, institutions or holdings
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    entity: Vec<String>,
    /// Write the merged files at most once in this many seconds, and on exit
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    every: Duration,
    #[command(flatten)]
    build: BuildOptions,
    #[command(flatten)]
    store: StoreOptions,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("expected 0 or more seconds")
}

/// The usual display, which also passes on the user's wish to stop.
#[derive(Default)]
struct Stoppable(Display);

impl Progress for Stoppable {
    fn begin(&self, task: &str, total: Option<u64>) {
        self.0.begin(task, total);
    }

    fn advance(&self, items: u64) {
        self.0.advance(items);
    }

    fn skip(&self) {
        self.0.skip();
    }

    fn end(&self) {
        self.0.end();
    }

    fn note(&self, message: &str) {
        self.0.note(message);
    }

    fn is_stopped(&self) -> bool {
        IS_STOPPED.load(Ordering::Relaxed)
    }
}

pub fn run(Arguments { entity, every, build, store, .. }: Arguments) -> Result<()> {
    let settings = SyncSettings { build: build.settings(entity), every, store: store.destination()? };
    drop(ctrlc::set_handler(|| match IS_STOPPED.swap(true, Ordering::Relaxed) {
        false => messages::line("stopping once the merged files are written; a second signal stops at once"),
        true => crate::end_as_interrupted(),
    }));
    let project = build.folder.project.open()?;
    match ehri_kg_pipeline::sync(&project, &settings, &Stoppable::default(), &messages::diagnostics) {
        // Each of these messages says that something is held back.
        Err(Error::HeldBack(failures)) => Err(Error::Failed(failures)),
        outcome => outcome,
    }
}
