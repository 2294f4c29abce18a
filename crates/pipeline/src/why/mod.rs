//! Finds where the triples of a resource in the folder's graph come from. It takes no lock, and changes nothing.
//!
//! Nothing is stored for this. A search of the Turtle pages finds those that have the resource, and only they are
//! mapped again.

mod search;

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use ehri_kg_engine::{MAX_ORIGINS, Provenance, Question};
use ehri_kg_io::{Error, Result};
use ehri_kg_rdf::{Block, Prefix, Syntax, declared_prefixes};
use rayon::prelude::*;

use crate::config::{EXTRAS, Entity};
use crate::execute::{BadRecords, Executor, Template};
use crate::extras::Extras;
use crate::folder::Folder;
use crate::project::Project;
use crate::publish::prefixes::Prefixes;

pub struct Why<'a> {
    project: &'a Project,
    folder: Folder,
    /// Of the entities that have been converted.
    executors: Vec<Executor<'a>>,
}

#[derive(Default)]
pub struct Answer {
    pub provenance: Provenance,
    /// The pages that were not mapped, since they only repeat triples that have enough origins already.
    pub other_pages: usize,
    /// The entities, or the extras, whose Turtle is not what the project would give now.
    pub outdated: Vec<String>,
}

impl<'a> Why<'a> {
    pub fn open(project: &'a Project, root: &Path) -> Result<Self> {
        let folder = Folder::open_to_read(root, project)?;
        let executor = |entity: &'a Entity| {
            Executor::new(&project.config, entity, Template::load(project, entity)?, &folder, BadRecords::Skip)
        };
        let mut executors: Vec<_> = project.config.entities.par_iter().map(executor).collect::<Result<_>>()?;
        executors.retain(|executor| !executor.turtle.ledger.keys().is_empty());
        if executors.is_empty() {
            return Err(Error::Failed(format!(
                "{} has no graph of this release; run `ehri-kg convert` first",
                root.display()
            )));
        }
        Ok(Self { project, folder, executors })
    }

    /// With the names that they have in the merged files.
    pub fn prefixes(&self) -> Result<Vec<Prefix>> {
        let first_pages = self.executors.iter().map(|executor| executor.turtle.part(executor.turtle.ledger.keys()[0]));
        let extras = Extras::open(&self.folder)?;
        let extras = self.project.config.extras.iter().map(|extra| extras.part(&extra.name()));
        let (mut merged, mut declarations) = (Prefixes::default(), String::new());
        for turtle in first_pages.chain(extras).flat_map(|part| fs::read(part.turtle)) {
            declarations += &merged.adopt(search::prologue(&turtle), &mut Block::new(Syntax::Turtle));
        }
        Ok(declared_prefixes(declarations.as_bytes()).collect())
    }

    pub fn ask(&self, question: &Question) -> Result<Answer> {
        let mut answer = Answer::default();
        self.executors.iter().try_for_each(|executor| ask_entity(executor, question, &mut answer))?;
        self.ask_extras(question, &mut answer)?;
        Ok(answer)
    }

    fn ask_extras(&self, question: &Question, answer: &mut Answer) -> Result<()> {
        let (extras, mut is_outdated) = (Extras::open(&self.folder)?, false);
        for extra in &self.project.config.extras {
            let Ok(turtle) = fs::read(extras.part(&extra.name()).turtle) else { continue };
            is_outdated |= extras.current(self.project, extra).is_none();
            if !search::triples(&turtle, question).is_empty() {
                answer.provenance.append(extras.provenance(self.project, extra, question)?);
            }
        }
        answer.outdated.extend(is_outdated.then(|| EXTRAS.into()));
        Ok(())
    }
}

fn ask_entity(executor: &Executor, question: &Question, answer: &mut Answer) -> Result<()> {
    let numbers = executor.turtle.ledger.keys();
    let found = numbers
        .par_iter()
        .map(|&number| fs::read(executor.turtle.part(number).turtle).map(|turtle| search::triples(&turtle, question)));
    let (mut pages_with, mut chosen) = (HashMap::new(), Vec::new());
    for (&number, triples) in numbers.iter().zip(found.collect::<Vec<_>>()) {
        // A Turtle page is gone for a moment while another run replaces it. Its page can still be mapped.
        let Ok(triples) = triples else {
            chosen.push(number);
            continue;
        };
        let count = |triple| *pages_with.entry(triple).and_modify(|pages| *pages += 1).or_insert(1);
        match triples.into_iter().map(count).min() {
            Some(pages) if pages <= MAX_ORIGINS => chosen.push(number),
            Some(_) => answer.other_pages += 1,
            None => {}
        }
    }
    // A change to the template outdates every page, so the first page shows it even if none was chosen.
    let checked = numbers[..1].par_iter().chain(&chosen).map(|&number| Ok(executor.current(number)?.is_some()));
    if checked.collect::<Result<Vec<_>>>()?.contains(&false) {
        answer.outdated.push(executor.entity.name.clone());
    }
    let traced = chosen.par_iter().map(|&number| executor.provenance(number, question));
    traced.collect::<Result<Vec<_>>>()?.into_iter().for_each(|page| answer.provenance.append(page));
    Ok(())
}
