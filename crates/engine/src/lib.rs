//! A ShExML mapping engine: JSON, XML, CSV, workbooks, databases and RDF go in, and RDF comes out.
//!
//! Compile a [`Mapping`] once, then run it with [`Options`]. Each run gives a [`Report`].
//!
//! ```
//! use ehri_kg_engine::{Mapping, Options, Source};
//!
//! let mapping = Mapping::parse(
//!     "PREFIX : <http://example.org/>
//!      SOURCE boxes <boxes.csv>
//!      ITERATOR rows <csvperrow> { FIELD id <id> FIELD title <title> }
//!      EXPRESSION box <boxes.rows>
//!      :Box :[box.id] { :title [box.title] @en }",
//! )?;
//! let options = Options { sources: vec![("boxes", Source::Text("id,title\nb1,Letters"))], ..Options::default() };
//!
//! let mut quads: Vec<oxrdf::Quad> = Vec::new();
//! mapping.for_each_quad(&options, |quad| quads.push(quad.into_owned()))?;
//!
//! assert_eq!(quads.len(), 1);
//! assert_eq!(quads[0].to_string(), r#"<http://example.org/b1> <http://example.org/title> "Letters"@en"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The features `excel`, `mysql`, `postgres`, `scala`, `sparql` and `sqlite` are on by default.

mod emit;
mod evaluate;
mod mapping;
mod options;
mod program;
mod provenance;
mod report;
mod run;
mod schedule;
mod store;
mod trace;

pub use ehri_kg_io::{
    Diagnostic, Encoding, File, Files, Guard, LocalFiles, MappingError, Place, RunError, Severity, decode, suggest,
};
pub use ehri_kg_plan as plan;
pub use ehri_kg_rdf::{Format, read_rdf, read_rdf_file};
pub use ehri_kg_sources::{
    Credentials, DEFAULT_MEMORY, DataFile, JsonRecords, Language, Quotes, Records, Row, Source, Table,
};
pub use mapping::Mapping;
pub use options::Options;
pub use oxrdf;
pub use provenance::{Explained, MAX_ORIGINS, Origin, Provenance, Question, SourceValue};
pub use report::Report;
