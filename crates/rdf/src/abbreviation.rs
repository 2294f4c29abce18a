//! Short names for IRIs in text that people read.

use crate::Prefix;

/// `prefix:name` where Turtle, ShEx and SPARQL would all read that without escapes, and otherwise `<iri>`.
pub fn abbreviate(iri: &str, prefixes: &[Prefix]) -> String {
    let is_plain = |name: &str| {
        !name.starts_with('-') && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    };
    Prefix::best_for(iri, prefixes)
        .map(|prefix| (prefix.name().trim_end_matches(':'), &iri[prefix.namespace().len()..]))
        .filter(|(_, name)| is_plain(name))
        .map_or_else(|| format!("<{iri}>"), |(prefix, name)| format!("{prefix}:{name}"))
}
