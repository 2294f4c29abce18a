//! What several pages are made of.

use askama::Template;
use ehri_kg_browse::{Direction, Fact, Link, Position, Text, Value};
use ehri_kg_graph::Id;
use ehri_kg_io::with_commas;

use crate::addresses::{LIST, with_query};
use crate::map::{View, project};
use crate::site::Site;
use crate::visit::Visit;

/// A longer name is cut where it stands for a link. Its own page has all of it.
const LONGEST_LABEL: usize = 200;
const LONGEST_FLOWING: usize = 32;
const MOST_FLOWING: usize = 30;

/// The English name of a language, or else its tag.
pub fn language_name(tag: &str) -> &str {
    let code = tag.split('-').next().unwrap_or(tag);
    isolang::Language::from_639_1(code)
        .or_else(|| isolang::Language::from_639_3(code))
        .map_or(tag, |language| language.to_name())
}

/// A name that is a link where that is safe.
#[derive(Template)]
#[template(path = "anchor.html")]
pub struct Anchor<'a> {
    pub address: Option<String>,
    pub text: &'a str,
    pub language: Option<&'a str>,
}

impl<'a> Anchor<'a> {
    pub fn new(site: &'a Site, Link { node, label }: &'a Link) -> Self {
        let (text, language) = if site.is_elsewhere(*node) {
            (site.browser.graph.text(*node), None)
        } else {
            (&*label.text, label.language)
        };
        Self { address: site.link_to(*node), text, language }
    }

    fn shortened(&self) -> (&str, &str) {
        self.text.char_indices().nth(LONGEST_LABEL).map_or((self.text, ""), |(end, _)| (&self.text[..end], "…"))
    }
}

/// A literal, as paragraphs in its own direction.
#[derive(Template)]
#[template(path = "literal.html")]
pub struct Literal<'a> {
    pub text: &'a Text<'a>,
}

impl<'a> Literal<'a> {
    fn new(text: &'a Text) -> Self {
        Self { text }
    }

    /// The page itself is in English, so that needs no mark.
    fn foreign_language(&self) -> Option<&str> {
        self.text.language.filter(|language| *language != "en")
    }

    fn paragraphs(&self) -> Vec<String> {
        let lines: Vec<_> = self.text.text.lines().map(str::trim_end).collect();
        lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n")).collect()
    }
}

#[derive(Template)]
#[template(path = "values.html")]
pub struct Values<'a> {
    pub site: &'a Site,
    pub values: &'a [Value<'a>],
}

impl<'a> Values<'a> {
    pub fn new(site: &'a Site, values: &'a [Value]) -> Self {
        Self { site, values }
    }

    /// Whether they are a few links of a word or two, such as places, which read better side by side.
    fn is_short(&self) -> bool {
        let is_short = |value: &Value| matches!(value, Value::Link(link) if link.label.text.len() <= LONGEST_FLOWING && !self.site.is_elsewhere(link.node));
        (2..=MOST_FLOWING).contains(&self.values.len()) && self.values.iter().all(is_short)
    }
}

#[derive(Template)]
#[template(path = "facts.html")]
pub struct Facts<'a> {
    pub site: &'a Site,
    pub facts: &'a [Fact<'a>],
}

impl<'a> Facts<'a> {
    pub fn new(site: &'a Site, facts: &'a [Fact]) -> Self {
        Self { site, facts }
    }
}

/// The address of the whole list of a property's values, or of the subjects that point to `node` by it.
pub fn list_address(site: &Site, node: Id, property: Id, direction: Direction) -> String {
    let role = if direction == Direction::Outgoing { "subject" } else { "object" };
    with_query(LIST, &[(role, &site.name_of(node)), ("property", &site.name_of(property))])
}

pub fn all_of(site: &Site, fact: &Fact) -> String {
    list_address(site, fact.node, fact.property.node, fact.direction)
}

/// The links between the pages of a long list.
#[derive(Template)]
#[template(path = "pager.html")]
pub struct Pager {
    pub page: usize,
    pub pages: usize,
    previous: Option<String>,
    next: Option<String>,
    /// The positions of this page's items.
    pub items: std::ops::Range<usize>,
}

impl Pager {
    /// A page past the last is the last.
    pub fn new(visit: &Visit, items: usize, per_page: usize) -> Self {
        let pages = items.div_ceil(per_page).max(1);
        let page = visit.page().min(pages);
        let address = |page: usize| (1..=pages).contains(&page).then(|| visit.address_with("page", &page.to_string()));
        Self {
            page,
            pages,
            previous: address(page - 1),
            next: address(page + 1),
            items: (page - 1) * per_page..items.min(page * per_page),
        }
    }
}

pub struct Marker {
    pub point: [f64; 2],
    /// The name and the address of what is there.
    pub link: Option<(String, String)>,
}

#[derive(Template)]
#[template(path = "map.html")]
pub struct Map<'a> {
    pub view: View,
    pub markers: Vec<Marker>,
    /// As a share of the map's width.
    pub marker_size: f64,
    pub caption: String,
    pub credit: Option<&'a str>,
}

impl<'a> Map<'a> {
    pub fn of_one(site: &'a Site, position @ Position { latitude, longitude }: Position) -> Self {
        let (settings, point) = (&site.browser.settings, project(position));
        let (north, east) = (if latitude < 0.0 { 'S' } else { 'N' }, if longitude < 0.0 { 'W' } else { 'E' });
        Self {
            view: View::around(&[point], 0.0, 1.25, settings.tiles.as_deref()),
            markers: vec![Marker { point, link: None }],
            marker_size: 0.02,
            caption: format!("{:.4}° {north}, {:.4}° {east}", latitude.abs(), longitude.abs()),
            credit: settings.tiles_credit.as_deref(),
        }
    }

    /// How many decimals place a marker to a pixel.
    fn decimals(&self) -> usize {
        (3.5 - self.view.width.log10()).ceil().max(0.0) as usize
    }

    fn number(&self, number: &f64) -> String {
        format!("{number:.*}", self.decimals())
    }
}
