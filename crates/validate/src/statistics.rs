//! Counts the instances of each class, and how many of them have each property.

use std::cmp::Reverse;

use ehri_kg_graph::{Graph, Id, Kind, Part};
use foldhash::HashMap;
use oxrdf::vocab::rdf;

/// The classes, the largest first.
#[derive(Default)]
pub struct Statistics(pub(crate) Vec<ClassStatistics>);

pub struct ClassStatistics {
    pub iri: String,
    pub nodes: usize,
    /// Each with the number of instances that have it, the largest first.
    pub properties: Vec<(String, usize)>,
}

impl Statistics {
    /// Of the nodes to which one of the parts gives a class. Their properties may come from anywhere in the graph.
    pub fn of(graph: &Graph, parts: &[Part]) -> Self {
        let Some(rdf_type) = graph.id(rdf::TYPE) else { return Self::default() };
        let mut counts = HashMap::<Id, (usize, HashMap<Id, usize>)>::default();
        for triple @ [node, _, class] in graph.matching([None, Some(rdf_type), None]) {
            if graph.kind(class) == Kind::Iri && parts.iter().any(|part| part.contains(triple)) {
                let (nodes, properties) = counts.entry(class).or_default();
                *nodes += 1;
                for same in graph.outgoing(node).chunk_by(|one, other| one[0] == other[0]) {
                    *properties.entry(same[0][0]).or_default() += 1;
                }
            }
        }
        let classes = counts.into_iter().map(|(class, (nodes, properties))| {
            let fields = properties.into_iter().filter(|(property, _)| *property != rdf_type);
            let mut properties: Vec<_> =
                fields.map(|(property, count)| (graph.text(property).to_owned(), count)).collect();
            properties.sort_by_cached_key(|(iri, count)| (Reverse(*count), iri.clone()));
            ClassStatistics { iri: graph.text(class).into(), nodes, properties }
        });
        let mut classes: Vec<_> = classes.collect();
        classes.sort_by_cached_key(|class| (Reverse(class.nodes), class.iri.clone()));
        Self(classes)
    }
}
