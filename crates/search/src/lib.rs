//! Full-text search over the resources of a graph, with SQLite's FTS5.
//!
//! There is one document for each resource and language. It has the resource's names and its other text, with those
//! of its dependent nodes, and tokens for its classes, its group and the language. SQLite gets the words already folded,
//! so case and accents are ignored in every script.
//!
//! Scoring every hit of a common word would take too long. So the documents are stored in the order of their rank,
//! and a search reads only its first hits: a name that is the query, then names that have its words, then other text that
//! has them. In both, the words in a row come before the words apart.

mod build;
mod documents;
mod excerpt;
mod search;
mod words;

pub use build::build;
pub use excerpt::Excerpt;
pub use search::{Facets, Filter, Search};
pub use words::Phrases;

fn failure(error: rusqlite::Error) -> ehri_kg_io::Error {
    ehri_kg_io::Error::Failed(format!("the search index failed: {error}"))
}
