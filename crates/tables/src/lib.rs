//! Rows of text from workbooks, databases and SPARQL.
//!
//! Every reader pushes rows into a callback, [`Rows`], [`TypedRows`] or [`SheetRows`], as it finds them.
//! A query gives its column or variable names as the first row, even when it has no results. NULL and unbound are `None`.
//!
//! ```no_run
//! use std::ops::ControlFlow;
//!
//! ehri_kg_tables::read_sqlite("boxes.sqlite".as_ref(), "SELECT id, title FROM box", &mut |row, _| {
//!     println!("{row:?}");
//!     ControlFlow::Continue(())
//! })?;
//! # Ok::<(), ehri_kg_tables::Error>(())
//! ```
//!
//! Each kind of source has a Cargo feature: `excel`, `mysql`, `postgres`, `sparql` and `sqlite`.
//! Without it, the reader is still there and returns an error that names the feature.

use std::fmt;
use std::ops::ControlFlow;

mod database;
mod error;
mod natural_type;
mod sheet;
#[cfg_attr(not(feature = "sparql"), path = "sparql/disabled.rs")]
mod sparql;
mod sparql_prologue;
#[cfg_attr(not(feature = "excel"), path = "workbook/disabled.rs")]
mod workbook;

pub use database::{read_database, read_sqlite};
pub use error::Error;
pub use natural_type::NaturalType;
pub use sheet::{Cell, MergedCells, Sheet, SheetRow, SheetRows, Value};
pub use sparql::{RdfFiles, read_endpoint, read_json, read_page};
pub use sparql_prologue::split_select;
pub use workbook::Workbook;

/// Receives rows. `Break` stops the reader, which then returns `Ok`.
pub type Rows<'a> = dyn FnMut(&[Option<&str>]) -> ControlFlow<()> + 'a;

/// Like [`Rows`], with a function that gives the type of the value in a column. A type that is not asked for is never
/// worked out. The names in the first row are strings.
pub type TypedRows<'a> = dyn FnMut(&[Option<&str>], &dyn Fn(usize) -> NaturalType) -> ControlFlow<()> + 'a;

/// A user and password, each used when the URL does not give one.
#[derive(Clone, Default)]
pub struct Credentials {
    /// The user's name.
    pub username: Option<String>,
    /// The password, which `Debug` hides.
    pub password: Option<String>,
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials")
            .field("username", &self.username)
            .field("password", &self.password.as_ref().map(|_| "***"))
            .finish()
    }
}

#[cfg(any(feature = "mysql", feature = "postgres", feature = "sparql", feature = "sqlite"))]
fn borrowed(values: &[Option<impl AsRef<str>>]) -> Vec<Option<&str>> {
    values.iter().map(|value| value.as_ref().map(AsRef::as_ref)).collect()
}
