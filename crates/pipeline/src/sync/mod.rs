//! Keeps the graph current by following the portal's events.
//!
//! A changed item replaces its old version in the stored page, and an ordinary build does the rest. So there is one
//! way from pages to a graph, and `convert` keeps what was learnt here.
//!
//! | Module | Job |
//! |---|---|
//! | `stream`, `listen` | Receive the events, and notice when some are missed |
//! | `look` | Decides which items to ask for |
//! | `records`, `edits` | Find them in the pages, and replace them there |
//! | `state` | Remembers the work that is left |

mod edits;
mod followed;
mod listen;
mod look;
mod records;
mod selection;
mod state;
mod stream;

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use ehri_kg_io::{Diagnostic, Error, Result, Severity};

use crate::config::Portal;
use crate::convert::{Builder, Merging, Settings, Source};
use crate::download::Downloader;
use crate::folder::now;
use crate::history::send::{Destination, Sender};
use crate::progress::{NotesOnly, Progress};
use crate::project::Project;
use followed::Followed;
use records::Records;
use state::State;
pub use state::{SYNC_STATE, items_left};
use stream::Signal;

/// How long a wait for events lasts before it looks whether to stop.
const MOMENT: Duration = Duration::from_millis(100);
/// The wait after a failure, which doubles with each further one.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(10);

pub struct SyncSettings {
    pub build: Settings,
    /// The least time between two writings of the merged files.
    pub every: Duration,
    pub store: Option<Destination>,
}

struct Follower<'a> {
    builder: &'a Builder<'a>,
    downloader: &'a Downloader<'a>,
    portal: &'a Portal,
    followed: &'a [Followed<'a>],
    sender: Option<Sender<'a>>,
    signals: Receiver<Signal>,
    every: Duration,
    progress: &'a dyn Progress,
    report: &'a dyn Fn(&[Diagnostic]),
    state: State,
    /// As it is on disk.
    saved: State,
    records: Records<'a>,
    /// The key of the present downloads, and when this run first saw them.
    downloads: Option<(String, Instant)>,
    /// When items were last put in their pages.
    stored_at: Instant,
    merged_at: Option<Instant>,
    refresh_at: u64,
    /// Those of the last build, which are not shown again.
    warnings: Vec<Diagnostic>,
    must_download: bool,
    must_convert: bool,
    must_merge: bool,
    must_send: bool,
    must_count: bool,
}

/// Runs until [`Progress::is_stopped`]. `report` gets warnings, and the errors after which it tries again.
pub fn sync(
    project: &Project,
    settings: &SyncSettings,
    progress: &dyn Progress,
    report: &dyn Fn(&[Diagnostic]),
) -> Result<()> {
    let followed = followed::select(project, &project.select(&settings.build.entities)?)?;
    let (builder, downloader, _) = Builder::open(project, &settings.build, progress)?;
    let (Some(downloader), Some(portal), Some(events)) =
        (&downloader, &project.config.portal, &project.config.sync.events)
    else {
        return Err(Error::usage("`sync` needs a [portal] to follow"));
    };
    for entity in builder.entities.iter().filter(|entity| !project.config.sync.entities.contains_key(&entity.name)) {
        progress.note(&format!("[sync.entities] lacks {}, so only a refresh brings its changes", entity.name));
    }
    let open = |to| Sender::open(project, &builder.folder, to, &progress);
    let (state, (client, request)) = (State::load(&builder.folder), downloader.event_source(portal, events)?);
    let mut follower = Follower {
        builder: &builder,
        downloader,
        portal,
        followed: &followed,
        sender: settings.store.as_ref().map(open).transpose()?,
        signals: stream::listen(client, request, state.last_event.clone()),
        every: settings.every,
        progress,
        report,
        saved: state.clone(),
        state,
        records: Records::new(&builder.folder, &project.config.sync.fixed_fields),
        downloads: None,
        stored_at: Instant::now(),
        merged_at: None,
        refresh_at: u64::MAX,
        warnings: Vec::new(),
        must_download: true,
        must_convert: false,
        must_merge: false,
        must_send: false,
        must_count: false,
    };
    let outcome = follower.run();
    outcome.and(follower.finish())
}

/// When to try again after a failure.
struct Retry {
    at: Instant,
    pause: Duration,
}

impl Retry {
    fn new() -> Self {
        Self { at: Instant::now(), pause: FIRST_PAUSE }
    }
}

