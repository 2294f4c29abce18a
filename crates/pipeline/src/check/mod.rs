//! Compares an entity's template with its query, without any data.

mod query;
mod selected;

use ehri_kg_engine::Mapping;
use ehri_kg_io::{Diagnostic, Severity};

use crate::config::Api;
use crate::execute::page_source;
use crate::project::{CONFIG_FILE, Project};
use selected::Selected;

#[derive(Default)]
pub struct Comparison {
    /// An error for each field that the template reads and the query does not select.
    pub diagnostics: Vec<Diagnostic>,
    /// What the query selects of an item, and nothing reads.
    pub unread: Vec<String>,
}

/// Finds nothing for an entity that has no GraphQL query.
pub fn compare_with_query(project: &Project, entity: &str, template: &Mapping) -> Comparison {
    let api = project.config.entities.iter().find(|known| known.name == entity).map(|known| &known.api);
    let (Some(Api::GraphQl(api)), Some(source)) = (api, page_source(template)) else { return Comparison::default() };
    match Selected::new(entity, api) {
        Ok(mut selected) => {
            template.trace_json_paths(source, &mut selected, |selected, path| selected.reading = path.cloned());
            let mut unread = selected.unread();
            unread.retain(|path| *path != api.paging.id);
            Comparison { diagnostics: selected.findings, unread }
        }
        // The server has the last word on a query.
        Err(cause) => {
            let message = format!("{CONFIG_FILE}: `{entity}` cannot be compared with its template: {cause}");
            Comparison { diagnostics: vec![Diagnostic::new(Severity::Warning, message, None)], unread: Vec::new() }
        }
    }
}
