//! Gives quads with blank nodes fingerprints that do not depend on the labels.
//!
//! Nodes that share a quad form a *group*. In each group a node gets a *colour*, the hash of its quads with the colours
//! of their nodes, again and again until all differ. Where that stalls, the nodes are taken to be interchangeable, and
//! one is singled out. If they were not, or if the rounds run out, two equal groups may be reported as different. Two
//! different groups are never reported as equal.

use foldhash::HashMap;
use twox_hash::XxHash3_128;

use crate::quad::{Quad, hash, is_blank};

const NO_NODE: u32 = u32::MAX;
/// A group gets this many rounds divided by its size, which keeps the work from growing with the square of that.
const WORK: usize = 1 << 22;
const FEWEST_ROUNDS: usize = 16;

#[derive(Default)]
pub struct BlankNodes {
    /// The number of each label, by its hash.
    numbers: HashMap<u128, u32>,
    /// For each node, another of its group. These lead to one that names itself.
    parents: Vec<u32>,
    quads: Vec<BlankQuad>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BlankQuad {
    group: u32,
    /// The subject, the object and the graph.
    nodes: [u32; 3],
    /// The hash of the other terms.
    ground: u128,
    position: u64,
}

fn mix<const N: usize>(parts: [u128; N]) -> u128 {
    XxHash3_128::oneshot(bytemuck::cast_slice(&parts))
}

impl BlankQuad {
    fn nodes(&self) -> impl Iterator<Item = u32> + use<> {
        self.nodes.into_iter().filter(|&node| node != NO_NODE)
    }

    fn hash(&self, colours: &[u128]) -> u128 {
        let [subject, object, graph] = self.nodes.map(|node| colours.get(node as usize).copied().unwrap_or(0));
        mix([self.ground, subject, object, graph])
    }
}

impl BlankNodes {
    pub fn add(&mut self, quad: Quad, position: u64) {
        let terms @ [subject, _, object, graph] = quad.terms();
        let nodes = [subject, object, graph].map(|term| if is_blank(term) { self.number(term) } else { NO_NODE });
        let ground = mix(terms.map(|term| hash(if is_blank(term) { "_" } else { term })));
        let quad = BlankQuad { group: 0, nodes, ground, position };
        for (one, other) in quad.nodes().zip(quad.nodes().skip(1)) {
            let (one, other) = (self.root(one), self.root(other));
            self.parents[one.max(other) as usize] = one.min(other);
        }
        self.quads.push(quad);
    }

    fn number(&mut self, label: &str) -> u32 {
        *self.numbers.entry(hash(label)).or_insert_with(|| {
            self.parents.push(self.parents.len() as u32);
            self.parents.len() as u32 - 1
        })
    }

    fn root(&mut self, mut node: u32) -> u32 {
        while self.parents[node as usize] != node {
            self.parents[node as usize] = self.parents[self.parents[node as usize] as usize];
            node = self.parents[node as usize];
        }
        node
    }

    /// Each quad once, with those of a group together.
    fn into_sorted(mut self) -> Vec<BlankQuad> {
        let mut quads = std::mem::take(&mut self.quads);
        quads.iter_mut().for_each(|quad| quad.group = quad.nodes().next().map_or(NO_NODE, |node| self.root(node)));
        quads.sort_unstable();
        quads.dedup_by_key(|quad| (quad.nodes, quad.ground));
        quads
    }

    /// The positions of the quads of each group.
    pub fn groups(self) -> Vec<Vec<u64>> {
        let quads = self.into_sorted();
        let groups = quads.chunk_by(|one, other| one.group == other.group);
        groups.map(|group| group.iter().map(|quad| quad.position).collect()).collect()
    }

    /// Each quad's fingerprint and position. A fingerprint covers the whole group, and tells its copies apart.
    pub(crate) fn fingerprints(self) -> Vec<(u128, u64)> {
        let (mut colours, mut copies) = (vec![1; self.parents.len()], HashMap::<u128, u128>::default());
        let mut fingerprints = Vec::new();
        for group in self.into_sorted().chunk_by(|one, other| one.group == other.group) {
            colour(group, &mut colours);
            let whole = group.iter().fold(0, |sum, quad| quad.hash(&colours).wrapping_add(sum));
            let copy = *copies.entry(whole).and_modify(|count| *count += 1).or_default();
            fingerprints.extend(group.iter().map(|quad| (mix([quad.hash(&colours), whole, copy]), quad.position)));
        }
        fingerprints
    }
}

/// Gives each node of the group a colour of its own.
fn colour(group: &[BlankQuad], colours: &mut [u128]) {
    let mut nodes: Vec<_> = group.iter().flat_map(BlankQuad::nodes).map(|node| node as usize).collect();
    nodes.sort_unstable();
    nodes.dedup();
    let mut known = 0;
    for _ in 0..FEWEST_ROUNDS.max(WORK / group.len()) {
        let hashes: Vec<_> = group.iter().map(|quad| quad.hash(colours)).collect();
        for (quad, hash) in group.iter().zip(hashes) {
            for (role, node) in (0..).zip(quad.nodes).filter(|&(_, node)| node != NO_NODE) {
                colours[node as usize] = colours[node as usize].wrapping_add(mix([hash, role]));
            }
        }
        nodes.sort_unstable_by_key(|&node| (colours[node], node));
        let mut ties = nodes.windows(2).filter(|pair| colours[pair[0]] == colours[pair[1]]);
        let Some(tied) = ties.next().map(|pair| pair[0]) else { return };
        let distinct = nodes.len() - 1 - ties.count();
        if distinct == std::mem::replace(&mut known, distinct) {
            colours[tied] = mix([colours[tied]]);
        }
    }
    (0..).zip(nodes).for_each(|(rank, node)| colours[node] = mix([colours[node], rank]));
}