impl Follower<'_> {
    fn run(&mut self) -> Result<()> {
        // Nothing is downloaded before the stream is open, so that no change falls between the two.
        while !self.listen(MOMENT)? {
            if self.progress.is_stopped() {
                return Ok(());
            }
        }
        self.adopt_entities()?;
        if let Source::Portal { refresh: true, .. } = self.builder.settings.source {
            self.builder.request_refresh_of_all()?;
        }
        self.refresh_at = self.next_refresh()?;
        // Each has its own pause, so that a failing item holds up neither the graph nor the store.
        let steps = [Self::download, Self::follow, Self::convert, Self::send, Self::merge, Self::count];
        let mut retries = steps.map(|_| Retry::new());
        while !self.progress.is_stopped() {
            for (step, retry) in steps.iter().zip(&mut retries) {
                if retry.at <= Instant::now() && !self.progress.is_stopped() {
                    let outcome = step(self);
                    self.review(outcome, retry)?;
                }
            }
            if self.listen(MOMENT)? && !self.state.named.is_empty() {
                let [_, follow, ..] = &mut retries;
                follow.at = Instant::now();
            }
        }
        Ok(())
    }

    /// Ends the run for what needs the user. A template may be wrong for a moment, while it is being edited.
    fn review(&mut self, outcome: Result<()>, retry: &mut Retry) -> Result<()> {
        let mut diagnostics = match outcome {
            Ok(()) => {
                *retry = Retry::new();
                return Ok(());
            }
            Err(error @ (Error::HeldBack(_) | Error::Usage(_))) => return Err(error),
            Err(_) if self.progress.is_stopped() => return Ok(()),
            Err(Error::Mapping(errors)) => errors.0,
            Err(error) => vec![Diagnostic::new(Severity::Error, error.to_string(), None)],
        };
        diagnostics.push(Diagnostic::new(Severity::Warning, format!("trying again in {:?}", retry.pause), None));
        (self.report)(&diagnostics);
        *retry = Retry { at: Instant::now() + retry.pause, pause: LONGEST_PAUSE.min(2 * retry.pause) };
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        if self.must_convert || self.must_merge {
            self.build(None, Merging::Now)?;
        }
        if let Some(sender) = &self.sender
            && self.merged_at.is_some()
            && !sender.send_changes()?
        {
            return Err(Error::failed("stopped before the store was loaded; running again goes on from there"));
        }
        match self.must_download || !self.state.is_idle() {
            true => Err(Error::failed("stopped with changes left to fetch; running again goes on from there")),
            false => Ok(()),
        }
    }

    fn save(&mut self) -> Result<()> {
        if self.state != self.saved {
            self.state.save(&self.builder.folder)?;
            self.saved = self.state.clone();
        }
        Ok(())
    }

    fn download(&mut self) -> Result<()> {
        if now() >= self.refresh_at {
            self.refresh_all()?;
            self.refresh_at = self.next_refresh()?;
        }
        if self.must_download {
            self.build(Some(self.downloader), Merging::Later)?;
            self.followed
                .iter()
                .try_for_each(|followed| self.builder.pool.install(|| self.records.update(followed)))?;
            let key = self.records.downloads();
            self.downloads = self.downloads.take().filter(|(known, _)| *known == key).or(Some((key, Instant::now())));
            (self.refresh_at, self.must_download) = (self.next_refresh()?, false);
        }
        Ok(())
    }

    fn follow(&mut self) -> Result<()> {
        if self.must_download || self.state.is_idle() { Ok(()) } else { self.look_again() }
    }

    fn convert(&mut self) -> Result<()> {
        if self.must_convert && !self.must_download { self.build(None, Merging::Later) } else { Ok(()) }
    }

    fn merge(&mut self) -> Result<()> {
        if self.must_merge && self.merged_at.is_none_or(|at| at.elapsed() >= self.every) {
            self.build(None, Merging::Now)?;
        }
        Ok(())
    }

    /// A store that needs the whole graph gets it after the next merge.
    fn send(&mut self) -> Result<()> {
        if let Some(sender) = self.sender.as_ref().filter(|_| self.must_send) {
            sender.send_changes()?;
        }
        self.must_send = false;
        Ok(())
    }

    /// Counting is much work for a store, so it is done only as often as merging.
    fn count(&mut self) -> Result<()> {
        if let Some(sender) = self.sender.as_ref().filter(|_| self.must_count) {
            sender.send_and_count()?;
        }
        self.must_count = false;
        Ok(())
    }

    fn build(&mut self, downloader: Option<&Downloader>, merging: Merging) -> Result<()> {
        let quiet = NotesOnly(self.progress);
        let progress = if downloader.is_some() { self.progress } else { &quiet };
        let summary = self.builder.build(self.builder.templates()?, downloader, merging, progress)?;
        let new = summary.warnings.iter().filter(|warning| !self.warnings.contains(warning));
        (self.report)(&new.cloned().collect::<Vec<_>>());
        self.warnings = summary.warnings;
        if !summary.failures.is_empty() {
            // A damaged page is downloaded again.
            self.must_download = true;
            let failures = summary.failures.join("\n");
            return Err(if summary.shrunk > 0 { Error::HeldBack(failures) } else { Error::Failed(failures) });
        }
        if let Some(counts) = summary.change.filter(|counts| counts.sum() > 0) {
            self.progress.note(&format!("the graph has changed: {counts}"));
        }
        (self.must_convert, self.must_merge, self.must_send) = (false, merging == Merging::Later, true);
        if merging == Merging::Now {
            if self.merged_at.replace(Instant::now()).is_none() {
                self.progress.note(&format!("{} is built; following events", self.builder.folder.root.display()));
            }
            self.must_count = true;
        }
        Ok(())
    }
}
