//! Compiles an entity's template, and finds everything besides the page that its result depends on.

use ehri_kg_engine::Mapping;
use ehri_kg_io::{AtPath, Error, Result};
use ehri_kg_rdf::Format;

use super::drift::Drift;
use crate::config::{Api, Entity};
use crate::folder::fingerprint::{key, sha256};
use crate::folder::part::VERSION;
use crate::project::Project;

/// An entity's template, with a key for all that its result depends on besides the page.
pub struct Template {
    pub(super) mapping: Mapping,
    pub(super) drift: Option<Drift>,
    pub(super) key: String,
    pub(super) source: String,
}

/// The name of the source that stands for the page.
pub fn page_source(template: &Mapping) -> Option<&str> {
    template.sources().find(|name| *name == "page").or(template.sources().next())
}

impl Template {
    pub fn load(project: &Project, entity: &Entity) -> Result<Self> {
        let mut files = project.files();
        let mapping = Mapping::load_from(&entity.template, &mut files)?;
        mapping.check_format(Format::Turtle).map_err(|_| {
            Error::Usage(format!("{}: `convert` writes Turtle, which cannot hold a named graph", entity.template))
        })?;
        let source = page_source(&mapping)
            .ok_or_else(|| {
                Error::Usage(format!("{}: the template needs a SOURCE to stand for the page", entity.template))
            })?
            .to_owned();
        let mut inputs = files.contents;
        for other in mapping.sources().filter(|name| *name != source) {
            match mapping.files_of(other) {
                Some(paths) => paths.iter().try_for_each(|path| {
                    std::fs::read(path).cannot("read", path).map(|bytes| inputs.push(sha256(&bytes)))
                })?,
                // A database or URL may have changed at any time.
                None => inputs.push(format!("{:?}", std::time::SystemTime::now())),
            }
        }
        inputs.extend([VERSION.to_owned(), format!("{:?}", project.config.mapping), entity.api.items().to_owned()]);
        if let Api::GraphQl(api) = &entity.api {
            inputs.push(api.paging.has_next.clone());
        }
        let drift = Drift::load(project, entity, &mapping, &source)?;
        inputs.extend(drift.iter().map(|drift| drift.digest.clone()));
        Ok(Self { mapping, drift, key: key(inputs), source })
    }
}
