//! From IRIs to the paths of this site, and back.

use ehri_kg_graph::{Id, Kind};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::site::Site;

pub const SEARCH: &str = "/search";
pub const QUERY: &str = "/query";
/// Where EHRI's own site had its editor.
pub const LODVIEW_QUERY: &str = "/query/";
pub const SPARQL: &str = "/sparql";
pub const VOID: &str = "/.well-known/void";
pub const HEALTH: &str = "/health";
/// All else that is no resource is under `/-/`, where a graph is unlikely to have one.
pub const RESOURCE: &str = "/-/resource";
pub const LIST: &str = "/-/list";
pub const DOWNLOADS: &str = "/-/download/";
/// Asks for a page, whatever the client accepts.
pub const PAGE_SUFFIX: &str = ".html";

/// A term of another site that more triples than this point to, such as a level of description, has a page here.
const MOST_USES_OF_OUTSIDE_LINK: usize = 20;
const IN_FILE_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub fn with_query(path: &str, parameters: &[(&str, &str)]) -> String {
    format!("{path}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish())
}

pub fn download(name: &str) -> String {
    format!("{DOWNLOADS}{}", utf8_percent_encode(name, IN_FILE_NAME))
}

/// An IRI with only ASCII, as a header must have it.
pub fn as_uri(iri: &str) -> String {
    utf8_percent_encode(iri, CONTROLS).to_string()
}

/// Only such an IRI is ever the target of a link.
pub fn is_web(iri: &str) -> bool {
    ["http://", "https://"]
        .iter()
        .any(|scheme| iri.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)))
}

/// The ways in which an IRI may have the path that a client sent, the most literal first.
///
/// A client escapes what is not ASCII, so the IRI may have it plain. Some clients escape more than that, or less.
fn spellings(path: &str) -> impl Iterator<Item = String> {
    let decoded = |path: &str| percent_decode_str(path).decode_utf8_lossy().into_owned();
    let others = path.contains(|c: char| c == '%' || !c.is_ascii()).then(|| {
        // Escaping the `%` of an ASCII character keeps that one as it is.
        let only_ascii_kept =
            (0..8).fold(path.to_owned(), |path, digit| path.replace(&format!("%{digit}"), &format!("%25{digit}")));
        [decoded(&only_ascii_kept), decoded(path).replace(' ', "%20"), as_uri(path)]
    });
    std::iter::once(path.to_owned()).chain(others.into_iter().flatten())
}

impl Site {
    /// The IRIs that a path may stand for.
    pub fn iris_at(&self, path: &str) -> impl Iterator<Item = String> {
        spellings(path.strip_prefix('/').unwrap_or(path)).map(|path| format!("{}{path}", self.browser.base))
    }

    pub fn resource_at(&self, path: &str) -> Option<Id> {
        let graph = &self.browser.graph;
        self.iris_at(path).find_map(|iri| {
            graph.iri(&iri).filter(|node| !graph.outgoing(*node).is_empty() || !graph.incoming(*node).is_empty())
        })
    }

    /// The path of a resource whose IRI leads to it on this site.
    fn own_path(&self, node: Id) -> Option<String> {
        let rest = self
            .browser
            .graph
            .text(node)
            .strip_prefix(&self.browser.base)
            .filter(|_| self.browser.graph.kind(node) == Kind::Iri)?;
        let path = format!("/{}", as_uri(rest));
        // A browser takes `//` for the start of a host, and resolves dots before it sends a path.
        let is_rewritten = path.starts_with("//")
            || path.contains(['?', '#'])
            || path.split('/').any(|segment| {
                segment.starts_with(['.', '%'])
                    && matches!(&*percent_decode_str(segment).decode_utf8_lossy(), "." | "..")
            });
        let is_taken = ["/", SEARCH, QUERY, LODVIEW_QUERY, SPARQL, VOID, HEALTH].contains(&path.as_str())
            || path.starts_with("/-/");
        let is_shadowed = || !rest.is_ascii() && self.resource_at(&path) != Some(node);
        (!self.browser.base.is_empty() && !is_rewritten && !is_taken && !is_shadowed()).then_some(path)
    }

    /// How a resource is named in a parameter.
    pub fn name_of(&self, node: Id) -> String {
        let text = self.browser.graph.text(node);
        if self.browser.graph.kind(node) == Kind::Blank { format!("_:{text}") } else { text.into() }
    }

    pub fn page_of(&self, node: Id) -> String {
        self.own_path(node)
            .map_or_else(|| with_query(RESOURCE, &[("iri", &self.name_of(node))]), |path| path + PAGE_SUFFIX)
    }

    /// The address of a resource's triples in one format.
    pub fn data_of(&self, node: Id, media_type: &str) -> String {
        match self.own_path(node) {
            Some(path) => with_query(&path, &[("output", media_type)]),
            None => with_query(RESOURCE, &[("iri", &self.name_of(node)), ("output", media_type)]),
        }
    }

    /// Whether it is only the address of something elsewhere, of which the graph says nothing.
    pub fn is_elsewhere(&self, node: Id) -> bool {
        let graph = &self.browser.graph;
        let is_own = !self.browser.base.is_empty() && graph.bytes(node).starts_with(self.browser.base.as_bytes());
        graph.kind(node) == Kind::Iri
            && !is_own
            && graph.outgoing(node).is_empty()
            && graph.incoming(node).len() <= MOST_USES_OF_OUTSIDE_LINK
    }

    /// Where a mention of `node` leads. `None` for an IRI that is not safe to follow, such as `javascript:…`.
    pub fn link_to(&self, node: Id) -> Option<String> {
        let text = self.browser.graph.text(node);
        let is_script = text.split_once(':').is_some_and(|(scheme, _)| {
            ["javascript", "vbscript", "data"].iter().any(|known| scheme.eq_ignore_ascii_case(known))
        });
        if self.is_elsewhere(node) {
            is_web(text).then(|| text.into())
        } else {
            (!is_script).then(|| self.page_of(node))
        }
    }
}
