//! What is above a resource, and what is below it.

use ehri_kg_graph::Id;

use crate::{Browser, Languages};

/// Deeper ancestors are not followed.
const DEEPEST: usize = 64;

impl Browser {
    pub fn parent(&self, node: Id) -> Option<Id> {
        let mut parents = self.parents.iter().filter_map(|path| path.first(&self.graph, node));
        parents.find(|parent| *parent != node && !self.graph.kind(*parent).is_literal())
    }

    /// The topmost first. A circle is followed once.
    pub fn ancestors(&self, node: Id) -> Vec<Id> {
        let mut chain = vec![node];
        while let Some(parent) =
            self.parent(chain[chain.len() - 1]).filter(|parent| !chain.contains(parent) && chain.len() <= DEEPEST)
        {
            chain.push(parent);
        }
        chain.into_iter().skip(1).rev().collect()
    }

    /// The instance of the class of groups, such as a country, that `node` is or is under.
    pub fn group(&self, node: Id) -> Option<Id> {
        let class = self.group_class?;
        self.ancestors(node).into_iter().chain([node]).find(|node| self.graph.contains([*node, self.rdf_type, class]))
    }

    /// Sorts resources as a list of their English names would be.
    pub fn sort_by_label(&self, nodes: &mut [Id]) {
        nodes.sort_by_cached_key(|node| self.label(*node, &Languages::default()).text.trim().to_lowercase());
    }
}

/// The children of every resource, worked out once, so that a page of them is found as quickly as any other.
pub struct Hierarchy {
    /// The parent of each of `children`, ascending.
    parents: Vec<Id>,
    children: Vec<Id>,
}

impl Hierarchy {
    pub fn new(browser: &Browser) -> Self {
        let mut nodes: Vec<_> = browser.parents.iter().flat_map(|path| path.starts(&browser.graph)).collect();
        nodes.sort_unstable();
        nodes.dedup();
        let mut pairs: Vec<_> = nodes.into_iter().filter_map(|node| Some((browser.parent(node)?, node))).collect();
        pairs.sort_unstable();
        let (parents, children) = pairs.into_iter().unzip();
        let mut hierarchy = Self { parents, children };
        // The parts of a record keep the order of the data, which may be the archivist's. A group's members have none.
        for group in browser.group_class.into_iter().flat_map(|class| browser.graph.subjects(browser.rdf_type, class)) {
            let range = hierarchy.range(group);
            browser.sort_by_label(&mut hierarchy.children[range]);
        }
        hierarchy
    }

    fn range(&self, node: Id) -> std::ops::Range<usize> {
        self.parents.partition_point(|parent| *parent < node)..self.parents.partition_point(|parent| *parent <= node)
    }

    pub fn children(&self, node: Id) -> &[Id] {
        &self.children[self.range(node)]
    }
}
