//! Validates an indexed graph with SHACL and ShEx, and reports the results.
//!
//! Read [`Shapes`], give them to [`validate`] as a [`Job`], and print the [`Results`]. An error always means that
//! there is no verdict, and is worded for the user.
//!
//! Each language compiles its shapes to the ids of the graph. They share the choice of focus nodes (`data`), the
//! tests of single values (`value_test`) and the meaning of shapes that refer to each other (`typing`).

mod baseline;
mod cache;
mod cause;
mod coverage;
mod data;
mod imports;
mod report;
mod results;
mod run;
mod shacl;
mod shapes;
mod shex;
mod statistics;
mod strata;
mod terms;
#[cfg(test)]
mod testing;
mod typing;
mod value;
mod value_test;
mod verdict;

pub use baseline::Baseline;
pub use cache::Cache;
pub use results::Results;
pub use run::{Job, Settings, validate};
pub use shapes::Shapes;
pub use statistics::Statistics;
pub use verdict::Language;

/// SHACL's namespace. The results of ShEx are reported in it too.
const DC: &str = "http://purl.org/dc/elements/1.1/";
const SH: &str = "http://www.w3.org/ns/shacl#";
