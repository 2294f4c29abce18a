//! Counts the nodes of each class, and those of them that have each property.
//!
//! A date or a city is on many pages. Nodes are told apart by a hash, so that each counts once.

use std::collections::BTreeMap;

use oxrdf::Term;
use oxrdf::vocab::rdf;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use crate::graph::{Graph, Id};

/// The subjects of one page, and for each class and property the positions of those that have it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PageCensus {
    subjects: Vec<u64>,
    classes: BTreeMap<String, Vec<u32>>,
    properties: BTreeMap<String, Vec<u32>>,
}

impl PageCensus {
    pub fn of(graph: &Graph) -> Self {
        let rdf_type = graph.id(&rdf::TYPE.into());
        let (mut subjects, mut last, mut found) = (Vec::new(), None, [(); 2].map(|()| BTreeMap::<Id, Vec<u32>>::new()));
        for [subject, predicate, object] in graph.matching([None; 3]) {
            if last.replace(subject) != Some(subject) {
                subjects.push(XxHash3_128::oneshot(graph.term(subject).to_string().as_bytes()) as u64);
            }
            let entry = if Some(predicate) == rdf_type { found[0].entry(object) } else { found[1].entry(predicate) };
            let (positions, position) = (entry.or_default(), subjects.len() as u32 - 1);
            positions.extend((positions.last() != Some(&position)).then_some(position));
        }
        let named = |(id, positions)| match graph.term(id) {
            Term::NamedNode(iri) => Some((iri.as_str().to_owned(), positions)),
            _ => None,
        };
        let [classes, properties] = found.map(|found| found.into_iter().filter_map(named).collect());
        Self { subjects, classes, properties }
    }
}

/// A bit for each node.
type Nodes = Vec<u64>;

#[derive(Default)]
pub struct Census {
    numbers: foldhash::HashMap<u64, usize>,
    classes: BTreeMap<String, Nodes>,
    properties: BTreeMap<String, Nodes>,
}

pub struct Class<'a> {
    pub iri: &'a str,
    pub nodes: usize,
    /// The most often filled first.
    pub properties: Vec<(&'a str, usize)>,
}

impl Census {
    pub fn add(&mut self, page: &PageCensus) {
        let numbers = page.subjects.iter().map(|hash| {
            let next = self.numbers.len();
            *self.numbers.entry(*hash).or_insert(next)
        });
        let numbers: Vec<_> = numbers.collect();
        for (all, found) in [(&mut self.classes, &page.classes), (&mut self.properties, &page.properties)] {
            for (iri, positions) in found {
                let nodes = all.entry(iri.clone()).or_default();
                nodes.resize(self.numbers.len().div_ceil(64), 0);
                positions.iter().map(|&at| numbers[at as usize]).for_each(|node| nodes[node / 64] |= 1 << (node % 64));
            }
        }
    }

    /// The largest first.
    pub fn classes(&self) -> Vec<Class<'_>> {
        let shared =
            |one: &Nodes, other: &Nodes| one.iter().zip(other).map(|(a, b)| (a & b).count_ones() as usize).sum();
        let classes = self.classes.iter().map(|(iri, members)| {
            let counts = self.properties.iter().map(|(iri, nodes)| (iri.as_str(), shared(members, nodes)));
            let mut properties: Vec<(&str, usize)> = counts.filter(|(_, count)| *count > 0).collect();
            properties.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
            Class { iri, nodes: shared(members, members), properties }
        });
        let mut classes: Vec<_> = classes.collect();
        classes.sort_by_key(|class| std::cmp::Reverse(class.nodes));
        classes
    }
}
