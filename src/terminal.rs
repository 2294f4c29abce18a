//! Text and RDF terms as a terminal shows them.

use ehri_kg_rdf::{Prefix, abbreviate};
use oxrdf::TermRef;

/// One line, with no character that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "↵").replace(['\n', '\r'], "↵").replace('\t', " ").replace(char::is_control, "\u{FFFD}")
}

/// An IRI with its prefix, or a literal's text with its language.
pub fn term(term: TermRef, prefixes: &[Prefix]) -> String {
    printable(&match term {
        TermRef::NamedNode(iri) => abbreviate(iri.as_str(), prefixes),
        TermRef::Literal(literal) => match literal.language() {
            Some(language) => format!("{} @{language}", literal.value()),
            None => literal.value().into(),
        },
        other => other.to_string(),
    })
}
