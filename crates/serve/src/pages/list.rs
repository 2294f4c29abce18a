//! A long list, a page at a time: the parts of a resource, the values of a property, or what points to a resource.

use askama::Template;
use axum::http::StatusCode;
use axum::response::Response;
use ehri_kg_browse::{Link, Value};
use ehri_kg_graph::Id;
use ehri_kg_io::counted;

use super::parts::{Anchor, Pager, Values};
use crate::site::Site;
use crate::visit::Visit;

const PER_PAGE: usize = 100;

#[derive(Template)]
#[template(path = "list.html")]
struct ListPage<'a> {
    site: &'a Site,
    title: String,
    /// The resource that the list belongs to, after those above it.
    trail: Vec<Link<'a>>,
    total: usize,
    values: Vec<Value<'a>>,
    pager: Pager,
}

pub async fn list(visit: Visit) -> Response {
    let (browser, languages) = (&visit.site.browser, visit.languages());
    let [parent, subject, property, object] = ["parent", "subject", "property", "object"]
        .map(|name| visit.parameter(name).and_then(|name| browser.find(name)));
    let label = |node| browser.label(node, &languages).text;
    match (parent, subject, property, object) {
        (Some(parent), ..) => {
            let children = visit.site.hierarchy.children(parent).iter().copied();
            page(&visit, format!("In {}", label(parent)), Some(parent), children)
        }
        (_, Some(subject), Some(property), _) => {
            page(&visit, label(property).into(), Some(subject), browser.graph.objects(subject, property))
        }
        (_, _, Some(property), Some(object)) => {
            let title = if property == browser.rdf_type {
                label(object).into()
            } else {
                format!("{}: {}", label(property), label(object))
            };
            page(
                &visit,
                title,
                Some(object).filter(|_| property != browser.rdf_type),
                browser.graph.subjects(property, object),
            )
        }
        _ => visit.refuse(StatusCode::NOT_FOUND, "The graph has no such list."),
    }
}

/// For an address at which there are only resources whose IRIs have a fragment.
pub fn document(visit: &Visit, subjects: &[Id]) -> Response {
    page(visit, "Described at this address".into(), None, subjects.iter().copied())
}

fn page(visit: &Visit, title: String, owner: Option<Id>, items: impl ExactSizeIterator<Item = Id>) -> Response {
    let (browser, languages, total) = (&visit.site.browser, visit.languages(), items.len());
    let pager = Pager::new(visit, total, PER_PAGE);
    let values = items.skip(pager.items.start).take(PER_PAGE).map(|item| browser.value(item, &languages)).collect();
    let trail = owner.into_iter().flat_map(|owner| browser.ancestors(owner).into_iter().chain([owner]));
    let trail = trail.map(|node| browser.link(node, &languages)).collect();
    super::render(visit, StatusCode::OK, &ListPage { site: &visit.site, title, trail, total, values, pager })
}
