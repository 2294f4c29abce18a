//! Adds to a graph the Turtle that ehri-kg itself wrote, without a general parser.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;

use ehri_kg_io::parallel::{self, Submit};
use ehri_kg_io::{AtPath, Error, Result};
use ehri_kg_rdf::{PIECE_BYTES, Prefix, QuadBatch, declared_prefixes, read_blocks};

use crate::Builder;
use crate::batch::Batch;

impl<W: Write + Send> Builder<W> {
    /// Adds a file that is known to be as ehri-kg wrote it, and that gives each prefix one meaning. Blank nodes keep
    /// their labels. With `after`, only the triples after that text are added.
    pub fn read_written(&mut self, path: &Path, text: impl Read, mut after: Option<&[u8]>) -> Result<()> {
        let (mut text, mut prefixes) = (BufReader::new(text), Arc::new(Vec::new()));
        parallel::run(
            self.threads,
            |submit| loop {
                let mut piece = next_piece(&mut text).cannot("read", path)?;
                if piece.len() == 1 {
                    return Ok(());
                }
                declared_prefixes(&piece).for_each(|prefix| Arc::make_mut(&mut prefixes).push(prefix));
                if let Some(mark) = after {
                    let Some(at) = memchr::memmem::find(&piece, mark) else { continue };
                    (piece, after) = (piece.split_off(at), None);
                }
                submit((piece, Arc::clone(&prefixes)))?;
            },
            || {
                |_, (piece, prefixes): (Vec<u8>, Arc<Vec<Prefix>>), give: &mut Submit<Batch, Error>| {
                    let mut batch = Batch::for_text(piece.len());
                    let read = simdutf8::basic::from_utf8(&piece)
                        .ok()
                        .and_then(|text| read_blocks(text, &prefixes, &mut batch));
                    read.ok_or_else(|| {
                        Error::Failed(format!("{} is damaged, or changed while it was read", path.display()))
                    })?;
                    give(batch)
                }
            },
            Ok,
            |batch| self.add(&batch),
        )?;
        self.declare(Arc::unwrap_or_clone(prefixes));
        Ok(())
    }
}

/// A line end, so that every line has one before it, and the text up to an empty line. Each subject follows one.
fn next_piece(text: &mut impl BufRead) -> std::io::Result<Vec<u8>> {
    let mut piece = Vec::with_capacity(PIECE_BYTES + PIECE_BYTES / 16);
    piece.push(b'\n');
    text.take(PIECE_BYTES as u64).read_to_end(&mut piece)?;
    while !piece.ends_with(b"\n\n") && text.read_until(b'\n', &mut piece)? > 0 {}
    Ok(piece)
}
