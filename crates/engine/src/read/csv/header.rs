//! Finds the header, which decides the separator. It is the first row that names the wanted columns.

use std::cmp::Reverse;
use std::ops::Range;

use super::Records;
use super::quotes::Dialect;
use crate::read::columns::{Columns, Layout, MAX_ROWS_ABOVE};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// For a table of one column, whose commas are all text.
const NO_SEPARATOR: u8 = 0x1F;

pub struct Header {
    pub(super) dialect: Dialect,
    pub(super) layout: Layout,
    pub(super) names: Vec<String>,
    /// The number of columns up to the last that has a name.
    pub(super) filled: usize,
}

pub struct Candidate {
    pub span: Range<usize>,
    missing: usize,
    dialect: Dialect,
    names: Vec<String>,
}

/// The row in `start` that is most like the header. `is_whole` says that the file ends with `start`.
pub fn find(start: &[u8], is_whole: bool, columns: &Columns) -> Option<Candidate> {
    let mut candidates = Vec::new();
    for separator in SEPARATORS {
        let mut records = Records::new(start, separator);
        for _ in 0..=MAX_ROWS_ABOVE {
            let Some(record) = records.next() else { break };
            let cells = (0..record.ends.len()).filter_map(|column| record.cell(column));
            let cells: Vec<String> = cells.map(|cell| String::from_utf8_lossy(cell).into_owned()).collect();
            let span = record.start..records.read;
            let is_padded = cells.len() > 1 && cells[1..].iter().all(|cell| cell.starts_with(' '));
            let unpad = |cell: &String| cell.trim_start().trim_matches('"').to_owned();
            let names = if is_padded { cells.iter().map(unpad).collect() } else { cells };
            let Some(missing) = columns.missing_in(&names).filter(|_| is_whole || span.end < start.len()) else {
                continue;
            };
            let dialect = Dialect { separator: if names.len() > 1 { separator } else { NO_SEPARATOR }, is_padded };
            candidates.push(Candidate { span, missing, dialect, names });
            if missing == 0 {
                break;
            }
        }
    }
    // When none names a wanted column, the first row that has several cells is the one to show.
    candidates.into_iter().min_by_key(|candidate| {
        let is_lone = candidate.missing > 0 && candidate.names.len() == 1;
        (candidate.missing, is_lone, candidate.span.start, Reverse(candidate.names.len()))
    })
}

impl Candidate {
    pub fn is_complete(&self) -> bool {
        self.missing == 0
    }

    pub fn into_header(self, columns: &Columns) -> Result<Header, String> {
        let filled = self.names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1);
        Ok(Header { layout: columns.locate(&self.names)?, dialect: self.dialect, names: self.names, filled })
    }
}
