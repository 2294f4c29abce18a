//! Finds a resource in the Turtle that `convert` has written, without parsing it.
//!
//! That Turtle has a subject alone on its line, then an indented line for each triple, and then an empty line.

use ehri_kg_engine::Question;
use ehri_kg_rdf::{Prefix, RDF, declared_prefixes};
use memchr::memmem;

/// The predicate and object, as they are written, of each triple that is asked about.
pub fn triples(turtle: &[u8], question: &Question) -> Vec<Vec<u8>> {
    let prefixes: Vec<_> = declared_prefixes(prologue(turtle)).collect();
    let predicates = spellings(&question.predicates, &prefixes);
    let is_asked = |triple: &&[u8]| {
        let written = triple.split(|&byte| byte == b' ').next();
        predicates.is_empty() || predicates.iter().any(|predicate| Some(predicate.as_bytes()) == written)
    };
    let mut found = Vec::new();
    for subject in spellings(&question.subjects, &prefixes) {
        let line = format!("\n{subject}\n");
        for at in memmem::find_iter(turtle, &line) {
            let lines = turtle[at + line.len()..].split(|&byte| byte == b'\n');
            let triples = lines.map_while(|line| line.strip_prefix(b"    ")?.split_last_chunk::<2>());
            found.extend(triples.map(|(triple, _end)| triple).filter(is_asked).map(<[u8]>::to_vec));
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The lines before the first predicate, which declare the prefixes.
pub fn prologue(turtle: &[u8]) -> &[u8] {
    &turtle[..memmem::find(turtle, b"\n    ").unwrap_or(turtle.len())]
}

/// Each way in which these IRIs and blank nodes may be written.
fn spellings(iris: &[String], prefixes: &[Prefix]) -> Vec<String> {
    let mut all = Vec::new();
    for iri in iris {
        let prefixed = |prefix: &Prefix| Some(format!("{}{}", prefix.name(), iri.strip_prefix(prefix.namespace())?));
        all.push(if iri.starts_with("_:") { iri.clone() } else { format!("<{iri}>") });
        all.extend(prefixes.iter().filter_map(prefixed));
        all.extend((iri.strip_prefix(RDF) == Some("type")).then(|| "a".into()));
    }
    all.sort_unstable();
    all.dedup();
    all
}
