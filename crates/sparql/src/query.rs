//! A parsed query, and running it.

use std::sync::Arc;

use ehri_kg_graph::Graph;
use ehri_kg_io::{Error, File, Result};
use ehri_kg_rdf::Prefix;
use oxrdf::{NamedNode, Term, Variable};
use sparesults::{QueryResultsFormat, QueryResultsParser, ReaderQueryResultsParserOutput};
use spareval::{DefaultServiceHandler, QueryResults, QuerySolutionIter};
use spargebra::algebra::{GraphPattern, QueryDataset};
use spargebra::term::{GroundTerm, NamedNodePattern};

use crate::STACK_BYTES;
use crate::algebra::{Part, parts_of_query, parts_of_triple, selected_variables};
use crate::choosing::add_aggregates;
use crate::dataset::{Dataset, blank_node_iri};
use crate::first_rows::drop_late_rows;
use crate::functions::LastLiteral;
use crate::normalise::normalise;
use crate::patterns::add_pattern_functions;
use crate::plan::{DefaultGraph, plan};

/// What kind of answer a query gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Select,
    Ask,
    /// `CONSTRUCT` or `DESCRIBE`.
    Graph,
}

/// Sends a `SELECT` to the endpoint at an address, and gives its whole reply in SPARQL's JSON format.
pub type Service = dyn Fn(&str, &str) -> Result<Vec<u8>> + Send + Sync;

#[derive(Clone)]
pub struct Query {
    algebra: spargebra::Query,
    service: Option<Arc<Service>>,
}

impl Query {
    /// The query may use `prefixes`, and `rdf:`, `rdfs:`, `xsd:` and `owl:`, without declaring them.
    pub fn parse(file: &File, base_iri: Option<&str>, prefixes: &[Prefix]) -> Result<Self> {
        Self::parse_algebra(file, base_iri, prefixes).map(Self::from_algebra)
    }

    /// For a caller that inspects or changes the query before [`Self::from_algebra`].
    pub fn parse_algebra(file: &File, base_iri: Option<&str>, prefixes: &[Prefix]) -> Result<spargebra::Query> {
        stacker::grow(STACK_BYTES, || crate::parse::parse(file, base_iri, prefixes))
    }

    pub fn from_algebra(mut algebra: spargebra::Query) -> Self {
        stacker::grow(STACK_BYTES, || normalise(parts_of_query(&mut algebra).0));
        Self { algebra, service: None }
    }

    pub fn form(&self) -> Form {
        match self.algebra {
            spargebra::Query::Select { .. } => Form::Select,
            spargebra::Query::Ask { .. } => Form::Ask,
            spargebra::Query::Construct { .. } | spargebra::Query::Describe { .. } => Form::Graph,
        }
    }

    /// Replaces the query's `FROM` and `FROM NAMED`.
    pub fn set_dataset(&mut self, dataset: Option<QueryDataset>) {
        *parts_of_query(&mut self.algebra).1 = dataset;
    }

    /// Lets `SERVICE` reach these addresses, and fails if the query names any other. Without this, it reaches none.
    pub fn allow_services(&mut self, allowed: &[String], service: Arc<Service>) -> Result<()> {
        self.service = Some(service);
        match self
            .services()
            .into_iter()
            .find(|name| !matches!(name, NamedNodePattern::NamedNode(iri) if allowed.contains(&iri.as_str().into())))
        {
            Some(NamedNodePattern::NamedNode(iri)) => Err(Error::Usage(format!(
                "the query calls SERVICE {iri}; to let it, add --allow-service {}",
                iri.as_str()
            ))),
            Some(variable) => Err(Error::Usage(format!("SERVICE needs an address, and {variable} is a variable"))),
            None => Ok(()),
        }
    }

    fn services(&mut self) -> Vec<NamedNodePattern> {
        let mut names = Vec::new();
        Part::Pattern(parts_of_query(&mut self.algebra).0).walk(&mut |part| {
            if let Part::Pattern(GraphPattern::Service { name, .. }) = part {
                names.push(name.clone());
            }
        });
        names
    }

