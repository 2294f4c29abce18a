//! Holds a folder, and builds its graph: once for `convert`, and again and again for `sync`.

use std::fs::File;

use ehri_kg_io::{Error, MappingError, Result};
use rayon::prelude::*;

use super::{Job, Row, Run, Settings, Source, Summary, sample};
use crate::config::{Config, Entity, Pace};
use crate::download::Downloader;
use crate::execute::{Executor, Template};
use crate::extras::Extras;
use crate::folder::store::Store;
use crate::folder::{Folder, edit, owner};
use crate::history::History;
use crate::progress::Progress;
use crate::project::Project;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merging {
    Now,
    /// The pages are converted and the patch is kept, and the merged files stay as they are.
    Later,
}

pub struct Builder<'a> {
    project: &'a Project,
    pub settings: &'a Settings,
    /// The project's, without what the sample has no data for.
    pub config: Config,
    /// Those that the run was asked for.
    pub entities: Vec<&'a Entity>,
    pub folder: Folder,
    pub pool: rayon::ThreadPool,
    _lock: File,
}

impl<'a> Builder<'a> {
    /// Finds what is wrong with the call or the templates before it touches the folder.
    pub fn open(
        project: &'a Project,
        settings: &'a Settings,
        progress: &'a dyn Progress,
    ) -> Result<(Self, Option<Downloader<'a>>, Vec<Template>)> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(settings.jobs.get())
            .stack_size(ehri_kg_io::parallel::STACK_BYTES)
            .build();
        let pool = pool.map_err(|error| Error::Failed(format!("cannot start {} threads: {error}", settings.jobs)))?;
        let entities = project.select(&settings.entities)?;
        let templates = pool.install(|| load_templates(project, &entities))?;
        let downloader = downloader(&project.config, &settings.source, progress)?;
        downloader.iter().try_for_each(|downloader| downloader.check(&entities))?;

        let (mut folder, mut config) = (Folder::open(&settings.folder, project)?, project.config.clone());
        let _lock = folder.lock()?;
        folder.remove_unfinished_files(&project.config)?;
        choose_inputs(&settings.source, &mut folder, &mut config, progress)?;
        owner::record(&folder, project)?;
        Ok((Self { project, settings, config, entities, folder, pool, _lock }, downloader, templates))
    }

    /// The entities' templates as they are now.
    pub fn templates(&self) -> Result<Vec<Template>> {
        self.pool.install(|| load_templates(self.project, &self.entities))
    }

    /// For trying pages out.
    pub fn executor(&self, entity: &'a Entity) -> Result<Executor<'a>> {
        let template = Template::load(self.project, entity)?;
        Executor::new(&self.project.config, entity, template, &self.folder, self.settings.bad_records)
    }

    /// Makes the next build download the entity from its first page. Says whether it has any pages to replace.
    pub fn request_refresh(&self, entity: &Entity) -> Result<bool> {
        let live = Store::live(&self.folder, entity)?;
        edit::finish(&self.folder, entity, &live)?;
        let staged = Store::staged(&self.folder, entity)?;
        let has_pages = staged.exists() || !live.numbers()?.is_empty();
        if has_pages {
            staged.restart()?;
        }
        Ok(has_pages)
    }

    /// Marks all for download at once, so that the next run completes a refresh that stops halfway.
    pub fn request_refresh_of_all(&self) -> Result<()> {
        self.entities.iter().try_for_each(|entity| self.request_refresh(entity).map(drop))?;
        let has_extras = self.settings.with_extras && self.settings.entities.is_empty();
        if has_extras { Extras::open(&self.folder)?.mark_for_refresh(|_| true) } else { Ok(()) }
    }

    /// With no `downloader`, it takes the pages that are there.
    pub fn build(
        &self,
        templates: Vec<Template>,
        downloader: Option<&Downloader>,
        merging: Merging,
        progress: &dyn Progress,
    ) -> Result<Summary> {
        let (&Self { project, settings, ref config, ref pool, .. }, history) = (self, History::open(&self.folder)?);
        let folder = &Folder { baseline: history.baseline(), ..self.folder.clone() };
        let has_data = |(entity, _): &(&&Entity, _)| {
            !settings.entities.is_empty() || config.entities.iter().any(|kept| kept.name == entity.name)
        };
        let chosen: Vec<_> = self.entities.iter().zip(templates).filter(has_data).collect();
        let count = chosen.len();
        let jobs = chosen.into_par_iter().enumerate().map(|(at, (entity, template))| {
            let executor = Executor::new(&project.config, entity, template, folder, settings.bad_records)?;
            let label = format!("{} ({} of {count})", entity.name, at + 1);
            Ok(Job { executor, label, row: Row::new(&entity.name), parts: Some(Vec::new()) })
        });
        let mut jobs: Vec<Job> = pool.install(|| jobs.collect::<Result<_>>())?;

        let mut run =
            Run { project, config, settings, folder, history, merging, progress, summary: Summary::default() };
        if settings.entities.is_empty() {
            run.summary.warnings = project.base_warnings(&Vec::from_iter(jobs.iter().map(|job| &job.executor.mapping)));
        }
        let extras = Extras::open(folder)?;
        for job in &mut jobs {
            run.step(job, |_, Job { executor, .. }| edit::finish(folder, executor.entity, &executor.store));
        }
        for job in &mut jobs {
            run.step(job, |run, job| match downloader {
                Some(downloader) => run.download(downloader, job, pool),
                None => run.review_offline(job),
            });
        }
        for job in &mut jobs {
            run.step(job, |run, job| pool.install(|| run.convert_pages(job)));
        }
        run.publish(jobs, downloader, &extras)?;
        Ok(run.summary)
    }
}

/// Decides between the sample and real downloads, which never share a folder.
fn choose_inputs(source: &Source, folder: &mut Folder, config: &mut Config, progress: &dyn Progress) -> Result<()> {
    if let Source::Sample(files) = source {
        sample::install(folder, config, files)?;
    } else if matches!(source, Source::Offline) && folder.sample().is_dir() && !sample::has_real_pages(folder, config)?
    {
        progress.note(&format!("{} holds the sample of made-up records", folder.root.display()));
        sample::adopt(folder, config);
    } else if sample::remove(folder, config)? {
        progress.note(&format!("removed the sample from {}", folder.root.display()));
    }
    Ok(())
}

/// Reports the errors of all templates at once, before anything is downloaded.
fn load_templates(project: &Project, entities: &[&Entity]) -> Result<Vec<Template>> {
    let (mut templates, mut diagnostics) = (Vec::new(), Vec::new());
    for template in entities.par_iter().map(|entity| Template::load(project, entity)).collect::<Vec<_>>() {
        match template {
            Ok(template) => templates.push(template),
            Err(Error::Mapping(MappingError(found))) => diagnostics.extend(found),
            Err(other) => return Err(other),
        }
    }
    if diagnostics.is_empty() { Ok(templates) } else { Err(MappingError(diagnostics).into()) }
}

/// `None` for a run that downloads nothing.
fn downloader<'a>(config: &'a Config, source: &Source, progress: &'a dyn Progress) -> Result<Option<Downloader<'a>>> {
    let &Source::Portal { ref url, delay, timeout, page_size, .. } = source else {
        return Ok(None);
    };
    Downloader::new(config, url.as_deref(), Pace { delay, timeout, page_size }, progress).map(Some)
}
