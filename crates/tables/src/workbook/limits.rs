//! Refuses small files that would fill the memory once opened.

use std::io::{self, BufReader, Read, Seek};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::unreadable;
use crate::Error;

/// For the formats that calamine holds as whole rectangles.
pub(super) const MOST_CELLS: usize = 10_000_000;

const MOST_TEXT: u64 = 512 << 20;
const ALWAYS_UNPACKED: u64 = 64 << 20;
const MOST_UNPACKED: u64 = 2 << 30;
const HIGHEST_RATIO: u64 = 100;

/// Unpacks every part, because the sizes that an archive declares may be false.
pub(super) fn check_unpacked_size(archive: &mut ZipArchive<impl Read + Seek>, packed: usize) -> Result<(), Error> {
    let most = (packed as u64 * HIGHEST_RATIO).clamp(ALWAYS_UNPACKED, MOST_UNPACKED);
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        unpacked += io::copy(&mut part.take(most + 1 - unpacked), &mut io::sink()).map_err(unreadable)?;
        if unpacked > most {
            return Err(unreadable(format!("it unpacks to more than {} MiB", most >> 20)));
        }
    }
    Ok(())
}

/// Measures what an OpenDocument file's repeated rows, cells and spaces would expand to.
pub(super) fn check_ods_extent(content: impl Read) -> Result<(), Error> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    reader.config_mut().expand_empty_elements = true;
    let mut extent = Extent::default();
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(element)) => extent.enter(&element),
            Ok(Event::Text(text)) if extent.in_cell => extent.add_text(text.len() as f64),
            Ok(Event::End(element)) if element.name().0.ends_with("table-cell") => extent.in_cell = false,
            // calamine reports broken XML itself, and knows when encryption is the reason.
            Ok(Event::Eof) | Err(_) => return Ok(()),
            Ok(_) => {}
        }
        if extent.cells() > MOST_CELLS as f64 || extent.text_bytes > MOST_TEXT as f64 {
            return Err(unreadable(format!(
                "its sheets span more than {MOST_CELLS} cells or {} MiB of text; \
                 remove far-away cells or save it as xlsx",
                MOST_TEXT >> 20
            )));
        }
    }
}

/// Counts are floats so that no product of them overflows.
#[derive(Default)]
struct Extent {
    earlier_sheets_cells: f64,
    text_bytes: f64,
    /// The far corner of the values on this sheet.
    height: f64,
    width: f64,
    /// The far corner of the cell being read, with its repeats.
    row: f64,
    column: f64,
    row_repeats: f64,
    column_repeats: f64,
    in_cell: bool,
}

impl Extent {
    fn cells(&self) -> f64 {
        self.earlier_sheets_cells + self.height * self.width
    }

    fn enter(&mut self, element: &BytesStart) {
        let attribute = |name| element.try_get_attribute(name).ok().flatten();
        let count = |name| {
            let number = attribute(name).and_then(|count| count.value.parse::<u64>().ok());
            number.unwrap_or(1).max(1) as f64
        };
        match element.name().0 {
            "table:table" => {
                *self = Self { earlier_sheets_cells: self.cells(), text_bytes: self.text_bytes, ..Self::default() };
            }
            "table:table-row" => {
                self.row_repeats = count("table:number-rows-repeated");
                self.row += self.row_repeats;
                self.column = 0.0;
            }
            "table:table-cell" | "table:covered-table-cell" => {
                self.column_repeats = count("table:number-columns-repeated");
                self.column += self.column_repeats;
                self.in_cell = true;
                if element.contains("office:") || element.contains("table:formula") {
                    self.height = self.row;
                    self.width = self.width.max(self.column);
                }
                for text in ["office:string-value", "office:date-value", "office:time-value", "table:formula"] {
                    self.add_text(attribute(text).map_or(0, |text| text.value.len()) as f64);
                }
            }
            "text:s" => self.add_text(count("text:c")),
            _ if self.in_cell => self.add_text(1.0),
            _ => {}
        }
    }

    fn add_text(&mut self, bytes: f64) {
        self.text_bytes += bytes * self.row_repeats * self.column_repeats;
    }
}
