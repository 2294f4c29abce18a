//! The addresses of a store, and the graph in it.

use ehri_kg_fetch::{is_same_server, redact};
use ehri_kg_io::{Checksum, Error, Result};
use url::Url;

use crate::credentials::{Credentials, VARIABLES};

/// How stores end the address for the Graph Store Protocol, and that for updates beside it.
const UPDATE_BESIDE: [(&str, &str); 4] = [
    ("store", "update"),
    ("data", "update"),
    ("sparql-graph-crud", "sparql"),
    ("sparql-graph-crud-auth", "sparql-auth"),
];

pub struct Target {
    /// For the Graph Store Protocol, with the graph in its query.
    pub(crate) graph_store: Option<Url>,
    pub(crate) update: Url,
    pub(crate) query: Url,
    /// `None` for the default graph.
    pub(crate) graph: Option<String>,
    pub(crate) credentials: Credentials,
}

fn parse(address: &str) -> Result<Url> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| Error::usage("the address of a store must be an http or https URL"))?;
    if !url.username().is_empty() || url.password().is_some() || redact(address) != address {
        return Err(Error::Usage(format!("the address of a store cannot hold credentials; set {VARIABLES}")));
    }
    if url.query_pairs().any(|(name, _)| name == "graph") {
        return Err(Error::usage("name the graph with --graph, and not in the address"));
    }
    Ok(url)
}

/// The same address with `to` as the last part of its path, if that is `from`.
fn beside(url: &Url, from: &str, to: &str) -> Option<Url> {
    let start = url.path().trim_end_matches('/').strip_suffix(from).filter(|start| start.ends_with('/'))?;
    let mut other = url.clone();
    other.set_path(format!("{start}{to}").trim_end_matches('/'));
    Some(other)
}

impl Target {
    /// `address` is for the Graph Store Protocol if `update` is given or its ending says so, and else for updates.
    /// Credentials are read from the environment.
    pub fn new(address: &str, update: Option<&str>, query: Option<&str>, graph: Option<&str>) -> Result<Self> {
        let url = parse(address)?;
        let usual = || UPDATE_BESIDE.iter().find_map(|(from, to)| beside(&url, from, to));
        let (mut graph_store, update) = match update.map(parse).transpose()?.or_else(usual) {
            Some(update) => (Some(url), update),
            None => (None, url),
        };
        let usual = || beside(&update, "update", "query").or_else(|| beside(&update, "statements", ""));
        let query = query.map(parse).transpose()?.or_else(usual).unwrap_or_else(|| update.clone());
        if ![&update, &query].iter().all(|other| is_same_server(address, other.as_str())) {
            return Err(Error::usage("the addresses of a store must all be on one server"));
        }
        if let Some((iri, cause)) = graph.and_then(|iri| Some((iri, ehri_kg_rdf::iri::check(iri).err()?))) {
            return Err(Error::Usage(format!("--graph must be a whole IRI, and <{iri}> is not: {cause}")));
        }
        if let Some(url) = &mut graph_store {
            // A store takes `/store/` for the name of a graph.
            let path = url.path().trim_end_matches('/').to_owned();
            url.set_path(&path);
            match graph {
                Some(iri) => url.query_pairs_mut().append_pair("graph", iri),
                None => url.query_pairs_mut().append_key_only("default"),
            };
        }
        let credentials = Credentials::from_environment()?;
        Ok(Self { graph_store, update, query, graph: graph.map(str::to_owned), credentials })
    }

    /// A name for its files. It is the same whichever protocol loads the graph.
    pub(crate) fn key(&self) -> String {
        Checksum::of(self.to_string().as_bytes())
    }

    /// SPARQL for `triples` in the graph.
    pub(crate) fn in_graph(&self, triples: &str) -> String {
        match &self.graph {
            Some(graph) => format!("{{ GRAPH <{graph}> {{\n{triples}}} }}"),
            None => format!("{{\n{triples}}}"),
        }
    }

    /// SPARQL that removes the triples of `pattern` that pass `test`.
    pub(crate) fn delete_where(&self, pattern: &str, test: &str) -> String {
        format!("DELETE {} WHERE {}", self.in_graph(pattern), self.in_graph(&format!("{pattern} FILTER({test})")))
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.graph {
            Some(graph) => write!(f, "the graph <{graph}> at {}", self.update),
            None => write!(f, "the default graph at {}", self.update),
        }
    }
}
