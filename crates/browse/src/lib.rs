//! Makes a graph readable: the names of its resources, their hierarchy, and what is known of each.
//!
//! [`Settings`] say which properties do what, and have defaults for common vocabularies. A [`Browser`] joins them to a
//! graph, and gives the [`Description`] of a resource. `show` prints that, and `serve` makes a page of it.

mod browser;
mod description;
mod hierarchy;
mod labels;
mod path;
mod settings;

pub use browser::{Browser, Position};
pub use description::{Description, Direction, Fact, Link, Value};
pub use hierarchy::Hierarchy;
pub use labels::{Languages, Text};
pub use path::meanings;
pub use settings::{Question, Settings};
