//! Rows from CSV and TSV, as people save them.

mod header;
mod quotes;

use std::sync::Arc;

use csv_core::ReadRecordResult;
use ehri_kg_rdf::conveyor::{Step, Submit};

use super::Chunk;
use super::columns::{Columns, TOTAL_ROW, is_total};
use super::input::{Bytes, Input};
use super::piece::{Piece, Pieces, cut_after};
use crate::diagnostic::RunError;
use crate::location::decode;
use crate::options::Options;
use crate::rows::Batch;
use crate::run::Run;
pub use header::Header;

/// The header must end within this many bytes.
const START_BYTES: [usize; 2] = [16 << 10, 4 << 20];

pub fn cut(
    options: &Options,
    columns: &Columns,
    input: &Input,
    bytes: Bytes,
    submit: &mut Submit<Chunk<'_>, RunError>,
) -> Step<RunError> {
    let mut pieces = Pieces::new(decode(bytes, options.encoding), input.name(), options);
    let mut found = None;
    for size in START_BYTES {
        let start = pieces.peek(size)?;
        found = header::find(start, start.len() < size, columns);
        if found.as_ref().is_some_and(|candidate| candidate.is_complete()) {
            break;
        }
    }
    let candidate = found.ok_or_else(|| input.error("the file is empty: it has no header"))?;
    let above = pieces.take(cut_after(candidate.span.end - 1));
    above.text()?;
    let start = candidate.span.start;
    let header = Arc::new(candidate.into_header(columns).map_err(|cause| above.error(start, cause))?);
    let record_end = |text: &[u8], from| header.dialect.record_end(text, from).map(cut_after);
    pieces.cut(record_end, |piece| submit(Chunk::Csv(piece, header.clone())))
}

pub fn parse(run: &Run, piece: &Piece, header: &Header, batch: &mut Batch) -> Result<(), RunError> {
    piece.text()?;
    let tidied = header.dialect.tidy(&piece.bytes).map_err(|(offset, cause)| piece.error(offset, cause))?;
    let (mut records, width) = (Records::new(&tidied.text, header.dialect.separator), header.names.len());
    let (mut first_short, mut first_total) = (None, None);
    while let Some(record) = records.next() {
        let cell = |column| {
            record.cell(column).map(|cell| if header.dialect.is_padded { cell.trim_ascii_start() } else { cell })
        };
        let is_blank =
            |columns: std::ops::Range<usize>| columns.filter_map(cell).all(|cell| cell.trim_ascii().is_empty());
        // Joined files repeat their header, and its byte order mark.
        let unmarked = |column| cell(column).map(|cell| cell.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(cell));
        if is_blank(0..record.ends.len())
            || header.names.iter().enumerate().all(|(at, name)| unmarked(at) == Some(name.trim_start().as_bytes()))
        {
            continue;
        }
        if !is_blank(width..record.ends.len()) {
            let separator = (header.dialect.separator as char).escape_default();
            let cause = format!(
                "this row has {} cells and the header has {width}; a cell that holds `{separator}` needs quotes",
                record.ends.len()
            );
            run.skip_or_fail(piece.error(tidied.original_offset(record.start), cause), false)?;
            continue;
        }
        if record.ends.len() < header.filled {
            first_short.get_or_insert(record.start);
        }
        if cell(0).is_some_and(is_total) {
            first_total.get_or_insert(record.start);
        }
        header.layout.fill(batch, |column| cell(column).filter(|cell| !cell.is_empty()));
    }
    let mut report = run.report();
    for (start, note) in
        [(first_short, "this row has fewer cells than the header; the rest count as empty"), (first_total, TOTAL_ROW)]
    {
        start.inspect(|&start| report.note(format!("{}: {note}", piece.place(tidied.original_offset(start)))));
    }
    if report.has_unmatched() {
        report.add_keys(header.names.iter().map(String::as_str));
    }
    Ok(())
}

struct Records<'a> {
    reader: csv_core::Reader,
    text: &'a [u8],
    read: usize,
    cells: Vec<u8>,
    ends: Vec<usize>,
}

struct Record<'r> {
    start: usize,
    cells: &'r [u8],
    ends: &'r [usize],
}

impl<'r> Record<'r> {
    #[inline]
    fn cell(&self, column: usize) -> Option<&'r [u8]> {
        Some(
            &self.cells[column.checked_sub(1).map_or(Some(&0), |before| self.ends.get(before)).copied()?
                ..*self.ends.get(column)?],
        )
    }
}

impl<'a> Records<'a> {
    fn new(text: &'a [u8], separator: u8) -> Self {
        Self {
            reader: csv_core::ReaderBuilder::new().delimiter(separator).build(),
            text,
            read: 0,
            cells: vec![0; 1024],
            ends: vec![0; 64],
        }
    }

    #[inline]
    fn next(&mut self) -> Option<Record<'_>> {
        let start = self.read + self.text[self.read..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let (mut written, mut ended) = (0, 0);
        loop {
            let (result, read, more, ends) =
                self.reader.read_record(&self.text[self.read..], &mut self.cells[written..], &mut self.ends[ended..]);
            (self.read, written, ended) = (self.read + read, written + more, ended + ends);
            match result {
                ReadRecordResult::Record => {
                    return Some(Record { start, cells: &self.cells, ends: &self.ends[..ended] });
                }
                ReadRecordResult::End => return None,
                ReadRecordResult::OutputFull => self.cells.resize(2 * self.cells.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::InputEmpty => {}
            }
        }
    }
}
