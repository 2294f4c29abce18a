//! The worker's side of running a query. Its standard input is the index, and its standard output a socket to the server.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::mpsc;

use axum::http::StatusCode;
use ehri_kg_graph::Graph;
use ehri_kg_io::{Error, MappingError, Result};
use ehri_kg_rdf::Prefix;
use ehri_kg_sparql::spargebra::algebra::QueryDataset;
use ehri_kg_sparql::{Cells, Form, Query, QueryResults, ResultFormat, failure, write_table};
use oxrdf::{Literal, NamedNode, Term};

use super::messages::{Answer, Failure, Job, Order, Outcome, Preview, TableSyntax, Wanted};

/// The exit status of a worker that has passed its limit on memory.
pub const OUT_OF_MEMORY: i32 = 3;
const NICENESS: i32 = 10;

/// Answers the server's queries until the server has gone.
pub fn answer_queries() -> io::Result<()> {
    let _ = rustix::process::nice(NICENESS);
    let graph = Graph::open(&File::from(io::stdin().as_fd().try_clone_to_owned()?))?;
    let mut channel = UnixStream::from(io::stdout().as_fd().try_clone_to_owned()?);
    let (lines, (sender, orders)) = (BufReader::new(channel.try_clone()?).lines(), mpsc::channel());
    // This thread notices that the server has gone, even if it was killed and a query is running.
    std::thread::spawn(move || {
        drop(lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        std::process::exit(0)
    });
    for line in orders {
        let order: Order = serde_json::from_str(&line)?;
        let mut out = Bounded { bytes: Vec::new(), most: order.most_bytes, is_full: false };
        let outcome: Outcome = match answer(&graph, order, &mut out) {
            _ if out.is_full => {
                let message = format!(
                    "The answer is over the limit of {} MiB. Ask for less, or download the graph.",
                    out.most >> 20
                );
                Err(Failure::new(StatusCode::INTERNAL_SERVER_ERROR, message))
            }
            form => form.map(|form| Answer { is_graph: form == Form::Graph, bytes: out.bytes.len() }),
        };
        channel.write_all((serde_json::to_string(&outcome)? + "\n").as_bytes())?;
        if outcome.is_ok() {
            channel.write_all(&out.bytes)?;
        }
    }
    Ok(())
}

struct Bounded {
    bytes: Vec<u8>,
    most: usize,
    is_full: bool,
}

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.is_full |= self.bytes.len() + bytes.len() > self.most;
        if self.is_full { Err(io::ErrorKind::FileTooLarge.into()) } else { self.bytes.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let range = match &error {
            Error::Mapping(MappingError(diagnostics)) => {
                diagnostics.first().and_then(|first| Some(first.place.as_ref()?.range.clone()))
            }
            _ => None,
        };
        let is_clients = matches!(error, Error::Mapping(_) | Error::Usage(_));
        let mut failure =
            Self::new(if is_clients { StatusCode::BAD_REQUEST } else { StatusCode::INTERNAL_SERVER_ERROR }, error);
        failure.range = range;
        failure
    }
}

fn answer(graph: &Graph, Order { job, base, prefixes, .. }: Order, out: &mut Bounded) -> Result<Form, Failure> {
    let Job { query, default_graphs, named_graphs, wanted } = job;
    let prefixes: Vec<_> = prefixes.iter().filter_map(|[name, namespace]| Prefix::new(name, namespace)).collect();
    let mut query = Query::parse(
        &ehri_kg_io::File::named("query", &query),
        Some(base.as_str()).filter(|base| !base.is_empty()),
        &prefixes,
    )?;
    if !default_graphs.is_empty() || !named_graphs.is_empty() {
        let iri = |name: String| {
            NamedNode::new(&name).map_err(|cause| Error::Usage(format!("{name} cannot name a graph: {cause}")))
        };
        let iris = |names: Vec<String>| names.into_iter().map(iri).collect::<Result<Vec<_>>>();
        query.set_dataset(Some(QueryDataset { default: iris(default_graphs)?, named: Some(iris(named_graphs)?) }));
    }
    let not_acceptable =
        |offered: &str| Failure::new(StatusCode::NOT_ACCEPTABLE, format!("The answer is offered as {offered}."));
    match wanted {
        Wanted::Whole { graph: None, .. } if query.form() == Form::Graph => {
            return Err(not_acceptable("Turtle, JSON-LD, RDF/XML or N-Triples"));
        }
        Wanted::Whole { table: None, .. } if query.form() != Form::Graph => {
            return Err(not_acceptable("SPARQL results in JSON, XML, CSV or TSV"));
        }
        _ => {}
    }
    query.run(graph, |results| match (results, wanted) {
        (QueryResults::Graph(triples), Wanted::Whole { graph: Some(syntax), .. }) => {
            crate::rdf::write(triples, syntax, &prefixes, out)
        }
        (results, Wanted::Whole { table, .. }) => {
            write_table(results, result_format(table.unwrap_or(TableSyntax::Json)), out)
        }
        (results, Wanted::Preview { rows }) => {
            serde_json::to_writer(out, &preview(results, rows)?).map_err(Error::failed)
        }
    })?;
    Ok(query.form())
}

fn result_format(syntax: TableSyntax) -> ResultFormat {
    match syntax {
        TableSyntax::Json => ResultFormat::Json,
        TableSyntax::Xml => ResultFormat::Xml,
        TableSyntax::Csv => ResultFormat::Csv(Cells::Exact),
        TableSyntax::Spreadsheet => ResultFormat::Csv(Cells::ForSpreadsheets),
        TableSyntax::Tsv => ResultFormat::Tsv,
    }
}

type Row = Vec<Option<Term>>;

fn preview(results: QueryResults, most: usize) -> Result<Preview> {
    let names = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    let (columns, rows): (Vec<String>, Result<Vec<Row>, _>) = match results {
        QueryResults::Boolean(answer) => (names(&["answer"]), Ok(vec![vec![Some(Literal::from(answer).into())]])),
        QueryResults::Solutions(solutions) => {
            let columns = solutions.variables().iter().map(|name| name.as_str().into()).collect();
            (columns, solutions.take(most + 1).map(|solution| Ok(solution?.values().to_vec())).collect())
        }
        QueryResults::Graph(triples) => {
            let row = |triple: oxrdf::Triple| {
                vec![Some(triple.subject.into()), Some(triple.predicate.into()), Some(triple.object)]
            };
            (names(&["subject", "predicate", "object"]), triples.take(most + 1).map(|triple| triple.map(row)).collect())
        }
    };
    let rows = rows.map_err(failure)?;
    let cells = |row: &Row| row.iter().map(|term| term.as_ref().map(Term::to_string)).collect();
    Ok(Preview { columns, has_more: rows.len() > most, rows: rows.iter().take(most).map(cells).collect() })
}
