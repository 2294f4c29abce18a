//! The violations of an earlier report, which a run accepts.

use std::collections::HashMap;

use ehri_kg_graph::Graph;
use ehri_kg_io::{Error, Result};

use crate::results::Results;
use crate::shacl::document::Document;
use crate::shacl::path::Path;
use crate::verdict::Violation;
use crate::{DC, SH};

/// How many violations have each key.
pub struct Baseline(HashMap<Key, usize>);

/// The focus node, value, source shape, component, path and rule, in Turtle.
///
/// The label of a blank node differs from run to run, so all blank nodes are alike here. Counting then keeps one known
/// violation from standing for two. Messages and severities are left out, so that a shape can be reworded.
#[derive(PartialEq, Eq, Hash)]
struct Key([Option<String>; 6]);

impl Key {
    fn new(terms: [Option<String>; 6]) -> Self {
        Self(terms.map(|term| term.map(|term| if term.starts_with("_:") { "[]".into() } else { term })))
    }

    fn of(violation: &Violation, rule: Option<&String>) -> Self {
        let Violation { focus, value, source, component, path, .. } = violation;
        let terms = [Some(focus), value.as_ref(), Some(source), Some(component), path.as_ref(), rule];
        Self::new(terms.map(Option::<&_>::cloned))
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
            let rule = report.objects(result, &format!("{DC}identifier")).pop().map(in_full);
            let key = Key::new([focus, value, source, component, path.map(|path| path.in_turtle(&in_full)), rule]);
            *counts.entry(key).or_default() += 1;
        }
        Ok(Self(counts))
    }
}

impl Results {
    /// Marks the violations that the baseline has as known.
    pub fn accept(&mut self, Baseline(mut left): Baseline) {
        for finding in self.sections.iter_mut().flat_map(|section| &mut section.findings) {
            // The reports of other tools name no rule.
            finding.is_known = [finding.violation.rule.as_ref(), None].into_iter().any(|rule| {
                let count = left.get_mut(&Key::of(&finding.violation, rule)).filter(|count| **count > 0);
                count.map(|count| *count -= 1).is_some()
            });
        }
        self.gone = Some(left.values().sum());
    }
}
