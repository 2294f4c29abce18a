//! Moves the cursor and evaluates expressions. Values are borrowed, and gathered on one stack.

use std::ops::Range;

use bumpalo::Bump;

use ehri_kg_builtins::{Outcome, compare, truth};
use ehri_kg_io::excerpt;
use ehri_kg_plan::{Condition, Expr, Function, IndexVec, IteratorId, JoinId, JoinKey, RuleId, Selection, Step};

use super::counters::Counters;
use super::elements::Elements;
use super::environment::Environment;
use super::error::{EvalResult, fail};
use super::scripts;

/// The most values that one `+` may give for one row.
const MAX_COMBINATIONS: usize = 10_000_000;

pub struct Evaluator<'a, 'c> {
    pub environment: &'a Environment<'a>,
    pub arena: &'a Bump,
    pub counters: &'c mut Counters,
    /// The rule that is running, which has its own share of each counter.
    pub rule: RuleId,
    /// The current row of each iterator.
    pub cursor: IndexVec<IteratorId, usize>,
    pub stack: Vec<&'a str>,
    /// The dates that could not be read in this record, each with the cursor, which tells equal texts apart.
    pub unreadable_dates: Vec<(&'a str, &'a [usize])>,
    pub(super) elements: Elements,
    partners: Vec<usize>,
    arguments: Vec<&'a str>,
    /// For each [`Condition::Cached`], the rows that it was last asked about, and its answer.
    pub(super) verdicts: Vec<(&'a Condition, &'a [usize], &'a [bool])>,
}

impl<'a, 'c> Evaluator<'a, 'c> {
    pub fn new(environment: &'a Environment<'a>, arena: &'a Bump, counters: &'c mut Counters) -> Self {
        let cursor = IndexVec::from_vec(vec![0; environment.rows.len()]);
        Self {
            environment,
            arena,
            counters,
            rule: RuleId::new(0),
            cursor,
            stack: Vec::with_capacity(32),
            unreadable_dates: Vec::new(),
            elements: Elements::new(environment.plan),
            partners: Vec::new(),
            arguments: Vec::new(),
            verdicts: Vec::new(),
        }
    }

    /// Calls `arrive` at each row that `route` leads to, and leaves the cursor as it was.
    #[inline(always)]
    pub fn walk(&mut self, route: &[Step], arrive: &mut impl FnMut(&mut Self) -> EvalResult) -> EvalResult {
        match route.split_first() {
            None => arrive(self),
            Some((step, rest)) => self.step(*step, rest, arrive),
        }
    }

    fn step(&mut self, step: Step, rest: &[Step], arrive: &mut impl FnMut(&mut Self) -> EvalResult) -> EvalResult {
        let Environment { plan, rows, earlier, .. } = self.environment;
        let (iterator, mut range) = match step {
            Step::Top(iterator) => (iterator, 0..rows[iterator].len),
            Step::Child(iterator) => {
                (iterator, rows[iterator].children(self.cursor[plan.iterators[iterator].parent.unwrap_or(iterator)]))
            }
            Step::Nth { from, to } => {
                let position = earlier[from] + self.cursor[from];
                (to, position..rows[to].len.min(position + 1))
            }
            Step::Joined(join) => return self.join(join, rest, arrive),
            Step::Elements(group) => return self.for_each_element(group, &mut |this| this.walk(rest, arrive)),
        };
        let before = self.cursor[iterator];
        let outcome = range.try_for_each(|row| {
            self.cursor[iterator] = row;
            self.walk(rest, arrive)
        });
        self.cursor[iterator] = before;
        outcome
    }

    fn join(&mut self, join: JoinId, rest: &[Step], arrive: &mut impl FnMut(&mut Self) -> EvalResult) -> EvalResult {
        let Environment { plan, lookups, .. } = self.environment;
        let (start, keys) = (self.partners.len(), self.join_keys(&plan.joins[join].keys, |key| &key.from)?);
        let has_several_keys = keys.len() > 1;
        for key in self.stack.drain(keys) {
            self.partners.extend(lookups.partners(join, key));
        }
        if has_several_keys {
            self.partners[start..].sort_unstable();
        }
        let to = plan.joins[join].to;
        let before = self.arena.alloc_slice_copy(&self.cursor.raw);
        let mut last = None;
        let outcome = (start..self.partners.len()).try_for_each(|at| {
            let row = self.partners[at];
            if last.replace(row) == Some(row) {
                return Ok(());
            }
            self.go_to(to, row);
            self.walk(rest, arrive)
        });
        self.partners.truncate(start);
        self.cursor.raw.copy_from_slice(before);
        outcome
    }

