//! SPARQL for visitors.
//!
//! Queries run in worker processes, which map the same index. Nothing short of ending a process stops every query:
//! one can spend its time in the parser or in a regular expression, and double a string until memory runs out. The
//! workers also have a low priority, so the pages come first. An answer is sent only when it is whole.

mod endpoint;
mod messages;
mod pool;
mod worker;

pub use endpoint::endpoint;
pub use messages::{Failure, Job, Preview, Wanted};
pub use pool::{Limits, Queue, WorkerCommand, Workers};
pub use worker::{OUT_OF_MEMORY, answer_queries};
