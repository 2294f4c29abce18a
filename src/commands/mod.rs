//! The subcommands. Each has a file with its own arguments, and imports no other subcommand.

mod check;
mod clean;
mod convert;
mod diff;
mod export;
mod init;
mod link;
mod map;
mod publish;
#[cfg(feature = "sparql")]
mod query;
mod schema;
#[cfg(feature = "serve")]
mod serve;
mod show;
mod split;
mod status;
mod sync;
#[cfg(feature = "validate")]
mod validate;
mod why;

use clap::{Parser, Subcommand};
use ehri_kg_io::Error;

/// Turns JSON, XML, CSV and databases into RDF with ShExML templates, and builds the EHRI Portal's knowledge graph.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 complete, 1 the work failed, 2 a wrong call or mapping.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Download the portal, or other paged lists, and build the graph; a rerun does only what is left
    Convert(convert::Convert),
    /// Build the graph, and keep it current by following the portal's events until stopped
    Sync(sync::Arguments),
    /// Show the graph's last change, or compare two RDF files
    Diff(diff::Diff),
    /// Load the graph into a triple store; a rerun sends only the changes
    Publish(publish::Publish),
    /// Run one ShExML mapping
    Map(map::Map),
    /// Report every error in a mapping, or in the project's templates, without reading data
    Check(check::Check),
    /// Ask the graph, or any RDF, a question in SPARQL
    #[cfg(feature = "sparql")]
    Query(query::Arguments),
    /// Print one resource of the graph, and what points to it
    Show(show::Show),
    /// Name the template line, the record and the values that gave each triple of a resource
    Why(why::Arguments),
    /// Publish the graph as web pages, linked data and a SPARQL endpoint
    #[cfg(feature = "serve")]
    Serve(serve::Serve),
    /// See what is in JSON, and catch drift from an expected schema
    #[command(subcommand)]
    Schema(schema::Command),
    /// Write one file for each language of an RDF file or a Wikidata dump
    Split(split::Arguments),
    /// Check the graph, or any RDF, against SHACL and ShEx shapes
    #[cfg(feature = "validate")]
    Validate(validate::Validate),
    /// Derive shapes, RML or a crosswalk from a mapping, or from the project's templates
    Export(export::Export),
    /// Show each entity's pages, age and triples, and what is out of date
    Status(status::Arguments),
    /// Remove what `convert` made
    Clean(clean::Clean),
    /// Link the records of two sources, such as a catalogue and Wikidata
    Link(Box<link::Link>),
    /// Write ehri-kg.toml, templates/, functions/, recipes/, schemas/ and shapes/ here or to --project, for editing
    Init(init::Init),
}

/// Reads the command line, and runs the subcommand that it names.
pub fn run() -> Result<(), Error> {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.get(1).is_some_and(|subcommand| subcommand == "map") {
        map::expand_shexml_flags(&mut words[1..]);
    }
    match Cli::parse_from(words).command {
        Command::Convert(arguments) => convert::run(arguments),
        Command::Sync(arguments) => sync::run(arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Publish(arguments) => publish::run(&arguments),
        Command::Map(arguments) => map::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        #[cfg(feature = "sparql")]
        Command::Query(arguments) => query::run(arguments),
        Command::Show(arguments) => show::run(arguments),
        Command::Why(arguments) => why::run(&arguments),
        #[cfg(feature = "serve")]
        Command::Serve(arguments) => serve::run(arguments),
        Command::Schema(command) => schema::run(command),
        Command::Split(arguments) => split::run(arguments),
        #[cfg(feature = "validate")]
        Command::Validate(arguments) => validate::run(arguments),
        Command::Export(arguments) => export::run(arguments),
        Command::Status(arguments) => status::run(&arguments),
        Command::Clean(arguments) => clean::run(arguments),
        Command::Link(arguments) => link::run(*arguments),
        Command::Init(arguments) => init::run(&arguments),
    }
}
