//! Rows from the libraries that give whole rows: databases and SPARQL.

use std::sync::Arc;

use ehri_kg_fetch::Client;
use ehri_kg_io::parallel::Flow;
use ehri_kg_io::{Location, RunError, decode};
use ehri_kg_rdf::{DEFAULT_BASE_IRI, base_iri};
use ehri_kg_tables::{NaturalType, RdfFiles, TypedRows};

use super::batcher::{Batcher, Sink, until_failure};
use super::columns::Columns;
use crate::context::Context;
use crate::input::Input;

/// `read` gives the header, then the rows.
fn collect(
    context: Context,
    columns: &Columns,
    name: Arc<str>,
    submit: &mut Sink,
    read: impl FnOnce(&mut TypedRows) -> Result<(), ehri_kg_tables::Error>,
) -> Flow<RunError> {
    let (mut layout, mut batcher) = (None, Batcher::new(context.query, name.clone(), submit));
    let mut take = |cells: &[Option<&str>], type_of: &dyn Fn(usize) -> NaturalType| {
        let Some(layout) = &layout else {
            let header: Vec<String> = cells.iter().map(|cell| cell.unwrap_or_default().to_owned()).collect();
            layout = Some(columns.locate(&header).map_err(|cause| RunError::data(&name, cause))?);
            context.log().add_keys(cells.iter().flatten().copied());
            return Ok(());
        };
        batcher.add_typed(layout, |column| cells.get(column).copied().flatten().map(str::as_bytes), type_of)
    };
    let mut outcome = Ok(());
    let read = read(&mut |cells, type_of| until_failure(&mut outcome, take(cells, type_of)));
    outcome?;
    read.map_err(|error| RunError::data(&name, error))?;
    batcher.flush()
}

pub fn sql(context: Context, columns: &Columns, input: &Input, query: &str, submit: &mut Sink) -> Flow<RunError> {
    let mut from_file = |path: &std::path::Path| {
        collect(context, columns, input.name(), submit, |rows| ehri_kg_tables::read_sqlite(path, query, rows))
    };
    match input {
        Input::Database(url) => collect(context, columns, input.name(), submit, |rows| {
            ehri_kg_tables::read_database(url, query, &context.options.credentials, rows)
        }),
        Input::File(Location::Path(path), _) if !path.extension().is_some_and(|end| end == "gz" || end == "bz2") => {
            from_file(path)
        }
        // SQLite reads only a plain file on disk.
        _ => {
            let mut bytes = input.open(&context.options.web.client())?;
            let copy =
                tempfile::NamedTempFile::new().and_then(|mut copy| std::io::copy(&mut bytes, &mut copy).map(|_| copy));
            from_file(copy.map_err(|error| input.error(error))?.path())
        }
    }
}

/// The files of a glob make one graph, so that a query can join across them.
pub fn sparql(
    context: Context,
    columns: &Columns,
    inputs: &[Input],
    query: &str,
    client: &Client,
    submit: &mut Sink,
) -> Flow<RunError> {
    if let [input @ Input::File(Location::Web(url), _)] = inputs
        && input.plain_name().trim_end_matches('/').ends_with("/sparql")
    {
        return collect(context, columns, input.name(), submit, |rows| {
            ehri_kg_tables::read_endpoint(url, query, &context.options.credentials, client, &mut |row| {
                rows(row, &|_| NaturalType::String)
            })
        });
    }
    let mut graph = RdfFiles::new(context.options.threads.get());
    for input in inputs {
        let base = if let Input::File(location, _) = input { base_iri(location) } else { DEFAULT_BASE_IRI.into() };
        let mut text = decode(input.open(client)?, context.options.encoding);
        graph.load(&input.plain_name(), &base, &mut text).map_err(|error| input.error(error))?;
    }
    collect(context, columns, inputs.first().map(Input::name).unwrap_or_default(), submit, |rows| {
        graph.select(query, &mut |row| rows(row, &|_| NaturalType::String))
    })
}
