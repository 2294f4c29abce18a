//! The graph as spareval reads it.

use std::convert::Infallible;
use std::rc::Rc;

use ehri_kg_graph::{Graph, Id, Pattern};
use oxrdf::{BlankNode, Literal, NamedNode, Term};
use spareval::{ExpressionTerm, InternalQuad, QueryableDataset};

use crate::functions::{LastLiteral, is_text, written_literal};
use crate::id_join::{IdJoin, Output, Rows};

/// The algebra has only IRIs where these are needed. No real IRI has a space, so no query or data can hold them.
const JOIN: &str = "join ";
const BLANK_NODE: &str = "blank ";

/// The predicate that stands for the [`IdJoin`] with this number. It also fills a place that has no variable.
pub fn join_iri(number: usize) -> NamedNode {
    NamedNode::new_unchecked(format!("{JOIN}{number}"))
}

/// Stands for a blank node in `VALUES`.
pub fn blank_node_iri(node: &BlankNode) -> NamedNode {
    NamedNode::new_unchecked(format!("{BLANK_NODE}{}", node.as_str()))
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    Stored(Id),
    /// A term that the graph lacks.
    Computed(Rc<Term>),
    Join(usize),
    /// How many rows one row stands for. It is only ever summed.
    Count(u64),
}

impl Node {
    /// A number that is no term's id matches nothing.
    fn id(&self) -> Id {
        if let Self::Stored(id) = self { *id } else { Id::MAX }
    }
}

pub struct Dataset<'g> {
    pub graph: &'g Graph,
    pub joins: Vec<Rc<IdJoin>>,
    /// The graphs that `FROM` names. Without it, the default graph has every triple.
    pub default_graphs: Option<Vec<Id>>,
    pub last_literal: LastLiteral,
}

type Quads<'g> = Box<dyn Iterator<Item = Result<InternalQuad<Node>, Infallible>> + 'g>;

fn quad([subject, predicate, object]: [Node; 3], graph_name: Option<Node>) -> Result<InternalQuad<Node>, Infallible> {
    Ok(InternalQuad { subject, predicate, object, graph_name })
}

impl<'g> Dataset<'g> {
    fn joined(&self, number: usize, ends: [Option<&Node>; 2]) -> Quads<'g> {
        let (join, unused) = (Rc::clone(&self.joins[number]), Node::Join(number));
        let given = ends.map(|node| node.filter(|node| **node != unused).map(Node::id));
        // A given term comes back as it is, since the graph may lack it.
        let ends = ends.map(Option::<&Node>::cloned);
        let end =
            move |at: usize, id: Option<Id>| ends[at].clone().or(id.map(Node::Stored)).unwrap_or(Node::Join(number));
        let (output, rows) = (join.output, Rows::new(self.graph, join, given));
        match output {
            Output::Rows => {
                Box::new(rows.map(move |[one, other]| quad([end(0, one), Node::Join(number), end(1, other)], None)))
            }
            Output::Counts => Box::new(
                rows.counts().map(move |(key, rows)| quad([Node::Count(rows), Node::Join(number), end(1, key)], None)),
            ),
        }
    }

    /// A triple that is in several of the graphs comes once.
    fn merged(&self, pattern: Pattern, names: Vec<Id>) -> Quads<'g> {
        let graph = self.graph;
        Box::new((0..names.len()).flat_map(move |at| {
            let earlier = names[..at].to_vec();
            let triples = graph.quads(pattern, Some(names[at])).map(|(triple, _)| triple);
            let is_new = move |triple: &[Id; 3]| {
                earlier.iter().all(|name| graph.quads(triple.map(Some), Some(*name)).next().is_none())
            };
            triples.filter(is_new).map(|triple| quad(triple.map(Node::Stored), None))
        }))
    }
}

impl<'g> QueryableDataset<'g> for Dataset<'g> {
    type InternalTerm = Node;
    type Error = Infallible;

    fn internal_quads_for_pattern(
        &self,
        subject: Option<&Node>,
        predicate: Option<&Node>,
        object: Option<&Node>,
        graph_name: Option<Option<&Node>>,
    ) -> impl Iterator<Item = Result<InternalQuad<Node>, Infallible>> + use<'g> {
        let pattern = [subject, predicate, object].map(|node| node.map(Node::id));
        match (predicate, graph_name, &self.default_graphs) {
            (Some(&Node::Join(number)), ..) => self.joined(number, [subject, object]),
            (_, Some(None), None) => {
                Box::new(self.graph.matching(pattern).map(|triple| quad(triple.map(Node::Stored), None)))
            }
            (_, Some(None), Some(names)) => self.merged(pattern, names.clone()),
            (_, name, _) => {
                let quads = self.graph.quads(pattern, name.flatten().map(Node::id));
                Box::new(quads.map(|(triple, name)| quad(triple.map(Node::Stored), Some(Node::Stored(name)))))
            }
        }
    }

    fn internal_named_graphs(&self) -> impl Iterator<Item = Result<Node, Infallible>> + use<'g> {
        self.graph.graph_names().map(|name| Ok(Node::Stored(name)))
    }

    fn contains_internal_graph_name(&self, name: &Node) -> Result<bool, Infallible> {
        Ok(self.graph.has_graph(name.id()))
    }

    fn internalize_term(&self, term: Term) -> Result<Node, Infallible> {
        if let Term::NamedNode(iri) = &term {
            if let Some(number) = iri.as_str().strip_prefix(JOIN).and_then(|number| number.parse().ok()) {
                return Ok(Node::Join(number));
            }
            if let Some(label) = iri.as_str().strip_prefix(BLANK_NODE) {
                return self.internalize_term(BlankNode::new_unchecked(label).into());
            }
        }
        let written = if let Term::Literal(literal) = &term { written_literal(literal) } else { None };
        let term = written.map_or(term, Term::from);
        Ok(self.graph.id(&term).map_or_else(|| Node::Computed(Rc::new(term)), Node::Stored))
    }

    fn externalize_term(&self, node: Node) -> Result<Term, Infallible> {
        Ok(match node {
            Node::Stored(id) => self.graph.term(id).into_owned(),
            Node::Computed(term) => Rc::unwrap_or_clone(term),
            Node::Join(number) => join_iri(number).into(),
            Node::Count(rows) => Literal::from(rows).into(),
        })
    }

    fn externalize_expression_term(&self, node: Node) -> Result<ExpressionTerm, Infallible> {
        if let Node::Count(rows) = node {
            return Ok(ExpressionTerm::IntegerLiteral((rows as i64).into()));
        }
        let term = self.externalize_term(node)?;
        if let Term::Literal(literal) = &term
            && !is_text(literal)
        {
            self.last_literal.set(literal);
        }
        Ok(term.into())
    }
}
