//! Sums a patch up by class and by property.

use std::collections::BTreeMap;

use ehri_kg_io::Result;
use foldhash::{HashMap, HashSet};

use crate::quad::{RDF_TYPE, hash, quads};
use crate::{Input, Operation, Patch, Quad};

/// The subjects of this many rows are held in memory at a time.
const ROWS_AT_ONCE: u64 = 1 << 22;

#[derive(Debug, Default, Clone, Copy)]
pub struct Counts {
    pub added: u64,
    pub removed: u64,
}

impl Counts {
    pub fn of(operation: Operation, count: u64) -> Self {
        match operation {
            Operation::Add => Self { added: count, removed: 0 },
            Operation::Delete => Self { added: 0, removed: count },
        }
    }

    pub fn sum(self) -> u64 {
        self.added + self.removed
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} triple(s) added, {} removed", self.added, self.removed)
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        all.for_each(|counts| sum += counts);
        sum
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.added += other.added;
        self.removed += other.removed;
    }
}

/// Terms are as in N-Triples.
#[derive(Default)]
pub struct Summary {
    pub total: Counts,
    /// A triple counts for each class that its subject has, before or after. `None` is for subjects without one.
    pub classes: BTreeMap<Option<String>, Counts>,
    pub properties: BTreeMap<String, Counts>,
    /// For each property, the first quad that was removed and the first that was added.
    pub examples: BTreeMap<String, [Option<String>; 2]>,
}

/// The hash of the subject, and the class, if the quad gives one.
fn class_in(quad: Quad<'_>) -> Option<(u128, &str)> {
    let [subject, predicate, object, _] = quad.terms();
    (predicate == RDF_TYPE).then(|| (hash(subject), object))
}

impl Summary {
    /// `graph` says what classes the subjects have. It may be from before the patch or from after it.
    pub fn new(patch: &Patch, mut graph: Option<&mut Input>) -> Result<Self> {
        let mut summary = Self::default();
        let rows = patch.for_each(|operation, quad| {
            let ([_, property, ..], counts) = (quad.terms(), Counts::of(operation, 1));
            summary.total += counts;
            *summary.properties.entry(property.into()).or_default() += counts;
            let examples = summary.examples.entry(property.into()).or_default();
            examples[operation as usize].get_or_insert_with(|| quad.0.into());
            Ok(())
        })?;
        let shares = u128::from(rows.div_ceil(ROWS_AT_ONCE));
        for share in 0..shares {
            summary.add_classes(patch, graph.as_deref_mut(), |subject| subject % shares == share)?;
        }
        Ok(summary)
    }

    fn add_classes(&mut self, patch: &Patch, graph: Option<&mut Input>, is_due: impl Fn(u128) -> bool) -> Result<()> {
        let mut subjects = HashMap::<u128, Counts>::default();
        patch.for_each(|operation, quad| {
            if let Some(subject) = Some(hash(quad.terms()[0])).filter(|&subject| is_due(subject)) {
                *subjects.entry(subject).or_default() += Counts::of(operation, 1);
            }
            Ok(())
        })?;
        let mut counted = HashSet::default();
        let mut count = |quad: Quad| {
            if let Some((subject, class)) = class_in(quad)
                && let Some(&counts) = subjects.get(&subject)
                && counted.insert((subject, hash(class)))
            {
                *self.classes.entry(Some(class.into())).or_default() += counts;
            }
            Ok(())
        };
        patch.for_each(|_, quad| count(quad))?;
        if let Some(graph) = graph {
            let is_relevant = |quad: &Quad| class_in(*quad).is_some_and(|(subject, _)| subjects.contains_key(&subject));
            let relevant = |text: String| quads(&text).filter(is_relevant).map(|quad| quad.0.to_owned()).collect();
            graph.read(|_| true, relevant, |_, lines: Vec<_>| lines.iter().try_for_each(|line| count(Quad(line))))?;
        }
        for (subject, _) in counted {
            subjects.remove(&subject);
        }
        subjects.into_values().for_each(|counts| *self.classes.entry(None).or_default() += counts);
        Ok(())
    }
}
