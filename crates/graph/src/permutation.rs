//! The triples in one order, grouped by their first term so that finding a group takes no search.

use std::ops::Range;

use crate::Id;
use crate::array::Array;

pub struct Permutation {
    /// For each term, where the triples that start with it are in `pairs`. One more entry ends the last group.
    pub starts: Array<u32>,
    /// The other two terms of each triple, sorted within each group.
    pub pairs: Array<[Id; 2]>,
}

impl Permutation {
    /// Sorts triples in any order, and keeps each once.
    pub fn of_unsorted(triples: &[[Id; 3]], terms: usize) -> Self {
        let (mut starts, mut pairs) = group(triples.iter().copied(), terms);
        let mut kept = 0;
        for term in 0..terms {
            let group = starts[term] as usize..starts[term + 1] as usize;
            pairs[group.clone()].sort_unstable();
            starts[term] = kept as u32;
            for at in group {
                if kept == starts[term] as usize || pairs[kept - 1] != pairs[at] {
                    pairs[kept] = pairs[at];
                    kept += 1;
                }
            }
        }
        starts[terms] = kept as u32;
        pairs.truncate(kept);
        Self { starts: starts.into(), pairs: pairs.into() }
    }

    /// `triples` must be distinct, and sorted by their second and third terms.
    pub fn of_sorted_pairs(triples: impl Iterator<Item = [Id; 3]> + Clone, terms: usize) -> Self {
        let (starts, pairs) = group(triples, terms);
        Self { starts: starts.into(), pairs: pairs.into() }
    }

    pub fn triples(&self) -> impl Iterator<Item = [Id; 3]> + Clone {
        let firsts = 0..self.starts.len() as Id - 1;
        firsts.flat_map(|first| self.group(first).iter().map(move |&[second, third]| [first, second, third]))
    }

    #[inline]
    fn range(&self, first: Id) -> Range<usize> {
        match self.starts.get(first as usize..first as usize + 2) {
            Some(&[start, end]) => start as usize..end as usize,
            _ => 0..0,
        }
    }

    #[inline]
    pub fn group(&self, first: Id) -> &[[Id; 2]] {
        &self.pairs[self.range(first)]
    }

    /// The part of a group that has this second term.
    #[inline]
    pub fn subgroup(&self, first: Id, second: Id) -> &[[Id; 2]] {
        let group = self.group(first);
        let from = &group[group.partition_point(|pair| pair[0] < second)..];
        // Most subgroups are short, so their end is sought near their start first.
        let near = from.iter().take(4).take_while(|pair| pair[0] == second).count();
        &from[..if near < 4 { near } else { from.partition_point(|pair| pair[0] == second) }]
    }

    /// Where the triple is in `pairs`.
    #[inline]
    pub fn position(&self, [first, second, third]: [Id; 3]) -> Option<usize> {
        let (range, key) = (self.range(first), |[high, low]: [Id; 2]| u64::from(high) << 32 | u64::from(low));
        Some(range.start + self.pairs[range].binary_search_by_key(&key([second, third]), |pair| key(*pair)).ok()?)
    }
}

/// A counting sort by the first term, which keeps the order within each group.
fn group(triples: impl Iterator<Item = [Id; 3]> + Clone, terms: usize) -> (Vec<u32>, Vec<[Id; 2]>) {
    // Each count is stored two places on. Placing the pairs then moves each start to where it belongs.
    let mut starts = vec![0_u32; terms + 2];
    triples.clone().for_each(|[first, ..]| starts[first as usize + 2] += 1);
    for at in 2..starts.len() {
        starts[at] += starts[at - 1];
    }
    let mut pairs = vec![[0; 2]; starts[terms + 1] as usize];
    triples.for_each(|[first, second, third]| {
        let next = &mut starts[first as usize + 1];
        pairs[*next as usize] = [second, third];
        *next += 1;
    });
    starts.pop();
    (starts, pairs)
}
