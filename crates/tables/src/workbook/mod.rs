//! Spreadsheets, read with calamine.

mod cells;
mod grid;
mod limits;

use std::fmt::Display;
use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{
    Cell, DataRef, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, XlsOptions, Xlsb, Xlsx, XlsxError,
};
use zip::ZipArchive;

use crate::{Error, Rows, Sheet};
use grid::give_cells;
use limits::MOST_CELLS;

const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";
const ZIP_SIGNATURE: &[u8] = b"PK";

type Bytes = Cursor<Vec<u8>>;

/// A workbook in xlsx, xlsm, xlsb, xls or ods format.
///
/// A zipped workbook may unpack to 64 MiB or to 100 times its size, whichever is more, and to 2 GiB
/// at most. xls and ods files are held whole, so their sheets may span 10 million cells in all,
/// counting the empty ones between those in use. The other formats are streamed.
pub struct Workbook {
    sheets: Sheets<Bytes>,
}

impl Workbook {
    /// Tells the format from the content.
    pub fn open(bytes: Vec<u8>) -> Result<Self, Error> {
        let sheets = if bytes.starts_with(ZIP_SIGNATURE) {
            open_zipped(bytes)?
        } else if bytes.starts_with(COMPOUND_FILE_SIGNATURE) {
            open_compound(bytes)?
        } else {
            return Err(Error::new("this is not an xlsx, xlsm, xlsb, xls or ods workbook"));
        };
        Ok(Self { sheets })
    }

    /// The sheets that hold cells, in the order of their tabs.
    pub fn sheets(&self) -> Vec<Sheet> {
        let all = self.sheets.sheets_metadata().iter();
        all.filter(|sheet| sheet.typ == SheetType::WorkSheet)
            .map(|sheet| Sheet { name: sheet.name.clone(), visible: sheet.visible == SheetVisible::Visible })
            .collect()
    }

    /// Gives the rows from row 1 to the last that has a value, so the nth call is row n. Each runs
    /// from column A to its last value, so rows differ in length and an empty row has no cells.
    /// Empty cells and error cells are `None`.
    pub fn read(&mut self, sheet: &str, rows: &mut Rows) -> Result<(), Error> {
        let names: Vec<_> = self.sheets().into_iter().map(|sheet| sheet.name).collect();
        if !names.iter().any(|name| name == sheet) {
            return Err(Error::new(format!("there is no sheet `{sheet}`; the sheets are `{}`", names.join("`, `"))));
        }
        match &mut self.sheets {
            Sheets::Xlsx(book) => {
                let mut reader = guarded(|| book.worksheet_cells_reader(sheet))?;
                give_cells(|| guarded(|| reader.next_cell()), rows)
            }
            Sheets::Xlsb(book) => {
                let mut reader = guarded(|| book.worksheet_cells_reader(sheet))?;
                give_cells(|| guarded(|| reader.next_cell()), rows)
            }
            book => {
                let range = guarded(|| book.worksheet_range(sheet))?;
                let (top, left) = range.start().unwrap_or_default();
                let mut cells = range.used_cells().map(|(row, column, value)| {
                    let position = (top + row as u32, left + column as u32);
                    Cell::<DataRef>::new(position, cells::borrowed(value))
                });
                give_cells(|| Ok(cells.next()), rows)
            }
        }
    }
}

fn open_zipped(bytes: Vec<u8>) -> Result<Sheets<Bytes>, Error> {
    let mut archive = ZipArchive::new(Cursor::new(&bytes)).map_err(unreadable)?;
    limits::check_unpacked_size(&mut archive, bytes.len())?;
    if let Some(content) = archive.index_for_name("content.xml") {
        limits::check_ods_extent(archive.by_index(content).map_err(unreadable)?)?;
        guarded(|| Ods::new(Cursor::new(bytes))).map(Sheets::Ods)
    } else if archive.index_for_name("xl/workbook.bin").is_some() {
        guarded(|| Xlsb::new(Cursor::new(bytes))).map(Sheets::Xlsb)
    } else {
        guarded(|| Xlsx::new(Cursor::new(bytes))).map(Sheets::Xlsx)
    }
}

fn open_compound(bytes: Vec<u8>) -> Result<Sheets<Bytes>, Error> {
    // An encrypted xlsx file is a compound file too.
    let as_xlsx = catch_unwind(|| Xlsx::new(Cursor::new(&bytes)).map(drop));
    let is_encrypted_xlsx = matches!(as_xlsx, Ok(Err(XlsxError::Password)));
    let mut options = XlsOptions::default();
    options.max_cells = MOST_CELLS;
    guarded(|| {
        if is_encrypted_xlsx {
            return Err(XlsError::Password);
        }
        Xls::new_with_options(Cursor::new(bytes), options).map(Sheets::Xls)
    })
}

/// calamine indexes into what it reads, so a damaged file can make it panic.
fn guarded<T, E: Display>(read: impl FnOnce() -> Result<T, E>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(read)).map_err(|_| unreadable("it is damaged"))?.map_err(unreadable)
}

fn unreadable(cause: impl Display) -> Error {
    Error::new(format!("the workbook cannot be read: {cause}"))
}
