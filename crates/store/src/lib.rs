//! Loads a graph into a triple store, and keeps it current with patches.
//!
//! A [`Target`] says where the store is. A [`Replica`] is the graph's copy there, with a record on disk of how far it
//! has come. Every request can be sent twice without harm, so after any failure the work goes on from that record.

mod batch;
mod connection;
mod credentials;
mod replica;
mod target;
mod unstable;

pub use replica::{Count, OtherTriples, Replica};
pub use target::Target;

/// How long work keeps in touch with its caller.
pub trait Observer: Sync {
    /// Something that happened on the way, such as a retry.
    fn note(&self, message: &str);

    /// Whether a load should end before its next request.
    fn is_stopped(&self) -> bool;
}
