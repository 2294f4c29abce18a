//! Calling functions from one thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::error::CallError;
use crate::machine::Machine;
use crate::memo::Memo;
use crate::program::{Entry, Program};
use crate::watchdog::Stack;
use crate::{limits, value};

/// Calls the functions of a [`Library`](crate::Library). Make one for each thread and keep it.
pub struct Runner {
    program: Arc<Program>,
    machine: Option<Box<Machine>>,
    memo: Memo,
}

impl Runner {
    pub(crate) fn new(program: Arc<Program>) -> Self {
        Self { program, machine: None, memo: Memo::default() }
    }

    /// Calls the function at that index of [`Library::functions`](crate::Library::functions), and
    /// hands each value of its result to `result`. A failed call hands over nothing, and leaves
    /// the runner fit for the next.
    pub fn call(&mut self, function: usize, arguments: &[&str], result: &mut dyn FnMut(&str)) -> Result<(), CallError> {
        let program = &*self.program;
        let entry = find_entry(program, function, arguments.len())?;
        let mut slot = self.memo.slot(function, arguments);
        if let Some(value) = slot.as_ref().and_then(|slot| slot.recall()) {
            result(value);
            return Ok(());
        }

        let machine = &mut self.machine;
        let mut attempt = |stack| -> Result<bool, CallError> {
            // Rhai can panic, for instance when a sort's comparison contradicts itself.
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                let machine = match machine {
                    Some(machine) => machine,
                    None => machine.insert(start(program)?),
                };
                machine.call(program, entry, arguments, stack)
            }));
            let values = outcome.unwrap_or_else(|_| {
                *machine = None;
                Err(CallError::new("the function made the Rhai interpreter fail"))
            });
            let Some(values) = values? else { return Ok(false) };
            value::spell_all(&values, entry.result, &mut |text| {
                if let Some(slot) = slot.as_mut().filter(|_| !values.is_array()) {
                    slot.remember(text);
                }
                result(text);
            });
            Ok(true)
        };

        // Functions are pure, so one that outgrows the caller's stack can simply start again.
        if !attempt(Stack::Callers)? {
            let bytes = program.stack_bytes(limits::allowances(arguments));
            stacker::grow(bytes, || attempt(Stack::Own))?;
        }
        Ok(())
    }
}

impl Drop for Runner {
    /// Freeing a syntax tree recurses as deep as the tree.
    fn drop(&mut self) {
        if let Some(machine) = self.machine.take() {
            stacker::grow(limits::STACK_BYTES, || drop(machine));
        }
    }
}

fn find_entry(program: &Program, function: usize, arity: usize) -> Result<&Entry, CallError> {
    match program.entries.get(function) {
        Some(entry) if entry.parameters.len() == arity => Ok(entry),
        Some(entry) => {
            Err(CallError::new(format!("`{}` takes {} argument(s), not {arity}", entry.name, entry.parameters.len())))
        }
        None => Err(CallError::new(format!("there is no function number {function}"))),
    }
}

fn start(program: &Program) -> Result<Box<Machine>, CallError> {
    stacker::grow(program.stack_bytes(1), || Machine::load(program.language, &program.rhai))
        .map(|(machine, _)| Box::new(machine))
        .map_err(|error| CallError::new(error.message))
}
