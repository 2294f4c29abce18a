//! What every command needs of files and threads, and the errors that they all report.
//!
//! | Module | Job |
//! |---|---|
//! | [`location`] | Finds what a path, glob or URL stands for |
//! | [`stream`] | Unpacks and decodes what is read |
//! | [`atomic`], [`Ledger`] | Files that survive a kill or a power cut |
//! | [`Guard`] | Keeps an output from replacing an input |
//! | [`parallel`] | Work on all cores whose results keep their order |

pub mod atomic;
mod checksum;
mod compression;
mod diagnostic;
mod error;
mod file;
pub mod formula;
mod guard;
mod ledger;
pub mod location;
pub mod parallel;
mod place;
pub mod stream;
mod suggest;

pub use atomic::{AtomicFile, scratch_file};
pub use checksum::Checksum;
pub use compression::Compression;
pub use diagnostic::{Diagnostic, MappingError, Severity};
pub use encoding_rs::Encoding;
pub use error::{AtPath, Error, Result, RunError};
pub use file::{Files, LocalFiles};
pub use guard::Guard;
pub use ledger::Ledger;
pub use location::Location;
pub use parallel::lock;
pub use place::{File, Place};
pub use stream::{NOT_UNICODE, decode};
pub use suggest::{counted, excerpt, nearest, suggest, with_commas};
