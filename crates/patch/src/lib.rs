//! The difference between two graphs, as [RDF Patch](https://jena.apache.org/documentation/rdf-patch/).
//!
//! An [`Input`] gives any RDF file as lines of N-Quads in one spelling, so that two quads are the same exactly when
//! their lines are. [`compare`] writes the lines that only one of two inputs has, and a [`Patch`] reads them back.

mod blank_nodes;
mod compare;
mod input;
mod partitions;
mod patch;
mod plain;
mod quad;
mod summary;

pub use blank_nodes::BlankNodes;
pub use compare::compare;
pub use input::Input;
pub use patch::{Operation, Patch, PatchWriter};
pub use quad::{Quad, quads};
pub use summary::{Counts, Summary};
