//! Decides whether a node's triples can be shared out among the constraints of a triple expression.
//!
//! Triples that fit the same constraints are alike, so only their number matters. Once each constraint has its share,
//! the interval algorithm of Boneva et al. gives the answer in one pass over the expression.

/// The most steps that the search for one node may take, and the most choices that it may nest.
const MAX_STEPS: usize = 2_000_000;
const MAX_CHOICES: usize = 2_000;

pub const UNBOUNDED: usize = usize::MAX;

/// A range of counts, with both ends.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Interval {
    pub min: usize,
    pub max: usize,
}

#[derive(Debug)]
pub struct TripleExpression {
    pub form: Form,
    pub times: Interval,
}

#[derive(Debug)]
pub enum Form {
    /// A triple constraint by its position. Each is in the expression once.
    Constraint(usize),
    EachOf(Vec<TripleExpression>),
    OneOf(Vec<TripleExpression>),
}

/// Triples that fit the same constraints.
pub struct Class {
    pub constraints: Vec<usize>,
    /// How many must be given to a constraint, and how many there are.
    pub triples: Interval,
}

/// There are too many ways to try.
#[derive(Debug)]
pub struct TooAmbiguous;

impl Interval {
    pub const ONCE: Self = Self { min: 1, max: 1 };
}

impl TripleExpression {
    /// How often the expression can be repeated to take exactly these numbers of triples, if it can.
    fn repetitions(&self, counts: &[usize]) -> Option<Interval> {
        let Interval { min, max } = match &self.form {
            Form::Constraint(at) => Interval { min: counts[*at], max: counts[*at] },
            Form::EachOf(parts) => parts.iter().try_fold(Interval { min: 0, max: UNBOUNDED }, |all, part| {
                let one = part.repetitions(counts)?;
                Some(Interval { min: all.min.max(one.min), max: all.max.min(one.max) }).filter(|it| it.min <= it.max)
            })?,
            Form::OneOf(parts) => parts.iter().try_fold(Interval { min: 0, max: 0 }, |all, part| {
                let one = part.repetitions(counts)?;
                Some(Interval { min: all.min + one.min, max: all.max.saturating_add(one.max) })
            })?,
        };
        let fewest = match self.times.max {
            0 => (min == 0).then_some(0)?,
            most => min.div_ceil(most),
        };
        let most = if max == UNBOUNDED { UNBOUNDED } else { max.checked_div(self.times.min).unwrap_or(UNBOUNDED) };
        (fewest <= most).then_some(Interval { min: fewest, max: most })
    }

    /// For each constraint, the fewest and the most triples that it can take in any match.
    pub fn bounds(&self) -> Vec<Interval> {
        let mut bounds = Vec::new();
        self.visit(Interval::ONCE, &mut |at, times| {
            bounds.resize(bounds.len().max(at + 1), times);
            bounds[at] = times;
        });
        bounds
    }

    fn visit(&self, outer: Interval, take: &mut dyn FnMut(usize, Interval)) {
        let times =
            Interval { min: outer.min.saturating_mul(self.times.min), max: outer.max.saturating_mul(self.times.max) };
        match &self.form {
            Form::Constraint(at) => take(*at, times),
            Form::EachOf(parts) => parts.iter().for_each(|part| part.visit(times, take)),
            Form::OneOf(parts) => parts.iter().for_each(|part| part.visit(Interval { min: 0, ..times }, take)),
        }
    }

    /// A number of alike triples past which more make no difference. There is none if a group can repeat.
    fn saturation(&self) -> usize {
        match &self.form {
            Form::Constraint(_) if self.times.max == UNBOUNDED => self.times.min + 1,
            Form::Constraint(_) => self.times.max + 1,
            _ if self.times.max > 1 => UNBOUNDED,
            Form::EachOf(parts) | Form::OneOf(parts) => {
                parts.iter().map(Self::saturation).fold(0, usize::saturating_add)
            }
        }
    }

    /// `bounds` are those of [`Self::bounds`].
    pub fn matches(&self, bounds: &[Interval], classes: &[Class]) -> Result<bool, TooAmbiguous> {
        if classes.iter().map(|class| class.constraints.len()).sum::<usize>() > MAX_CHOICES {
            return Err(TooAmbiguous);
        }
        let enough = self.saturation();
        let capped =
            |class: &Class| Interval { min: class.triples.min.min(enough), max: class.triples.max.min(enough) };
        let triples = classes.iter().map(capped).collect();
        let mut search = Search { expression: self, bounds, classes, triples, counts: vec![0; bounds.len()], steps: 0 };
        search.share_out(0, 0, 0)
    }
}

