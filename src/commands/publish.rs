//! `ehri-kg publish`

use std::io::Write;

use clap::Args;
use ehri_kg_io::{Error, Result};

use crate::arguments::Folder;
use crate::building::StoreOptions;
use crate::progress::Display;

#[derive(Args)]
#[command(mut_arg("to", |to| to.required(true)))]
pub struct Publish {
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    folder: Folder,
}

pub fn run(Publish { store, folder }: &Publish) -> Result<()> {
    let to = store.destination()?.ok_or_else(|| Error::usage("--to must name a store"))?;
    crate::leave_nothing_when_interrupted();
    let triples = ehri_kg_pipeline::publish(&folder.project.open()?, &folder.path(), &to, &Display::default())?;
    Ok(writeln!(std::io::stdout(), "{} is up to date, with {triples} triples", to.target)?)
}
