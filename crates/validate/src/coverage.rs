//! Says what the shapes leave unchecked: a whole graph, or some of its properties.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ehri_kg_graph::{Graph, Id, Part};
use oxrdf::vocab::rdf;

use crate::run::Job;
use crate::shapes::Shapes;

const EXAMPLES: usize = 3;

/// Why shapes reached no node. "Conforms" would then be true of any data, so there is no verdict.
pub fn nothing_checked(name: &str, shapes: &Shapes, graph: &Graph, part: Option<Part>) -> String {
    let typed = graph.id(rdf::TYPE).into_iter().flat_map(|rdf_type| graph.matching([None, Some(rdf_type), None]));
    let own = typed.filter(|triple| part.is_none_or(|part| part.contains(*triple)));
    let classes: BTreeSet<Id> = own.map(|[.., class]| class).collect();
    let classes: BTreeSet<_> = classes.into_iter().map(|class| graph.term(class).to_string()).collect();
    let targets = some_of(&shapes.engine.targets());
    let cause = if part.map_or(graph.is_empty(), |part| part.is_empty()) {
        "the data has no triples".into()
    } else if classes.is_empty() {
        format!("they look for {targets}, and no node of the data has a class")
    } else {
        format!("they look for {targets}, and the data has nodes of {}", some_of(&classes))
    };
    let (language, file) = (shapes.engine.language(), shapes.name());
    format!("{name}: the {language} shapes in {file} apply to no node, so nothing was checked: {cause}")
}

fn some_of(all: &BTreeSet<String>) -> String {
    let examples = all.iter().take(EXAMPLES).map(String::as_str).collect::<Vec<_>>().join(", ");
    match all.len().saturating_sub(EXAMPLES) {
        0 => examples,
        more => format!("{examples} and {more} more"),
    }
}

/// The properties of the jobs' data that none of their shapes mentions, each with its number of triples, the most
/// used first. `rdf:type` is left out, since nearly all shapes rely on it.
pub fn unmentioned(graph: &Graph, jobs: &[Job]) -> Vec<(String, usize)> {
    let mentioned = jobs.iter().flat_map(|job| &job.shapes).flat_map(|shapes| &shapes.mentioned);
    let mentioned: BTreeSet<Id> = mentioned.filter_map(|iri| graph.iri(iri)).chain(graph.id(rdf::TYPE)).collect();
    let parts: Option<Vec<Part>> = jobs.iter().map(|job| job.part).collect();
    let count = |predicate: Id| match &parts {
        None => graph.pairs(predicate).len(),
        Some(parts) => {
            let triples = graph.matching([None, Some(predicate), None]);
            triples.filter(|triple| parts.iter().any(|part| part.contains(*triple))).count()
        }
    };
    let used: foldhash::HashSet<Id> = match &parts {
        None => graph.predicates().iter().map(|predicate| predicate.id).collect(),
        Some(parts) => parts.iter().flat_map(Part::predicates).collect(),
    };
    let unmentioned = used.into_iter().filter(|predicate| !mentioned.contains(predicate));
    let mut counted: Vec<_> =
        unmentioned.map(|predicate| (graph.text(predicate).to_owned(), count(predicate))).collect();
    counted.sort_by_cached_key(|(iri, count)| (Reverse(*count), iri.clone()));
    counted
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{graph, shacl, verdict};

    #[test]
    fn the_message_sets_the_targets_beside_what_the_data_has() {
        let shapes = shacl(":S sh:targetClass <urn:T> ; sh:nodeKind sh:IRI .");
        for (data, expected) in [
            ("", "the data has no triples"),
            (":a :p 1 .", "they look for sh:targetClass <urn:T>, and no node of the data has a class"),
            (":a a <urn:A>, <urn:B>, <urn:C>, <urn:D> .", "has nodes of <urn:A>, <urn:B>, <urn:C> and 1 more"),
        ] {
            assert!(verdict(&shapes, data).is_vacuous());
            let message = nothing_checked("data.ttl", &shapes, &graph(data), None);
            assert!(message.ends_with(expected), "{message}");
        }
    }
}