    /// A `SELECT` that runs this `SELECT` or `ASK` once for each row, with `variables` bound from the start to the
    /// row's terms. Its solutions have those variables too, and an `ASK` gives one solution where it is true.
    ///
    /// A subquery sees only those of the variables that it selects.
    #[must_use]
    pub fn with_bindings(&self, variables: &[Variable], rows: impl IntoIterator<Item = Vec<Term>>) -> Self {
        let mut algebra = self.algebra.clone();
        let (pattern, dataset) = parts_of_query(&mut algebra);
        let mut each = std::mem::take(pattern);
        let selected = select_too(&mut each, variables);
        if self.form() == Form::Ask {
            each = GraphPattern::Slice { inner: each.into(), start: 0, length: Some(1) };
        }
        let bindings = rows.into_iter().map(|row| row.into_iter().map(ground_term).collect()).collect();
        let values = GraphPattern::Values { variables: variables.to_vec(), bindings };
        let inner = GraphPattern::Lateral { left: values.into(), right: each.into() }.into();
        let pattern = GraphPattern::Project { inner, variables: selected };
        let (dataset, base_iri) = (dataset.take(), self.algebra.base_iri().cloned());
        Self { algebra: spargebra::Query::Select { dataset, pattern, base_iri }, service: self.service.clone() }
    }

    /// Gives `take` the results, which are computed as it reads them.
    pub fn run<T>(&self, graph: &Graph, take: impl FnOnce(QueryResults) -> Result<T>) -> Result<T> {
        stacker::grow(STACK_BYTES, || {
            let mut query = self.clone();
            if query.service.is_none() && !query.services().is_empty() {
                return Err(Error::usage("the query cannot call a SERVICE here"));
            }
            let dataset = query.plan(graph);
            let evaluator = add_pattern_functions(add_aggregates(dataset.last_literal.evaluator()));
            let mut evaluator = drop_late_rows(parts_of_query(&mut query.algebra).0, evaluator);
            if let Some(service) = query.service {
                evaluator = evaluator.with_default_service_handler(Services(service));
            }
            let mut prepared = evaluator.prepare(&query.algebra);
            // The dataset itself merges the graphs of `FROM`, since spareval would repeat a triple that two of them have.
            prepared.dataset_mut().set_default_graph(vec![oxrdf::GraphName::DefaultGraph]);
            take(prepared.execute(dataset).map_err(crate::results::failure)?)
        })
    }

    fn plan<'g>(&mut self, graph: &'g Graph) -> Dataset<'g> {
        let template = match &mut self.algebra {
            spargebra::Query::Construct { template, .. } => {
                template.iter_mut().flat_map(parts_of_triple).flat_map(Part::occurrences).collect()
            }
            _ => Vec::new(),
        };
        let (pattern, from) = parts_of_query(&mut self.algebra);
        let default_graphs = from.as_ref().map(|from| from.default.iter().filter_map(|name| graph.id(name)).collect());
        let default = if from.is_some() { DefaultGraph::NamedGraphs } else { DefaultGraph::AllTriples };
        Dataset {
            graph,
            joins: plan(pattern, template, graph, default),
            default_graphs,
            last_literal: LastLiteral::default(),
        }
    }
}

/// A term as a cell of `VALUES`, which in this crate can also hold a blank node.
pub fn ground_term(term: Term) -> Option<GroundTerm> {
    match term {
        Term::BlankNode(node) => Some(blank_node_iri(&node).into()),
        term => GroundTerm::try_from(term).ok(),
    }
}

/// Adds `more` to the variables that the outermost `SELECT` gives, and returns them all.
fn select_too(pattern: &mut GraphPattern, more: &[Variable]) -> Vec<Variable> {
    let Some(variables) = selected_variables(pattern) else { return more.to_vec() };
    let new: Vec<_> = more.iter().filter(|variable| !variables.contains(variable)).cloned().collect();
    variables.extend(new);
    variables.clone()
}

struct Services(Arc<Service>);

impl DefaultServiceHandler for Services {
    type Error = Error;

    fn handle(
        &self,
        name: &NamedNode,
        pattern: &GraphPattern,
        base_iri: Option<&oxiri::Iri<String>>,
    ) -> Result<QuerySolutionIter<'static>> {
        let query = spargebra::Query::Select { dataset: None, pattern: pattern.clone(), base_iri: base_iri.cloned() };
        let failed = |cause: &dyn std::fmt::Display| Error::Failed(format!("SERVICE {name} failed: {cause}"));
        let reply = (self.0)(name.as_str(), &query.to_string()).map_err(|cause| failed(&cause))?;
        let parsed = QueryResultsParser::from_format(QueryResultsFormat::Json).for_reader(&reply[..]);
        let ReaderQueryResultsParserOutput::Solutions(solutions) = parsed.map_err(|cause| failed(&cause))? else {
            return Err(failed(&"its reply has no rows"));
        };
        let variables = solutions.variables().into();
        let rows = solutions.collect::<Result<Vec<_>, _>>().map_err(|cause| failed(&cause))?;
        Ok(QuerySolutionIter::new(variables, rows.into_iter().map(Ok)))
    }
}
