//! An entity that is a GraphQL query to the portal, and `[paging]`.

use serde::Deserialize;

#[derive(Clone)]
pub struct GraphQl {
    pub query: String,
    /// The path in a page to its list of items.
    pub items: String,
    pub paging: Paging,
}

impl GraphQl {
    /// The keys that lead from the top of a reply to its list of items.
    pub fn item_keys(&self) -> impl Iterator<Item = &str> {
        self.items.trim_start_matches("$.").trim_end_matches("[*]").split('.')
    }
}

/// The defaults are those of Relay connections.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Paging {
    pub size_variable: String,
    pub cursor_variable: String,
    /// Paths from the object that holds the items.
    pub has_next: String,
    pub next_cursor: String,
    pub cursors: Cursors,
    /// The path in an item to what identifies it.
    pub id: String,
}

impl Default for Paging {
    fn default() -> Self {
        Self {
            size_variable: "first".into(),
            cursor_variable: "after".into(),
            has_next: "pageInfo.hasNextPage".into(),
            next_cursor: "pageInfo.endCursor".into(),
            cursors: Cursors::Opaque,
            id: "id".into(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cursors {
    Opaque,
    /// The base64 of the decimal position of a page's first item.
    Offsets,
}
