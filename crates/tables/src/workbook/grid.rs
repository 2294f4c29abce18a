//! Turns a stream of cells into rows, holding one row at a time.

use std::borrow::Cow;

use calamine::{Cell, DataRef};

use super::{cells, unreadable};
use crate::{Error, Rows, give_row};

const SHEET_ROWS: u32 = 1 << 20;
const SHEET_COLUMNS: u32 = 1 << 14;

pub(super) fn give_cells<'a>(
    mut next_cell: impl FnMut() -> Result<Option<Cell<DataRef<'a>>>, Error>,
    rows: &mut Rows,
) -> Result<(), Error> {
    let mut current_row = 0;
    let mut values: Vec<Option<Cow<'a, str>>> = Vec::new();
    while let Some(cell) = next_cell()? {
        let Some(text) = cells::text(cell.get_value()) else {
            continue;
        };
        let (row, column) = cell.get_position();
        if row >= SHEET_ROWS || column >= SHEET_COLUMNS {
            return Err(unreadable("a cell lies outside its sheet"));
        }
        if row < current_row {
            return Err(unreadable(format!("row {} is out of order", row + 1)));
        }
        while current_row < row {
            if give_row(rows, &values).is_break() {
                return Ok(());
            }
            values.clear();
            current_row += 1;
        }
        let column = column as usize;
        values.resize(values.len().max(column + 1), None);
        values[column] = Some(text);
    }
    if !values.is_empty() {
        let _ = give_row(rows, &values);
    }
    Ok(())
}
