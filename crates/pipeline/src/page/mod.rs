//! Finds the items in one reply of an API, and the way to the next page.

mod json;
mod xml;

use ehri_kg_io::Error;
use ehri_kg_json::Document;
use ehri_kg_sources::Source;

use crate::config::{Api, Layout};
use json::JsonItems;
pub use json::{follow, read_graphql_reply};
use xml::XmlItems;

pub struct Page<'a> {
    items: Items<'a>,
    pub paging: PageInfo,
}

enum Items<'a> {
    Json(JsonItems<'a>),
    Xml(XmlItems<'a>),
}

/// What a page says of the rest of its list.
#[derive(Default)]
pub struct PageInfo {
    /// `None` when the page does not say.
    pub has_next: Option<bool>,
    /// The cursor, token or link for the next page.
    pub next: Option<String>,
    /// How many items the whole list has.
    pub total: Option<u64>,
}

impl PageInfo {
    /// For a list that ends where `next` is missing or empty.
    fn until_no_next(next: Option<&str>, total: Option<&str>) -> Self {
        let next = next.map(str::trim).filter(|next| !next.is_empty()).map(str::to_owned);
        Self {
            has_next: next.is_some().then_some(true),
            next,
            total: total.and_then(|total| total.trim().parse().ok()),
        }
    }
}

/// Hashes of an item. Where it has no id, its content stands for that.
#[derive(Debug, Clone, Copy)]
pub struct Identity {
    pub id: u128,
    pub content: u128,
}

impl Identity {
    pub fn new(id: Option<&str>, content: &str) -> Self {
        let hash = |text: &str| twox_hash::XxHash3_128::oneshot(text.as_bytes());
        Self { id: hash(id.unwrap_or(content)), content: hash(content) }
    }
}

/// How many items a page has, without those that another page has too.
#[derive(Clone, Copy)]
pub struct Counts {
    pub items: u64,
    /// Records that only say that they are deleted. They are not among `items`.
    pub deleted: u64,
}

/// Why some bytes are not a page.
pub enum Defect {
    /// They are not JSON or XML. `place` is `line:column`.
    Syntax { place: String, cause: String },
    /// They are something else altogether, such as a web page.
    NoPage(String),
    /// The server has answered, and the answer is no.
    Refused(String),
    /// The server no longer knows the token that it was asked for.
    Expired(String),
    /// What should hold the items is null.
    Null(String),
    /// Something is missing, as when a reply is cut short.
    Incomplete(String),
}

impl Defect {
    fn syntax(text: &[u8], offset: usize, cause: impl ToString) -> Self {
        Self::Syntax { place: line_and_column(text, offset), cause: cause.to_string() }
    }

    /// The error for a stored page with this path.
    pub fn in_file(self, name: &str) -> Error {
        Error::Failed(match self {
            Self::Syntax { place, cause } => format!("{name}:{place}: {cause}"),
            Self::NoPage(cause)
            | Self::Refused(cause)
            | Self::Expired(cause)
            | Self::Null(cause)
            | Self::Incomplete(cause) => {
                format!("{name}: {cause}")
            }
        })
    }
}

impl<'a> Page<'a> {
    pub fn read(bytes: &'a [u8], api: &'a Api) -> Result<Self, Defect> {
        let json = |(items, paging)| Self { items: Items::Json(items), paging };
        let xml = |(items, paging)| Self { items: Items::Xml(items), paging };
        match api {
            Api::GraphQl(api) => json::read_graphql(bytes, api).map(json),
            Api::OaiPmh(_) => xml::read_oai_pmh(bytes).map(xml),
            Api::Rest(rest) => match &rest.layout {
                Layout::Json(paths) => json::read_listing(bytes, paths, &rest.items).map(json),
                Layout::Xml(paths) => xml::read_listing(bytes, paths, &rest.items).map(xml),
            },
        }
    }

    /// One for each item, in order.
    pub fn identities(&self) -> Vec<Identity> {
        match &self.items {
            Items::Json(items) => items.identities(),
            Items::Xml(items) => items.identities(),
        }
    }

    /// Keeps from the template the items at these positions, and the records that are deleted.
    pub fn hide(&mut self, positions: &[usize]) -> Counts {
        match &mut self.items {
            Items::Json(items) => items.hide(positions),
            Items::Xml(items) => items.hide(positions),
        }
    }

    /// The page as the engine takes it. Messages call it `name`.
    pub fn source<'s>(&'s self, name: &'s str) -> Source<'s> {
        match &self.items {
            Items::Json(items) => Source::Json { name, document: &items.document },
            Items::Xml(items) => Source::NamedText { name, text: &items.text },
        }
    }

    /// `None` for XML.
    pub fn json(&self) -> Option<&Document<'a>> {
        if let Items::Json(items) = &self.items { Some(&items.document) } else { None }
    }

    /// The text of a page of JSON with other items. `None` for XML.
    pub fn with_items(&self, new: &[String]) -> Option<String> {
        if let Items::Json(items) = &self.items { items.with_items(new) } else { None }
    }

    /// The items themselves, if the page is JSON.
    pub fn json_items(&self) -> Vec<ehri_kg_json::Value<'_>> {
        if let Items::Json(items) = &self.items { items.values() } else { Vec::new() }
    }
}

/// Whether the bytes say what encoding they are in, or are UTF-8.
pub fn has_known_encoding(bytes: &[u8]) -> bool {
    xml::decode(bytes).is_ok()
}

pub fn line_and_column(bytes: &[u8], offset: usize) -> String {
    let lines = String::from_utf8_lossy(&bytes[..offset.min(bytes.len())]);
    let column = lines.rsplit('\n').next().unwrap_or_default().chars().count();
    format!("{}:{}", lines.matches('\n').count() + 1, column + 1)
}

fn utf8(bytes: &[u8]) -> Result<&str, Defect> {
    let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
    simdutf8::compat::from_utf8(bytes)
        .map_err(|error| Defect::syntax(bytes, error.valid_up_to(), "the page is not UTF-8"))
}
