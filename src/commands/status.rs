//! `ehri-kg status`

use crate::arguments::Folder;
use crate::table::{self, cell, roughly};
use ehri_kg_io::Error;

pub fn run(folder: Folder) -> Result<(), Error> {
    let rows = ehri_kg_pipeline::status(&folder.project.open()?, &folder.path())?.into_iter();
    let cells = rows.map(|row| {
        [
            row.name,
            cell(row.pages),
            cell(row.age.map(roughly)),
            cell(row.triples),
            row.due.unwrap_or_else(|| "up to date".into()),
        ]
    });
    Ok(table::print(["entity", "pages", "age", "triples", "state"], cells)?)
}
