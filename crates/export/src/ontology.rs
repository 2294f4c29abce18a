//! Finds the terms that a mapping takes from an ontology which does not have them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use ehri_kg_engine::outline::{Kind, Outline};
use ehri_kg_engine::{Diagnostic, Severity, read_rdf_file, suggest};
use ehri_kg_rdf::abbreviate;
use oxrdf::vocab::rdf;
use oxrdf::{NamedOrBlankNode, Term};

use crate::pattern::{constant_iri, is_type};

const ONTOLOGY: &str = "http://www.w3.org/2002/07/owl#Ontology";

/// For each namespace, the file that defines it and the names in it.
pub struct Ontologies(BTreeMap<String, (String, BTreeSet<String>)>);

fn split(iri: &str) -> (&str, &str) {
    iri.split_at(iri.rfind(['#', '/']).map_or(0, |at| at + 1))
}

impl Ontologies {
    pub fn read(paths: &[PathBuf]) -> Result<Self, String> {
        let mut all = BTreeMap::<String, (String, BTreeSet<String>)>::new();
        for path in paths {
            let (mut own, mut defined) = (Vec::new(), BTreeMap::<String, BTreeSet<String>>::new());
            read_rdf_file(path, &mut |triple| match (triple.subject, triple.object) {
                (NamedOrBlankNode::NamedNode(subject), Term::NamedNode(class)) if triple.predicate == rdf::TYPE => {
                    let (namespace, name) = split(subject.as_str());
                    match class.as_str() {
                        ONTOLOGY => own.push(subject.as_str().trim_end_matches(['#', '/']).to_owned()),
                        _ => drop(defined.entry(namespace.into()).or_default().insert(name.into())),
                    }
                }
                _ => {}
            })?;
            // An ontology also declares the few terms that it borrows, which says nothing of their namespaces.
            let is_own = |namespace: &str| own.iter().any(|iri| iri == namespace.trim_end_matches(['#', '/']));
            let largest = defined.iter().max_by_key(|(_, names)| names.len()).map(|(namespace, _)| namespace.clone());
            let largest = largest.ok_or_else(|| format!("{} defines no class or property", path.display()))?;
            let has_own = defined.keys().any(|namespace| is_own(namespace));
            for (namespace, names) in defined {
                if is_own(&namespace) || !has_own && namespace == largest {
                    all.entry(namespace)
                        .or_insert_with(|| (path.display().to_string(), BTreeSet::new()))
                        .1
                        .extend(names);
                }
            }
        }
        Ok(Self(all))
    }

    /// An error for each use of a term that is in one of the namespaces, and not defined there.
    pub fn check(&self, outline: &Outline) -> Vec<Diagnostic> {
        let statements = outline.rules.iter().flat_map(|rule| &rule.statements);
        let errors = statements.flat_map(|statement| {
            let object = match &statement.object.kind {
                Kind::Typed(datatype) => Some(("datatype", datatype.clone())),
                _ => {
                    constant_iri(&statement.object).map(|iri| (if is_type(statement) { "class" } else { "term" }, iri))
                }
            };
            [("property", statement.predicate.clone())].into_iter().chain(object).filter_map(|(role, iri)| {
                let (namespace, name) = split(&iri);
                let (file, names) = self.0.get(namespace).filter(|(_, names)| !names.contains(name))?;
                let (term, advice) =
                    (abbreviate(&iri, &outline.prefixes), suggest(name, names.iter().map(String::as_str)));
                let message = format!("{file} has no {role} {term}{advice}");
                Some(Diagnostic { severity: Severity::Error, message, place: Some(statement.place.clone()) })
            })
        });
        errors.collect()
    }
}
