//! [ShEx](http://shex.io/shex-semantics/). rudof parses schemas and shape maps, and they are checked here, on ids.

mod check;
mod compile;
mod declarations;
mod node_constraint;
mod schema;
mod shape_map;
mod triple_expression;

use std::collections::{BTreeMap, BTreeSet};

use ehri_kg_graph::{Id, Part};
use ehri_kg_io::{Error, File, Result};
use ehri_kg_rdf::{Prefix, abbreviate, base_iri};
use rayon::prelude::*;
use rudof_iri::IriS;
use serde_json::Value;

use self::check::{Checker, Failure};
use self::compile::{Arc, Program, compile};
use self::declarations::{Declarations, written};
use self::shape_map::Selector;
use crate::data::{Data, Target};
use crate::imports::{Imports, Prepare};
use crate::shapes::Engine;
use crate::terms::{Terms, show};
use crate::typing::Goal;
use crate::verdict::{Language, Verdict, Violation, component_of};
use crate::{SH, cause};

/// An `IMPORT` may leave out the ending of its file.
const ENDINGS: [&str; 2] = [".shex", ".json"];

pub struct Shex {
    /// The schema and those that it imports, in ShExJ.
    schemas: Vec<Value>,
    /// Their files, and then the shape map.
    files: Vec<File>,
    /// By the label of the shape.
    selectors: BTreeMap<String, Vec<Selector>>,
    prefixes: Vec<Prefix>,
}

/// The position of a shape in the program, with its targets.
type Targeted = (usize, Vec<Target>);

impl Shex {
    pub fn new(file: &File, map: &File, prepare: Prepare) -> Result<Self> {
        let (mut imports, mut parsed, mut schemas) = (Imports::of(file, prepare), Vec::new(), Vec::new());
        while let Some(file) = imports.files.get(schemas.len()) {
            let (name, base) = (file.name.clone(), base_iri(&file.location()));
            let in_file = |cause: &dyn ToString| Error::Usage(format!("{name}: {}", cause.to_string()));
            let (schema, json) = schema::parse(&file.content, &base).map_err(|cause| in_file(&cause))?;
            for import in schema::items(&json["imports"]).iter().filter_map(Value::as_str) {
                let iri = IriS::new_unchecked(&base).resolve_str(import).map_err(|cause| in_file(&cause))?;
                if !imports.add(iri.as_str(), schemas.len(), &ENDINGS)? {
                    return Err(in_file(&format!(
                        "IMPORT <{import}> is not fetched; save it as a file and import that"
                    )));
                }
            }
            parsed.push(schema);
            schemas.push(json);
        }
        let in_map = |cause: &dyn ToString| Error::Usage(format!("{}: {}", map.name, cause.to_string()));
        let declarations =
            Declarations::of(&schemas).map_err(|cause| Error::Usage(format!("{}: {cause}", file.name)))?;
        let mut selectors = BTreeMap::<_, Vec<_>>::new();
        for (selector, label) in shape_map::read(map, &parsed[0]).map_err(|cause| in_map(&cause))? {
            declarations
                .position(&label)
                .map_err(|_| in_map(&format!("{} has no shape {}", file.name, written(&label))))?;
            selectors.entry(label).or_default().push(selector);
        }
        let declared = parsed[0].prefixmap().unwrap_or_default();
        let prefixes =
            declared.iter().filter_map(|(name, iri)| Prefix::new(&format!("{name}:"), iri.as_str())).collect();
        imports.files.push(map.clone());
        Ok(Self { schemas, files: imports.files, selectors, prefixes })
    }

    /// Also gives each shape of `selectors`.
    fn compile(&self, terms: &mut Terms) -> Result<(Program, Vec<Targeted>)> {
        let declarations = Declarations::of(&self.schemas)?;
        let targets = self.selectors.iter().map(|(label, selectors)| {
            Ok((declarations.position(label)?, selectors.iter().map(|selector| selector.target(terms)).collect()))
        });
        let targets = targets.collect::<Result<_>>()?;
        Ok((compile(&declarations, terms)?, targets))
    }

