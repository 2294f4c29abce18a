//! The verdicts of a run, grouped for reading.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use ehri_kg_rdf::Prefix;

use crate::run::Job;
use crate::verdict::{Language, Verdict, Violation};

pub struct Results {
    pub(crate) sections: Vec<Section>,
    /// The properties that no shape mentions, each with its number of triples.
    pub(crate) unmentioned: Vec<(String, usize)>,
    pub(crate) prefixes: Vec<Prefix>,
    /// Reasons to think that the verdict says less than it seems to. The reports repeat them.
    pub warnings: Vec<String>,
    pub(crate) source: String,
    /// In UTC, as an `xsd:dateTime`.
    pub(crate) date: String,
    /// If there is a baseline, how many of its violations were not found again.
    pub(crate) gone: Option<usize>,
}

/// The results of one job.
pub struct Section {
    pub name: String,
    pub triples: usize,
    /// Whether every verdict came from the cache.
    pub is_unchanged: bool,
    pub totals: BTreeMap<Language, Total>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy)]
pub struct Total {
    pub violations: usize,
    pub nodes: usize,
}

/// A violation to report.
pub struct Finding {
    pub language: Language,
    pub violation: Violation,
    /// Whether the baseline has it.
    pub is_known: bool,
}

impl Total {
    pub fn of<'a>(violations: impl IntoIterator<Item = &'a Violation>) -> Self {
        let nodes: Vec<_> = violations.into_iter().map(|violation| &violation.focus).collect();
        Self { violations: nodes.len(), nodes: HashSet::<_>::from_iter(nodes).len() }
    }
}

impl Results {
    pub fn conforms(&self) -> bool {
        self.findings().next().is_none()
    }

    /// Whether there is a violation that no baseline accepts.
    pub fn has_new_violations(&self) -> bool {
        self.findings().any(|finding| !finding.is_known)
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.sections.iter().flat_map(|section| &section.findings)
    }
}

impl Section {
    /// Both languages usually find the same fault, and SHACL names its cause more exactly. So a violation of ShEx is
    /// left out where SHACL has one for the same node and property, or for the same node if either has no property.
    pub fn new(job: &Job, verdicts: BTreeMap<Language, Verdict>, is_unchanged: bool) -> Self {
        let totals = verdicts.iter().map(|(language, verdict)| (*language, Total::of(&verdict.violations))).collect();
        let shacl =
            verdicts.get(&Language::Shacl).filter(|_| verdicts.len() > 1).into_iter().flat_map(|it| &it.violations);
        let mut failed = HashMap::<String, HashSet<Option<String>>>::new();
        for violation in shacl {
            failed.entry(violation.focus.clone()).or_default().insert(violation.path.clone());
        }
        let all = verdicts.into_iter().flat_map(|(language, verdict)| {
            verdict.violations.into_iter().map(move |violation| Finding { language, violation, is_known: false })
        });
        let findings = all.filter(|Finding { language, violation, .. }| {
            let covers = |paths: &HashSet<_>| {
                violation.path.is_none() || paths.contains(&None) || paths.contains(&violation.path)
            };
            *language == Language::Shacl || !failed.get(&violation.focus).is_some_and(covers)
        });
        Self { name: job.name.clone(), triples: job.triples, is_unchanged, totals, findings: findings.collect() }
    }

    /// The findings that no baseline accepts, by shape, property and cause, the largest group first.
    pub fn groups(&self) -> Vec<(Language, Vec<&Violation>)> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for Finding { language, violation, .. } in self.findings.iter().filter(|finding| !finding.is_known) {
            groups
                .entry((*language, &violation.shape, &violation.property, &violation.cause))
                .or_default()
                .push(violation);
        }
        let mut groups: Vec<_> = groups.into_iter().map(|((language, ..), members)| (language, members)).collect();
        groups.sort_by_key(|(_, members)| Reverse(members.len()));
        groups
    }
}
