//! SELECT queries over RDF files that are held in memory.

use std::borrow::Cow;
use std::io::Read;

use ehri_kg_graph::{Builder, Document};
use ehri_kg_io::File;
use ehri_kg_sparql::{Query, QueryResults, QuerySolutionIter};
use oxrdf::Term;

use super::terms::{BlankLabels, local_name};
use crate::{Error, Rows, borrowed, split_select};

/// RDF files that are read as one graph, in order to be queried.
///
/// ```
/// # use std::ops::ControlFlow;
/// let mut files = ehri_kg_tables::RdfFiles::new(1);
/// files.load("boxes.ttl", "http://example.org/", &mut "<b1> <shelf> 01 .".as_bytes())?;
/// let mut table = Vec::new();
/// files.select("SELECT ?box ?shelf { ?box <shelf> ?shelf }", &mut |row| {
///     table.extend(row.iter().flatten().map(|value| value.to_string()));
///     ControlFlow::Continue(())
/// })?;
/// assert_eq!(table, ["box", "shelf", "b1", "01"]);
/// # Ok::<(), ehri_kg_tables::Error>(())
/// ```
pub struct RdfFiles {
    builder: Builder<Vec<u8>>,
    /// Of each file. The relative IRIs of a query start from the first.
    base_iris: Vec<String>,
}

impl RdfFiles {
    pub fn new(threads: usize) -> Self {
        Self { builder: Builder::in_memory().with_threads(threads), base_iris: Vec::new() }
    }

    /// Adds a file. The extension of `name` gives its format, which is Turtle if that is unknown.
    /// The triples of named graphs are in the default graph too.
    pub fn load(&mut self, name: &str, base_iri: &str, text: &mut dyn Read) -> Result<(), Error> {
        self.base_iris.push(base_iri.into());
        self.builder.read(Document { name, base_iri, text }).map_err(Error::new)
    }

    /// Runs a SELECT query. Without `ORDER BY`, terms come in the order in which the files first have them, as far as
    /// joins allow.
    pub fn select(self, text: &str, rows: &mut Rows) -> Result<(), Error> {
        split_select(text)?;
        let graph = self.builder.finish();
        let base_iri = self.base_iris.first().map(String::as_str);
        let mut query = Query::parse(&File::named("query", text), base_iri, graph.prefixes()).map_err(Error::new)?;
        // With no graphs to choose from, FROM could only hide the file that the mapping names.
        if graph.graph_names().next().is_none() {
            query.set_dataset(None);
        }
        let origin: Vec<_> = self.base_iris.iter().map(String::as_str).collect();
        let labels = Labels {
            graph: &graph,
            stored: BlankLabels::new(&origin),
            made: BlankLabels::new(&[&origin[..], &[text]].concat()),
        };
        let selected = query.run(&graph, |results| match results {
            QueryResults::Solutions(solutions) => give_rows(solutions, labels, rows),
            _ => Err(ehri_kg_io::Error::usage("the query gives no table")),
        });
        selected.map_err(Error::new)
    }
}

fn give_rows(mut solutions: QuerySolutionIter, mut labels: Labels, rows: &mut Rows) -> ehri_kg_io::Result<()> {
    let mut flow = rows(&solutions.variables().iter().map(|name| Some(name.as_str())).collect::<Vec<_>>());
    while flow.is_continue()
        && let Some(solution) = solutions.next().transpose().map_err(ehri_kg_sparql::failure)?
    {
        let values = solution.values().iter().map(|term| Some(labels.text(term.as_ref()?)));
        flow = rows(&borrowed(&values.collect::<Vec<_>>()));
    }
    Ok(())
}

struct Labels<'g> {
    graph: &'g ehri_kg_graph::Graph,
    /// For the blank nodes of the files, which have the same labels in every query.
    stored: BlankLabels,
    made: BlankLabels,
}

impl Labels<'_> {
    fn text<'a>(&mut self, term: &'a Term) -> Cow<'a, str> {
        match term {
            Term::NamedNode(iri) => local_name(iri.as_str()).into(),
            Term::Literal(literal) => literal.value().into(),
            Term::BlankNode(node) => match self.graph.id(node) {
                Some(id) => self.stored.numbered(id as usize).into(),
                None => self.made.label(node.as_str()).into(),
            },
            #[allow(unreachable_patterns, reason = "the validators turn on oxrdf's triple terms")]
            triple => triple.to_string().into(),
        }
    }
}