    /// Pushes the keys of the current row on one `side` of a join, and says where they are on the stack.
    /// A join on several keys has a combined key for each combination of their values.
    pub fn join_keys(&mut self, keys: &'a [JoinKey], side: fn(&JoinKey) -> &[Selection]) -> EvalResult<Range<usize>> {
        let mut combined = self.select_all(side(&keys[0]))?;
        for key in &keys[1..] {
            let values = self.select_all(side(key))?;
            count_results(&[combined.len(), values.len()], None)?;
            for (earlier, value) in
                combined.clone().flat_map(|earlier| values.clone().map(move |value| (earlier, value)))
            {
                let (earlier, value) = (self.stack[earlier], self.stack[value]);
                // The length keeps `ab` and `c` apart from `a` and `bc`.
                self.stack
                    .push(bumpalo::format!(in self.arena, "{}:{}{}", earlier.len(), earlier, value).into_bump_str());
            }
            self.stack.drain(combined.start..values.end);
            combined.end = self.stack.len();
        }
        Ok(combined)
    }

    /// Puts the cursor on a row, and on the rows that enclose it.
    pub fn go_to(&mut self, mut iterator: IteratorId, mut row: usize) {
        self.cursor[iterator] = row;
        while let Some(parent) = self.environment.plan.iterators[iterator].parent {
            (iterator, row) = (parent, self.environment.rows[iterator].parents[row]);
            self.cursor[iterator] = row;
        }
    }

    /// Pushes the values of all `selections`, and says where they are on the stack.
    pub fn select_all(&mut self, selections: &'a [Selection]) -> EvalResult<Range<usize>> {
        let start = self.stack.len();
        for selection in selections {
            self.walk(&selection.route, &mut |this| this.evaluate(&selection.expr))?;
        }
        Ok(start..self.stack.len())
    }

    /// Pushes the expression's values.
    #[inline(always)]
    pub fn evaluate(&mut self, expr: &'a Expr) -> EvalResult {
        match expr {
            Expr::Field(field) => {
                for value in self.environment.rows[field.iterator].field(self.cursor[field.iterator], field.column) {
                    self.stack.push(value);
                }
            }
            Expr::Constant(text) => self.stack.push(text),
            _ => return self.compute(expr),
        }
        Ok(())
    }

    fn compute(&mut self, expr: &'a Expr) -> EvalResult {
        let Environment { plan, lookups, .. } = self.environment;
        let start = self.stack.len();
        match expr {
            Expr::Field(_) | Expr::Constant(_) => self.evaluate(expr)?,
            Expr::Row(iterator, property) => self.stack.push(self.row_property(*iterator, *property)),
            Expr::AtRelative(relative, iterator, inner) => {
                self.at_relative(*relative, *iterator, |this| this.evaluate(inner))?
            }
            Expr::Counter(counter) => self.stack.push(self.counters.draw(plan, self.rule, *counter, self.arena)?),
            Expr::NumberedSubjects(rule) => {
                let subjects = self.counters.recall(plan, *rule, &self.cursor);
                self.stack.extend(subjects.iter().map(|subject| &*self.arena.alloc_str(subject)));
            }
            Expr::PerElement(group, inner) => self.for_each_element(*group, &mut |this| this.evaluate(inner))?,
            Expr::ElementField(member) => self.push_element_values(*member),
            Expr::Aligned(group, unequal, list) => self.push_aligned(*group, *unequal, list)?,
            Expr::Concat(operands) => self.apply(operands, None)?,
            Expr::Call(function, operands) => self.apply(operands, Some(function))?,
            Expr::Default(choices) => {
                self.evaluate(&choices[0])?;
                if self.stack.len() == start {
                    self.evaluate(&choices[1])?;
                }
            }
            Expr::Match(matcher, inner) => {
                self.evaluate(inner)?;
                for value in &mut self.stack[start..] {
                    *value = plan.matchers[*matcher].get(*value).map_or(value, String::as_str);
                }
            }
            Expr::Escape(escaping, inner) => {
                self.evaluate(inner)?;
                for value in &mut self.stack[start..] {
                    let mut escaped = bumpalo::collections::String::with_capacity_in(value.len(), self.arena);
                    escaping.apply(value, &mut |piece| escaped.push_str(piece));
                    *value = escaped.into_bump_str();
                }
            }
            Expr::Substitute(table, inner) => {
                self.evaluate(inner)?;
                let end = self.stack.len();
                for at in start..end {
                    lookups.substitute(*table, self.stack[at], &mut self.stack);
                }
                self.stack.drain(start..end);
            }
        }
        Ok(())
    }

