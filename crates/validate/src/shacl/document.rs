//! A graph in SHACL's vocabulary, which holds shapes or a report.

use std::collections::HashSet;

use ehri_kg_graph::{Builder, Document as Source, Graph, Id, Kind};
use ehri_kg_io::{File, Result};
use ehri_kg_rdf::base_iri;
use oxrdf::vocab::{rdf, rdfs, xsd};

use crate::SH;
use crate::imports::{Imports, Prepare};
use crate::terms::show;

pub const OWL_IMPORTS: &str = "http://www.w3.org/2002/07/owl#imports";
const OWL_VERSION_IRI: &str = "http://www.w3.org/2002/07/owl#versionIRI";
/// How far up a message looks for a shape with a name.
const MAX_ENCLOSING: usize = 200;

pub struct Document {
    pub graph: Graph,
}

/// A file of shapes with all that it imports.
pub struct Closure {
    pub document: Document,
    pub files: Vec<File>,
    /// The imports that are neither local files nor described by one of the files.
    pub unread: Vec<String>,
}

impl Closure {
    pub fn of(file: &File, prepare: Prepare) -> Result<Self> {
        let (mut imports, mut remote, mut next) = (Imports::of(file, prepare), Vec::new(), 0);
        while next < imports.files.len() {
            let one = Document::parse(&imports.files[next..=next])?;
            for &[_, imported] in one.pairs(OWL_IMPORTS) {
                let iri = one.graph.text(imported);
                if !imports.add(iri, next, &[])? {
                    remote.push(iri.to_owned());
                }
            }
            next += 1;
        }
        let document = Document::parse(&imports.files)?;
        let is_described = |id| {
            !document.graph.outgoing(id).is_empty() || document.pairs(OWL_VERSION_IRI).iter().any(|pair| pair[1] == id)
        };
        // SHACL's own vocabulary adds no rule.
        let is_shacl = |iri: &str| iri.trim_end_matches('#') == SH.trim_end_matches('#');
        remote.retain(|iri| !is_shacl(iri) && !document.graph.iri(iri).is_some_and(is_described));
        remote.sort();
        remote.dedup();
        Ok(Self { document, files: imports.files, unread: remote })
    }
}

impl Document {
    pub fn parse(files: &[File]) -> Result<Self> {
        let mut builder = Builder::in_memory();
        for file in files {
            let location = file.location();
            let (name, base_iri) = (&location.to_string(), &base_iri(&location));
            builder.read(Source { name, base_iri, text: file.content.as_bytes() })?;
        }
        Ok(Self { graph: builder.finish() })
    }

    pub fn pairs(&self, predicate: &str) -> &[[Id; 2]] {
        self.graph.iri(predicate).map_or(&[], |predicate| self.graph.pairs(predicate))
    }

    pub fn objects(&self, subject: Id, predicate: &str) -> Vec<Id> {
        self.graph.iri(predicate).into_iter().flat_map(|predicate| self.graph.objects(subject, predicate)).collect()
    }

    /// The values of `sh:name`.
    pub fn values(&self, subject: Id, name: &str) -> Vec<Id> {
        self.objects(subject, &format!("{SH}{name}"))
    }

    pub fn value(&self, subject: Id, name: &str) -> Option<Id> {
        self.values(subject, name).first().copied()
    }

    pub fn is_true(&self, subject: Id, name: &str) -> bool {
        self.value(subject, name).is_some_and(|value| matches!(self.graph.text(value), "true" | "1"))
    }

    /// `minCount` for `sh:minCount`.
    pub fn local_name(&self, id: Id) -> Option<&str> {
        self.graph.text(id).strip_prefix(SH).filter(|_| self.is_iri(id))
    }

    pub fn is_iri(&self, id: Id) -> bool {
        self.graph.kind(id) == Kind::Iri
    }

    pub fn is_blank(&self, id: Id) -> bool {
        self.graph.kind(id) == Kind::Blank
    }

    pub fn is_literal(&self, id: Id) -> bool {
        self.graph.kind(id).is_literal()
    }

    /// The lexical form of a literal with this datatype.
    pub fn typed(&self, id: Id, datatype: oxrdf::NamedNodeRef) -> Option<&str> {
        let wanted = if datatype == xsd::STRING { Kind::Plain } else { Kind::Typed(datatype.as_str()) };
        (self.graph.kind(id) == wanted).then(|| self.graph.text(id))
    }

    /// The members, if `head` starts a well-formed list.
    pub fn list(&self, mut head: Id) -> Option<Vec<Id>> {
        let (mut members, mut seen) = (Vec::new(), HashSet::new());
        while self.graph.term(head) != rdf::NIL.into() {
            let [first, rest] = [rdf::FIRST, rdf::REST].map(|link| self.objects(head, link.as_str()));
            let (&[first], &[rest]) = (&first[..], &rest[..]) else { return None };
            if !seen.insert(head) {
                return None;
            }
            members.push(first);
            head = rest;
        }
        Some(members)
    }

    /// The instances of a class and of its subclasses, in ascending order.
    pub fn instances(&self, class: &str) -> Vec<Id> {
        let classes = self.graph.iri(class).map(|class| with_subclasses(&self.graph, class)).unwrap_or_default();
        let typed = self.pairs(rdf::TYPE.as_str()).iter().filter(|[_, class]| classes.binary_search(class).is_ok());
        let mut instances: Vec<_> = typed.map(|[instance, _]| *instance).collect();
        instances.dedup();
        instances
    }

    pub fn show(&self, id: Id) -> String {
        show(self.graph.term(id), self.graph.prefixes())
    }

    /// `node`, or else the nearest named shape that holds it.
    pub fn nearest_named(&self, node: Id) -> Option<Id> {
        let holder = |node: &Id| self.graph.incoming(*node).first().map(|[_, holder]| *holder);
        std::iter::successors(Some(node), holder).take(MAX_ENCLOSING).find(|node| self.is_iri(*node))
    }

    /// The same, for a message.
    pub fn enclosing_shape(&self, node: Id) -> String {
        self.nearest_named(node).map_or_else(|| "a shape with no name".into(), |node| self.show(node))
    }
}

/// In ascending order.
pub fn with_subclasses(graph: &Graph, class: Id) -> Vec<Id> {
    let (mut classes, mut pending) = (HashSet::from([class]), vec![class]);
    while let Some((class, subclass_of)) = pending.pop().zip(graph.id(rdfs::SUB_CLASS_OF)) {
        pending.extend(graph.subjects(subclass_of, class).filter(|subclass| classes.insert(*subclass)));
    }
    let mut classes = Vec::from_iter(classes);
    classes.sort_unstable();
    classes
}
