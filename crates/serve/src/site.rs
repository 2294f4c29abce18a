//! One version of the graph, with what is worked out once for all its pages.

use std::fs::File;
use std::path::PathBuf;

use axum::http::HeaderValue;
use ehri_kg_browse::{Browser, Hierarchy, Position};
use ehri_kg_graph::{Id, Kind};
use ehri_kg_search::Search;
use foldhash::HashMap;

use crate::addresses;
use crate::queries::Workers;

/// Gives the web address of the record that an IRI was made from.
pub type RecordPages = Box<dyn Fn(&str) -> Option<String> + Send + Sync>;

pub struct Dataset {
    pub browser: Browser,
    /// The file that the browser's graph maps, which the processes that answer queries map too.
    pub index: File,
    pub search: Search,
    /// The files of the graph, the most complete first.
    pub downloads: Vec<PathBuf>,
    pub record_pages: RecordPages,
}

pub struct Download {
    pub name: String,
    pub address: String,
    pub path: PathBuf,
    pub bytes: u64,
}

pub struct Site {
    pub browser: Browser,
    pub hierarchy: Hierarchy,
    pub search: Search,
    pub workers: Workers,
    pub downloads: Vec<Download>,
    pub record_pages: RecordPages,
    /// Each with the number of its instances, the largest first.
    pub classes: Vec<(Id, usize)>,
    /// The class of the resources on the home page's map, and those resources.
    pub mapped: (Option<Id>, Vec<(Id, Position)>),
    /// The subjects whose IRIs have a fragment, by what comes before it. That is all that a client sends.
    pub documents: HashMap<String, Vec<Id>>,
    pub security_policy: HeaderValue,
}

impl Site {
    pub fn new(Dataset { browser, index, search, downloads, record_pages }: Dataset) -> Self {
        Self {
            hierarchy: Hierarchy::new(&browser),
            workers: Workers::new(index),
            downloads: offered(downloads),
            classes: classes(&browser),
            mapped: browser.mapped(),
            documents: documents(&browser),
            security_policy: security_policy(browser.settings.tiles.as_deref()),
            browser,
            search,
            record_pages,
        }
    }

    pub fn title(&self) -> &str {
        self.browser.settings.title.as_deref().unwrap_or("Knowledge graph")
    }
}

/// A file whose name an earlier one has gets a number before it.
fn offered(paths: Vec<PathBuf>) -> Vec<Download> {
    let mut downloads: Vec<Download> = Vec::new();
    for path in paths {
        let (Some(name), Ok(metadata)) = (path.file_name(), path.metadata()) else { continue };
        let mut name = name.to_string_lossy().into_owned();
        if downloads.iter().any(|earlier| earlier.name == name) {
            name = format!("{}-{name}", downloads.len() + 1);
        }
        downloads.extend(metadata.is_file().then(|| Download {
            address: addresses::download(&name),
            name,
            bytes: metadata.len(),
            path,
        }));
    }
    downloads
}

fn classes(browser: &Browser) -> Vec<(Id, usize)> {
    let mut counts: HashMap<Id, usize> = HashMap::default();
    browser.graph.pairs(browser.rdf_type).iter().for_each(|[_, class]| *counts.entry(*class).or_default() += 1);
    let mut classes: Vec<_> = counts.into_iter().filter(|(class, _)| browser.graph.kind(*class) == Kind::Iri).collect();
    classes.sort_unstable_by_key(|&(class, count)| (usize::MAX - count, class));
    classes
}

fn documents(browser: &Browser) -> HashMap<String, Vec<Id>> {
    let (graph, mut documents) = (&browser.graph, HashMap::<_, Vec<_>>::default());
    for subject in
        (0..graph.term_count() as Id).filter(|id| !graph.outgoing(*id).is_empty() && graph.bytes(*id).contains(&b'#'))
    {
        if let Some((document, _)) =
            graph.text(subject).split_once('#').filter(|(document, _)| document.starts_with(&browser.base))
        {
            documents.entry(document.into()).or_default().push(subject);
        }
    }
    documents
}

/// Pages load only this site's own files, and the tiles of a map if there is a server for them.
fn security_policy(tiles: Option<&str>) -> HeaderValue {
    let tile_server: Vec<_> = tiles.into_iter().flat_map(|tiles| tiles.split('/').take(3)).collect();
    let policy = |images: &str| {
        HeaderValue::try_from(format!(
            "default-src 'self'; img-src 'self' {images}; object-src 'none'; connect-src 'none'; base-uri 'none'; \
             form-action 'self'; frame-ancestors 'none'"
        ))
    };
    policy(&tile_server.join("/")).unwrap_or(HeaderValue::from_static("default-src 'self'"))
}
