//! Reads RDF, and writes it quickly with each triple once.
//!
//! Every command reads through [`RdfReader`], which [`read_in_parallel`] runs on all cores.
//!
//! Workers serialize triples into [`Block`]s, each triple with a fingerprint. A [`GraphWriter`] takes
//! the blocks in order, drops the triples it has seen, and hands the rest to an [`Output`].

mod abbreviation;
mod block;
mod block_reader;
mod deduplicator;
mod fingerprints;
mod format;
mod from_oxrdf;
pub mod iri;
mod language_tag;
mod namespace;
mod output;
mod packed;
mod parallel_reader;
mod rdf_xml;
mod reader;
mod rename;
mod spool;
mod term;
mod writer;
mod xsd;

pub use abbreviation::{abbreviate, with_standard_prefixes};
pub use block::{Block, Entry, Syntax};
pub use block_reader::{TripleSink, declared_prefixes, read_blocks};
pub use deduplicator::Deduplicator;
pub use format::{Format, UnknownFormat};
pub use from_oxrdf::Unsupported;
pub use language_tag::current_tag;
pub use namespace::{RDF, XSD};
pub use output::{Output, Quads, declare_prefix, to_file, to_stream};
pub use parallel_reader::{Document, PIECE_BYTES, QuadBatch, read_in_parallel};
pub use rdf_xml::is_xml_char;
pub use reader::{
    DEFAULT_BASE_IRI, RdfReader, ReadError, base_iri, read_rdf, read_rdf_file, read_triples, read_triples_at,
};
pub use term::{Iri, Name, Prefix, Term, is_tagged_string};
pub use writer::{GraphWriter, Printer};
pub use xsd::XsdType;
