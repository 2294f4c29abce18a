//! The functions that a mapping calls, written in Rhai or in a pure subset of Scala.
//!
//! A [`Library`] is a checked file, shared between threads. Each thread calls it through its own
//! [`Runner`]. Scala is type-checked and translated to Rhai, so both languages have one runtime
//! and one set of limits.
//!
//! ```
//! use ehri_kg_script::{Language, Library};
//!
//! let source = "class Helper { def addOne(n: Int): Int = n + 1 }";
//! let library = Library::compile(Language::Scala, source)?;
//! assert_eq!(library.functions()[0].name, "addOne");
//!
//! let mut values = Vec::new();
//! library.runner().call(0, &["1944"], &mut |value| values.push(value.to_owned()))?;
//! assert_eq!(values, ["1945"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod java;
mod library;
mod limits;
mod machine;
mod memo;
mod program;
mod rhai_file;
mod runner;
mod scala;
mod value;
mod watchdog;

pub use error::{CallError, CompileError};
pub use library::Library;
pub use program::{Language, Signature};
pub use runner::Runner;
