//! The query operation of the [SPARQL 1.1 Protocol](https://www.w3.org/TR/sparql11-protocol/).

use axum::body::{Body, to_bytes};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::Response;

use super::messages::{Failure, Job, TableSyntax, Wanted};
use crate::addresses::{QUERY, with_query};
use crate::negotiate::choose;
use crate::rdf::{OFFERS, Offer};
use crate::server::PATIENCE;
use crate::visit::Visit;

const LONGEST_BODY: usize = 1 << 20;
const READ_ONLY: &str = "This endpoint is read-only.";

/// Each with the extension of its files. The first is the default.
static TABLE_OFFERS: [(&str, TableSyntax, &str); 7] = [
    ("application/sparql-results+json", TableSyntax::Json, "json"),
    ("application/sparql-results+xml", TableSyntax::Xml, "xml"),
    ("text/csv", TableSyntax::Csv, "csv"),
    ("text/tab-separated-values", TableSyntax::Tsv, "tsv"),
    ("application/json", TableSyntax::Json, "json"),
    ("application/xml", TableSyntax::Xml, "xml"),
    ("text/xml", TableSyntax::Xml, "xml"),
];
/// The short names that clients give in `format` or `output`, for the formats of a graph.
const GRAPH_EXTENSIONS: [(&str, &str); 6] = [
    ("ttl", "text/turtle"),
    ("turtle", "text/turtle"),
    ("nt", "application/n-triples"),
    ("jsonld", "application/ld+json"),
    ("rdf", "application/rdf+xml"),
    ("xml", "application/rdf+xml"),
];

pub async fn endpoint(mut visit: Visit, method: Method, body: Body) -> Response {
    let query = match read_query(&mut visit, method == Method::POST, body).await {
        Ok(query) => query,
        Err(failure) => return visit.refuse(failure.status(), &failure.message),
    };
    let named = visit.parameter("output").or(visit.parameter("format")).map(|name| name.replace(' ', "+"));
    let wants_page = named.is_none() && visit.is_from_browser() && method != Method::POST;
    let query = match query {
        Some(query) if wants_page => return visit.redirect(&with_query(QUERY, &[("query", &query)])),
        None if wants_page => return visit.redirect(QUERY),
        None if visit.uri.query().is_none() && method != Method::POST => return crate::void::data_set(visit).await,
        None => return visit.refuse(StatusCode::BAD_REQUEST, "Give a query, in the parameter `query`."),
        Some(query) => query,
    };
    let (table, graph) = formats(named.as_deref(), visit.header(header::ACCEPT));
    let is_download = visit.parameter("download").is_some();
    let table_syntax =
        table.map(|offer| if is_download && offer.1 == TableSyntax::Csv { TableSyntax::Spreadsheet } else { offer.1 });
    let all = |name| visit.parameters(name).map(str::to_owned).collect();
    let wanted = Wanted::Whole { table: table_syntax, graph: graph.map(|offer| offer.syntax) };
    let job = Job { query, default_graphs: all("default-graph-uri"), named_graphs: all("named-graph-uri"), wanted };
    let (answer, body) = match visit.server.queue.run(&visit.site, job).await {
        Ok(answered) => answered,
        Err(failure) => return visit.refuse(failure.status(), &failure.message),
    };
    let (content_type, extension) = match (graph.filter(|_| answer.is_graph), table) {
        (Some(offer), _) => (
            offer.content_type(),
            GRAPH_EXTENSIONS.iter().find(|known| known.1 == offer.media_type).map(|known| known.0),
        ),
        (None, offer) => {
            let (media_type, _, extension) = offer.unwrap_or(&TABLE_OFFERS[0]);
            (format!("{media_type}; charset=utf-8"), Some(*extension))
        }
    };
    let mut response = visit.reply(&content_type, body);
    let file_name =
        extension.filter(|_| is_download).map(|extension| format!("attachment; filename=\"answer.{extension}\""));
    response.headers_mut().extend(
        file_name.and_then(|name| HeaderValue::try_from(name).ok()).map(|name| (header::CONTENT_DISPOSITION, name)),
    );
    response
}

/// Adds the parameters of a form that is posted to those of `visit`.
async fn read_query(visit: &mut Visit, is_posted: bool, body: Body) -> Result<Option<String>, Failure> {
    let mut posted = None;
    if is_posted {
        let read = tokio::time::timeout(PATIENCE, to_bytes(body, LONGEST_BODY)).await;
        let body = read.map_err(|_| Failure::new(StatusCode::REQUEST_TIMEOUT, "The query did not come in time."))?;
        let too_long = format!("The query is over the limit of {} MiB.", LONGEST_BODY >> 20);
        let body = body.map_err(|_| Failure::new(StatusCode::PAYLOAD_TOO_LARGE, too_long))?;
        match visit
            .header(header::CONTENT_TYPE)
            .split(';')
            .next()
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase()
            .as_str()
        {
            "application/x-www-form-urlencoded" => visit.add_parameters(&body),
            "application/sparql-query" => {
                posted = Some(
                    String::from_utf8(body.into())
                        .map_err(|_| Failure::new(StatusCode::BAD_REQUEST, "The query is not UTF-8."))?,
                );
            }
            "application/sparql-update" => return Err(Failure::new(StatusCode::FORBIDDEN, READ_ONLY)),
            _ => {
                let message = "Post a query as application/sparql-query or application/x-www-form-urlencoded.";
                return Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message));
            }
        }
    }
    if visit.parameter("update").is_some() {
        return Err(Failure::new(StatusCode::FORBIDDEN, READ_ONLY));
    }
    let mut queries = posted.into_iter().chain(visit.parameters("query").map(str::to_owned));
    match (queries.next(), queries.next()) {
        (query, None) => Ok(query.map(|query| query.trim_start_matches('\u{FEFF}').into())),
        _ => Err(Failure::new(StatusCode::BAD_REQUEST, "Give one query, and not several.")),
    }
}

/// The format for a table and that for a graph. One that is `named` in a parameter prevails over `accept`.
fn formats(
    named: Option<&str>,
    accept: &str,
) -> (Option<&'static (&'static str, TableSyntax, &'static str)>, Option<&'static Offer>) {
    let named = named.unwrap_or_default();
    let table = TABLE_OFFERS.iter().find(|(media_type, _, extension)| [media_type, extension].contains(&&named));
    let media_type = GRAPH_EXTENSIONS.iter().find(|(extension, _)| *extension == named).map_or(named, |known| known.1);
    let graph = OFFERS.iter().find(|offer| offer.media_type == media_type);
    (
        table.or_else(|| choose(accept, &TABLE_OFFERS, |offer| offer.0)),
        graph.or_else(|| choose(accept, &OFFERS, |offer| offer.media_type)),
    )
}
