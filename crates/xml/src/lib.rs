//! XML for a mapping engine: a flat [`Document`] that borrows its text, [`XPath`] to query it, and a [`Cutter`] that
//! splits a large file into small documents.
//!
//! A query is parsed once, and compiled with the others of its job into a [`Program`]. An [`Evaluator`] runs that
//! program on one document, and keeps what several rows share.
//!
//! ```
//! use ehri_kg_xml::{Document, Evaluator, Frequency, Item, Node, Origin, Placement, Program};
//!
//! let mut program = Program::default();
//! let boxes = program.add(&"//box".parse()?, Frequency::Once);
//! let label = program.add(&"../@id || '/' || count(preceding-sibling::box) + 1".parse()?, Frequency::EachRow);
//!
//! let document = Document::parse("<shelf id='A'><box/><box/></shelf>")?;
//! let (origin, placement) = (Origin::new(b"shelf.xml"), Placement::default());
//! let mut evaluator = Evaluator::new(&program, &document, &origin, &placement);
//! let (mut rows, mut values) = (Vec::new(), Vec::new());
//! evaluator.select(boxes, &Item::Node(Node::DOCUMENT), &mut rows)?;
//! evaluator.select(label, &rows[1], &mut values)?;
//! assert_eq!(values.remove(0).into_text(&document), "A/2");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod characters;
mod environment;
mod error;
mod evaluate;
mod functions;
mod origin;
mod parse;
mod query;
pub mod regex_syntax;
mod stream;
mod tree;
mod value;

pub use error::{EvaluationError, QueryError};
pub use evaluate::{Evaluator, Frequency, Program, QueryId};
pub use origin::{Origin, Placement};
pub use parse::SyntaxError;
pub use query::{StepSummary, StepTarget, XPath};
pub use stream::{Cut, Cutter, Iteration, RootNamespace, first_declaration, root_namespace};
pub use tree::{Document, MAX_NESTING, Node, NodeKind};
pub use value::{Atomic, Item, Moment, Period};
