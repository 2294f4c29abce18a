//! The violations of an earlier report, which a run accepts.

use std::collections::HashMap;

use ehri_kg_graph::Graph;
use ehri_kg_io::{Error, Result};

use crate::SH;
use crate::results::Results;
use crate::shacl::document::Document;
use crate::shacl::path::Path;
use crate::verdict::Violation;

/// How many violations have each key.
pub struct Baseline(HashMap<Key, usize>);

/// The focus node, value, source shape, component and path, in Turtle.
///
/// The label of a blank node differs from run to run, so all blank nodes are alike here. Counting then keeps one known
/// violation from standing for two. Messages and severities are left out, so that a shape can be reworded.
#[derive(PartialEq, Eq, Hash)]
struct Key([Option<String>; 5]);

impl Key {
    fn new(terms: [Option<String>; 5]) -> Self {
        Self(terms.map(|term| term.map(|term| if term.starts_with("_:") { "[]".into() } else { term })))
    }

    fn of(violation: &Violation) -> Self {
        let Violation { focus, value, source, component, path, .. } = violation;
        Self::new([Some(focus), value.as_ref(), Some(source), Some(component), path.as_ref()].map(Option::<&_>::cloned))
    }
}

impl Baseline {
    /// Reads a SHACL report.
    pub fn read(path: &std::path::Path, threads: usize) -> Result<Self> {
        let report = Document { graph: Graph::read(&[path.to_owned()], threads)? };
        if report.pairs(&format!("{SH}conforms")).is_empty() {
            return Err(Error::Usage(format!(
                "{} is no SHACL report; a baseline is a copy of validationResults.ttl, or a file written by --report",
                path.display()
            )));
        }
        let (mut counts, in_full) = (HashMap::new(), |id| report.graph.term(id).to_string());
        for &[_, result] in report.pairs(&format!("{SH}result")) {
            let [focus, value, source, component] = ["focusNode", "value", "sourceShape", "sourceConstraintComponent"]
                .map(|name| report.value(result, name).map(in_full));
            let path = report.value(result, "resultPath").and_then(|path| Path::read(&report, path, &mut |id| id));
            let key = Key::new([focus, value, source, component, path.map(|path| path.in_turtle(&in_full))]);
            *counts.entry(key).or_default() += 1;
        }
        Ok(Self(counts))
    }
}

impl Results {
    /// Marks the violations that the baseline has as known.
    pub fn accept(&mut self, Baseline(mut left): Baseline) {
        for finding in self.sections.iter_mut().flat_map(|section| &mut section.findings) {
            if let Some(count) = left.get_mut(&Key::of(&finding.violation)).filter(|count| **count > 0) {
                *count -= 1;
                finding.is_known = true;
            }
        }
        self.gone = Some(left.values().sum());
    }
}
