//! A row for each violation, for those who correct the records one by one.

use ehri_kg_io::{Error, Result, formula};
use oxrdf::Term;

use super::{Links, record_page};
use crate::SH;
use crate::results::{Finding, Results};
use crate::terms::text_of;

const COLUMNS: [&str; 11] = [
    "entity", "record", "page", "property", "problem", "value", "message", "severity", "shape", "language", "baseline",
];

impl Results {
    pub fn csv(&self, links: Links) -> Result<Vec<u8>> {
        // Without a byte order mark, Excel takes UTF-8 for the local encoding.
        let mut writer = csv::Writer::from_writer("\u{FEFF}".as_bytes().to_vec());
        writer.write_record(COLUMNS).map_err(Error::failed)?;
        for section in &self.sections {
            let mut findings: Vec<_> = section.findings.iter().collect();
            findings.sort_by_key(|finding| &finding.violation.focus);
            for Finding { language, violation, is_known } in findings {
                let messages: Vec<_> = violation.messages.iter().map(|message| plain(message)).collect();
                let cells: [&str; COLUMNS.len()] = [
                    &section.name,
                    &plain(&violation.focus),
                    &record_page(violation, links).unwrap_or_default(),
                    violation.property.as_deref().unwrap_or_default(),
                    &violation.cause,
                    &violation.value.as_deref().map(plain).unwrap_or_default(),
                    &messages.join("\n"),
                    &plain(&violation.severity).replace(SH, ""),
                    &violation.shape,
                    &language.to_string(),
                    self.gone.map_or("", |_| if *is_known { "known" } else { "new" }),
                ];
                writer.write_record(cells.map(|cell| formula::escape(cell).into_owned())).map_err(Error::failed)?;
            }
        }
        writer.into_inner().map_err(Error::failed)
    }
}

/// An IRI or a literal without Turtle's marks.
fn plain(turtle: &str) -> String {
    match turtle.parse::<Term>() {
        Ok(term) if !term.is_blank_node() => text_of(term.as_ref()).into(),
        _ => turtle.into(),
    }
}
