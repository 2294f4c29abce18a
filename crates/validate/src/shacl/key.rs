//! Tells a constraint from the others of its kind, in a way that lasts from one run to the next. A report alone cannot:
//! it gives a blank node for a shape with no name, and does not say which `sh:class` or `sh:or` has failed.

use std::collections::HashSet;

use ehri_kg_graph::Id;
use ehri_kg_io::Checksum;

use super::document::Document;

/// These may change without making it another constraint.
const WORDING: [&str; 5] = ["message", "severity", "name", "description", "order"];

/// For a constraint of `shape` with these arguments. Of an unnamed argument, all that it holds counts.
pub fn key(document: &Document, shape: Id, arguments: impl IntoIterator<Item = Id>) -> String {
    let (graph, mut seen, mut pending) = (&document.graph, HashSet::new(), Vec::from_iter(arguments));
    let text = |id| if document.is_blank(id) { "" } else { graph.text(id) };
    let mut facts: Vec<_> = pending.iter().map(|argument| ("", text(*argument))).collect();
    while let Some(node) = pending.pop() {
        if document.is_blank(node) && seen.insert(node) {
            let is_wording = |predicate| document.local_name(predicate).is_some_and(|name| WORDING.contains(&name));
            for &[predicate, object] in graph.outgoing(node).iter().filter(|[predicate, _]| !is_wording(*predicate)) {
                facts.push((text(predicate), text(object)));
                pending.push(object);
            }
        }
    }
    facts.sort_unstable();
    let mut checksum = Checksum::default();
    checksum.add(document.nearest_named(shape).map_or("", text).as_bytes());
    facts.iter().for_each(|(predicate, object)| checksum.add(format!("\n{predicate} {object}").as_bytes()));
    checksum.finish()
}
