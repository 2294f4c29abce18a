//! Gives the server its graph, with the index for search: from the folder, or from any RDF files.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ehri_kg_browse::Browser;
use ehri_kg_graph::{Builder, Graph};
use ehri_kg_io::{AtPath, Error, Result, scratch_file};
use ehri_kg_pipeline::{Derived, Index, Project, Stamps};
use ehri_kg_search::Search;
use ehri_kg_serve::{Dataset, Source};

use crate::graph::GraphOption;
use crate::messages;
use crate::progress::Display;

const SEARCH_INDEX: &str = "search.sqlite";

pub struct Published {
    option: GraphOption,
    base: Option<String>,
    loaded: Option<Loaded>,
    /// The merged files that the graph which is served was made from.
    sources: Vec<PathBuf>,
}

/// What the graph that is served was made from.
enum Loaded {
    Folder(Box<Project>, Stamps),
    /// The size and the time of each.
    Files(Vec<Option<(u64, SystemTime)>>),
}

impl Published {
    pub fn new(option: GraphOption, base: Option<String>) -> Self {
        Self { option, base, loaded: None, sources: Vec::new() }
    }

    fn file_times(&self) -> Vec<Option<(u64, SystemTime)>> {
        let of = |path: &Path| {
            path.metadata()
                .ok()
                .filter(|found| found.is_file())
                .and_then(|found| Some((found.len(), found.modified().ok()?)))
        };
        self.option.data.iter().map(|path| of(path)).collect()
    }

    /// A folder that has lost an entity's file is being cleaned, and what is left of its graph is no new graph.
    fn check_nothing_is_lost(&self, project: &Project) -> Result<()> {
        let entities = project.merged_names().filter(|name| project.whole_graph_names().all(|whole| whole != *name));
        let mut files = entities.map(|name| self.option.folder.path().join(format!("{name}.ttl")));
        let lost = files.find(|file| self.sources.contains(file) && !file.exists());
        lost.map_or(Ok(()), |file| Err(Error::Failed(format!("{} has been removed", file.display()))))
    }

    /// In a file, since the processes that answer queries map it too.
    fn index_files(&self) -> Result<(Graph, File)> {
        let folder = std::env::temp_dir();
        let file = scratch_file(&folder).cannot("write to", &folder)?;
        let mut builder = Builder::new(BufWriter::new(&file)).with_threads(self.option.threads());
        self.option.data.iter().try_for_each(|path| builder.read_file(path))?;
        drop(builder.save()?);
        Ok((Graph::open(&file).cannot("read", &folder)?, file))
    }

    /// `stored` is the folder in which the index may be kept, and the key of the graph.
    fn search(&self, browser: &Browser, stored: Option<(PathBuf, String)>) -> Result<Search> {
        let threads = self.option.threads();
        let build = |path: &Path| {
            messages::line("indexing the text for search");
            ehri_kg_search::build(browser, path, threads)
        };
        match stored {
            Some((folder, key)) => {
                Derived { path: folder.join(SEARCH_INDEX), key: format!("{key} {}", browser.settings.structure()) }
                    .open(build, |path| Search::open(path, threads))
            }
            None => {
                // The open connections keep the file readable after it is removed.
                let file = tempfile::NamedTempFile::new()
                    .map_err(|error| Error::Failed(format!("cannot make a temporary file: {error}")))?;
                build(file.path()).and_then(|()| Search::open(file.path(), threads))
            }
        }
    }
}

impl Source for Published {
    fn load(&mut self) -> Result<Dataset> {
        let project = self.option.folder.project.open()?;
        let (graph, index, stored, downloads, loaded) = if self.option.data.is_empty() {
            let root = self.option.folder.path();
            self.check_nothing_is_lost(&project)?;
            let Index { graph, file, key, folder, stamps, sources } =
                Index::open(&project, &root, self.option.threads(), &Display::default())?;
            self.check_nothing_is_lost(&project)?;
            self.sources = sources;
            let mut names: Vec<_> = project.merged_names().collect();
            // The files of the whole graph are last, and the most complete is the very last.
            names.rotate_right(project.whole_graph_names().count());
            names[..project.whole_graph_names().count()].reverse();
            let downloads = names.into_iter().map(|name| root.join(format!("{name}.ttl"))).collect();
            (
                graph,
                file,
                folder.map(|folder| (folder, key)),
                downloads,
                Loaded::Folder(Box::new(self.option.folder.project.open()?), stamps),
            )
        } else {
            let (times, (graph, file)) = (self.file_times(), self.index_files()?);
            (graph, file, None, self.option.data.clone(), Loaded::Files(times))
        };
        let browser = crate::graph::browser(graph, &project, self.base.clone())?;
        let search = self.search(&browser, stored)?;
        self.loaded = Some(loaded);
        Ok(Dataset { browser, index, search, downloads, record_pages: Box::new(move |iri| project.record_page(iri)) })
    }

    fn has_changed(&self) -> bool {
        match &self.loaded {
            Some(Loaded::Folder(project, stamps)) => !stamps.are_current(project, &self.option.folder.path()),
            Some(Loaded::Files(times)) => *times != self.file_times(),
            None => true,
        }
    }
}
