//! What the server and a worker say to each other. A [`Job`] is one line of JSON. So is the [`Outcome`], and the bytes
//! of the answer follow that.

use std::ops::Range;

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use crate::rdf::Syntax;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub query: String,
    /// These replace the query's `FROM` and `FROM NAMED`, unless both are empty.
    pub default_graphs: Vec<String>,
    pub named_graphs: Vec<String>,
    pub wanted: Wanted,
}

/// A job, and what the worker must know of the site.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub job: Job,
    pub base: String,
    pub prefixes: Vec<[String; 2]>,
    pub most_bytes: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum TableSyntax {
    Json,
    Xml,
    Csv,
    /// CSV in which no text is taken for a formula.
    Spreadsheet,
    Tsv,
}

#[derive(Serialize, Deserialize)]
pub enum Wanted {
    /// Only the worker learns which of the two the query gives. `None` where the client accepts no format.
    Whole { table: Option<TableSyntax>, graph: Option<Syntax> },
    /// A [`Preview`], in JSON.
    Preview { rows: usize },
}

/// The start of an answer, to be shown on a page.
#[derive(Serialize, Deserialize)]
pub struct Preview {
    pub columns: Vec<String>,
    /// Terms in N-Triples.
    pub rows: Vec<Vec<Option<String>>>,
    pub has_more: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub is_graph: bool,
    pub bytes: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    status: u16,
    pub message: String,
    /// The bytes of the query that are at fault.
    pub range: Option<Range<usize>>,
}

pub type Outcome = Result<Answer, Failure>;

impl Failure {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status: status.as_u16(), message: message.to_string(), range: None }
    }

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}
