//! [Property paths](https://www.w3.org/TR/shacl/#property-paths): reading, following and writing them.

use ehri_kg_graph::{Graph, Id};
use foldhash::HashSet;

use super::document::Document;

/// The most parts that one path may have. It also stops the reading of a path that contains itself.
const MAX_PARTS: usize = 200;

pub enum Path {
    Predicate(Id),
    Inverse(Box<Path>),
    Sequence(Vec<Path>),
    Alternative(Vec<Path>),
    ZeroOrMore(Box<Path>),
    OneOrMore(Box<Path>),
    ZeroOrOne(Box<Path>),
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

impl Path {
    /// `None` if `node` is no well-formed path. `predicate` turns the document's id of one into the path's.
    pub fn read(document: &Document, node: Id, predicate: &mut dyn FnMut(Id) -> Id) -> Option<Self> {
        Self::read_part(document, node, predicate, &mut 0)
    }

    fn read_part(
        document: &Document,
        node: Id,
        predicate: &mut dyn FnMut(Id) -> Id,
        parts: &mut usize,
    ) -> Option<Self> {
        *parts += 1;
        if *parts > MAX_PARTS {
            return None;
        }
        if !document.is_blank(node) {
            return document.is_iri(node).then(|| Self::Predicate(predicate(node)));
        }
        let mut part = |node| Self::read_part(document, node, predicate, parts);
        let mut all = |members: Vec<Id>| {
            members.into_iter().map(&mut part).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
        };
        if let Some(members) = document.list(node) {
            return all(members).map(Self::Sequence);
        }
        if let Some(list) = document.value(node, "alternativePath") {
            return all(document.list(list)?).map(Self::Alternative);
        }
        let wrappers = [
            ("inversePath", Self::Inverse as fn(_) -> _),
            ("zeroOrMorePath", Self::ZeroOrMore),
            ("oneOrMorePath", Self::OneOrMore),
            ("zeroOrOnePath", Self::ZeroOrOne),
        ];
        let (inner, wrap) = wrappers.into_iter().find_map(|(name, wrap)| Some((document.value(node, name)?, wrap)))?;
        Some(wrap(Box::new(part(inner)?)))
    }

    /// Where the path leads from `node`, in ascending order.
    #[inline]
    pub fn values(&self, graph: &Graph, node: Id) -> Vec<Id> {
        match self {
            Self::Predicate(predicate) => graph.objects(node, *predicate).collect(),
            _ => self.follow(graph, &[node], Direction::Forward),
        }
    }

    fn follow(&self, graph: &Graph, from: &[Id], direction: Direction) -> Vec<Id> {
        use Direction::{Backward, Forward};
        let step = |nodes: Vec<Id>, path: &Self| path.follow(graph, &nodes, direction);
        let mut to: Vec<Id> = match (self, direction) {
            (Self::Predicate(predicate), Forward) => {
                from.iter().flat_map(|node| graph.objects(*node, *predicate)).collect()
            }
            (Self::Predicate(predicate), Backward) => {
                from.iter().flat_map(|node| graph.subjects(*predicate, *node)).collect()
            }
            (Self::Inverse(path), Forward) => path.follow(graph, from, Backward),
            (Self::Inverse(path), Backward) => path.follow(graph, from, Forward),
            (Self::Sequence(paths), Forward) => paths.iter().fold(from.to_vec(), step),
            (Self::Sequence(paths), Backward) => paths.iter().rfold(from.to_vec(), step),
            (Self::Alternative(paths), _) => {
                paths.iter().flat_map(|path| path.follow(graph, from, direction)).collect()
            }
            (Self::ZeroOrOne(path), _) => [from, &path.follow(graph, from, direction)].concat(),
            (Self::ZeroOrMore(path), _) => path.closure(graph, from.to_vec(), direction),
            (Self::OneOrMore(path), _) => path.closure(graph, path.follow(graph, from, direction), direction),
        };
        to.sort_unstable();
        to.dedup();
        to
    }

    /// The nodes of `frontier`, and all that repeating the path reaches from them.
    fn closure(&self, graph: &Graph, mut frontier: Vec<Id>, direction: Direction) -> Vec<Id> {
        // Repeating a repetition reaches nothing more, and would take time that grows with each level.
        if let Self::ZeroOrMore(path) | Self::OneOrMore(path) | Self::ZeroOrOne(path) = self {
            return path.closure(graph, frontier, direction);
        }
        let mut reached: HashSet<Id> = frontier.iter().copied().collect();
        while !frontier.is_empty() {
            frontier = self.follow(graph, &frontier, direction);
            frontier.retain(|node| reached.insert(*node));
        }
        reached.into_iter().collect()
    }

    /// The triple that leads from `node` to `value`, if the path is a predicate or the inverse of one.
    pub fn triple(&self, node: Id, value: Id) -> Option<[Id; 3]> {
        match self {
            Self::Predicate(predicate) => Some([node, *predicate, value]),
            Self::Inverse(path) => path.triple(value, node),
            _ => None,
        }
    }

    pub fn in_sparql(&self, iri: &dyn Fn(Id) -> String) -> String {
        let list = |paths: &[Self], between| Vec::from_iter(paths.iter().map(|path| path.in_sparql(iri))).join(between);
        match self {
            Self::Predicate(predicate) => iri(*predicate),
            Self::Sequence(paths) => format!("({})", list(paths, "/")),
            Self::Alternative(paths) => format!("({})", list(paths, "|")),
            Self::Inverse(path) => format!("(^{})", path.in_sparql(iri)),
            Self::ZeroOrMore(path) => format!("({}*)", path.in_sparql(iri)),
            Self::OneOrMore(path) => format!("({}+)", path.in_sparql(iri)),
            Self::ZeroOrOne(path) => format!("({}?)", path.in_sparql(iri)),
        }
    }

    /// `iri` writes each predicate, in full or with a prefix.
    pub fn in_turtle(&self, iri: &dyn Fn(Id) -> String) -> String {
        let list = |paths: &[Self]| paths.iter().map(|path| path.in_turtle(iri)).collect::<Vec<_>>().join(" ");
        match self {
            Self::Predicate(predicate) => iri(*predicate),
            Self::Sequence(paths) => format!("( {} )", list(paths)),
            Self::Alternative(paths) => format!("[ sh:alternativePath ( {} ) ]", list(paths)),
            Self::Inverse(path) => format!("[ sh:inversePath {} ]", path.in_turtle(iri)),
            Self::ZeroOrMore(path) => format!("[ sh:zeroOrMorePath {} ]", path.in_turtle(iri)),
            Self::OneOrMore(path) => format!("[ sh:oneOrMorePath {} ]", path.in_turtle(iri)),
            Self::ZeroOrOne(path) => format!("[ sh:zeroOrOnePath {} ]", path.in_turtle(iri)),
        }
    }
}
