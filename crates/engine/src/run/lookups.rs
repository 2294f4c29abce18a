//! The indexes behind `JOIN` and `SUBSTITUTING`.

use bumpalo::Bump;

use super::Run;
use super::counters::Counters;
use super::evaluate::{Evaluator, Outcome, Scene};
use super::index::Index;
use super::store::{Budget, HeldRows};
use crate::diagnostic::RunError;
use crate::plan::{LevelId, Lookup, Node, Plan, Read, Step};
use crate::rows::{Rows, View};

/// Only those that some task uses are filled.
pub struct Lookups<'a> {
    edges: Vec<Index>,
    substitutions: Vec<(Index, View<'a>)>,
}

impl<'a> Lookups<'a> {
    /// `replacements` keeps the values that substitutions give, and has a place for each.
    pub fn build(
        run: &Run,
        rows: &[View],
        replacements: &'a [std::sync::OnceLock<HeldRows>],
        budget: &mut Budget,
    ) -> Result<Self, RunError> {
        let plan = run.plan;
        let mut lookups = Self {
            edges: plan.edges.iter().map(|_| Index::new()).collect(),
            substitutions: plan.substitutions.iter().map(|_| (Index::new(), View::default())).collect(),
        };
        for &lookup in &plan.lookups {
            let (scene, mut index) = (run.scene(rows, &lookups), Index::new());
            match lookup {
                Lookup::Edge(at) => {
                    for_each_row(run, &scene, Some(plan.edges[at].to), |evaluator, plan| {
                        let edge = &plan.edges[at];
                        let (row, keys) = (evaluator.cursor[edge.to], evaluator.read_all(&edge.to_key)?);
                        Ok(evaluator.stack.drain(keys).try_for_each(|key| index.add(key, row, budget)))
                    })?;
                    index.seal(budget)?;
                    lookups.edges[at] = index;
                }
                Lookup::Substitution(at) => {
                    let values = substitution(run, &scene, at, &mut index, budget)?;
                    index.seal(budget)?;
                    lookups.substitutions[at] = (index, replacements[at].get_or_init(|| values).view());
                }
            }
        }
        Ok(lookups)
    }

    #[inline]
    pub fn partners(&self, edge: usize, key: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.edges[edge].rows(key)
    }

    /// Brings the partners of the coming rows of `top` into the cache. One by one, each would cost five waits for memory.
    pub fn warm_up(&self, scene: &Scene, top: LevelId, rows: std::ops::Range<usize>) {
        for &lookup in &scene.plan.lookups {
            if let Lookup::Edge(at) = lookup
                && let [Read { node: Node::Field { level, field }, .. }] = scene.plan.edges[at].from_key[..]
                && level == top
            {
                let keys = rows.clone().flat_map(|row| scene.rows[top].field(row, field));
                scene.rows[scene.plan.edges[at].to].prefetch(&self.edges[at].first_rows(keys));
            }
        }
    }

    /// Pushes what replaces `value`, or `value` itself.
    pub fn substitute(&self, table: usize, value: &'a str, stack: &mut Vec<&'a str>) {
        let ((index, replacements), before) = (&self.substitutions[table], stack.len());
        stack.extend(index.rows(value).take(1).flat_map(|row| replacements.field(row, 0)));
        if stack.len() == before {
            stack.push(value);
        }
    }
}

fn substitution<'a>(
    run: &Run,
    scene: &'a Scene<'a>,
    table: usize,
    index: &mut Index,
    budget: &mut Budget,
) -> Result<HeldRows, RunError> {
    let (mut all, mut entry) = (HeldRows::new(1), Rows::new(1));
    for (at, (key, _)) in scene.plan.substitutions[table].iter().enumerate() {
        let top = if let Some(Step::Top(top)) = key.route.first() { Some(*top) } else { None };
        for_each_row(run, scene, top, |evaluator, plan| {
            let ((key, values), mut stored) = (&plan.substitutions[table][at], Ok(()));
            evaluator.walk(&key.route[usize::from(top.is_some())..], &mut |evaluator| {
                let values = evaluator.read_all(values)?;
                entry.clear();
                evaluator.stack.drain(values.clone()).for_each(|value| entry.value(value.as_bytes()));
                entry.end_field();
                entry.end_row(None);
                evaluator.evaluate(&key.node)?;
                let mut keys = evaluator.stack.drain(values.start..);
                if stored.is_ok() {
                    stored = keys
                        .try_for_each(|key| index.add(key, all.len(), budget))
                        .and_then(|()| all.append(&entry, budget));
                }
                Ok(())
            })?;
            Ok(stored)
        })?;
    }
    all.seal()?;
    Ok(all)
}

/// Puts the cursor on each row of a held level in turn. With no level, `visit` runs once.
fn for_each_row<'s>(
    run: &Run,
    scene: &'s Scene<'s>,
    level: Option<LevelId>,
    mut visit: impl for<'e> FnMut(&mut Evaluator<'e, '_>, &'e Plan) -> Outcome<std::io::Result<()>>,
) -> Result<(), RunError> {
    let (mut arena, mut counters) = (Bump::new(), Counters::default());
    for rows in super::groups(0..level.map_or(1, |level| scene.rows[level].len), super::ROWS_AN_ARENA) {
        arena.reset();
        let mut evaluator = Evaluator::new(scene, &arena, &mut counters);
        for row in rows {
            level.into_iter().for_each(|level| evaluator.go_to(level, row));
            match visit(&mut evaluator, scene.plan) {
                Ok(stored) => stored?,
                Err(failure) => {
                    let top = level.map(|level| scene.plan.levels[level].top);
                    let place = run.place(top, top.map_or(0, |top| evaluator.cursor[top]));
                    run.skip_or_fail(RunError::data(place, &failure.cause), failure.is_lasting)?;
                }
            }
        }
    }
    Ok(())
}
