//! `[sync]`: the portal's events, and how to ask for the item that one names. `[changes]`: how long patches are kept.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Following {
    /// The stream's URL, or its path on the portal.
    pub events: Option<String>,
    /// The members of an event's data that list the ids, and the type of each.
    pub event_ids: String,
    pub event_types: String,
    /// The fields that never change for an id, so that another record's copy of them is never out of date.
    pub fixed_fields: Vec<String>,
    pub refresh_hours: f64,
    /// So many items of an entity are asked for one by one, however few pages it has.
    pub most_items: usize,
    pub entities: BTreeMap<String, Items>,
}

impl Default for Following {
    fn default() -> Self {
        Self {
            events: None,
            event_ids: "ids".into(),
            event_types: "types".into(),
            fixed_fields: Vec::new(),
            refresh_hours: 24.0,
            most_items: 200,
            entities: BTreeMap::new(),
        }
    }
}

/// Which ids of an event are an entity's, and how to ask for one.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Items {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub id_prefix: String,
    /// The root field that gives the item with the id `$id`.
    pub field: String,
    /// For an entity of links: the field that holds the items which one joins.
    pub ends: Option<String>,
    /// The name of an extra that changes with these items.
    pub extra: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Changes {
    pub keep_days: f64,
}

impl Default for Changes {
    fn default() -> Self {
        Self { keep_days: 30.0 }
    }
}
