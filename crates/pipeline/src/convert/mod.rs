//! The main job: download, convert each page, merge.

mod builder;
mod pages;
mod publish;
mod refresh;
mod sample;
mod summary;
mod update;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use ehri_kg_io::{Diagnostic, Error, Result, Severity};

use crate::config::Config;
use crate::execute::{BadRecords, Executor};
use crate::folder::Folder;
use crate::history::History;
use crate::progress::Progress;
use crate::project::{Bundle, Project};
use crate::publish::merge::{Merger, Parts};
use crate::shrink::Shrinking;
pub(crate) use builder::{Builder, Merging};
pub use summary::{Outcome, Row, Summary};

/// Where the pages come from. A setting that is `None` is taken from the configuration.
pub enum Source {
    Portal {
        url: Option<String>,
        delay: Option<f64>,
        timeout: Option<f64>,
        page_size: Option<usize>,
        refresh: bool,
    },
    Offline,
    /// Pages and extras, laid out as in the folder.
    Sample(Bundle),
}

pub struct Settings {
    pub folder: PathBuf,
    /// Empty for all.
    pub entities: Vec<String>,
    pub source: Source,
    pub with_extras: bool,
    pub shrinking: Shrinking,
    pub bad_records: BadRecords,
    pub jobs: NonZeroUsize,
    /// For removing duplicates, in bytes.
    pub memory: usize,
}

struct Job<'a> {
    executor: Executor<'a>,
    /// The entity's name, and its place among those of the run.
    label: String,
    row: Row,
    /// `None` once the entity has failed.
    parts: Option<Parts>,
}

struct Run<'a> {
    project: &'a Project,
    config: &'a Config,
    settings: &'a Settings,
    folder: &'a Folder,
    history: History,
    merging: Merging,
    progress: &'a dyn Progress,
    summary: Summary,
}

/// An error means that the run could not start. Later failures are in the summary.
pub fn convert(project: &Project, settings: &Settings, progress: &dyn Progress) -> Result<Summary> {
    let (builder, downloader, templates) = Builder::open(project, settings, progress)?;
    if let Source::Portal { refresh: true, .. } = settings.source {
        builder.request_refresh_of_all()?;
    }
    builder.build(templates, downloader.as_ref(), Merging::Now, progress)
}

impl Run<'_> {
    /// Does one step for an entity that has not failed. A failure stops only that entity.
    fn step(&mut self, job: &mut Job, work: impl FnOnce(&mut Self, &mut Job) -> Result<()>) {
        if job.parts.is_some() {
            let start = Instant::now();
            let outcome = work(self, job);
            self.progress.end();
            job.row.time += start.elapsed();
            if let Err(error) = outcome {
                self.fail(&job.row.name, &error);
                job.row.outcome = if matches!(error, Error::HeldBack(_)) { Outcome::Shrunk } else { Outcome::Failed };
                job.parts = None;
            }
        }
    }

    fn merger<'m>(&'m self, spill_folder: &'m Path) -> Merger<'m> {
        Merger {
            threads: self.settings.jobs.get(),
            memory: self.settings.memory,
            spill_folder,
            progress: self.progress,
        }
    }

    fn warn(&mut self, name: &str, error: &Error) {
        let message = format!("{name}: {error}");
        self.summary.warnings.push(Diagnostic { severity: Severity::Warning, message, place: None });
    }

    fn fail(&mut self, name: &str, error: &Error) {
        self.summary.shrunk += usize::from(matches!(error, Error::HeldBack(_)));
        self.summary.failures.push(format!("{name}: {error}"));
    }
}
