//! A graph with its settings resolved.

use ehri_kg_graph::{Graph, Id, Kind};
use ehri_kg_io::{Error, Result};
use ehri_kg_rdf::{Prefix, with_standard_prefixes};
use foldhash::HashMap;
use oxrdf::BlankNodeRef;
use oxrdf::vocab::rdf;

use crate::labels::local_name;
use crate::path::{Names, Path, meanings};
use crate::settings::{self, Settings};

/// A node with more triples than this has a page of its own, whatever its IRI.
const LARGEST_DEPENDENT: usize = 40;
/// How many subjects are looked at to guess the base.
const SAMPLED_SUBJECTS: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Position {
    pub latitude: f64,
    pub longitude: f64,
}

pub struct Browser {
    pub graph: Graph,
    pub settings: Settings,
    /// What the IRIs of the graph's own resources start with. Empty if it has no web addresses.
    pub base: String,
    /// The graph's, those that the settings add, and the standard ones.
    pub prefixes: Vec<Prefix>,
    pub rdf_type: Id,
    pub group_class: Option<Id>,
    pub(crate) labels: Vec<Id>,
    pub(crate) summaries: Vec<Id>,
    pub(crate) parents: Vec<Path>,
    pub(crate) hidden: Vec<Id>,
    pub(crate) names: HashMap<Id, String>,
    /// `rdf:first` and `rdf:rest`.
    pub(crate) list_properties: Option<[Id; 2]>,
    other_names: Vec<Id>,
    in_place: Vec<Id>,
    map_class: Option<Id>,
    coordinates: Vec<[Path; 2]>,
}

fn all<T>(
    own: &[String],
    defaults: &str,
    [names, standard]: [&Names; 2],
    resolve: fn(&Names, &str) -> Result<T>,
) -> Result<Vec<T>> {
    own.iter()
        .map(|name| resolve(names, name))
        .chain(defaults.split_whitespace().map(|name| resolve(standard, name)))
        .collect()
}

impl Browser {
    /// `base` replaces that of the settings, except for what their prefixes start from.
    pub fn new(graph: Graph, settings: Settings, base: Option<String>) -> Result<Self> {
        let resolved = Self::resolve(graph, settings)
            .map_err(|cause| Error::Usage(format!("[browse] in the configuration: {cause}")))?;
        Ok(Self { base: base.unwrap_or(resolved.base), ..resolved })
    }

    fn resolve(graph: Graph, settings: Settings) -> Result<Self> {
        let base = settings.base.clone().unwrap_or_else(|| Self::guess_base(&graph));
        let own = settings.prefixes.iter().map(|(name, namespace)| {
            let namespace = if namespace.contains(':') { namespace.clone() } else { format!("{base}{namespace}") };
            Prefix::new(&format!("{name}:"), &namespace)
                .ok_or_else(|| Error::Usage(format!("`{name}` cannot be a prefix for <{namespace}>")))
        });
        let own = own.collect::<Result<Vec<_>>>()?;
        let standard: Vec<_> =
            settings::PREFIXES.iter().filter_map(|(name, iri)| Prefix::new(&format!("{name}:"), iri)).collect();
        let for_settings = with_standard_prefixes(own.iter().chain(graph.prefixes()).chain(&standard));
        let standard = with_standard_prefixes(&standard);
        let names @ [own_names, standard_names] =
            [&Names { graph: &graph, prefixes: &for_settings }, &Names { graph: &graph, prefixes: &standard }];
        let ids = |own: &[String], defaults| all(own, defaults, names, |names, name| names.id(name));

        let mut labels = ids(&settings.labels, settings::LABELS)?;
        let used = graph.predicates().iter().map(|predicate| predicate.id);
        labels.extend(used.filter(|id| settings::LOCAL_NAMES_OF_LABELS.contains(&local_name(graph.text(*id)))));
        let pair =
            |names: &Names, [latitude, longitude]: [&str; 2]| Ok([names.path(latitude)?, names.path(longitude)?]);
        let coordinates =
            settings.coordinates.iter().map(|[latitude, longitude]| pair(own_names, [latitude, longitude]));
        let coordinates = coordinates.chain(settings::COORDINATES.map(|paths| pair(standard_names, paths)));
        Ok(Self {
            labels: used_once(&graph, labels),
            other_names: ids(&[], settings::OTHER_NAMES)?,
            summaries: used_once(&graph, ids(&settings.summaries, settings::SUMMARIES)?),
            parents: all(&settings.parents, settings::PARENTS, names, |names, path| names.path(path))?,
            hidden: ids(&settings.hidden, "")?,
            in_place: ids(&settings.in_place, "")?,
            group_class: settings.groups.as_deref().map(|class| own_names.id(class)).transpose()?,
            map_class: settings.map.as_deref().map(|class| own_names.id(class)).transpose()?,
            coordinates: coordinates.collect::<Result<_>>()?,
            names: settings
                .names
                .iter()
                .map(|(term, name)| Ok((own_names.id(term)?, name.clone())))
                .collect::<Result<_>>()?,
            list_properties: graph.id(rdf::FIRST).zip(graph.id(rdf::REST)).map(Into::into),
            rdf_type: graph.id(rdf::TYPE).unwrap_or(Id::MAX),
            prefixes: with_standard_prefixes(graph.prefixes().iter().chain(&own)),
            base,
            graph,
            settings,
        })
    }

