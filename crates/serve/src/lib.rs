//! Publishes a graph: pages for people, RDF for programs, and a SPARQL endpoint.
//!
//! [`serve`] takes the graph from a [`Source`], and takes it again whenever that has changed. Each request works on
//! the `Site` that was current when it came, so none notices the switch.
//!
//! | Module | Job |
//! |---|---|
//! | `server`, `routes` | Connections, and which address leads where |
//! | `site`, `addresses` | One version of the graph, and the paths of its IRIs |
//! | `resource`, `rdf`, `void` | Content negotiation, and the formats for programs |
//! | `pages` | HTML, from the files in `templates/` |
//! | `queries` | SPARQL, which runs in other processes so that any query can be stopped |

mod addresses;
mod log;
mod map;
mod negotiate;
mod pages;
mod queries;
mod rdf;
mod resource;
mod routes;
mod server;
mod site;
mod visit;
mod void;

pub use queries::{Limits, OUT_OF_MEMORY, WorkerCommand, answer_queries};
pub use server::{Options, Source, Stop, serve};
pub use site::Dataset;
