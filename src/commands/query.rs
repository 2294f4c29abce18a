//! `ehri-kg query`

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use ehri_kg_fetch::Client;
use ehri_kg_graph::Graph;
use ehri_kg_io::{Error, File, Files, Guard, LocalFiles};
use ehri_kg_rdf::{Format, with_standard_prefixes};
use ehri_kg_sparql::{Cells, Form, Query, QueryResults, ResultFormat, write_graph, write_table};

use crate::graph::GraphOption;
use crate::output::{ChosenBy, Content, Output};
use crate::result_table;

const CSV: ResultFormat = ResultFormat::Csv(Cells::ForSpreadsheets);
/// Each with its name and its extensions.
const RESULT_FORMATS: [(ResultFormat, &str, &[&str]); 4] = [
    (CSV, "CSV", &["csv"]),
    (ResultFormat::Tsv, "TSV", &["tsv"]),
    (ResultFormat::Json, "JSON", &["json", "srj"]),
    (ResultFormat::Xml, "XML", &["xml", "srx"]),
];

#[derive(Args)]
#[command(
    after_help = "The graph's prefixes need not be declared. An ASK prints true or false, and has status 0 either way."
)]
pub struct Arguments {
    /// A SELECT, ASK, CONSTRUCT or DESCRIBE in SPARQL 1.1
    #[arg(conflicts_with = "file")]
    query: Option<String>,
    /// Read the query from this file, or from standard input for -
    #[arg(long, value_name = "FILE")]
    file: Option<String>,
    #[command(flatten)]
    graph: GraphOption,
    /// table, csv, tsv, json or xml; for a graph, Turtle, N-Triples, RDF/XML or JSON-LD [default: by -o's extension, or
    /// else a table on a terminal, and csv or Turtle]
    #[arg(long, short)]
    format: Option<String>,
    /// Write to this file, which may end in .gz or .bz2 [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Let SERVICE reach the endpoint at this address; may be repeated
    #[arg(long, value_name = "URL")]
    allow_service: Vec<String>,
}

#[derive(Clone, Copy)]
enum Presentation {
    Terminal,
    Table(ResultFormat),
    Graph(Format),
}

pub fn run(mut arguments: Arguments) -> Result<(), Error> {
    let mut guard = Guard::default();
    let text = match &arguments.file {
        Some(path) => {
            guard.protect("the query", path, "");
            LocalFiles::default().read(path, "").map_err(Error::Usage)?
        }
        None => {
            let text = arguments.query.take().or_else(|| arguments.graph.take_last_word());
            File::named("query", &text.ok_or_else(|| Error::usage("give a query, or --file with a file that has one"))?)
        }
    };
    if arguments.file.is_none() && Path::new(&text.content).is_file() {
        return Err(Error::Usage(format!("to read the query from {0}, write --file {0}", text.content)));
    }
    arguments.graph.protect(&mut guard)?;
    let graph = arguments.graph.open()?;
    let mut query = Query::parse(&text, arguments.graph.base_iri().as_deref(), graph.prefixes())?;
    query.allow_services(&arguments.allow_service, Arc::new(ask_service))?;

    let output = Output::new(arguments.output.as_deref());
    let (presentation, format, extensions) = choose(&arguments, &output, query.form())?;
    let chosen_by = if arguments.format.is_some() { ChosenBy::FormatOption } else { ChosenBy::Command };
    output.check(&Content { role: "the answer", format: &format, extensions, chosen_by }, &guard)?;
    output.write_stream(|out| query.run(&graph, |results| write(results, presentation, &graph, out)))
}

/// With the name of the format, and the extensions that suit it.
fn choose(
    arguments: &Arguments,
    output: &Output,
    form: Form,
) -> Result<(Presentation, String, &'static [&'static str]), Error> {
    let asked = arguments.format.as_deref().map(str::to_lowercase);
    let name = asked.clone().unwrap_or_else(|| output.extension());
    let unknown =
        |choices: &str| Error::Usage(format!("the answer of this query cannot be `{name}`; the formats are {choices}"));
    if form == Form::Graph {
        let format = match name.parse() {
            Err(_) if asked.is_some() => return Err(unknown("Turtle, N-Triples, N-Quads, TriG, RDF/XML and JSON-LD")),
            parsed => parsed.unwrap_or(Format::Turtle),
        };
        return Ok((Presentation::Graph(format), format.to_string(), format.extensions()));
    }
    let is_terminal = asked.is_none() && output.is_standard() && std::io::stdout().is_terminal();
    if is_terminal || asked.as_deref() == Some("table") {
        return Ok((Presentation::Terminal, "a table".into(), &["txt"]));
    }
    let (format, title, extensions) =
        match RESULT_FORMATS.into_iter().find(|(_, _, known)| known.contains(&name.as_str())) {
            None if asked.is_some() => return Err(unknown("table, csv, tsv, json and xml")),
            found => found.unwrap_or(RESULT_FORMATS[0]),
        };
    Ok((Presentation::Table(format), title.into(), extensions))
}

fn write(
    results: QueryResults,
    presentation: Presentation,
    graph: &Graph,
    out: &mut (dyn Write + Send),
) -> Result<(), Error> {
    match (results, presentation) {
        (QueryResults::Graph(triples), Presentation::Graph(format)) => {
            write_graph(triples, format, graph.prefixes(), out)
        }
        (results, Presentation::Table(format)) => write_table(results, format, out),
        (QueryResults::Solutions(solutions), _) => {
            result_table::write(solutions, &with_standard_prefixes(graph.prefixes()), out)
        }
        (results, _) => write_table(results, CSV, out),
    }
}

fn ask_service(url: &str, query: &str) -> Result<Vec<u8>, Error> {
    ehri_kg_tables::read_json(url, query, &Client::new(Default::default())).map_err(Error::failed)
}
