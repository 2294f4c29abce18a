//! `ehri-kg.toml`: which APIs to download, and how to map it.

mod entity;
mod graphql;
mod oai_pmh;
mod rest;
mod sync;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use ehri_kg_io::{Error, Result};
use serde::Deserialize;

use crate::project::Rebase;
pub use entity::{Api, Entity, PageFormat};
pub use graphql::{Cursors, GraphQl, Paging};
pub use oai_pmh::OaiPmh;
pub use rest::{Layout, Paths, Rest, RestPaging};
pub use sync::{Changes, Following, Items};

/// The name of the merged file that holds all entities.
pub const ALL: &str = "all";
/// The folder for a downloaded extra that has no `save-as`.
pub const EXTRAS: &str = "extras";

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// What the IRIs of the graph's own resources start with.
    pub base: Option<String>,
    #[serde(default)]
    former_bases: Vec<String>,
    /// Made of those two.
    #[serde(skip)]
    pub rebase: Rebase,
    /// `show` and `serve` read this for themselves.
    #[serde(rename = "browse")]
    _browse: Option<serde::de::IgnoredAny>,
    /// Only entities with a GraphQL query need one.
    pub portal: Option<Portal>,
    #[serde(default)]
    download: Pace,
    #[serde(default)]
    paging: Paging,
    #[serde(default)]
    pub mapping: MappingOptions,
    #[serde(default)]
    pub merged: MergedNames,
    #[serde(rename = "entity")]
    pub entities: Vec<Entity>,
    #[serde(default, rename = "extra")]
    pub extras: Vec<Extra>,
    /// Starts of IRIs in the graph, with the starts of their records' paths on the portal.
    #[serde(default)]
    pub record_pages: BTreeMap<String, String>,
    #[serde(default)]
    pub sync: Following,
    #[serde(default)]
    pub changes: Changes,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Portal {
    pub url: String,
    pub graphql: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// The one of `headers` that makes the API answer before it knows of errors, so that it cannot report them.
    pub stream_header: Option<String>,
    pub delay: Option<f64>,
    pub timeout: Option<f64>,
    pub page_size: Option<usize>,
}

impl Portal {
    /// The header that makes the API stream, if it is among those that are sent.
    pub fn sent_stream_header(&self) -> Option<&str> {
        self.stream_header.as_deref().filter(|header| self.headers.keys().any(|name| name.eq_ignore_ascii_case(header)))
    }
}

/// How fast to download. What is not set here is taken from `[portal]`.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Pace {
    pub delay: Option<f64>,
    pub timeout: Option<f64>,
    pub page_size: Option<usize>,
}