    fn violation(&self, terms: &Terms, label: &str, node: Id, failure: Failure) -> Violation {
        let (arc, value, parameter, count) = match failure {
            Failure::Node => (None, None, "node", None),
            Failure::Value(arc, value) => (Some(arc), Some(value), "node", None),
            Failure::TooFew(arc, min) => (Some(arc), None, "minCount", Some(min)),
            Failure::TooMany(arc, max) => (Some(arc), None, "maxCount", Some(max)),
            Failure::Combination(arc) => (Some(arc), None, "node", None),
            Failure::Forbidden([predicate, object]) => {
                (Some(Arc { predicate, is_inverse: false }), Some(object), "closed", None)
            }
        };
        let in_full = |id| terms.term(id).to_string();
        let path = |iri: &dyn Fn(Id) -> String| {
            arc.map(|arc| {
                if arc.is_inverse { format!("[ sh:inversePath {} ]", iri(arc.predicate)) } else { iri(arc.predicate) }
            })
        };
        let is_iri = written(label) != label;
        Violation {
            shape: if is_iri { abbreviate(label, &self.prefixes) } else { label.into() },
            property: path(&|id| show(terms.term(id), &self.prefixes)),
            cause: cause::sentence(parameter, &count.map(|count| count.to_string()).unwrap_or_default()),
            focus: in_full(node),
            value: value.map(in_full),
            path: path(&in_full),
            component: component_of(parameter),
            severity: format!("<{SH}Violation>"),
            source: if is_iri { written(label) } else { "[]".into() },
            constraint: None,
            rule: None,
            messages: Vec::new(),
        }
    }
}

impl Engine for Shex {
    fn language(&self) -> Language {
        Language::Shex
    }

    fn files(&self) -> &[File] {
        &self.files
    }

    fn prefixes(&self) -> &[Prefix] {
        &self.prefixes
    }

    fn targets(&self) -> BTreeSet<String> {
        self.selectors.values().flatten().map(ToString::to_string).collect()
    }

    fn name_terms(&self, terms: &mut Terms) -> Result<()> {
        self.compile(terms).map(drop)
    }

    fn validate<'g>(&self, mut terms: Terms<'g>, part: Option<Part<'g>>) -> Result<Verdict> {
        let (program, targets) = self.compile(&mut terms)?;
        let (data, mut verdict) = (Data::new(terms, part), Verdict::default());
        let checker = Checker::new(&program, &data);
        for (label, (shape, targets)) in self.selectors.keys().zip(targets) {
            let nodes = data.focus_nodes(&targets);
            verdict.checked += data.count_present(&nodes);
            let terms = &data.terms;
            verdict.violations.par_extend(nodes.par_iter().flat_map_iter(|&node| {
                let failures = checker.failures(Goal { node, shape, scope: data.scope_of_focus() });
                failures.into_iter().map(move |failure| self.violation(terms, label, node, failure))
            }));
        }
        data.outcome().map(|()| verdict)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{shex, verdict, violations};

    #[test]
    fn each_failure_is_named_after_a_constraint_of_shacl() {
        let shapes = shex(":S CLOSED { a [ :C ] ; :p xsd:date }", "{FOCUS a :C}@:S");
        for (properties, expected) in [
            (":p '1944-06-06'^^xsd:date", None),
            ("", Some("n :p is missing")),
            (":p '1944-06-06'^^xsd:date, '1945-05-08'^^xsd:date", Some("n :p has more than one value")),
            (":p '1944-06-06'^^xsd:date ; :q 1", Some("n :q is not allowed here")),
            (":p 'spring'^^xsd:date", Some("n :p does not have the required form")),
        ] {
            assert_eq!(violations(&shapes, &format!(":n a :C ; {properties} .")), expected.as_slice());
        }
    }

    #[test]
    fn a_node_that_two_selectors_choose_is_checked_once() {
        let shapes = shex(":S { :p [ 0 ] }", "{FOCUS a :C}@:S, {FOCUS :p _}@:S");
        let verdict = verdict(&shapes, ":a a :C ; :p 0 . :b a :C ; :p 1 .");
        assert_eq!((verdict.checked, verdict.violations.len()), (2, 1));
    }

    #[test]
    fn many_values_that_fit_several_constraints_are_shared_out_quickly() {
        let values: Vec<_> = (0..5000).map(|value| value.to_string()).collect();
        let data = format!(":n :p {} .", values.join(", "));
        for (expression, expected) in [
            (":p . * ; :p LITERAL + ; :p xsd:integer {3}", 0),
            (":p . {2} ; :p LITERAL {2,4000} ; :p xsd:integer ?", 1),
            ("( :p . ; :p LITERAL ) *", 0),
            ("( :p . {2} ; :p LITERAL ) *", 1),
        ] {
            assert_eq!(
                violations(&shex(&format!(":S {{ {expression} }}"), ":n@:S"), &data).len(),
                expected,
                "{expression}"
            );
        }
    }
}
