//! From two sides to links, and to the pairs that a person should look at.

use crate::pair::{Difference, Marks, Pair, Rejected, Standing, Verdict, chosen, standings};
use crate::recipe::Recipe;
use crate::records::{Records, Years};
use crate::{exact, fuzzy};

/// A pair that is less alike is not worth a person's time.
const LEAST_FOR_REVIEW: f32 = 0.6;

/// In the order of the left records.
pub fn decide(recipe: &Recipe, sides: &[Records; 2], rejected: &Rejected) -> Vec<(Pair, Verdict)> {
    let (matching, fields) = (&recipe.matching, recipe.left.also.len());
    let mut pairs = exact::pairs(sides, if matching.fuzzy { 0 } else { fields }, rejected);
    if matching.fuzzy {
        pairs = fuzzy::pairs(sides, fields, pairs, rejected);
    }
    let sizes = [sides[0].len(), sides[1].len()];
    let mut standings = standings(&pairs, sizes, matching.many_to_one);
    let chance = (matching.fuzzy && matching.threshold.is_none()).then(|| {
        let is_sure = |pair: &Pair, standing| standing == Standing::Alone && pair.difference == Difference::None;
        let taken = Marks::new(sizes, chosen(&pairs, &standings, is_sure));
        let others: Vec<Pair> =
            chosen(&pairs, &standings, |pair, standing| !is_sure(pair, standing)).copied().collect();
        fuzzy::Chance::new(&others, &taken, sides.each_ref().map(|side| side.open().count()))
    });
    let is_safe = |pair: &Pair| match (matching.threshold, &chance) {
        (Some(least), _) => pair.score() >= least && pair.difference != Difference::Number,
        (_, Some(chance)) => chance.is_safe(pair),
        _ => true,
    };
    let is_link = |pair: &Pair, standing| standing == Standing::Alone && is_safe(pair);
    if matching.fuzzy && !matching.many_to_one {
        let linked = Marks::new(sizes, chosen(&pairs, &standings, is_link));
        dismiss_linked_rivals(&pairs, &linked, &mut standings);
    }
    let linked = Marks::new(sizes, chosen(&pairs, &standings, is_link));
    let verdict = |pair: &Pair, standing: Standing| {
        let [left, right] = linked.of(pair);
        let is_too_unlike = pair.similarity < LEAST_FOR_REVIEW && pair.difference != Difference::None;
        match standing {
            Standing::Alone if left => Some(Verdict::Linked),
            _ if left || right && !matching.many_to_one || is_too_unlike => None,
            Standing::Alone => Some(Verdict::Borderline),
            // Every volume of a series is a rival of every other, and none of them is a likely link.
            _ if pair.difference == Difference::Number => None,
            Standing::Contested => Some(Verdict::Ambiguous),
            // Its records' better pairs gave no link, and a person may well choose this one.
            Standing::Beaten => (pair.difference == Difference::None).then_some(Verdict::Ambiguous),
        }
    };
    pairs.iter().zip(&standings).filter_map(|(pair, &standing)| Some((*pair, verdict(pair, standing)?))).collect()
}

/// A record that has its link is no rival for a label that is only like its own. Without a year to agree on, though,
/// a pair must be unique outright.
fn dismiss_linked_rivals(pairs: &[Pair], linked: &Marks, all: &mut [Standing]) {
    let is_open = |pair: &Pair| !linked.of(pair).contains(&true);
    let rivals = pairs.iter().enumerate().filter(|(_, pair)| is_open(pair) || pair.difference == Difference::None);
    let (places, rivals): (Vec<usize>, Vec<Pair>) = rivals.map(|(at, pair)| (at, *pair)).unzip();
    for (at, standing) in places.into_iter().zip(standings(&rivals, linked.sizes(), false)) {
        if standing == Standing::Alone && pairs[at].years == Years::Agree && is_open(&pairs[at]) {
            all[at] = standing;
        }
    }
}
