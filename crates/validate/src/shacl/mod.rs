//! [SHACL](https://www.w3.org/TR/shacl/), both Core and SPARQL.

mod check;
mod compile;
mod component;
pub mod document;
mod key;
pub mod path;
mod pre_binding;
mod sparql;
mod syntax_rules;
mod violation;

use std::collections::{BTreeMap, BTreeSet};

use ehri_kg_graph::{Id, Part};
use ehri_kg_io::{Error, File, Result};
use ehri_kg_rdf::Prefix;
use oxrdf::vocab::rdfs;
use rayon::prelude::*;

use self::check::Checker;
use self::compile::compile;
use self::document::{Closure, Document};
use self::violation::Writer;
use crate::SH;
use crate::data::Data;
use crate::imports::Prepare;
use crate::shapes::Engine;
use crate::terms::Terms;
use crate::typing::{Flags, Goal};
use crate::verdict::{Language, Verdict};

/// How many focus nodes are checked together. Their triples stay in the cache from one property to the next.
const BATCH: usize = 256;
const TARGETS: [&str; 4] = ["targetClass", "targetNode", "targetSubjectsOf", "targetObjectsOf"];
const OWL_CLASS: &str = "http://www.w3.org/2002/07/owl#Class";

pub struct Shacl {
    document: Document,
    files: Vec<File>,
    /// The imports that were not followed.
    unread: Vec<String>,
    /// The shapes that have targets, each with the kind and the value of every target.
    targeted: BTreeMap<Id, Vec<(&'static str, Id)>>,
}

impl Shacl {
    pub fn new(file: &File, prepare: Prepare) -> Result<Self> {
        let Closure { document, files, unread } = Closure::of(file, prepare)?;
        let in_file = |cause: &dyn ToString| Error::Usage(format!("{}: {}", file.name, cause.to_string()));
        syntax_rules::check(&document).map_err(|cause| in_file(&cause))?;
        let targeted = targeted_shapes(&document);
        if targeted.is_empty() {
            let unread: String = unread.iter().map(|iri| format!("; the import <{iri}> is not fetched")).collect();
            return Err(in_file(&format!("it has no SHACL shape with a target, so it would check nothing{unread}")));
        }
        Ok(Self { document, files, unread, targeted })
    }
}

fn targeted_shapes(document: &Document) -> BTreeMap<Id, Vec<(&'static str, Id)>> {
    let mut targeted = BTreeMap::<_, Vec<_>>::new();
    for kind in TARGETS {
        for &[shape, value] in document.pairs(&format!("{SH}{kind}")) {
            targeted.entry(shape).or_default().push((kind, value));
        }
    }
    // A shape that is a class targets its own instances.
    let instances = |classes: [&str; 2]| BTreeSet::from_iter(classes.into_iter().flat_map(|it| document.instances(it)));
    let mut shapes = instances([&format!("{SH}NodeShape"), &format!("{SH}PropertyShape")]);
    shapes.extend(document.pairs(&format!("{SH}property")).iter().map(|[shape, _]| *shape));
    for &shape in shapes.intersection(&instances([rdfs::CLASS.as_str(), OWL_CLASS])) {
        targeted.entry(shape).or_default().push(("targetClass", shape));
    }
    targeted
}

impl Engine for Shacl {
    fn language(&self) -> Language {
        Language::Shacl
    }

    fn files(&self) -> &[File] {
        &self.files
    }

    fn prefixes(&self) -> &[Prefix] {
        self.document.graph.prefixes()
    }

    fn targets(&self) -> BTreeSet<String> {
        let targets = self.targeted.values().flatten();
        targets.map(|(kind, value)| format!("sh:{kind} {}", self.document.graph.term(*value))).collect()
    }

    fn warnings(&self) -> Vec<String> {
        let unread = |iri| format!("the import <{iri}> is not fetched, so any rules in it are not checked");
        let used = ["node", "not", "qualifiedValueShape"].map(|name| self.document.pairs(&format!("{SH}{name}")));
        let used = BTreeSet::from_iter(used.into_iter().flatten().map(|[_, shape]| *shape));
        let empty =
            used.into_iter().filter(|it| self.document.is_iri(*it) && self.document.graph.outgoing(*it).is_empty());
        let empty =
            empty.map(|it| format!("the shape {} is defined nowhere, so every node has it", self.document.show(it)));
        self.unread.iter().map(unread).chain(empty).collect()
    }

    fn is_repeatable(&self) -> bool {
        sparql::is_repeatable(&self.document)
    }

    fn name_terms(&self, terms: &mut Terms) -> Result<()> {
        compile(self, terms).map(drop)
    }

    fn validate<'g>(&self, mut terms: Terms<'g>, part: Option<Part<'g>>) -> Result<Verdict> {
        let program = compile(self, &mut terms)?;
        let (data, mut verdict) = (Data::new(terms, part), Verdict::default());
        let checker = Checker::new(&program, &data);
        for (at, shape) in program.shapes.iter().enumerate().take(self.targeted.len()) {
            let nodes = data.focus_nodes(&shape.targets);
            match self.document.is_true(shape.node, "deactivated") {
                true => verdict.deactivated += data.count_present(&nodes),
                false => verdict.checked += data.count_present(&nodes),
            }
            let writer = Writer { document: &self.document, terms: &data.terms, program: &program, root: shape };
            let reported = Flags::new(program.shapes.len(), data.terms.count());
            verdict.violations.par_extend(nodes.par_chunks(BATCH).flat_map_iter(|nodes| {
                let goals = nodes.iter().map(|&node| Goal { node, shape: at, scope: data.scope_of_focus() });
                let mut found = Vec::new();
                checker.report(goals.collect(), &reported, &mut |goal, constraint, fault| {
                    found.push(writer.violation(goal, constraint, fault));
                });
                found
            }));
        }
        data.outcome().map(|()| verdict)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{shacl, violations};

    #[test]
    fn lengths_count_characters_also_inside_another_constraint() {
        let shapes = shacl(":S sh:targetSubjectsOf :p ; sh:property [ sh:path :p ; sh:or ( [ sh:maxLength 4 ] ) ] .");
        assert_eq!(violations(&shapes, ":a :p 'Łódź' . :b :p 'Praha' ."), ["b :p has none of the allowed forms"]);
    }

    #[test]
    fn a_violation_has_its_path_in_turtle_and_the_shapes_message() {
        let shapes = shacl(
            ":S sh:targetNode :a ; sh:property [ sh:path ( :p [ sh:inversePath :q ] ) ; sh:minCount 1 ; sh:message 'M' ] .",
        );
        assert_eq!(violations(&shapes, ":a :p :b ."), ["a ( :p [ sh:inversePath :q ] ) is missing (M)"]);
    }

    #[test]
    fn a_property_shape_that_contains_itself_reports_each_fault_once() {
        let shapes =
            shacl(":S sh:targetSubjectsOf :p ; sh:property :P . :P sh:path :p ; sh:maxCount 1 ; sh:property :P .");
        assert_eq!(violations(&shapes, ":a :p :b . :b :p :c . :c :p :a, :d ."), ["c :p has more than one value"]);
    }
}
