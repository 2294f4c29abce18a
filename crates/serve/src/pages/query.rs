//! The page on which a visitor writes a query and reads its answer.

use askama::Template;
use axum::http::StatusCode;
use axum::response::Response;
use ehri_kg_io::{counted, with_commas};
use ehri_kg_rdf::{XsdType, abbreviate};
use oxrdf::Term;

use crate::addresses::{QUERY, SPARQL, is_web, with_query};
use crate::queries::{Failure, Job, Preview, Wanted};
use crate::site::Site;
use crate::visit::Visit;

const MOST_ROWS: usize = 1000;
/// A longer value is cut on the page. A download has all of it.
const LONGEST_CELL: usize = 2000;
/// For a graph whose settings have no questions.
const QUESTIONS: [(&str, &str); 2] = [
    (
        "Which classes are there?",
        "SELECT ?class (COUNT(*) AS ?instances) {\n  ?resource a ?class\n}\nGROUP BY ?class\nORDER BY DESC(?instances)",
    ),
    (
        "Which properties are used?",
        "SELECT ?property (COUNT(*) AS ?uses) {\n  ?subject ?property ?object\n}\nGROUP BY ?property\nORDER BY DESC(?uses)",
    ),
];
const TABLE_DOWNLOADS: [(&str, &str); 4] = [("CSV", "csv"), ("TSV", "tsv"), ("JSON", "json"), ("XML", "xml")];
const GRAPH_DOWNLOADS: [(&str, &str); 4] =
    [("Turtle", "ttl"), ("JSON-LD", "jsonld"), ("RDF/XML", "rdf"), ("N-Triples", "nt")];

#[derive(Default)]
struct Cell {
    text: String,
    address: Option<String>,
    language: Option<String>,
    is_number: bool,
}

struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
    summary: String,
    /// Each with its name.
    downloads: Vec<(&'static str, String)>,
}

/// Why there is no answer.
struct Problem<'a> {
    message: String,
    /// The number of the line at fault, and its text before, at and after the fault.
    line: Option<(usize, [&'a str; 3])>,
}

#[derive(Template)]
#[template(path = "query.html")]
struct QueryPage<'a> {
    site: &'a Site,
    query: &'a str,
    /// Each with the address that asks it.
    questions: Vec<(&'a str, String)>,
    table: Option<Table>,
    problem: Option<Problem<'a>>,
}

pub async fn query(visit: Visit) -> Response {
    let site = &*visit.site;
    let mut questions: Vec<_> = site
        .browser
        .settings
        .questions
        .iter()
        .map(|question| (question.title.as_str(), question.query.trim()))
        .collect();
    if questions.is_empty() {
        questions.extend(QUESTIONS);
    }
    let query = visit.parameter("query").unwrap_or(questions[0].1);
    let questions =
        questions.into_iter().map(|(title, query)| (title, with_query(QUERY, &[("query", query)]))).collect();
    let (mut page, mut status) = (QueryPage { site, query, questions, table: None, problem: None }, StatusCode::OK);
    if visit.parameter("query").is_some() {
        match table(&visit, query).await {
            Ok(table) => page.table = Some(table),
            Err(failure) => (status, page.problem) = (failure.status(), Some(problem(query, failure))),
        }
    }
    super::render(&visit, status, &page)
}

async fn table(visit: &Visit, query: &str) -> Result<Table, Failure> {
    let job = Job {
        query: query.into(),
        default_graphs: Vec::new(),
        named_graphs: Vec::new(),
        wanted: Wanted::Preview { rows: MOST_ROWS },
    };
    let (answer, json) = visit.server.queue.run(&visit.site, job).await?;
    let Preview { columns, rows, has_more } =
        serde_json::from_slice(&json).map_err(|cause| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, cause))?;
    let summary = match has_more {
        true => format!("These are only the first {} rows. A download has all of them.", with_commas(MOST_ROWS)),
        false => counted(rows.len(), "row"),
    };
    let cells = |row: &Vec<Option<String>>| {
        row.iter().map(|term| term.as_deref().map(|term| cell(&visit.site, term)).unwrap_or_default()).collect()
    };
    let download =
        |(name, format)| (name, with_query(SPARQL, &[("query", query), ("output", format), ("download", "true")]));
    let downloads = if answer.is_graph { GRAPH_DOWNLOADS } else { TABLE_DOWNLOADS }.map(download).into();
    Ok(Table { columns, rows: rows.iter().map(cells).collect(), summary, downloads })
}

fn cell(site: &Site, term: &str) -> Cell {
    let graph = &site.browser.graph;
    let mut cell = match term.parse() {
        Ok(Term::NamedNode(iri)) => {
            let outside = || is_web(iri.as_str()).then(|| iri.as_str().into());
            let address = graph.id(&iri).map_or_else(outside, |node| site.link_to(node));
            Cell { text: abbreviate(iri.as_str(), &site.browser.prefixes), address, ..Cell::default() }
        }
        Ok(Term::BlankNode(node)) => {
            Cell { text: term.into(), address: graph.id(&node).map(|node| site.page_of(node)), ..Cell::default() }
        }
        Ok(Term::Literal(literal)) => Cell {
            text: literal.value().into(),
            address: None,
            language: literal.language().map(str::to_owned),
            is_number: XsdType::of(literal.datatype().as_str()).is_some_and(XsdType::is_number),
        },
        _ => Cell { text: term.into(), ..Cell::default() },
    };
    if let Some((end, _)) = cell.text.char_indices().nth(LONGEST_CELL) {
        cell.text.replace_range(end.., "…");
    }
    cell
}

fn problem(query: &str, Failure { message, range, .. }: Failure) -> Problem<'_> {
    let line = range.and_then(|range| {
        let (before, after) = query.split_at_checked(range.start)?;
        let after = after.lines().next().unwrap_or_default();
        let (marked, after) = after.split_at_checked(range.len().min(after.len()))?;
        Some((before.matches('\n').count() + 1, [before.rsplit('\n').next()?, marked, after]))
    });
    // The page shows the place, which the message starts with.
    let cause = if line.is_some() { message.split_once(": ").map_or(&*message, |(_, cause)| cause) } else { &message };
    let mut letters = cause.chars();
    Problem { message: letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect(), line }
}
