//! The names and paths that settings are written in, and following a path through a graph.
//!
//! A path is properties joined by `/`. `^` before one follows it backwards, and a class in brackets after one keeps
//! only the instances of that class: `ex:address/^ex:contains[ex:Country]`.

use ehri_kg_graph::{Graph, Id};
use ehri_kg_io::{Error, Result, suggest};
use ehri_kg_rdf::Prefix;
use oxrdf::vocab::rdf;

/// Finds the ids of names. A term that the graph lacks gets a number that matches nothing.
pub struct Names<'a> {
    pub graph: &'a Graph,
    /// The first with a name counts.
    pub prefixes: &'a [Prefix],
}

impl Names<'_> {
    pub fn id(&self, name: &str) -> Result<Id> {
        Ok(self.graph.iri(&expand(name, self.prefixes)?).unwrap_or(Id::MAX))
    }

    pub fn path(&self, text: &str) -> Result<Path> {
        let mut is_in_iri = false;
        let is_separator = |character| {
            is_in_iri = character == '<' || is_in_iri && character != '>';
            character == '/' && !is_in_iri
        };
        let steps = text.split(is_separator).map(|step| {
            let step = step.trim();
            let (property, class) = step.strip_suffix(']').and_then(|step| step.rsplit_once('[')).unzip();
            let property = property.unwrap_or(step);
            Ok(Step {
                property: self.id(property.trim_start_matches('^'))?,
                is_backward: property.starts_with('^'),
                class: class.map(|class| self.id(class)).transpose()?,
            })
        });
        Ok(Path { steps: steps.collect::<Result<_>>()?, rdf_type: self.graph.id(rdf::TYPE).unwrap_or(Id::MAX) })
    }
}

/// The IRIs that a person may mean by `name`: itself, a prefixed name, an IRI in brackets, or a path after the base.
pub fn meanings(name: &str, prefixes: &[Prefix], base: &str) -> Vec<String> {
    let after_base = format!("{base}{}", name.trim_start_matches('/'));
    [Some(name.into()), expand(name, prefixes).ok(), Some(after_base)].into_iter().flatten().collect()
}

/// The IRI that `<iri>` or `prefix:name` stands for.
pub fn expand(name: &str, prefixes: &[Prefix]) -> Result<String> {
    let name = name.trim();
    if let Some(iri) = name.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
        return Ok(iri.into());
    }
    let Some((prefix, local)) =
        name.find(':').map(|at| name.split_at(at + 1)).filter(|(_, local)| !local.starts_with("//"))
    else {
        return Err(Error::Usage(format!("`{name}` is neither a prefixed name nor an IRI between < and >")));
    };
    let known = prefixes.iter().find(|known| known.name() == prefix).ok_or_else(|| {
        Error::Usage(format!(
            "the prefix of `{name}` is not declared{}",
            suggest(prefix, prefixes.iter().map(Prefix::name))
        ))
    });
    Ok(format!("{}{local}", known?.namespace()))
}

struct Step {
    property: Id,
    is_backward: bool,
    class: Option<Id>,
}

pub struct Path {
    steps: Vec<Step>,
    rdf_type: Id,
}

impl Path {
    /// The first node that the path leads to from `start`.
    pub fn first(&self, graph: &Graph, start: Id) -> Option<Id> {
        self.follow(graph, start, &self.steps)
    }

    fn follow(&self, graph: &Graph, node: Id, steps: &[Step]) -> Option<Id> {
        let Some((step, later)) = steps.split_first() else { return Some(node) };
        let go_on = |next: Id| {
            let has_class = step.class.is_none_or(|class| graph.contains([next, self.rdf_type, class]));
            has_class.then(|| self.follow(graph, next, later))?
        };
        match step.is_backward {
            true => graph.subjects(step.property, node).find_map(go_on),
            false => graph.objects(node, step.property).find_map(go_on),
        }
    }

    /// The nodes from which it may lead somewhere, some more than once.
    pub fn starts(&self, graph: &Graph) -> impl Iterator<Item = Id> {
        let Step { property, is_backward, .. } = self.steps[0];
        graph.pairs(property).iter().map(move |pair| pair[usize::from(is_backward)])
    }
}
