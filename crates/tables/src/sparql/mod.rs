//! SELECT queries over RDF files and endpoints.
//!
//! An IRI gives its local name, a literal its lexical form, and a blank node a label that is the
//! same on every run.

mod endpoint;
mod graph;
mod terms;

pub use endpoint::{read_endpoint, read_json, read_page};
pub use graph::RdfFiles;
