//! Runs [SPARQL-based constraints](https://www.w3.org/TR/shacl/#sparql-constraints) and validators.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use ehri_kg_graph::Id;
use ehri_kg_io::{Error, File, Result};
use ehri_kg_rdf::Prefix;
use ehri_kg_sparql::spargebra::algebra::{GraphPattern, PropertyPathExpression};
use ehri_kg_sparql::spargebra::term::NamedNodePattern;
use ehri_kg_sparql::{Form, Part, Query, QueryResults, QuerySolution, failure, spargebra};
use oxrdf::{Literal, NamedNode, Term, Variable};
use regex::{Captures, Regex};

use super::compile::{Shape, own_term};
use super::component::Use;
use super::document::{Document, OWL_IMPORTS};
use super::pre_binding::{CURRENT_SHAPE, SHAPES_GRAPH, prepare};
use crate::SH;
use crate::terms::{Terms, show, text_of};

/// What `$shapesGraph` is bound to.
const SHAPES_GRAPH_IRI: &str = "urn:ehri-kg:shapes";
/// Numbers the rows of a batch. No query can write a name with `-`.
const ROW: &str = "row-number";

/// Strings and IRIs are matched too, so that nothing in one is taken for the variable.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([$?]PATH\b)|<[^<>\s]*>|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#).expect("it is valid")
});
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{[$?](\w+)\}").expect("it is valid"));
static CHANGING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(now|rand|uuid|struuid)\b").expect("it is valid"));

pub struct SparqlConstraint {
    query: Query,
    /// The variables that have the same value for every node.
    constants: Vec<(Variable, Term)>,
    is_of_node_shape: bool,
    messages: Vec<Term>,
    prefixes: Vec<Prefix>,
    origin: Arc<Origin>,
}

/// What the results of one constraint have in common.
pub struct Origin {
    pub component: Term,
    pub constraint: Option<Term>,
    pub cause: String,
}

pub struct Solution {
    pub origin: Arc<Origin>,
    pub path: Option<Term>,
    pub value: Option<Term>,
    pub messages: Vec<Term>,
}

/// Whether no query can depend on the time or on chance.
pub fn is_repeatable(document: &Document) -> bool {
    let mut queries = ["select", "ask"].into_iter().flat_map(|name| document.pairs(&format!("{SH}{name}")));
    !queries.any(|[_, query]| CHANGING.is_match(document.graph.text(*query)))
}

impl SparqlConstraint {
    pub fn new(document: &Document, shape: &Shape, used: Use, terms: &mut Terms) -> Result<Self> {
        let term = |id| own_term(document.graph.term(id));
        let given = used.arguments.iter().filter_map(|(variable, value)| Some((variable.clone(), term((*value)?))));
        let mut constants: Vec<_> = given.collect();
        constants.push((Variable::new_unchecked(SHAPES_GRAPH), NamedNode::new_unchecked(SHAPES_GRAPH_IRI).into()));
        constants.push((Variable::new_unchecked(CURRENT_SHAPE), term(shape.node)));
        let holders = [used.executable].into_iter().chain(used.component).chain([shape.node]);
        let messages = holders.map(|holder| document.values(holder, "message")).find(|all| !all.is_empty());
        let messages: Vec<_> = messages.into_iter().flatten().map(term).collect();
        let prefixes = document.graph.prefixes().to_vec();
        let constant = |name: &str| constants.iter().find(|(it, _)| it.as_str() == name).map(|(_, value)| value);
        let rule = used.component.or(document.is_iri(used.executable).then_some(used.executable));
        let mut cause = format!("breaks {}", rule.map_or("a SPARQL constraint".into(), |rule| document.show(rule)));
        cause.extend(messages.first().map(|it| format!(" ({})", fill(text_of(it.as_ref()), &constant, &prefixes))));
        let sparql_component = || NamedNode::new_unchecked(format!("{SH}SPARQLConstraintComponent")).into();
        let origin = Origin {
            component: used.component.map_or_else(sparql_component, term),
            constraint: used.component.is_none().then(|| term(used.executable)),
            cause,
        };
        let (query, is_of_node_shape) = (query(document, shape, &used, terms)?, shape.path.is_none());
        Ok(Self { query, constants, is_of_node_shape, messages, prefixes, origin: Arc::new(origin) })
    }

