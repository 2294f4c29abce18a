//! The last step of a run: decides whether the graph may be replaced, replaces it, and says what became of each file.

use std::time::{Duration, Instant};

use ehri_kg_engine::Mapping;
use ehri_kg_io::{Error, Result};
use ehri_kg_rdf::declared_prefixes;

use super::{Job, Merging, Outcome, Row, Run};
use crate::config::{ALL, EXTRAS, Entity};
use crate::download::Downloader;
use crate::extras::Extras;
use crate::history::EntityPart;
use crate::publish::merge::Parts;
use crate::publish::{Publisher, WholeKeys, key_of};
use crate::status::ready_parts;

/// What the whole graph would be made from.
#[derive(Default)]
struct Inputs {
    /// The parts of each entity that is ready, in the order of the configuration.
    entities: Vec<Parts>,
    /// The names of the entities that are not.
    lacking: Vec<String>,
    /// Entities that this run was not asked for, and that an earlier run converted but could not merge.
    unmerged: Vec<(String, Parts)>,
    /// Entities that this run was not asked for, and that were converted before `base` changed.
    on_other_base: Vec<String>,
    /// `None` if they are not wanted, or if one has failed.
    extras: Option<Parts>,
}

/// What was done to the merged files.
struct Published {
    written: Vec<String>,
    /// How long the files of the whole graph took.
    whole_time: Duration,
}

impl<'a> Run<'a> {
    pub(super) fn publish(
        &mut self,
        mut jobs: Vec<Job>,
        downloader: Option<&Downloader>,
        extras: &Extras,
    ) -> Result<()> {
        let mut publisher = Publisher::open(self.folder, self.config)?;
        let mut inputs = self.gather_entities(&jobs, &publisher)?;
        if !inputs.on_other_base.is_empty() {
            self.summary.failures.push(format!(
                "the graph would mix two bases, since {} still have another; run `ehri-kg convert --all`",
                inputs.on_other_base.join(", ")
            ));
        }
        // A complete graph is never given up for an incomplete one.
        let mut keeps_old_graph = !self.summary.failures.is_empty() && self.folder.merged(ALL).exists();
        if let Some(name) = self.extras_file().filter(|_| inputs.lacking.is_empty()) {
            inputs.extras = self.prepare_extras(downloader, extras)?;
            keeps_old_graph |= inputs.extras.is_none() && self.folder.merged(name).exists();
        }
        if !keeps_old_graph && inputs.lacking.is_empty() {
            self.record(&inputs)?;
        }
        let merges = !keeps_old_graph && self.merging == Merging::Now;
        let published = if merges { Some(self.merge(&mut publisher, &mut jobs, &inputs)?) } else { None };
        self.summary.rows = self.rows(jobs, inputs, &publisher, published);
        Ok(())
    }

    /// Keeps the patch to this graph. It comes before the merged files, so that those never have a change which it lacks.
    fn record(&mut self, Inputs { entities, extras, .. }: &Inputs) -> Result<()> {
        let keys = WholeKeys::new(&entities.iter().map(key_of).collect::<Vec<_>>(), extras.as_ref());
        // A run without the extras leaves their file alone while the entities are the same.
        let has_old_extras = |key: String| key != keys.all && key.starts_with(&keys.all);
        if extras.is_none() && self.history.latest_key().is_some_and(has_old_extras) {
            return Ok(());
        }
        let names = self.config.entities.iter().map(|entity| entity.name.as_str()).chain([EXTRAS]);
        let parts = names.zip(entities.iter().chain(extras)).flat_map(|(entity, parts)| {
            parts.iter().cloned().map(move |(part, fingerprints)| EntityPart { entity, part, fingerprints })
        });
        let key = if extras.is_some() { &keys.with_extras } else { &keys.all };
        self.summary.change = self.history.record(key, &parts.collect::<Vec<_>>(), self.settings.memory)?;
        self.history.expire((self.config.changes.keep_days * 86_400.0) as u64)
    }

