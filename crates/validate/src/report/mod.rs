//! Results as text, as a SHACL report and as a page.

mod html;
mod text;
mod turtle;

use std::collections::BTreeSet;

use crate::shapes::Violation;

/// The most characters of a value that a person is shown.
const EXCERPT: usize = 160;

fn excerpt(value: &str) -> String {
    value.char_indices().nth(EXCERPT).map_or_else(|| value.into(), |(end, _)| format!("{}…", &value[..end]))
}

/// What is wrong, as the rest of a sentence about a node.
fn complaint(violation: &Violation) -> String {
    format!("{} {}", violation.property.as_deref().unwrap_or("the node"), violation.cause)
}

/// One language's verdict in a few words.
fn tally<'a>(violations: impl IntoIterator<Item = &'a Violation>) -> String {
    let nodes: Vec<_> = violations.into_iter().map(|violation| &violation.focus).collect();
    match nodes.len() {
        0 => "conforms".into(),
        count => format!("{} at {}", counted(count, "violation"), counted(BTreeSet::from_iter(nodes).len(), "node")),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

fn grouped(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}