    /// Whether it is asked about each value, and not once about the focus node.
    pub fn is_of_values(&self) -> bool {
        self.query.form() == Form::Ask
    }

    /// The faults of many rows in one query, each with the position of its row. A row is a focus node, and one of its
    /// values if [`Self::is_of_values`].
    pub fn solutions(&self, terms: &Terms, rows: &[Vec<Id>]) -> Result<Vec<(usize, Solution)>> {
        let names = [ROW, "this", "value"].into_iter().take(2 + usize::from(self.is_of_values()));
        let constants = self.constants.iter().map(|(variable, _)| variable.clone());
        let variables: Vec<_> = names.map(Variable::new_unchecked).chain(constants).collect();
        let bind = |at: usize| -> Vec<Term> {
            let own = [Literal::from(at.to_string()).into()]
                .into_iter()
                .chain(rows[at].iter().map(|id| terms.term(*id).into()));
            own.chain(self.constants.iter().map(|(_, value)| value.clone())).collect()
        };
        let query = self.query.with_bindings(&variables, (0..rows.len()).map(bind));
        let mut found: Vec<QuerySolution> = query.run(terms.graph, |results| match results {
            QueryResults::Solutions(solutions) => solutions.map(|solution| solution.map_err(failure)).collect(),
            _ => Ok(Vec::new()),
        })?;
        let row_of = |solution: &QuerySolution| text_of(solution.get(ROW)?.as_ref()).parse::<usize>().ok();
        if self.is_of_values() {
            let (valid, names): (BTreeSet<_>, Arc<[_]>) = (found.iter().filter_map(row_of).collect(), variables.into());
            let invalid = (0..rows.len()).filter(|at| !valid.contains(at));
            found = invalid.map(|at| (names.clone(), Vec::from_iter(bind(at).into_iter().map(Some))).into()).collect();
        }
        let numbered = found.iter().map(|solution| {
            let at = row_of(solution).ok_or_else(|| Error::usage("a query has lost the binding of $this"))?;
            if solution.get("failure") == Some(&Literal::from(true).into()) {
                return Err(Error::Usage(format!("a query reports a failure for {}", terms.term(rows[at][0]))));
            }
            Ok((at, self.solution(solution)))
        });
        numbered.collect()
    }

    fn solution(&self, row: &QuerySolution) -> Solution {
        let filled = self.messages.iter().map(|message| {
            let text = fill(text_of(message.as_ref()), &|name| row.get(name), &self.prefixes);
            match message {
                Term::Literal(it) if let Some(tag) = it.language() => {
                    Literal::new_language_tagged_literal_unchecked(text, tag)
                }
                _ => text.into(),
            }
        });
        Solution {
            origin: self.origin.clone(),
            path: row.get("path").filter(|path| path.is_named_node()).cloned(),
            value: row.get("value").or(row.get("this").filter(|_| self.is_of_node_shape)).cloned(),
            messages: row.get("message").map_or_else(|| filled.map(Term::from).collect(), |own| vec![own.clone()]),
        }
    }
}

/// Replaces each `{$name}` or `{?name}` with its value, or with `…` if it has none.
fn fill<'a>(template: &str, value: &dyn Fn(&str) -> Option<&'a Term>, prefixes: &[Prefix]) -> String {
    let replacement = |found: &Captures| value(&found[1]).map_or_else(|| "…".into(), |it| show(it.as_ref(), prefixes));
    PLACEHOLDER.replace_all(template, replacement).into()
}

