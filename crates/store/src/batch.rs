//! Gathers work into requests of a size that stores take.

use ehri_kg_io::Result;
use ehri_kg_patch::Operation;

use crate::Target;

/// The most that one request has, unless a single piece of work is larger.
#[derive(Clone, Copy)]
pub struct Size {
    triples: usize,
    bytes: usize,
}

impl Size {
    /// Virtuoso compiles an update to SQL, and refuses one that comes to 10,000 lines.
    pub const UPDATE: Self = Self { triples: 500, bytes: 1 << 19 };
    const GRAPH_STORE: Self = Self { triples: 20_000, bytes: 1 << 22 };

    /// For triples that are only added.
    pub fn of_load(target: &Target) -> Self {
        if target.graph_store.is_some() { Self::GRAPH_STORE } else { Self::UPDATE }
    }
}

/// Calls `send` with as many pieces as fit in a request. The same pieces always give the same requests.
pub struct Batch<T, F> {
    size: Size,
    pieces: Vec<T>,
    triples: usize,
    bytes: usize,
    send: F,
}

impl<T, F: FnMut(Vec<T>) -> Result<()>> Batch<T, F> {
    pub fn new(size: Size, send: F) -> Self {
        Self { size, pieces: Vec::new(), triples: 0, bytes: 0, send }
    }

    pub fn add(&mut self, piece: T, triples: usize, bytes: usize) -> Result<()> {
        if self.triples + triples > self.size.triples || self.bytes + bytes > self.size.bytes {
            self.flush()?;
        }
        self.pieces.push(piece);
        (self.triples, self.bytes) = (self.triples + triples, self.bytes + bytes);
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        (self.triples, self.bytes) = (0, 0);
        if self.pieces.is_empty() { Ok(()) } else { (self.send)(std::mem::take(&mut self.pieces)) }
    }
}

/// A part of an update.
pub enum Step {
    /// With a line of N-Triples.
    Triple(Operation, String),
    Sparql(String),
}

/// One request for all steps, in their order.
pub fn update(target: &Target, steps: &[Step]) -> String {
    let runs = steps.chunk_by(|one, next| matches!((one, next), (Step::Triple(a, _), Step::Triple(b, _)) if a == b));
    let operations = runs.map(|run| {
        let text: String = run.iter().map(|(Step::Triple(_, text) | Step::Sparql(text))| text.as_str()).collect();
        match run[0] {
            Step::Triple(operation, _) => format!("{} {}", operation.sparql(), target.in_graph(&text)),
            Step::Sparql(_) => text,
        }
    });
    operations.collect::<Vec<_>>().join(" ;\n")
}
