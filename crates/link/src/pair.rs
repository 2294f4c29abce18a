//! Candidate pairs, and the rule that picks links from them.

use crate::records::Years;

/// A rival this close to the best pair makes it a tie.
const MARGIN: f32 = 0.04;
/// A pair that lacks a year ranks below its like with a year, by more than the margin.
const MISSING_YEAR: f32 = 0.9;

/// The numbers of a left and a right record.
pub type Ends = [u32; 2];
pub type Rejected = foldhash::HashSet<Ends>;

/// How two labels differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Difference {
    None,
    Spelling,
    Order,
    WordsAdded,
    WordsReplaced,
    /// As between a work and its sequel, or two volumes.
    Number,
}

#[derive(Debug, Clone, Copy)]
pub struct Pair {
    pub ends: Ends,
    /// Of the labels and the `also` fields, from 0 to 1.
    pub similarity: f32,
    pub difference: Difference,
    pub years: Years,
    /// Whether the labels have more words in common than a name or a short title has.
    pub shares_much: bool,
    /// A hash of the words that only one label has.
    pub added_words: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Linked,
    /// A person said so.
    Accepted,
    Ambiguous,
    Borderline,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// Clearly the best pair of both its records.
    Alone,
    /// Among the best pairs of one of its records, or of both.
    Contested,
    Beaten,
}

impl Pair {
    pub fn of_same_label(ends: Ends, years: Years) -> Self {
        Self { ends, similarity: 1.0, difference: Difference::None, years, shares_much: false, added_words: 0 }
    }

    pub fn score(&self) -> f32 {
        self.similarity * if self.years == Years::Missing { MISSING_YEAR } else { 1.0 }
    }
}

/// The records of some pairs.
pub struct Marks([Vec<bool>; 2]);

impl Marks {
    pub fn new<'p>(sizes: [usize; 2], pairs: impl Iterator<Item = &'p Pair>) -> Self {
        let mut marks = sizes.map(|size| vec![false; size]);
        pairs.for_each(|pair| (0..2).for_each(|side| marks[side][pair.ends[side] as usize] = true));
        Self(marks)
    }

    /// Whether each record of `pair` is among them.
    pub fn of(&self, pair: &Pair) -> [bool; 2] {
        [0, 1].map(|side| self.0[side][pair.ends[side] as usize])
    }

    pub fn sizes(&self) -> [usize; 2] {
        self.0.each_ref().map(Vec::len)
    }

    pub fn counts(&self) -> [usize; 2] {
        self.0.each_ref().map(|side| side.iter().filter(|&&is_marked| is_marked).count())
    }
}

/// How each pair stands against the other pairs of its records. `sizes` are those of the two sides.
pub fn standings(pairs: &[Pair], sizes: [usize; 2], many_to_one: bool) -> Vec<Standing> {
    let mut best_two = sizes.map(|size| vec![[0.0_f32; 2]; size]);
    // A pair that cannot be a link is no rival to one that can.
    let rank = |pair: &Pair| if pair.difference == Difference::Number { pair.score() / 2.0 } else { pair.score() };
    for pair in pairs {
        for (side, end) in best_two.iter_mut().zip(pair.ends) {
            let [first, second] = side[end as usize];
            side[end as usize] = [first.max(rank(pair)), second.max(first.min(rank(pair)))];
        }
    }
    let standing = |pair: &Pair| {
        let ends = best_two.iter().zip(pair.ends).take(if many_to_one { 1 } else { 2 });
        let (mut is_alone, mut is_near_best) = (true, false);
        for [first, second] in ends.map(|(side, end)| side[end as usize]) {
            is_alone &= rank(pair) == first && first - second > MARGIN;
            is_near_best |= first - rank(pair) <= MARGIN;
        }
        match (is_alone, is_near_best) {
            (true, _) => Standing::Alone,
            (_, true) => Standing::Contested,
            _ => Standing::Beaten,
        }
    };
    pairs.iter().map(standing).collect()
}

pub fn chosen<'p>(
    pairs: &'p [Pair],
    standings: &[Standing],
    is_chosen: impl Fn(&Pair, Standing) -> bool,
) -> impl Iterator<Item = &'p Pair> {
    pairs.iter().zip(standings).filter(move |(pair, standing)| is_chosen(pair, **standing)).map(|(pair, _)| pair)
}