impl Pace {
    pub fn or(self, other: Self) -> Self {
        Self {
            delay: self.delay.or(other.delay),
            timeout: self.timeout.or(other.timeout),
            page_size: self.page_size.or(other.page_size),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct MappingOptions {
    pub normalise_iris: bool,
    pub infer_datatypes: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct MergedNames {
    /// The name, without `.ttl`, of the file that holds all entities and the extras.
    pub with_extras: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Extra {
    /// In the project.
    pub file: Option<String>,
    /// On the portal when it starts with `/`.
    pub url: Option<String>,
    pub save_as: Option<String>,
    /// Starts of IRIs, with what replaces them.
    #[serde(default)]
    pub rewrite: BTreeMap<String, String>,
}

impl Extra {
    /// The project's file, or where the download is kept in the folder.
    pub fn name(&self) -> String {
        let from_url = || {
            self.url.as_ref().map(|url| {
                format!(
                    "{EXTRAS}/{}",
                    url.split(['?', '#']).next().unwrap_or_default().rsplit('/').next().unwrap_or_default()
                )
            })
        };
        self.file.clone().or(self.save_as.clone()).or_else(from_url).unwrap_or_default()
    }
}

/// The folder of a downloaded extra, if `path` is a file directly in a folder with a plain name.
pub fn extra_folder(path: &str) -> Option<&str> {
    match Path::new(path).components().collect::<Vec<_>>()[..] {
        [Component::Normal(folder), Component::Normal(_)] => folder.to_str().filter(|name| is_plain_name(name)),
        _ => None,
    }
}

/// Whether `name` can name a file or a folder on any system, and cannot lead out of the working folder.
pub fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
}

impl Config {
    /// Settings that older configurations lack are taken from `built_in`, so that those give the files they gave.
    pub fn parse(text: &str, built_in: Option<&Self>) -> Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|error| Error::usage(error.to_string().trim_end()))?;
        if let Some(built_in) = built_in {
            config.inherit(built_in);
        }
        config.rebase = Rebase::new(config.base.as_deref(), &config.former_bases)?;
        config.record_pages =
            config.record_pages.iter().map(|(start, path)| (config.rebase.iri(start), path.clone())).collect();
        config.complete_queries()?;
        config.check_extras()?;
        config.check_names()?;
        if !(config.sync.refresh_hours > 0.0 && config.changes.keep_days >= 0.0) {
            return Err(Error::usage("`refresh-hours` must be above 0, and `keep-days` cannot be below 0"));
        }
        Ok(config)
    }

    fn inherit(&mut self, built_in: &Self) {
        if let (Some(portal), Some(built_in)) = (&mut self.portal, &built_in.portal) {
            portal.stream_header = portal.stream_header.take().or(built_in.stream_header.clone());
        }
        if self.portal.is_some() || !self.extras.is_empty() {
            self.merged.with_extras = self.merged.with_extras.take().or(built_in.merged.with_extras.clone());
        }
    }

    pub fn pace(&self) -> Pace {
        let of_portal = |&Portal { delay, timeout, page_size, .. }: &Portal| Pace { delay, timeout, page_size };
        self.download.or(self.portal.as_ref().map(of_portal).unwrap_or_default())
    }

    /// The folders that downloaded extras are kept in.
    pub fn extra_folders(&self) -> BTreeSet<String> {
        let downloaded = self.extras.iter().filter(|extra| extra.url.is_some());
        let folders = downloaded.filter_map(|extra| extra_folder(&extra.name()).map(str::to_owned));
        folders.chain([EXTRAS.to_owned()]).collect()
    }

    /// Gives `[paging]` to each entity with a GraphQL query.
    fn complete_queries(&mut self) -> Result<()> {
        let variable = format!("${}", self.paging.cursor_variable);
        for Entity { name, api, .. } in &mut self.entities {
            let Api::GraphQl(api) = api else { continue };
            if self.portal.is_none() {
                return Err(Error::Usage(format!("the query of `{name}` needs a [portal] to be sent to")));
            }
            if !api.query.contains(&variable) {
                return Err(Error::Usage(format!(
                    "the query of `{name}` does not use the cursor variable `{variable}`"
                )));
            }
            api.paging = self.paging.clone();
        }
        Ok(())
    }

    fn check_extras(&self) -> Result<()> {
        let mut names = BTreeSet::new();
        for extra in &self.extras {
            let name = extra.name();
            let refuse = |cause: &str| Err(Error::Usage(format!("the extra `{name}` {cause}")));
            if extra.file.is_some() == extra.url.is_some() || extra.file.is_some() && extra.save_as.is_some() {
                return refuse("needs either `file`, or `url` with an optional `save-as`");
            }
            if extra.url.is_some() && extra_folder(&name).is_none() {
                return refuse("cannot be saved there: `save-as` must be a folder and a file, as in extras/notes.ttl");
            }
            if self.portal.is_none() && extra.url.as_ref().is_some_and(|url| !url.contains("://")) {
                return refuse("needs a whole URL, since there is no [portal]");
            }
            if !names.insert(name.clone()) {
                return Err(Error::Usage(format!("two extras are named `{name}`")));
            }
            for target in extra.rewrite.values() {
                if let Err(cause) = ehri_kg_rdf::iri::check(target) {
                    return refuse(&format!("rewrites IRIs to <{target}>, which is not one: {cause}"));
                }
            }
        }
        Ok(())
    }

    /// Entities, merged files and folders of extras lie side by side, on file systems that may ignore letter case.
    fn check_names(&self) -> Result<()> {
        let with_extras = self.merged.with_extras.as_deref();
        if let Some(name) = with_extras.filter(|name| !is_plain_name(name) || name.eq_ignore_ascii_case(ALL)) {
            return Err(Error::Usage(format!(
                "`with-extras` cannot be `{name}`: use letters, digits, `_` and `-`, without `.ttl`, and not {ALL}"
            )));
        }
        let mut taken = self.extra_folders();
        taken.extend([ALL].into_iter().chain(with_extras).map(str::to_owned));
        let mut names = BTreeSet::new();
        for Entity { name, .. } in &self.entities {
            if !is_plain_name(name) || taken.iter().any(|taken| taken.to_lowercase() == name.to_lowercase()) {
                return Err(Error::Usage(format!(
                    "an entity cannot be named `{name}`: use letters, digits, `_` and `-`, and none of {}",
                    Vec::from_iter(taken).join(", ")
                )));
            }
            if !names.insert(name.to_lowercase()) {
                return Err(Error::Usage(format!("two entities are named `{name}`")));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PORTAL: &str = "portal = { url = 'http://depot.invalid', graphql = '/', delay = 3, timeout = 4 }\n";
    const ENTITY: &str = "entity = [{ name = 'a', template = 't', rest = { url = 'u', items = 'i' } }]\n";

    #[test]
    fn only_a_project_with_a_portal_or_extras_inherits_the_file_with_extras() {
        let built_in = Config::parse(&format!("{ENTITY}merged.with-extras = 'whole'"), None).unwrap();
        let name = |text: &str| Config::parse(&format!("{ENTITY}{text}"), Some(&built_in)).unwrap().merged.with_extras;
        assert_eq!(name(""), None);
        assert_eq!(name(PORTAL).as_deref(), Some("whole"));
        assert_eq!(name("extra = [{ file = 'x.ttl' }]").as_deref(), Some("whole"));
    }

    #[test]
    fn download_comes_before_portal() {
        let pace = Config::parse(&format!("{ENTITY}{PORTAL}download.delay = 1"), None).unwrap().pace();
        assert_eq!((pace.delay, pace.timeout, pace.page_size), (Some(1.0), Some(4.0), None));
    }

    #[test]
    fn an_extra_stays_in_a_plain_folder() {
        assert_eq!(extra_folder("notes/a.ttl"), Some("notes"));
        for path in ["a.ttl", "../a.ttl", "/tmp/a.ttl", ".ehri-kg/format", "notes/..", "notes/b/a.ttl"] {
            assert_eq!(extra_folder(path), None, "{path}");
        }
    }
}
