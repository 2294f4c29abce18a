//! The home page.

use askama::Template;
use axum::http::StatusCode;
use axum::response::Response;
use ehri_kg_browse::{Direction, Languages, Link, Text};
use ehri_kg_graph::Id;
use ehri_kg_io::{counted, with_commas};

use super::parts::{Anchor, Map, Marker, list_address};
use crate::map::{View, project};
use crate::site::Site;
use crate::visit::Visit;

const MOST_FEATURED_CLASSES: usize = 8;
const MOST_CLASSES: usize = 300;
const MOST_GROUPS: usize = 300;
const MOST_MARKERS: usize = 5000;
/// The share of the markers on each side that a closer map may leave out.
const OUTLIERS: f64 = 0.08;
/// A closer map is shown too if it is this many times as close.
const WORTH_CLOSER_MAP: f64 = 2.5;

struct Class<'a> {
    label: Text<'a>,
    count: usize,
    address: String,
}

#[derive(Template)]
#[template(path = "home.html")]
struct HomePage<'a> {
    site: &'a Site,
    /// The largest of those whose instances have pages of their own.
    featured: Vec<Class<'a>>,
    others: Vec<Class<'a>>,
    group_title: String,
    groups: Vec<Link<'a>>,
    maps: Vec<Map<'a>>,
}

pub fn home(visit: &Visit) -> Response {
    let (site, languages) = (&*visit.site, visit.languages());
    let browser = &site.browser;
    let (mut featured, mut others) = (Vec::new(), Vec::new());
    for &(class, count) in site.classes.iter().take(MOST_CLASSES) {
        let is_featured = featured.len() < MOST_FEATURED_CLASSES && site.search.facets.classes.contains_key(&class);
        let address = list_address(site, class, browser.rdf_type, Direction::Incoming);
        if is_featured { &mut featured } else { &mut others }.push(Class {
            label: browser.label(class, &languages),
            count,
            address,
        });
    }
    let members = browser.group_class.into_iter().flat_map(|class| browser.graph.subjects(browser.rdf_type, class));
    let mut groups: Vec<Id> =
        members.filter(|group| browser.name(*group, &languages).is_some()).take(MOST_GROUPS).collect();
    browser.sort_by_label(&mut groups);
    let page = HomePage {
        site,
        featured,
        others,
        group_title: browser
            .group_class
            .map(|class| format!("By {}", browser.label(class, &languages).text.to_lowercase()))
            .unwrap_or_default(),
        groups: groups.into_iter().map(|group| browser.link(group, &languages)).collect(),
        maps: maps(site, &languages),
    };
    super::render(visit, StatusCode::OK, &page)
}

/// One of all the places, after one of where most of them are if that is a small part of it.
fn maps<'a>(site: &'a Site, languages: &Languages) -> Vec<Map<'a>> {
    let ((class, all), settings) = (&site.mapped, &site.browser.settings);
    let shown: Vec<_> = all
        .iter()
        .step_by(all.len().div_ceil(MOST_MARKERS).max(1))
        .map(|&(node, position)| (node, project(position)))
        .collect();
    let points: Vec<_> = shown.iter().map(|(_, point)| *point).collect();
    if points.is_empty() {
        return Vec::new();
    }
    let [close, whole] =
        [OUTLIERS, 0.0].map(|left_out| View::around(&points, left_out, 1.6, settings.tiles.as_deref()));
    let close = Some(close).filter(|close| close.width * WORTH_CLOSER_MAP < whole.width);
    let name = class.map(|class| format!("{} · ", site.browser.label(class, languages).text)).unwrap_or_default();
    let map = |view: View| {
        let marker = |&(node, point): &(Id, [f64; 2])| Marker {
            point,
            link: Some((site.browser.label(node, languages).text.into(), site.page_of(node))),
        };
        let markers: Vec<_> = shown.iter().filter(|(_, point)| view.contains(*point)).map(marker).collect();
        let share =
            if markers.len() == all.len() { "all".into() } else { format!("{} of the", with_commas(markers.len())) };
        let caption = format!("{name}{share} {} with a position", with_commas(all.len()));
        let marker_size = if markers.len() < 100 { 0.009 } else { 0.0045 };
        Map { view, markers, marker_size, caption, credit: settings.tiles_credit.as_deref() }
    };
    close.into_iter().chain([whole]).map(map).collect()
}

fn size(bytes: &u64) -> String {
    match *bytes as f64 {
        bytes @ ..1e6 => format!("{:.0} kB", (bytes / 1e3).ceil()),
        bytes @ ..1e9 => format!("{:.0} MB", bytes / 1e6),
        bytes => format!("{:.1} GB", bytes / 1e9),
    }
}
