//! Validates a graph against several sets of shapes.

use std::collections::BTreeMap;

use ehri_kg_graph::{Graph, Part};
use ehri_kg_io::parallel::STACK_BYTES;
use ehri_kg_io::{Error, Result};

use crate::cache::Cache;
use crate::coverage::{nothing_checked, unmentioned};
use crate::results::{Results, Section};
use crate::shapes::Shapes;

/// Shapes in one language or both, with what they answer for.
pub struct Job<'g> {
    pub name: String,
    /// An entity's own triples. `None` for shapes of the whole graph.
    pub part: Option<Part<'g>>,
    /// The size to report.
    pub triples: usize,
    pub shapes: Vec<Shapes>,
}

pub struct Settings<'a> {
    /// What the reports call the data.
    pub source: String,
    pub threads: usize,
    pub cache: Option<Cache<'a>>,
}

pub fn validate(graph: &Graph, jobs: &[Job], settings: Settings) -> Result<Results> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads).stack_size(STACK_BYTES);
    let pool = pool.build().map_err(Error::usage)?;
    let (mut sections, mut warnings, mut unreached) = (Vec::new(), Vec::new(), Vec::new());
    for job in jobs {
        let (mut verdicts, mut is_unchanged) = (BTreeMap::new(), true);
        for shapes in &job.shapes {
            let entry = settings.cache.and_then(|cache| cache.entry(&job.name, shapes));
            let verdict = match entry.as_ref().and_then(|entry| entry.read()) {
                Some(known) => known,
                None => {
                    is_unchanged = false;
                    let verdict = pool.install(|| shapes.validate(graph, job.part, &job.name))?;
                    entry.inspect(|entry| entry.write(&verdict));
                    verdict
                }
            };
            if verdict.is_vacuous() {
                unreached.push(nothing_checked(&job.name, shapes, graph, job.part));
            } else if verdict.checked == 0 && verdict.violations.is_empty() {
                warnings.push(format!(
                    "{}: each shape that has a node is deactivated, so nothing was checked",
                    shapes.name()
                ));
            }
            warnings.extend(shapes.engine.warnings().iter().map(|warning| format!("{}: {warning}", shapes.name())));
            verdicts.insert(shapes.engine.language(), verdict);
        }
        sections.push(Section::new(job, verdicts, is_unchanged));
    }
    if !unreached.is_empty() {
        return Err(Error::Usage(unreached.join("\n")));
    }
    let declared = jobs.iter().flat_map(|job| &job.shapes).flat_map(|shapes| shapes.engine.prefixes());
    let prefixes = ehri_kg_rdf::with_standard_prefixes(declared.chain(graph.prefixes()));
    Ok(Results {
        sections,
        unmentioned: unmentioned(graph, jobs),
        prefixes,
        warnings,
        source: settings.source,
        date: format!("{:.0}", jiff::Timestamp::now()),
        gone: None,
    })
}
