//! Downloads paged GraphQL APIs, OAI-PMH lists and REST listings, and builds their graph. Any run can be stopped
//! and resumed.
//!
//! A [`Project`] says what to download and how to map it. [`convert`] then works in one folder, in these steps:
//!
//! | Module | Job |
//! |---|---|
//! | `download` | Stores each page as it came |
//! | `page` | Finds the items in a page, and the way to the next one |
//! | `execute` | Makes a Turtle file of each page |
//! | `extras` | Prepares other people's RDF |
//! | `history` | Keeps the patch from the old graph to the new one, and sends it to a store |
//! | `publish` | Merges those files, and replaces the old graph |
//!
//! `folder` knows where each file is kept. Its ledgers record what a file was made from, so only what has changed is
//! done again. [`Index`] opens the finished graph for those who read it, and [`sync()`] keeps the pages current.

mod check;
mod clean;
mod config;
mod convert;
mod converted;
mod download;
mod execute;
mod extras;
mod folder;
mod history;
mod index;
mod page;
mod progress;
mod project;
mod publish;
mod shrink;
mod status;
mod sync;
mod why;
mod xml_path;

pub use check::{Comparison, compare_with_query};
pub use clean::{Cleaning, Downloads};
pub use convert::{Outcome, Row, Settings, Source, Summary, convert};
pub use converted::{Converted, ConvertedEntity, WithExtras};
pub use execute::BadRecords;
pub use history::send::{Destination, publish};
pub use history::{Change, last_change};
pub use index::{Derived, Index, Stamps};
pub use progress::Progress;
pub use project::{Bundle, CONFIG_FILE, PageSchema, Project, SchemaLoader};
pub use shrink::Shrinking;
pub use status::{Status, status};
pub use sync::{SyncSettings, sync};
pub use why::{Answer, Why};