    /// Calls `function` on operands paired by position or, without one, joins every combination of them.
    fn apply(&mut self, operands: &'a [Expr], function: Option<&'a Function>) -> EvalResult {
        let start = self.stack.len();
        let counts = self.arena.alloc_slice_fill_copy(operands.len(), 0);
        for (operand, count) in operands.iter().zip(&mut *counts) {
            let before = self.stack.len();
            match operand {
                // Its number is drawn below, once it is known that there is a result to give it to.
                Expr::Counter(_) => self.stack.push(""),
                _ => self.evaluate(operand)?,
            }
            *count = self.stack.len() - before;
            if *count == 0 {
                self.stack.truncate(start);
                return Ok(());
            }
        }
        let end = self.stack.len();
        let results = if end - start == operands.len() { 1 } else { count_results(counts, function)? };
        for result in 0..results {
            self.arguments.clear();
            let (mut first, mut period) = (start, results);
            for (operand, &count) in operands.iter().zip(&*counts) {
                let choice = match function {
                    _ if count == 1 => 0,
                    Some(_) => result,
                    None => {
                        period /= count;
                        result / period % count
                    }
                };
                self.arguments.push(match operand {
                    Expr::Counter(counter) => {
                        self.counters.draw(self.environment.plan, self.rule, *counter, self.arena)?
                    }
                    _ => self.stack[first + choice],
                });
                first += count;
            }
            self.call(function)?;
        }
        self.stack.drain(start..end);
        Ok(())
    }

    #[inline]
    fn call(&mut self, function: Option<&'a Function>) -> EvalResult {
        let Self { arguments, arena, stack, .. } = self;
        match function {
            None => {
                let mut text = bumpalo::collections::String::with_capacity_in(
                    arguments.iter().map(|part| part.len()).sum(),
                    arena,
                );
                arguments.iter().for_each(|part| text.push_str(part));
                stack.push(text.into_bump_str());
            }
            Some(Function::Compare(comparator)) => stack.push(truth(compare(*comparator, arguments[0], arguments[1]))),
            Some(Function::Builtin(builtin)) => {
                if builtin.apply(arguments, arena, stack).or_else(|error| fail(error.to_string()))?
                    == Outcome::UnreadableDate
                {
                    self.unreadable_dates.push((arguments[0], arena.alloc_slice_copy(&self.cursor.raw)));
                }
            }
            Some(Function::Script { library, function, name }) => {
                let library = &self.environment.plan.libraries[*library];
                if let Err(error) =
                    scripts::call(library, *function, arguments, &mut |result| stack.push(arena.alloc_str(result)))
                {
                    let arguments: Vec<_> = arguments.iter().map(|argument| excerpt(argument)).collect();
                    return fail(format!("{name}({}) failed: {error}", arguments.join(", ")));
                }
            }
        }
        Ok(())
    }
}

fn count_results(counts: &[usize], function: Option<&Function>) -> EvalResult<usize> {
    let Some(function) = function else {
        let product = counts.iter().try_fold(1_usize, |product, count| product.checked_mul(*count));
        return product.filter(|product| *product <= MAX_COMBINATIONS).map_or_else(
            || {
                fail(format!(
                    "`+` would give more than the limit of {MAX_COMBINATIONS} combinations of {counts:?} values"
                ))
            },
            Ok,
        );
    };
    let most = counts.iter().copied().max().unwrap_or(1);
    if counts.iter().all(|&count| count == 1 || count == most) {
        return Ok(most);
    }
    let name = if let Function::Script { name, .. } = function { name } else { "a built-in function or comparison" };
    fail(format!("{name} cannot pair arguments that have {counts:?} values"))
}