    /// The name of the file with the extras, if this run is to write one.
    fn extras_file(&self) -> Option<&'a str> {
        self.config.merged.with_extras.as_deref().filter(|_| self.settings.with_extras)
    }

    fn gather_entities(&self, jobs: &[Job], publisher: &Publisher) -> Result<Inputs> {
        let mut inputs = Inputs::default();
        for entity in &self.config.entities {
            let job = jobs.iter().find(|job| job.row.name == entity.name);
            let parts = match job {
                Some(job) => job.parts.clone(),
                None => publisher.parts_behind(&entity.name)?.or_else(|| {
                    let parts = ready_parts(self.project, self.folder, entity, self.settings.bad_records).ok()?;
                    inputs.unmerged.push((entity.name.clone(), parts.clone()));
                    Some(parts)
                }),
            };
            if job.is_none() && parts.as_ref().is_some_and(|parts| self.has_other_base(entity, parts)) {
                inputs.on_other_base.push(entity.name.clone());
            }
            match parts {
                Some(parts) => inputs.entities.push(parts),
                None => inputs.lacking.push(entity.name.clone()),
            }
        }
        Ok(inputs)
    }

    /// Whether the stored Turtle has another namespace for a prefix that the template now has under the base.
    fn has_other_base(&self, entity: &Entity, parts: &Parts) -> bool {
        let (Some(base), Some((first, _))) = (self.project.base(), parts.first()) else { return false };
        let Ok(template) = Mapping::load_from(&entity.template, &mut self.project.files()) else { return false };
        declared_prefixes(&std::fs::read(&first.turtle).unwrap_or_default()).any(|stored| {
            let now = template.prefixes().iter().find(|now| now.name() == stored.name());
            now.is_some_and(|now| now.namespace().starts_with(base) && now.namespace() != stored.namespace())
        })
    }

    /// `None` if an extra has failed.
    fn prepare_extras(&mut self, downloader: Option<&Downloader>, extras: &Extras) -> Result<Option<Parts>> {
        let mut parts = Vec::new();
        self.progress.begin("downloading extras", None);
        for extra in &self.config.extras {
            let (name, downloaded) =
                (extra.name(), downloader.map_or(Ok(()), |downloader| extras.download(downloader, extra)));
            let reviewed = match downloaded.and_then(|()| extras.review(extra, self.settings.shrinking)) {
                // Offline, the old copy serves.
                Err(error @ Error::HeldBack(_)) if downloader.is_none() => {
                    self.warn(&name, &error);
                    Ok(())
                }
                reviewed => reviewed,
            };
            match reviewed.and_then(|()| extras.prepare(self.project, extra)) {
                Ok(part) => parts.push(part),
                Err(error @ Error::HeldBack(_)) => self.fail(&name, &error),
                Err(error) => self.summary.failures.push(error.to_string()),
            }
        }
        self.progress.end();
        extras.tidy()?;
        Ok((parts.len() == self.config.extras.len()).then_some(parts))
    }

    fn merge(&self, publisher: &mut Publisher, jobs: &mut [Job], inputs: &Inputs) -> Result<Published> {
        let state = self.folder.state();
        let merger = self.merger(&state);
        for Job { row, parts, .. } in jobs {
            if let Some(parts) = parts {
                row.time += publisher.entity(&merger, &row.name, parts)?;
            }
        }
        let start = Instant::now();
        for (name, parts) in &inputs.unmerged {
            publisher.entity(&merger, name, parts)?;
        }
        if inputs.lacking.is_empty() {
            publisher.whole(&merger, &inputs.entities, inputs.extras.as_ref())?;
        } else {
            publisher.withdraw_whole();
        }
        Ok(Published { written: publisher.commit(self.progress)?, whole_time: start.elapsed() })
    }

    /// `published` is `None` when the old graph was kept.
    fn rows(&self, jobs: Vec<Job>, inputs: Inputs, publisher: &Publisher, published: Option<Published>) -> Vec<Row> {
        let complete = |name: &str, row: Row, problem: Option<Outcome>| match (problem, &published) {
            (Some(outcome), _) => Row { outcome, ..row },
            (None, None) => Row { outcome: Outcome::HeldBack, ..row },
            (None, Some(Published { written, .. })) => Row {
                outcome: if written.iter().any(|new| new == name) { Outcome::Written } else { Outcome::Unchanged },
                triples: publisher.ledger.get(&name.to_owned()).map(|merged| merged.triples),
                ..row
            },
        };
        let mut rows = Vec::new();
        for Job { row, parts, .. } in jobs {
            let (name, problem) = (row.name.clone(), parts.is_none().then(|| row.outcome.clone()));
            rows.push(complete(&name, row, problem));
        }
        let time = published.as_ref().map_or(Duration::ZERO, |published| published.whole_time);
        let problem = (!inputs.lacking.is_empty()).then_some(Outcome::Lacks(inputs.lacking));
        rows.push(complete(ALL, Row { time, ..Row::new(&format!("{ALL}.ttl")) }, problem.clone()));
        if let Some(name) = self.extras_file() {
            let problem = problem.or(inputs.extras.is_none().then(|| Outcome::Lacks(vec!["extras".into()])));
            rows.push(complete(name, Row::new(&format!("{name}.ttl")), problem));
        }
        rows
    }
}
