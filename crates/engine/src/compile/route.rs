//! Which values belong to a row, worked out once for every row of a level.
//!
//! A context lists the levels whose row is already chosen: at most one in each tree of levels.

use std::collections::VecDeque;

use super::expression::{Branch, Values};
use crate::plan::{LevelId, Plan, Read, Step};

impl Plan {
    pub(super) fn reads(&self, context: &[LevelId], values: &Values) -> Vec<Read> {
        self.belonging(context, values).into_iter().map(|(_, read)| read).collect()
    }

    /// The branches whose values belong to a row of `context`, each with the way there.
    pub(super) fn belonging<'v>(&self, context: &[LevelId], values: &'v Values) -> Vec<(&'v Branch, Read)> {
        let reachable = values.branches.iter().filter_map(|branch| Some((branch, self.route(context, branch)?)));
        let reachable: Vec<_> =
            reachable.map(|(branch, route)| (branch, route, self.height(context, branch))).collect();
        // Enclosing rows count only when nothing is nearer.
        let nearest = reachable.iter().filter_map(|(.., height)| *height).min();
        let kept = reachable.into_iter().filter(|(.., height)| height.is_none() || *height == nearest);
        kept.map(|(branch, route, height)| {
            (branch, Read { on_row: route.is_empty() && height == Some(0), route, node: branch.node.clone() })
        })
        .collect()
    }

    /// How far above the context a branch's row is. `None` for a row in another tree, or for no row.
    fn height(&self, context: &[LevelId], branch: &Branch) -> Option<usize> {
        let above = |&level: &LevelId| {
            Some(self.levels[self.chosen(context, level)?].depth.saturating_sub(self.levels[level].depth))
        };
        branch.rows.iter().map(above).min()?
    }

    /// The level of `context` that is in the same tree as `level`.
    fn chosen(&self, context: &[LevelId], level: LevelId) -> Option<LevelId> {
        context.iter().copied().find(|&chosen| self.levels[chosen].top == self.levels[level].top)
    }

    /// The context of a value: its own row, and the rows of other trees that led to it.
    pub(super) fn context_at(&self, outer: &[LevelId], branch: &Branch) -> Vec<LevelId> {
        let others = outer.iter().filter(|&&level| self.chosen(&branch.rows, level).is_none());
        branch.rows.iter().chain(others).copied().collect()
    }

    pub(super) fn route(&self, context: &[LevelId], branch: &Branch) -> Option<Vec<Step>> {
        let mut route = Route { plan: self, context: context.to_vec(), steps: Vec::new() };
        if let ([], Some(&first)) = (context, branch.rows.first()) {
            route.enter(Step::Top(self.levels[first].top), self.levels[first].top);
        }
        let mut wanted = branch.rows.clone();
        while !wanted.is_empty() {
            // Rows of trees already entered go first: they are not to be reached through a join.
            wanted.sort_by_key(|&level| self.chosen(&route.context, level).is_none());
            let (at, next) =
                wanted.iter().enumerate().find_map(|(at, &level)| Some((at, route.reach(level, branch)?)))?;
            wanted.remove(at);
            route = next;
        }
        let crosses_join = route.steps.iter().any(|step| matches!(step, Step::Joined(_)));
        let meets_rival = route.context.iter().any(|&level| branch.rivals.contains(&self.levels[level].top));
        (!(crosses_join && meets_rival)).then_some(route.steps)
    }
}

#[derive(Clone)]
struct Route<'p> {
    plan: &'p Plan,
    context: Vec<LevelId>,
    steps: Vec<Step>,
}

impl Route<'_> {
    fn enter(&mut self, step: Step, level: LevelId) {
        self.steps.push(step);
        self.context.push(level);
    }

    /// Goes up or down to `level` in a tree that is already entered.
    fn climb(&self, level: LevelId) -> Option<Self> {
        let plan = self.plan;
        let chosen = plan.chosen(&self.context, level)?;
        let mut route = self.clone();
        if !plan.encloses(level, chosen) {
            plan.encloses(chosen, level).then_some(())?;
            let below: Vec<_> = plan.chain(level).take_while(|&inner| inner != chosen).collect();
            route.steps.extend(below.into_iter().rev().map(Step::Child));
            route.context.retain(|&other| other != chosen);
            route.context.push(level);
        }
        Some(route)
    }

    fn reach(&self, level: LevelId, branch: &Branch) -> Option<Self> {
        let plan = self.plan;
        if plan.chosen(&self.context, level).is_some() {
            return self.climb(level);
        }
        // Breadth first, so that the fewest joins are crossed.
        let mut crossed = vec![false; plan.edges.len()];
        let mut queue = VecDeque::from([self.clone()]);
        while let Some(route) = queue.pop_front() {
            if let Some(arrived) = route.climb(level) {
                return Some(arrived);
            }
            for (at, edge) in plan.edges.iter().enumerate() {
                if !crossed[at]
                    && branch.joins.contains(&edge.join)
                    && plan.chosen(&route.context, edge.to).is_none()
                    && let Some(mut further) = route.climb(edge.from)
                {
                    crossed[at] = true;
                    further.enter(Step::Joined(at), edge.to);
                    queue.push_back(further);
                }
            }
        }
        let partner =
            branch.rows.iter().find(|&&other| branch.zipped && plan.chosen(&self.context, other).is_some())?;
        let (mut route, to) = (self.clone(), plan.levels[level].top);
        route.enter(Step::Nth { from: plan.levels[*partner].top, to }, to);
        route.climb(level)
    }
}
