//! `ehri-kg status`

use clap::Args;
use ehri_kg_io::Error;
use ehri_kg_pipeline::Status;

use crate::arguments::Folder;
use crate::json;
use crate::table::{self, cell, roughly};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    folder: Folder,
    /// End with status 1 if `convert` has work left
    #[arg(long)]
    check: bool,
    /// Leave out the merged file that also has the extras
    #[arg(long)]
    no_extras: bool,
    /// Print one JSON object, also if the folder cannot be read
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let rows = match rows(arguments) {
        Err(error) if arguments.json => return json::fail(json::status(&[]), error),
        rows => rows?,
    };
    let printed = match arguments.json {
        true => json::print(&json::status(&rows)),
        false => table::print(["entity", "pages", "age", "triples", "state"], rows.iter().map(cells)),
    };
    let due: Vec<_> = rows.iter().filter(|row| row.due.is_some()).map(|row| row.name.as_str()).collect();
    if arguments.check && !due.is_empty() {
        return Err(Error::Failed(format!("work is left for {}", due.join(", "))));
    }
    Ok(printed?)
}

fn rows(arguments: &Arguments) -> Result<Vec<Status>, Error> {
    let project = arguments.folder.project.open()?;
    let mut rows = ehri_kg_pipeline::status(&project, &arguments.folder.path())?;
    if arguments.no_extras {
        // The entities come first, and then the file of them all.
        rows.truncate(project.entity_names().count() + 1);
    }
    Ok(rows)
}

fn cells(row: &Status) -> [String; 5] {
    let state = row.due.clone().unwrap_or_else(|| "up to date".into());
    [row.name.clone(), cell(row.pages), cell(row.age.map(roughly)), cell(row.triples), state]
}
