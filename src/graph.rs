//! The options that say which graph a command reads: the folder's, or any RDF files.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use ehri_kg_browse::{Browser, Settings};
use ehri_kg_engine::Options;
use ehri_kg_graph::Graph;
use ehri_kg_io::{Error, File, Guard, Location};
use ehri_kg_pipeline::{CONFIG_FILE, Index, Project};

use crate::arguments::{Folder, parse_jobs};
use crate::bundles::PROJECT;
use crate::progress::Display;

#[derive(Args)]
pub struct GraphOption {
    #[command(flatten)]
    pub folder: Folder,
    /// Read these RDF files as one graph, in place of the folder's
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "dir")]
    pub data: Vec<PathBuf>,
    /// Threads to index the graph with [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
}

impl GraphOption {
    pub fn threads(&self) -> usize {
        self.jobs.unwrap_or_else(|| Options::default().threads).get()
    }

    /// `--data` takes every word after it, also one that was meant for the command itself. This gives that word back.
    pub fn take_last_word(&mut self) -> Option<String> {
        let is_spare = self.data.len() > 1;
        self.data.pop_if(|last| is_spare && !last.is_file()).map(|word| word.to_string_lossy().into_owned())
    }

    /// What a relative IRI starts from: the same as in the first file.
    #[cfg_attr(not(feature = "sparql"), expect(dead_code, reason = "only `query` needs it"))]
    pub fn base_iri(&self) -> Option<String> {
        self.data.first().map(|path| ehri_kg_rdf::base_iri(&Location::Path(path.clone())))
    }

    pub fn open(&self) -> Result<Graph, Error> {
        if !self.data.is_empty() {
            let graph = Graph::read(&self.data, self.threads())?;
            if graph.is_empty() {
                crate::messages::line("warning: the data has no triples");
            }
            return Ok(graph);
        }
        crate::leave_nothing_when_interrupted();
        let project = self.folder.project.open()?;
        Ok(Index::open(&project, &self.folder.path(), self.threads(), &Display::default())?.graph)
    }

    /// Keeps an output from replacing the graph.
    #[cfg_attr(not(feature = "sparql"), expect(dead_code, reason = "only `query` needs it"))]
    pub fn protect(&self, guard: &mut Guard) -> Result<(), Error> {
        self.data.iter().for_each(|path| guard.protect_path("a data file", path));
        if self.data.is_empty() {
            for name in self.folder.project.open()?.merged_names() {
                guard.protect_path("the graph", &self.folder.path().join(format!("{name}.ttl")));
            }
        }
        Ok(())
    }
}

/// Joins a graph to the project's settings for browsing it. `base` replaces theirs.
///
/// A project without such settings gets the built-in ones. Those name EHRI, so they are used only for a graph that
/// has the base that they are for.
pub fn browser(graph: Graph, project: &Project, base: Option<String>) -> Result<Browser, Error> {
    let own = if project.is_built_in() { None } else { Settings::parse(&project.read(CONFIG_FILE)?)? };
    let own_base = project.base().filter(|_| !project.is_built_in()).map(str::to_owned);
    let built_in = || {
        let (_, text) = PROJECT.iter().find(|(name, _)| *name == CONFIG_FILE)?;
        let settings = Settings::parse(&project.rebased(File::named(CONFIG_FILE, text))).ok()??;
        (settings.base == own_base.clone().or_else(|| Some(Browser::guess_base(&graph)))).then_some(settings)
    };
    let settings = own.or_else(built_in).unwrap_or(Settings { base: own_base, ..Settings::default() });
    Browser::new(graph, settings, base)
}

/// A resource's name as it was typed, and what is left of it if it is the address of a page, copied from a browser.
pub fn resource_names(typed: &str) -> [&str; 2] {
    let name = typed.trim();
    let path = name.split_once("://").and_then(|(_, rest)| rest.split_once('/')).map_or(name, |(_, path)| path);
    [name, path.trim_end_matches(".html")]
}
