//! The entities whose events are followed, and what the configuration says of each.

use ehri_kg_io::{Error, Result};

use super::selection::ItemQuery;
use crate::config::{Api, Entity, GraphQl, Items};
use crate::project::{CONFIG_FILE, Project};

pub struct Followed<'a> {
    pub entity: &'a Entity,
    pub api: &'a GraphQl,
    pub items: &'a Items,
    pub query: ItemQuery,
    /// Whether its records hold copies of links, which change with no event for the record.
    pub has_links: bool,
}

impl Followed<'_> {
    pub fn has_item(&self, kind: &str, id: &str) -> bool {
        self.items.kind.eq_ignore_ascii_case(kind) && id.starts_with(&self.items.id_prefix)
    }

    /// Its line in `[sync.entities]`, to compare with that of an earlier run.
    pub fn settings(&self) -> String {
        let Items { kind, id_prefix, field, ends, extra } = self.items;
        serde_json::json!([kind, id_prefix, field, ends, extra]).to_string()
    }
}

/// Those of `entities` that `[sync.entities]` names.
pub fn select<'a>(project: &'a Project, entities: &[&'a Entity]) -> Result<Vec<Followed<'a>>> {
    let (config, mut followed) = (&project.config, Vec::new());
    if config.sync.events.is_none() || config.sync.entities.is_empty() {
        return Err(Error::Usage(format!(
            "`sync` needs the address of the portal's events, and a way to ask for one item of each entity. For the \
             EHRI Portal, add this to the end of {CONFIG_FILE}; no page is lost by that:\n\n{}",
            project.built_in_table("sync").trim()
        )));
    }
    for &entity in entities {
        let Some(items) = config.sync.entities.get(&entity.name) else { continue };
        let wrong =
            |cause: &str| Error::Usage(format!("{CONFIG_FILE}: `sync` cannot follow `{}`: {cause}", entity.name));
        let Api::GraphQl(api) = &entity.api else { return Err(wrong("it has no GraphQL query")) };
        let query = ItemQuery::new(api, &items.field)
            .ok_or_else(|| wrong("its query must spell out the fields on the way to `items`, without a fragment"))?;
        if !items.field.contains("$id") {
            return Err(wrong("its `field` does not use the variable `$id`"));
        }
        if let Some(ends) = items.ends.as_ref().filter(|ends| !query.selects(ends)) {
            return Err(wrong(&format!("its query does not select `{ends}`")));
        }
        let mut ends = config.sync.entities.values().filter_map(|links| links.ends.as_ref());
        let has_links = items.ends.is_none() && ends.any(|ends| query.selects(ends));
        followed.push(Followed { entity, api, items, query, has_links });
    }
    let is_links = |entity: &&Entity| config.sync.entities.get(&entity.name).is_some_and(|items| items.ends.is_some());
    let mut left_out = config.entities.iter().filter(|entity| entities.iter().all(|chosen| chosen.name != entity.name));
    match left_out.find(is_links).zip(followed.iter().find(|followed| followed.has_links)) {
        Some((Entity { name: links, .. }, Followed { entity, .. })) => Err(Error::Usage(format!(
            "the records of {} change with the events of {links}; add that to --entity",
            entity.name
        ))),
        None => Ok(followed),
    }
}
