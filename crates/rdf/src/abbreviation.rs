//! Short names for IRIs in text that people read.

use crate::{Prefix, RDF, XSD};

/// `prefixes`, and `rdf:`, `rdfs:`, `xsd:` and `owl:`, which everyone expects. Of two with one name, the first stays.
pub fn with_standard_prefixes<'a>(prefixes: impl IntoIterator<Item = &'a Prefix>) -> Vec<Prefix> {
    let (rdfs, owl) = ("http://www.w3.org/2000/01/rdf-schema#", "http://www.w3.org/2002/07/owl#");
    let standard = [("rdf:", RDF), ("rdfs:", rdfs), ("xsd:", XSD), ("owl:", owl)];
    let mut kept: Vec<Prefix> = Vec::new();
    for prefix in
        prefixes.into_iter().cloned().chain(standard.into_iter().filter_map(|(name, iri)| Prefix::new(name, iri)))
    {
        kept.extend(kept.iter().all(|known| known.name() != prefix.name()).then_some(prefix));
    }
    kept
}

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