    /// The web site that most subjects are on.
    pub fn guess_base(graph: &Graph) -> String {
        let subjects = (0..graph.term_count() as Id).filter(|id| !graph.outgoing(*id).is_empty());
        let mut counts: HashMap<&str, usize> = HashMap::default();
        for iri in subjects.step_by(1 + graph.term_count() / SAMPLED_SUBJECTS).map(|id| graph.text(id)) {
            let after_scheme = iri.strip_prefix("https://").or_else(|| iri.strip_prefix("http://"));
            if let Some(path) = after_scheme.and_then(|rest| Some(rest.split_once('/')?.1)) {
                *counts.entry(&iri[..iri.len() - path.len()]).or_default() += 1;
            }
        }
        counts.into_iter().max_by_key(|&(site, count)| (count, site)).map(|(site, _)| site.into()).unwrap_or_default()
    }

    /// The resource that a person means by an IRI, a prefixed name, a path after the base, or `_:label`.
    pub fn find(&self, name: &str) -> Option<Id> {
        if let Some(label) = name.strip_prefix("_:") {
            return self.graph.id(BlankNodeRef::new_unchecked(label));
        }
        meanings(name, &self.prefixes, &self.base).iter().find_map(|iri| self.graph.iri(iri))
    }

    pub fn classes(&self, node: Id) -> impl Iterator<Item = Id> {
        self.graph.objects(node, self.rdf_type)
    }

    /// Whether the values of `property` name a resource.
    pub fn is_name(&self, property: Id) -> bool {
        self.labels.contains(&property) || self.other_names.contains(&property)
    }

    /// Whether it is of a class that is shown where it is used, as a date is.
    pub fn is_shown_in_place(&self, node: Id) -> bool {
        self.in_place.iter().any(|class| self.graph.contains([node, self.rdf_type, *class]))
    }

    /// Whether `node` is a small part of `owner`, as an address is: it has no IRI, or one that goes on from the owner's.
    pub fn is_dependent(&self, node: Id, owner: Id) -> bool {
        let is_named_after_owner = || {
            self.graph
                .bytes(node)
                .strip_prefix(self.graph.bytes(owner))
                .is_some_and(|rest| matches!(rest, [b'/' | b'#', ..]))
        };
        let kind = self.graph.kind(node);
        (1..=LARGEST_DEPENDENT).contains(&self.graph.outgoing(node).len())
            && (kind == Kind::Blank || is_named_after_owner() && self.parent(node).is_none())
    }

    pub fn position(&self, node: Id) -> Option<Position> {
        let degrees = |path: &Path, limit: f64| {
            self.graph
                .text(path.first(&self.graph, node)?)
                .trim()
                .parse::<f64>()
                .ok()
                .filter(|degrees| degrees.abs() <= limit)
        };
        self.coordinates.iter().find_map(|[latitude, longitude]| {
            Some(Position { latitude: degrees(latitude, 90.0)?, longitude: degrees(longitude, 180.0)? })
        })
    }

    /// The class of the resources on the home page's map, if the settings name one, and those resources.
    pub fn mapped(&self) -> (Option<Id>, Vec<(Id, Position)>) {
        let mut nodes: Vec<_> = match self.map_class {
            Some(class) => self.graph.subjects(self.rdf_type, class).collect(),
            None => self.coordinates.iter().flat_map(|[latitude, _]| latitude.starts(&self.graph)).collect(),
        };
        nodes.sort_unstable();
        nodes.dedup();
        (self.map_class, nodes.into_iter().filter_map(|node| Some((node, self.position(node)?))).collect())
    }
}

/// Those of `properties` that the graph uses, each where it first comes.
fn used_once(graph: &Graph, properties: Vec<Id>) -> Vec<Id> {
    let firsts = properties.iter().enumerate().filter(|(at, id)| !properties[..*at].contains(id));
    firsts.map(|(_, id)| *id).filter(|id| graph.predicate(*id).is_some()).collect()
}
