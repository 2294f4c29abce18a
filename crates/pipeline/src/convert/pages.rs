//! The step of a run that converts an entity's pages, and gathers their warnings.

use std::sync::atomic::Ordering;

use ehri_kg_engine::Report;
use ehri_kg_io::{Diagnostic, Error, Result};
use rayon::prelude::*;

use super::{Job, Run};
use crate::execute::{Conversion, Executor, page_scope};

impl Run<'_> {
    pub(super) fn convert_pages(&mut self, Job { executor, label, row, parts }: &mut Job) -> Result<()> {
        self.summary.warnings.extend_from_slice(executor.mapping.warnings());
        let numbers = executor.store.complete_pages()?;
        if numbers.len() > 1 {
            page_scope::check(&executor.mapping, &executor.source, executor.entity)?;
        }
        self.progress.begin(&format!("converting {label}"), Some(numbers.len() as u64));
        let results: Vec<_> = numbers.par_iter().map(|&number| executor.convert(number, self.progress)).collect();
        let saved = executor.turtle.save();
        row.pages = Some((executor.converted.load(Ordering::Relaxed), numbers.len() as u64));
        let any_page = executor.store.path(1).display().to_string();
        self.summary.warnings.extend(executor.drift.as_ref().and_then(|drift| drift.warning(&any_page)));
        let pages = all_or_first_error(results)?;
        saved?;
        executor.turtle.keep_only(&numbers)?;
        executor.turtle.ledger.tidy()?;
        if let Some((&last, _)) =
            numbers.last().zip(pages.last()).filter(|&(&last, page)| executor.has_next(last, page))
        {
            return Err(Error::Failed(format!(
                "the download is unfinished: {} says that more pages follow",
                executor.store.path(last).display()
            )));
        }
        self.summary.warnings.extend(executor.warnings(&numbers, &pages));
        row.items = Some(pages.iter().map(|page| page.items).sum());
        let (fingerprints, reports): (Vec<_>, _) =
            pages.into_iter().map(|page| (page.fingerprints, page.report)).unzip();
        self.summary.warnings.extend(explain(executor, numbers[0], reports)?);
        *parts = Some(numbers.iter().map(|&number| executor.turtle.part(number)).zip(fingerprints).collect());
        Ok(())
    }
}

fn all_or_first_error(results: Vec<Result<Conversion>>) -> Result<Vec<Conversion>> {
    let failed = results.iter().filter(|result| result.is_err()).count();
    results.into_iter().collect::<Result<_>>().map_err(|error| match failed {
        1 => error,
        _ => Error::Failed(format!("{error}; {} more page(s) failed", failed - 1)),
    })
}

/// The template's warnings for all pages together, since a field may rightly match nothing on one of them.
fn explain(executor: &Executor, first_page: u64, reports: Vec<Report>) -> Result<Vec<Diagnostic>> {
    let mut reports = reports.into_iter();
    let Some(mut report) = reports.next() else { return Ok(Vec::new()) };
    reports.for_each(|later| report.add(later));
    if report.has_unmatched() {
        executor.offer_keys(first_page, &mut report)?;
    }
    let named = |warning: Diagnostic| Diagnostic {
        message: format!("{}: {}", executor.entity.name, warning.message),
        ..warning
    };
    Ok(executor.mapping.explain(&report).into_iter().map(named).collect())
}
