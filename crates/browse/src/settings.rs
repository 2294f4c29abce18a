//! The section `[browse]` of a project's configuration.

use std::collections::BTreeMap;

use ehri_kg_io::{Error, File, Result};
use serde::Deserialize;

/// Classes and properties are prefixed names or IRIs in angle brackets. Each list comes before its defaults.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// What the IRIs of the graph's own resources start with. It is set above the section.
    #[serde(skip)]
    pub base: Option<String>,
    pub title: Option<String>,
    pub description: Option<String>,
    pub licence: Option<String>,
    pub licence_url: Option<String>,
    /// The words of the link from a resource to the record that it was made from.
    pub record_link: Option<String>,
    /// A namespace that is no whole IRI follows the base.
    pub prefixes: BTreeMap<String, String>,
    /// The properties that name a resource.
    pub labels: Vec<String>,
    /// The properties that describe it. The first that it has comes first on its page.
    pub summaries: Vec<String>,
    /// Paths from a resource to the one above it. The first that leads anywhere counts.
    pub parents: Vec<String>,
    /// Properties that only repeat a link in the other direction.
    pub hidden: Vec<String>,
    /// Classes whose instances are shown where they are used.
    pub in_place: Vec<String>,
    /// The class at the top of the hierarchy, by which search is narrowed.
    pub groups: Option<String>,
    /// The class whose instances are on the home page's map.
    pub map: Option<String>,
    /// Paths to a latitude and a longitude.
    pub coordinates: Vec<[String; 2]>,
    /// The address of a map's tile, with `{z}`, `{x}` and `{y}`.
    pub tiles: Option<String>,
    pub tiles_credit: Option<String>,
    /// What people call a class or a property.
    pub names: BTreeMap<String, String>,
    #[serde(rename = "question")]
    pub questions: Vec<Question>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub title: String,
    pub query: String,
}

#[derive(Deserialize)]
struct Configuration {
    base: Option<String>,
    browse: Option<Settings>,
}

impl Settings {
    /// `None` if the configuration has no such section.
    pub fn parse(configuration: &File) -> Result<Option<Self>> {
        let wrong = |cause: &str| Error::Usage(format!("{}: {}", configuration.name, cause.trim_end()));
        let Configuration { base, browse } =
            toml::from_str(&configuration.content).map_err(|error| wrong(&error.to_string()))?;
        let Some(settings) = browse else { return Ok(None) };
        let is_web = |url: &String| url.starts_with("https://") || url.starts_with("http://");
        if !settings.licence_url.iter().all(is_web) {
            return Err(wrong("`licence-url` must start with https:// or http://"));
        }
        if !settings.tiles.iter().all(|url| is_web(url) && ["{z}", "{x}", "{y}"].iter().all(|part| url.contains(part)))
        {
            return Err(wrong("`tiles` must be a web address with {z}, {x} and {y}"));
        }
        Ok(Some(Self { base, ..settings }))
    }

    /// A text that changes with the settings that say what a resource is made of, what it is called and where it is.
    pub fn structure(&self) -> String {
        let Self { base, prefixes, labels, parents, in_place, groups, .. } = self;
        format!("{:?}", (base, prefixes, labels, parents, in_place, groups))
    }
}

/// The prefixes of the defaults below, which settings may use too.
pub const PREFIXES: [(&str, &str); 7] = [
    ("dc", "http://purl.org/dc/elements/1.1/"),
    ("dcterms", "http://purl.org/dc/terms/"),
    ("foaf", "http://xmlns.com/foaf/0.1/"),
    ("geo", "http://www.w3.org/2003/01/geo/wgs84_pos#"),
    ("schema", "http://schema.org/"),
    ("schemas", "https://schema.org/"),
    ("skos", "http://www.w3.org/2004/02/skos/core#"),
];
pub const LABELS: &str = "skos:prefLabel rdfs:label dcterms:title dc:title schema:name schemas:name foaf:name";
/// In any namespace, a property with one of these names is taken for a label too.
pub const LOCAL_NAMES_OF_LABELS: [&str; 3] = ["name", "title", "label"];
/// These are searched as names, and are never the heading.
pub const OTHER_NAMES: &str =
    "skos:altLabel skos:hiddenLabel dcterms:alternative schema:alternateName schemas:alternateName";
pub const SUMMARIES: &str = "skos:definition rdfs:comment dcterms:abstract dcterms:description dc:description \
    schema:description schemas:description";
pub const PARENTS: &str = "skos:broader dcterms:isPartOf schema:isPartOf schemas:isPartOf rdfs:subClassOf";
pub const COORDINATES: [[&str; 2]; 5] = [
    ["geo:lat", "geo:long"],
    ["schema:latitude", "schema:longitude"],
    ["schemas:latitude", "schemas:longitude"],
    ["schema:geo/schema:latitude", "schema:geo/schema:longitude"],
    ["schemas:geo/schemas:latitude", "schemas:geo/schemas:longitude"],
];