fn query(document: &Document, shape: &Shape, used: &Use, terms: &mut Terms) -> Result<Query> {
    let select = document.value(used.executable, "select");
    let text = select.or(document.value(used.executable, "ask")).map(|text| document.graph.text(text));
    let text = text.ok_or_else(|| Error::usage("a validator has neither sh:select nor sh:ask"))?;
    let path = shape.path.as_ref().map(|path| path.in_sparql(&|id| terms.term(id).to_string()));
    let text =
        PATH.replace_all(text, |found: &Captures| found.get(1).and(path.clone()).unwrap_or_else(|| found[0].into()));
    let name = if select.is_some() { "sh:select" } else { "sh:ask" };
    let mut algebra = Query::parse_algebra(&File::named(name, &text), None, &prefixes(document, used.executable)?)?;
    let (pattern, own): (_, &[_]) = match (&mut algebra, select) {
        (spargebra::Query::Select { pattern, dataset: None, .. }, Some(_)) => (pattern, &["this"]),
        (spargebra::Query::Ask { pattern, dataset: None, .. }, None) => (pattern, &["this", "value"]),
        _ => return Err(Error::Usage(format!("{name} must be a query of that form, with no FROM"))),
    };
    let parameters = used.arguments.iter().map(|(variable, _)| variable.clone());
    let pre_bound: Vec<_> = own.iter().copied().map(Variable::new_unchecked).chain(parameters).collect();
    prepare(pattern, &pre_bound, &document.graph)?;
    name_predicates(pattern, terms);
    for value in used.arguments.iter().filter_map(|(_, value)| *value).filter(|value| document.is_iri(*value)) {
        terms.id(document.graph.term(value));
    }
    Ok(Query::from_algebra(algebra))
}

/// Those of `sh:prefixes`, which prevail, and then those of the shapes' own file.
fn prefixes(document: &Document, executable: Id) -> Result<Vec<Prefix>> {
    let (mut pending, mut seen, mut declared) =
        (document.values(executable, "prefixes"), BTreeSet::new(), BTreeMap::new());
    while let Some(holder) = pending.pop() {
        if !seen.insert(holder) {
            continue;
        }
        pending.extend(document.objects(holder, OWL_IMPORTS));
        for declaration in document.values(holder, "declare") {
            let [name, namespace] =
                ["prefix", "namespace"].map(|part| document.value(declaration, part).map(|it| document.graph.text(it)));
            let (name, namespace) =
                name.zip(namespace).ok_or_else(|| Error::usage("sh:declare needs sh:prefix and sh:namespace"))?;
            if declared.insert(name, namespace).is_some_and(|earlier| earlier != namespace) {
                return Err(Error::Usage(format!("the prefix {name}: is declared with two namespaces")));
            }
        }
    }
    let declared = declared.into_iter().filter_map(|(name, namespace)| Prefix::new(&format!("{name}:"), namespace));
    Ok(declared.chain(document.graph.prefixes().iter().cloned()).collect())
}

/// Lets the predicates of a query count as mentioned by the shapes.
fn name_predicates(pattern: &mut GraphPattern, terms: &mut Terms) {
    fn of_path(path: &PropertyPathExpression, terms: &mut Terms) {
        use PropertyPathExpression::*;
        match path {
            NamedNode(iri) => drop(terms.id(iri)),
            Reverse(inner) | ZeroOrMore(inner) | OneOrMore(inner) | ZeroOrOne(inner) => of_path(inner, terms),
            Sequence(one, other) | Alternative(one, other) => [one, other].iter().for_each(|it| of_path(it, terms)),
            NegatedPropertySet(_) => {}
        }
    }
    Part::Pattern(pattern).walk(&mut |part| match part {
        Part::Pattern(GraphPattern::Path { path, .. }) => of_path(path, terms),
        Part::Pattern(GraphPattern::Bgp { patterns }) => {
            for triple in patterns {
                if let NamedNodePattern::NamedNode(iri) = &triple.predicate {
                    terms.id(iri);
                }
            }
        }
        _ => {}
    });
}
