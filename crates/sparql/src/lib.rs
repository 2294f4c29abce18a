//! Answers SPARQL 1.1 queries from a [`Graph`](ehri_kg_graph::Graph).
//!
//! spareval gives the language its meaning. This crate tells it in what order to join, and does for it the joins and
//! counts that need only ids:
//!
//! | Module | Job |
//! |---|---|
//! | `parse` | From text to algebra, with limits, and errors that have a place |
//! | `normalise` | Makes results repeatable, and keeps the lexical forms of literals |
//! | `plan` | Orders each join by the index's counts, and turns runs of triple patterns into an `id_join` |
//! | `dataset` | The graph and those joins, as spareval reads them |
//! | `results` | Writes the answer |
//!
//! ```
//! use ehri_kg_graph::{Builder, Document};
//! use ehri_kg_sparql::{Query, QueryResults};
//!
//! let mut builder = Builder::in_memory();
//! let text = "PREFIX : <urn:x:> :b1 :shelf 01 .".as_bytes();
//! builder.read(Document { name: "boxes.ttl", base_iri: "urn:x:", text })?;
//! let graph = builder.finish();
//! let query = Query::parse(&ehri_kg_io::File::named("query", "ASK { ?box :shelf 01 }"), None, graph.prefixes())?;
//! assert!(query.run(&graph, |results| Ok(matches!(results, QueryResults::Boolean(true))))?);
//! # Ok::<(), ehri_kg_io::Error>(())
//! ```

mod algebra;
mod choosing;
mod dataset;
mod first_rows;
mod functions;
mod id_join;
mod normalise;
mod parse;
mod patterns;
mod plan;
mod query;
mod results;
mod syntax_error;
mod tokens;

pub use algebra::Part;
pub use patterns::compile_pattern;
pub use query::{Form, Query, Service, ground_term};
pub use results::{Cells, ResultFormat, failure, write_graph, write_table};
pub use spareval::{QueryResults, QuerySolution, QuerySolutionIter, QueryTripleIter};
pub use spargebra;

/// Parsing, planning and evaluating all recurse. This is room for the largest query that `parse` admits, also in a
/// debug build. Only what is used takes memory.
const STACK_BYTES: usize = 192 << 20;