struct Search<'a> {
    expression: &'a TripleExpression,
    bounds: &'a [Interval],
    classes: &'a [Class],
    /// For each class.
    triples: Vec<Interval>,
    /// What each constraint has been given so far.
    counts: Vec<usize>,
    steps: usize,
}

impl Search<'_> {
    /// Tries each share for the constraint at `choice` in a class, whose earlier constraints have `given` triples.
    fn share_out(&mut self, class: usize, choice: usize, given: usize) -> Result<bool, TooAmbiguous> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(TooAmbiguous);
        }
        let Some(Class { constraints, .. }) = self.classes.get(class) else {
            return Ok(self.expression.repetitions(&self.counts).is_some_and(|times| times.min <= 1 && times.max >= 1));
        };
        let triples = self.triples[class];
        let Some(&constraint) = constraints.get(choice) else {
            return if given < triples.min { Ok(false) } else { self.share_out(class + 1, 0, 0) };
        };
        let room = |at: &usize| self.bounds[*at].max - self.counts[*at];
        let later_room = constraints[choice + 1..].iter().map(room).fold(given, usize::saturating_add);
        for share in (triples.min.saturating_sub(later_room)..=room(&constraint).min(triples.max - given)).rev() {
            self.counts[constraint] += share;
            if self.share_out(class, choice + 1, given + share)? {
                return Ok(true);
            }
            self.counts[constraint] -= share;
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const TRIPLES: usize = 6;

    fn random_expression(random: &mut fastrand::Rng, constraints: &mut usize, depth: usize) -> TripleExpression {
        let form = if depth == 0 || random.u8(..3) == 0 {
            *constraints += 1;
            Form::Constraint(*constraints - 1)
        } else {
            let parts = (0..random.usize(1..3)).map(|_| random_expression(random, constraints, depth - 1)).collect();
            if random.bool() { Form::EachOf(parts) } else { Form::OneOf(parts) }
        };
        let choices = [(1, 1), (1, 1), (1, 1), (0, 1), (0, UNBOUNDED), (1, UNBOUNDED), (2, 2), (2, 3), (0, 0)];
        let (min, max) = choices[random.usize(..choices.len())];
        TripleExpression { form, times: Interval { min, max } }
    }

    /// The sets of triples, as bits, that match by the definition. `fits` has the constraints of each triple.
    fn matching_sets(expression: &TripleExpression, fits: &[Vec<usize>]) -> BTreeSet<u8> {
        let join = |left: &BTreeSet<u8>, right: &BTreeSet<u8>| -> BTreeSet<u8> {
            left.iter()
                .flat_map(|one| right.iter().filter(move |other| one & **other == 0).map(move |other| one | other))
                .collect()
        };
        let once: BTreeSet<u8> = match &expression.form {
            Form::Constraint(at) => {
                (0..fits.len()).filter(|triple| fits[*triple].contains(at)).map(|triple| 1 << triple).collect()
            }
            Form::EachOf(parts) => parts.iter().fold([0].into(), |all, part| join(&all, &matching_sets(part, fits))),
            Form::OneOf(parts) => parts.iter().flat_map(|part| matching_sets(part, fits)).collect(),
        };
        let powers = std::iter::successors(Some(BTreeSet::from([0])), |sets| Some(join(sets, &once)));
        powers.take(expression.times.max.min(TRIPLES) + 1).skip(expression.times.min).flatten().collect()
    }

    #[test]
    fn matching_agrees_with_trying_every_partition() {
        let (mut random, mut matched) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..3000 {
            let mut constraints = 0;
            let expression = random_expression(&mut random, &mut constraints, 3);
            let (mut classes, mut fits, mut required) = (Vec::new(), Vec::new(), 0_u8);
            for _ in 0..random.usize(..4) {
                let max = random.usize(..=TRIPLES - fits.len());
                let min = if random.bool() { max } else { random.usize(..=max) };
                let constraints: Vec<_> = (0..constraints).filter(|_| random.u8(..3) > 0).collect();
                required |= ((1 << min) - 1) << fits.len();
                fits.extend(vec![constraints.clone(); max]);
                classes.push(Class { constraints, triples: Interval { min, max } });
            }
            let expected = matching_sets(&expression, &fits).iter().any(|set| set & required == required);
            assert_eq!(
                expression.matches(&expression.bounds(), &classes).unwrap(),
                expected,
                "{expression:?} {fits:?}"
            );
            matched += usize::from(expected);
        }
        assert!((600..2400).contains(&matched), "{matched}");
    }
}
