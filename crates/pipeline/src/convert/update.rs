//! The steps of a run that bring an entity's pages up to date.

use super::{Job, Run, refresh};
use crate::download::{Converter, Download, Downloader};
use crate::execute::Executor;
use crate::folder::store::Store;
use crate::progress::{NotesOnly, Progress};
use crate::shrink::Shrinking;
use ehri_kg_io::{Error, Result};

/// How often one run begins a list again because the server has forgotten where it was.
const MAX_RESTARTS: usize = 5;

/// Converts pages while later ones download.
struct BackgroundConverter<'s, 'scope> {
    scope: &'s rayon::Scope<'scope>,
    executor: &'scope Executor<'scope>,
    progress: &'scope dyn Progress,
}

impl Converter for BackgroundConverter<'_, '_> {
    fn has_digest(&self, number: u64, sha256: &str) -> bool {
        self.executor.known_digest(number).is_some_and(|digest| digest == sha256)
    }

    fn page_arrived(&self, number: u64) {
        // The task that is shown is the download.
        let (executor, progress) = (self.executor, NotesOnly(self.progress));
        // A failure comes up again, and is reported, when all pages are checked.
        self.scope.spawn(move |_| drop(executor.convert(number, &progress)));
    }
}

impl Run<'_> {
    fn review(&self, executor: &Executor, staged: Store) -> Result<()> {
        refresh::review(executor, staged, self.settings.shrinking, &self.merger(&self.folder.state()))
    }

    pub(super) fn download(&mut self, downloader: &Downloader, job: &mut Job, pool: &rayon::ThreadPool) -> Result<()> {
        let (executor, name, mut restarts) = (&job.executor, &job.row.name, 0);
        loop {
            self.progress.begin(&format!("downloading {}", job.label), None);
            let download = pool.in_place_scope(|scope| {
                downloader.download(
                    self.folder,
                    executor,
                    &BackgroundConverter { scope, executor, progress: self.progress },
                )
            });
            let saved = pool.install(|| executor.turtle.save());
            match download.and_then(|download| saved.map(|()| download))? {
                Download::Live => return Ok(()),
                Download::Staged(staged) => return self.review(executor, staged),
                Download::Expired(cause) if restarts == MAX_RESTARTS => {
                    return Err(Error::Failed(format!(
                        "{cause}, also after {MAX_RESTARTS} new starts; a shorter --delay or a smaller set may help"
                    )));
                }
                Download::Expired(cause) => {
                    self.progress.note(&format!("{cause}; starting {name} from its first page"))
                }
            }
            self.progress.end();
            restarts += 1;
        }
    }

    /// Without the portal, a whole download that is waiting can still be accepted. If it is not, the old pages serve.
    pub(super) fn review_offline(&mut self, job: &mut Job) -> Result<()> {
        let staged = Store::staged(self.folder, job.executor.entity)?;
        if staged.is_ready() && !staged.has_other_query(job.executor.entity) {
            match self.review(&job.executor, staged) {
                Err(error) if self.settings.shrinking == Shrinking::HoldBack => self.warn(&job.row.name, &error),
                reviewed => reviewed?,
            }
        }
        Ok(())
    }
}
