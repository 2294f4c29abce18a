//! The page of one resource.

use askama::Template;
use axum::http::StatusCode;
use axum::response::Response;
use ehri_kg_browse::{Description, Value};
use ehri_kg_graph::{Id, Kind};
use ehri_kg_io::{counted, with_commas};

use super::parts::{Anchor, Facts, Map, Values, all_of};
use crate::addresses::{LIST, is_web, with_query};
use crate::rdf::FOOTER_FORMATS;
use crate::site::Site;
use crate::visit::Visit;

const MOST_PARTS: usize = 25;

#[derive(Template)]
#[template(path = "resource.html")]
struct ResourcePage<'a> {
    site: &'a Site,
    description: Description<'a>,
    iri: Option<&'a str>,
    /// Links to other sites, each with its words.
    elsewhere: Vec<(String, &'a str)>,
    map: Option<Map<'a>>,
    parts: Vec<Value<'a>>,
    part_count: usize,
    all_parts: String,
    /// Each with its name, its media type and its address.
    formats: Vec<(&'static str, &'static str, String)>,
}

pub fn resource(visit: &Visit, node: Id) -> Response {
    let (site, languages) = (&*visit.site, visit.languages());
    let (browser, children) = (&site.browser, site.hierarchy.children(node));
    let description = browser.describe(node, &languages);
    let iri = Some(browser.graph.text(node)).filter(|_| browser.graph.kind(node) == Kind::Iri);
    let words = browser.settings.record_link.as_deref().unwrap_or("See the original record");
    let record = iri.and_then(&site.record_pages).map(|address| (address, words));
    let own_site =
        iri.filter(|iri| !iri.starts_with(&browser.base)).map(|iri| (iri.to_owned(), "See this on its own site"));
    let formats = FOOTER_FORMATS.iter().filter(|_| !browser.graph.outgoing(node).is_empty());
    let page = ResourcePage {
        site,
        iri,
        elsewhere: record.into_iter().chain(own_site).filter(|(address, _)| is_web(address)).collect(),
        map: description.position.map(|position| Map::of_one(site, position)),
        parts: children.iter().take(MOST_PARTS).map(|child| browser.value(*child, &languages)).collect(),
        part_count: children.len(),
        all_parts: with_query(LIST, &[("parent", &site.name_of(node))]),
        formats: formats.map(|&(name, media_type)| (name, media_type, site.data_of(node, media_type))).collect(),
        description,
    };
    super::render(visit, StatusCode::OK, &page)
}
