//! The numbers that `AUTOINCREMENT` has given.

use bumpalo::Bump;
use foldhash::HashMap;

use super::evaluate::{Failure, Outcome};
use crate::plan::Plan;

#[derive(Default)]
pub struct Counters {
    /// For each task and counter, how many numbers come before its next one.
    pub drawn: Vec<Vec<u64>>,
    /// For each task that is linked to, its numbered subjects by their rows.
    pub subjects: Vec<HashMap<Vec<usize>, Vec<String>>>,
    /// Whether subjects are being noted, in a run whose triples are thrown away.
    pub is_rehearsal: bool,
}

impl Counters {
    pub fn new(plan: &Plan) -> Self {
        let tasks = if plan.counters.is_empty() { 0 } else { plan.tasks.len() };
        Self {
            drawn: vec![vec![0; plan.counters.len()]; tasks],
            subjects: vec![HashMap::default(); tasks],
            is_rehearsal: false,
        }
    }

    pub fn draw<'a>(&mut self, plan: &Plan, task: usize, counter: usize, arena: &'a Bump) -> Outcome<&'a str> {
        let (name, spec) = &plan.counters[counter];
        let refuse =
            |cause: String| Box::new(Failure { cause: format!("the counter `{name}` {cause}"), is_lasting: true });
        let drawn = &mut self.drawn.get_mut(task).ok_or_else(|| refuse("cannot be part of a key".into()))?[counter];
        let number = i128::from(spec.start) + i128::from(*drawn) * i128::from(spec.step);
        if let Some(end) = spec.end.filter(|&end| (number - i128::from(end)).signum() == i128::from(spec.step.signum()))
        {
            return Err(refuse(format!("has run out: it ends at {end}")));
        }
        *drawn += 1;
        Ok(bumpalo::format!(in arena, "{}{}{}", spec.before, number, spec.after).into_bump_str())
    }

    /// Given each task's own count, makes each task start where those before it end.
    pub fn share_out(&mut self) {
        let mut totals = vec![0; self.drawn.first().map_or(0, Vec::len)];
        for task in &mut self.drawn {
            for (drawn, total) in task.iter_mut().zip(&mut totals) {
                (*drawn, *total) = (*total, *total + *drawn);
            }
        }
    }

    pub fn remember(&mut self, plan: &Plan, task: usize, cursor: &[usize], subject: &str) {
        self.subjects[task].entry(rows_of(plan, task, cursor)).or_default().push(subject.to_owned());
    }

    pub fn recall(&self, plan: &Plan, task: usize, cursor: &[usize]) -> &[String] {
        self.subjects[task].get(&rows_of(plan, task, cursor)).map_or(&[], Vec::as_slice)
    }
}

fn rows_of(plan: &Plan, task: usize, cursor: &[usize]) -> Vec<usize> {
    plan.tasks[task].rows.iter().map(|&level| cursor[level]).collect()
}
