//! SELECT queries over RDF files and endpoints.
//!
//! An IRI gives its local name, a literal its lexical form, and a blank node a label that is the
//! same on every run.

mod endpoint;
mod graph;
mod rewrite;
mod store;
mod terms;

pub use endpoint::{read_endpoint, read_page};
pub use graph::Graph;

use crate::Error;

/// Looks only at the first keyword after the prologue, because endpoints accept syntax and
/// undeclared prefixes that a standard parser would refuse.
fn require_select(query: &str) -> Result<(), Error> {
    let mut rest = query;
    loop {
        rest = rest.trim_start();
        let word = rest.split(|c: char| !c.is_ascii_alphabetic()).next();
        let clause = match word.unwrap_or_default().to_ascii_uppercase().as_str() {
            "SELECT" | "SELECTDISTINCT" | "SELECTREDUCED" => return Ok(()),
            "PREFIX" | "BASE" => rest.split_once('>'),
            "DEFINE" => rest.split_once(['\n', '\r']),
            "" if rest.starts_with('#') => rest.split_once(['\n', '\r']),
            _ => None,
        };
        (_, rest) = clause.ok_or_else(|| Error::new("the query must be a SPARQL SELECT"))?;
    }
}
