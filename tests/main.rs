//! Tests that drive the real binary. They are one program, so that it is linked once. `cases.rs` is apart, because it
//! finds its tests when it runs.

mod base;
mod check_query;
mod clean;
mod convert;
mod cutting;
mod dates;
mod diff;
mod docs;
mod drift;
mod ead;
mod ehri;
mod elements;
mod export;
mod functions;
mod guard;
mod harvest_oai_pmh;
mod harvest_rest;
mod hierarchies;
#[cfg(feature = "sparql")]
mod index;
mod language;
mod limits;
mod link;
mod link_endpoints;
mod link_review;
mod losses;
mod machine;
mod network;
mod one_page;
mod output;
mod passwords;
mod project;
mod properties;
mod publish;
#[cfg(feature = "sparql")]
mod query;
#[cfg(all(feature = "sparql", feature = "validate"))]
mod reading_rdf;
mod refresh;
mod reports;
mod schema;
#[cfg(feature = "serve")]
mod serve;
mod skipping;
mod sources;
mod split;
mod streaming;
mod support;
mod sync;
mod tables;
#[cfg(feature = "validate")]
mod validate;
#[cfg(feature = "validate")]
mod validate_baseline;
#[cfg(feature = "validate")]
mod validate_project;
mod values;
mod why;
#[cfg(feature = "excel")]
mod workbooks;
mod xml;
