//! Condenses a tally to one finding for each path.

use std::collections::BTreeMap;

use crate::compare::{Expectation, Misfits, Sightings, Tally};
use crate::names::{shown, step};
use crate::types::Types;

/// How alike two names must be, from 0 to 1, to pass for a rename.
const NEAR: f64 = 0.6;

/// One path at which the data has drifted. It prints as one line.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    path: String,
    change: String,
    expected: String,
    found: String,
    count: u64,
    first: String,
    /// Whether a mapping reads this path, and it has vanished or now holds another type than null.
    pub breaks_mapping: bool,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { path, change, expected, found, count, first, .. } = self;
        let times = if *count == 1 { "time" } else { "times" };
        write!(f, "{path}: {change}: expected {expected}, found {found} ({count} {times}, first at {first})")
    }
}

impl Finding {
    fn new(path: String, change: &str, expected: Types, sightings: &Sightings) -> Self {
        Self {
            path,
            change: change.into(),
            expected: expected.to_string(),
            found: sightings.types.to_string(),
            count: sightings.count,
            first: sightings.first.clone(),
            breaks_mapping: false,
        }
    }
}

impl Expectation {
    /// In the order of their paths.
    pub fn findings(&self, tally: &Tally) -> Vec<Finding> {
        let (mut findings, mut renamed) = (Vec::new(), BTreeMap::new());
        for (&at, misfits) in &tally.misfits {
            let (path, renames) = (&self.parts[at].path, self.renames(at, misfits, tally));
            for (key, sightings) in &misfits.new {
                match renames.get(key.as_str()) {
                    Some(&field) => drop(renamed.insert(field, (key, sightings))),
                    None => findings.push(Finding::new(path.clone() + &step(key), "new field", Types::NONE, sightings)),
                }
            }
            if misfits.more_new.count > 0 {
                findings.push(Finding::new(format!("{path}.*"), "more new fields", Types::NONE, &misfits.more_new));
            }
        }
        let none = Misfits::default();
        for (at, part) in self.parts.iter().enumerate() {
            let Misfits { wrong, missing, .. } = tally.misfits.get(&at).unwrap_or(&none);
            let finding = |change: &str, sightings| Finding::new(part.path.clone(), change, part.types, sightings);
            let mut finding = match (renamed.get(&at), wrong.count > 0, missing.count > 0) {
                (Some((key, sightings)), false, _) => {
                    finding(&format!("likely renamed to `{}`", shown(key)), sightings)
                }
                (_, true, false) => finding("new type", wrong),
                (_, false, true) => finding("missing", missing),
                (_, true, true) => Finding {
                    found: format!("{} or nothing", wrong.types),
                    count: wrong.count + missing.count,
                    ..finding("new type, or missing", wrong)
                },
                (None, false, false) => continue,
            };
            let has_vanished = renamed.contains_key(&at) || missing.count > 0 && tally.present[at] == 0;
            finding.breaks_mapping = part.is_read && (has_vanished || wrong.types.without(Types::NULL) != Types::NONE);
            findings.push(finding);
        }
        findings.sort();
        findings
    }

    /// Pairs new keys of an object with its fields that are gone, the most alike first.
    fn renames<'m>(&self, object: usize, misfits: &'m Misfits, tally: &Tally) -> BTreeMap<&'m str, usize> {
        let mut pairs = Vec::new();
        for &field in &self.parts[object].fields {
            let own = tally.misfits.get(&field);
            let is_missing = own.is_some_and(|own| own.missing.count > 0);
            // A field that also has a new type needs its line for that.
            if (is_missing || tally.present[field] == 0) && own.is_none_or(|own| own.wrong.count == 0) {
                let scored =
                    misfits.new.keys().map(|key| (likeness(&self.parts[field].name, key), is_missing, field, key));
                pairs.extend(scored.filter(|(score, ..)| *score >= NEAR));
            }
        }
        pairs.sort_by(|a, b| b.1.cmp(&a.1).then(b.0.total_cmp(&a.0)));
        let mut renames = BTreeMap::new();
        for (_, _, field, key) in pairs {
            if !renames.values().any(|taken| *taken == field) {
                renames.entry(key.as_str()).or_insert(field);
            }
        }
        renames
    }
}

/// Case and separators do not count, and a name that starts or ends the other, as `name` does `fullName`, is near it.
fn likeness(a: &str, b: &str) -> f64 {
    let fold = |name: &str| name.chars().filter(|c| c.is_alphanumeric()).take(100).collect::<String>().to_lowercase();
    let mut names = [fold(a), fold(b)];
    names.sort_by_key(String::len);
    let [short, long] = names;
    let is_part = short.len() >= 3 && (long.starts_with(&short) || long.ends_with(&short));
    strsim::normalized_damerau_levenshtein(&short, &long).max(if is_part { NEAR } else { 0.0 })
}
