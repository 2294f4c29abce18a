//! What is at the address of a resource: its page or its triples, as the client prefers.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use ehri_kg_graph::{Graph, Id, Kind};
use foldhash::HashSet;
use oxrdf::Triple;

use crate::addresses::{PAGE_SUFFIX, as_uri};
use crate::negotiate::{self, HTML};
use crate::pages;
use crate::rdf::{self, FOOTER_FORMATS, OFFERS, Offer};
use crate::visit::Visit;

/// More triples than this take long enough to hold up other pages.
const MOST_TRIPLES_AT_ONCE: usize = 2000;
/// The most classes that the `Link` header names, so that it stays short.
const MOST_LINKED_CLASSES: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Wish {
    Page,
    Data(&'static Offer),
}

/// `?output=` prevails over `Accept`. RDF wins where the client likes both equally.
fn wish(visit: &Visit) -> Option<Wish> {
    // A `+` that was not escaped comes as a space.
    let output = visit.parameter("output").map(|output| output.replace(' ', "+"));
    let offers: Vec<_> = OFFERS
        .iter()
        .map(|offer| (offer.media_type, Wish::Data(offer)))
        .chain([HTML, "application/xhtml+xml"].map(|page| (page, Wish::Page)))
        .collect();
    negotiate::choose(output.as_deref().unwrap_or(visit.header(header::ACCEPT)), &offers, |offer| offer.0)
        .map(|offer| offer.1)
}

/// A client that names a format of RDF gets the description of the data set.
pub async fn home(visit: Visit) -> Response {
    let is_named =
        |offer: &Offer| visit.parameter("output").is_some() || visit.header(header::ACCEPT).contains(offer.media_type);
    match wish(&visit) {
        Some(Wish::Data(offer)) if is_named(offer) && offer.media_type != "text/plain" => match find(&visit, "/") {
            Some(subjects) => data(visit, subjects, offer).await,
            None => crate::void::data_set(visit).await,
        },
        _ => visit.slowly(pages::home).await,
    }
}

pub async fn by_iri(visit: Visit) -> Response {
    let node = visit.parameter("iri").and_then(|iri| visit.site.browser.find(iri));
    match (node, wish(&visit)) {
        (None, _) => not_found(&visit),
        (_, None) => rdf::not_acceptable(&visit),
        (Some(node), Some(Wish::Page)) => page(&visit, node),
        (Some(node), Some(Wish::Data(offer))) => data(visit, vec![node], offer).await,
    }
}

pub async fn by_path(visit: Visit) -> Response {
    let (path, mut wish) = (visit.uri.path(), wish(&visit));
    let whole =
        visit.uri.query().and_then(|query| find(&visit, &format!("{path}?{query}"))).or_else(|| find(&visit, path));
    // An IRI may itself end in the suffix. A program that asks for its triples means that one.
    let before_suffix = path
        .strip_suffix(PAGE_SUFFIX)
        .filter(|_| whole.is_none() || wish == Some(Wish::Page))
        .and_then(|path| find(&visit, path));
    let has_suffix = before_suffix.is_some();
    if has_suffix && visit.parameter("output").is_none() {
        wish = Some(Wish::Page);
    }
    let Some(subjects) = before_suffix.or(whole) else { return not_found(&visit) };
    match (wish, &subjects[..]) {
        (None, _) => rdf::not_acceptable(&visit),
        (Some(Wish::Data(offer)), _) => data(visit, subjects, offer).await,
        (_, &[node]) if has_suffix || visit.parameter("output").is_some() => page(&visit, node),
        (_, &[node]) => {
            let address = visit.site.page_of(node);
            let language = visit.parameter("lang").filter(|_| !address.contains('?'));
            visit.redirect(&language.map_or_else(
                || address.clone(),
                |language| crate::addresses::with_query(&address, &[("lang", language)]),
            ))
        }
        _ => pages::document(&visit, &subjects),
    }
}

/// The resource at a path, and those whose IRIs differ from its only by a fragment.
fn find(visit: &Visit, path: &str) -> Option<Vec<Id>> {
    let with_fragments = visit.site.iris_at(path).find_map(|iri| visit.site.documents.get(&iri)).into_iter().flatten();
    match visit.site.resource_at(path) {
        // Its own page shows them in place, and its triples are followed by theirs.
        Some(node) => Some(vec![node]),
        None => Some(with_fragments.copied().collect()).filter(|subjects: &Vec<_>| !subjects.is_empty()),
    }
}

fn not_found(visit: &Visit) -> Response {
    visit.refuse(StatusCode::NOT_FOUND, "The graph has nothing at this address.")
}

fn page(visit: &Visit, node: Id) -> Response {
    with_links(pages::resource(visit, node), visit, node)
}

async fn data(visit: Visit, mut subjects: Vec<Id>, offer: &'static Offer) -> Response {
    let graph = &visit.site.browser.graph;
    let only = if let [only] = subjects[..] { Some(only) } else { None };
    subjects.extend(only.and_then(|only| visit.site.documents.get(graph.text(only))).into_iter().flatten());
    let size: usize = subjects.iter().map(|subject| graph.outgoing(*subject).len()).sum();
    if size == 0 {
        return not_found(&visit);
    }
    let write = move |visit: &Visit| {
        let response = rdf::reply(visit, &triples(&visit.site.browser.graph, subjects), offer);
        match only {
            Some(node) => with_links(response, visit, node),
            None => response,
        }
    };
    if size > MOST_TRIPLES_AT_ONCE { visit.slowly(write).await } else { write(&visit) }
}

/// All that is said of the subjects, and of the blank nodes that they lead to.
fn triples(graph: &Graph, mut subjects: Vec<Id>) -> Vec<Triple> {
    let (mut triples, mut seen, mut next) = (Vec::new(), HashSet::from_iter(subjects.iter().copied()), 0);
    while let Some(&subject) = subjects.get(next) {
        next += 1;
        for &[predicate, object] in graph.outgoing(subject) {
            triples.extend(Triple::from_terms(graph.term(subject), graph.term(predicate), graph.term(object)));
            if graph.kind(object) == Kind::Blank && seen.insert(object) {
                subjects.push(object);
            }
        }
    }
    triples
}

fn with_links(mut response: Response, visit: &Visit, node: Id) -> Response {
    let (site, graph) = (&visit.site, &visit.site.browser.graph);
    let related = |relation: &'static str| {
        move |node: Id| {
            (graph.kind(node) == Kind::Iri).then(|| format!("<{}>; rel=\"{relation}\"", as_uri(graph.text(node))))
        }
    };
    let formats = FOOTER_FORMATS
        .iter()
        .map(|(_, media_type)| (site.data_of(node, media_type), *media_type))
        .chain([(site.page_of(node), HTML)]);
    let links = related("about")(node)
        .into_iter()
        .chain(formats.map(|(address, media_type)| format!("<{address}>; rel=\"alternate\"; type=\"{media_type}\"")))
        .chain(site.browser.classes(node).take(MOST_LINKED_CLASSES).filter_map(related("type")));
    if let Ok(links) = HeaderValue::try_from(links.collect::<Vec<_>>().join(", ")) {
        response.headers_mut().insert(header::LINK, links);
    }
    response
}
