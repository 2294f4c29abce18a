//! A read-only RDF graph: a dictionary that gives each term an [`Id`], and the triples as ids in three orders.
//!
//! A [`Builder`] reads documents. It makes a [`Graph`] in memory, or a file that [`Graph::open`] maps without reading
//! it. Every literal keeps its lexical form, and ids follow the order in which the terms first appear.
//!
//! ```
//! use ehri_kg_graph::{Builder, Document};
//!
//! let mut builder = Builder::in_memory();
//! let text = "<b1> <shelf> 01 .".as_bytes();
//! builder.read(Document { name: "boxes.ttl", base_iri: "http://example.org/", text })?;
//! let graph = builder.finish();
//! let [subject, shelf] = ["b1", "shelf"].map(|name| graph.iri(&format!("http://example.org/{name}")).unwrap());
//! assert_eq!(graph.objects(subject, shelf).map(|id| graph.text(id)).collect::<Vec<_>>(), ["01"]);
//! # Ok::<(), ehri_kg_io::Error>(())
//! ```

mod array;
mod batch;
mod builder;
mod dictionary;
mod file;
mod graph;
mod named_graphs;
mod permutation;
mod triples;
mod written;

pub use builder::Builder;
pub use dictionary::Kind;
pub use ehri_kg_rdf::Document;
pub use graph::{Graph, Part};
pub use triples::{Matches, Predicate};

/// A term's position in the dictionary of its graph. A number past the last term is in no triple.
pub type Id = u32;

/// Subject, predicate and object, where `None` stands for any term.
pub type Pattern = [Option<Id>; 3];
