//! Groups the shapes that refer to each other in a circle, and refuses references that cannot be evaluated.

use ehri_kg_io::{Error, Result};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// The longest chain of references outside circles. Each takes room on the stack.
const MAX_DEPTH: usize = 500;

/// A reference from one shape to another, by their positions.
#[derive(Clone, Copy)]
pub struct Reference {
    pub from: usize,
    pub to: usize,
    pub sign: Sign,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Positive,
    /// A node can fail the one shape because a node has the other.
    Negative,
}

pub struct Strata {
    /// For each shape, the number of its circle, if it is in one.
    circles: Vec<Option<usize>>,
}

impl Strata {
    /// `name` gives a shape's name for a message.
    pub fn new(shapes: usize, references: &[Reference], name: impl Fn(usize) -> String) -> Result<Self> {
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = (0..shapes).map(|_| graph.add_node(())).collect();
        graph.extend_with_edges(references.iter().map(|reference| (nodes[reference.from], nodes[reference.to])));
        let (mut circles, mut depths) = (vec![None; shapes], vec![0; shapes]);
        // Each component comes after those that it refers to.
        for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
            let referred = members.iter().flat_map(|member| graph.neighbors(*member));
            let depth = referred.map(|shape| depths[shape.index()]).max().unwrap_or(0) + 1;
            if depth > MAX_DEPTH {
                let name = name(members[0].index());
                return Err(Error::Usage(format!("{name} nests shapes deeper than the limit of {MAX_DEPTH}")));
            }
            let is_circle = members.len() > 1 || graph.contains_edge(members[0], members[0]);
            for member in members {
                (circles[member.index()], depths[member.index()]) = (is_circle.then_some(number), depth);
            }
        }
        let is_in_circle = |it: &&Reference| circles[it.from].is_some() && circles[it.from] == circles[it.to];
        match references.iter().filter(is_in_circle).find(|reference| reference.sign == Sign::Negative) {
            Some(reference) => Err(Error::Usage(format!(
                "{} depends on itself through a negation or an upper limit, so it has no definite meaning",
                name(reference.from)
            ))),
            None => Ok(Self { circles }),
        }
    }

    pub fn len(&self) -> usize {
        self.circles.len()
    }

    pub fn circle(&self, shape: usize) -> Option<usize> {
        self.circles[shape]
    }
}
