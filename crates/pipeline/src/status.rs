//! What a folder holds and what a run would do there. Changes nothing.

use std::path::Path;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use crate::config::{ALL, Entity};
use crate::execute::{BadRecords, Executor, Template};
use crate::extras::Extras;
use crate::folder::Folder;
use crate::folder::store::{Store, Verdict};
use crate::project::Project;
use crate::publish::merge::Parts;
use crate::publish::{Publisher, WholeKeys, key_of};
use ehri_kg_io::{Error, Result};

/// An entity or a file of the whole graph.
#[derive(Debug, Default)]
pub struct Status {
    pub name: String,
    pub pages: Option<usize>,
    /// Of the oldest page.
    pub age: Option<Duration>,
    pub triples: Option<u64>,
    /// `None` when it is up to date.
    pub due: Option<String>,
}

pub fn status(project: &Project, root: &Path) -> Result<Vec<Status>> {
    let folder = Folder::open_to_read(root, project)?;
    let (config, publisher) = (&project.config, Publisher::open(&folder, &project.config)?);
    let entities = config.entities.iter().map(|entity| entity_status(project, &folder, &publisher, entity));
    let (mut rows, keys): (Vec<_>, Vec<_>) = entities.collect::<Result<_>>()?;

    let extras = Extras::open(&folder)?;
    let parts: Option<Parts> = config.extras.iter().map(|extra| extras.current(project, extra)).collect();
    let wanted = keys.into_iter().collect::<Option<Vec<_>>>().map(|keys| WholeKeys::new(&keys, parts.as_ref()));
    rows.push(whole_status(&folder, &publisher, ALL, wanted.as_ref().map(|keys| &keys.all)));
    if let Some(name) = &config.merged.with_extras {
        let mut row = whole_status(&folder, &publisher, name, wanted.as_ref().map(|keys| &keys.with_extras));
        if row.triples.is_some() && extras.has_staged(&config.extras) {
            row.due = Some("the new download of an extra is held back".into());
        }
        rows.push(row);
    }
    Ok(rows)
}

/// Also gives the key of the entity's merged file, if that is up to date.
fn entity_status(
    project: &Project,
    folder: &Folder,
    publisher: &Publisher,
    entity: &Entity,
) -> Result<(Status, Option<String>)> {
    let store = Store::live(folder, entity)?;
    let (numbers, merged) = (store.numbers()?, publisher.intact(&entity.name));
    let fetched = numbers.iter().filter_map(|number| match store.markers.get(number) {
        Some(marker) => Some(SystemTime::UNIX_EPOCH + Duration::from_secs(marker.fetched)),
        None => store.path(*number).metadata().ok()?.modified().ok(),
    });
    let age = fetched.min().map(|time| time.elapsed().unwrap_or_default());
    let due = match ready_parts(project, folder, entity, BadRecords::Skip) {
        _ if numbers.is_empty() => Some("not downloaded".into()),
        Err(Error::Mapping(_)) => Some(format!("{} has errors, which `ehri-kg check` shows", entity.template)),
        Err(error) => Some(error.to_string()),
        Ok(parts) if merged.as_ref().is_some_and(|merged| merged.key == key_of(&parts)) => None,
        Ok(_) => Some(format!("{}.ttl is to be merged", entity.name)),
    };
    let triples = merged.as_ref().map(|merged| merged.triples);
    let key = merged.filter(|_| due.is_none()).map(|merged| merged.key);
    let left = age.map(|age| crate::sync::items_left(folder, &entity.name, age)).filter(|left| *left > 0);
    let due = due.or(left.map(|left| format!("`sync` has {left} item(s) to fetch")));
    Ok((Status { name: entity.name.clone(), pages: Some(numbers.len()), age, triples, due }, key))
}

/// `key` is the one that the file must have, and `None` while an entity is out of date.
fn whole_status(folder: &Folder, publisher: &Publisher, name: &str, key: Option<&String>) -> Status {
    let merged = publisher.intact(name);
    let due = match &merged {
        None if folder.merged(name).exists() => Some("damaged"),
        None => Some("not built"),
        Some(merged) => (key != Some(&merged.key)).then_some("out of date"),
    };
    let (name, triples) = (format!("{name}.ttl"), merged.map(|merged| merged.triples));
    Status { name, triples, due: due.map(str::to_owned), ..Status::default() }
}

/// The entity's Turtle pages, if all are up to date. The error says what must be done before merging.
pub(crate) fn ready_parts(
    project: &Project,
    folder: &Folder,
    entity: &Entity,
    bad_records: BadRecords,
) -> Result<Parts> {
    let store = Store::live(folder, entity)?;
    let due = |what: &str| Err(Error::Failed(what.into()));
    let staged = Store::staged(folder, entity)?;
    if let Some(Verdict::Shrunk(counts)) = staged.verdict() {
        return Err(crate::shrink::held_back(&counts));
    }
    if staged.exists() {
        return due("a refresh is unfinished");
    }
    let (numbers, markers) = (store.complete_pages()?, store.markers.all());
    if store.has_other_query(entity) {
        return due("the query has changed, so the pages are to be downloaded again");
    }
    if numbers.last().and_then(|last| markers.get(last)).is_some_and(|marker| marker.next.is_some()) {
        return due("the download is unfinished");
    }
    let executor = Executor::new(&project.config, entity, Template::load(project, entity)?, folder, bad_records)?;
    let pages: Vec<_> = numbers.par_iter().map(|&number| executor.current(number)).collect::<Result<_>>()?;
    if let Some((&number, Some(last))) = numbers.last().zip(pages.last())
        && executor.has_next(number, last)
    {
        return due("the download is unfinished");
    }
    let parts: Parts = numbers
        .iter()
        .zip(pages)
        .filter_map(|(&number, done)| Some((executor.turtle.part(number), done?.fingerprints)))
        .collect();
    match numbers.len() - parts.len() {
        0 => Ok(parts),
        stale => due(&format!("{stale} page(s) to convert")),
    }
}
