//! Parallel work whose results come out in order.
//!
//! Jobs run on any thread and give items. Each item then passes two stages, each of which takes
//! one item at a time, in the order of the jobs. No thread is tied to a role: whichever is free
//! does the latest step that is ready, the caller included, so that two cores stay busy on three steps.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Room for the deepest input that the readers admit, also in a debug build.
pub const STACK_BYTES: usize = 16 << 20;
/// How many items a job may give before it waits for its turn.
const ITEMS_AHEAD: usize = 12;

/// Why a step did not finish.
#[derive(Debug)]
pub enum Halt<E> {
    Failed(E),
    /// Another step failed, and its error is the one reported.
    Cancelled,
}

impl<E> From<E> for Halt<E> {
    fn from(error: E) -> Self {
        Self::Failed(error)
    }
}

pub type Step<E> = Result<(), Halt<E>>;
/// Passes a job or item on. It may wait, or do other work, until there is room.
pub type Submit<'a, T, E> = dyn FnMut(T) -> Step<E> + 'a;
type Stage<'a, T, E> = Option<&'a mut (dyn FnMut(T) -> Result<T, E> + Send)>;

struct Slot<T, E> {
    items: VecDeque<Result<T, E>>,
    done: bool,
}

struct State<'a, J, T, E> {
    jobs: VecDeque<(usize, J)>,
    /// One for each unfinished job, the oldest first.
    slots: VecDeque<Slot<T, E>>,
    oldest: usize,
    between: VecDeque<T>,
    /// A thread takes a stage out while it runs it.
    first: Stage<'a, T, E>,
    second: Option<&'a mut (dyn FnMut(T) -> Result<(), E> + Send)>,
    closed: bool,
    stopped: bool,
    error: Option<E>,
    sleepers: usize,
}

struct Conveyor<'a, J, T, E> {
    state: Mutex<State<'a, J, T, E>>,
    changed: Condvar,
}

type Guard<'g, 'a, J, T, E> = MutexGuard<'g, State<'a, J, T, E>>;
type Work<'w, J, T, E> = dyn FnMut(usize, J, &mut Submit<T, E>) -> Step<E> + 'w;

/// `produce` submits the jobs. Each thread gets a `worker`, which is given a job's number and the job.
/// Of several errors, the one from the earliest job is returned.
pub fn run<J: Send, T: Send, E: Send, W: FnMut(usize, J, &mut Submit<T, E>) -> Step<E>>(
    threads: usize,
    produce: impl FnOnce(&mut Submit<J, E>) -> Step<E>,
    worker: impl Fn() -> W + Sync,
    mut first: impl FnMut(T) -> Result<T, E> + Send,
    mut second: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let state = State {
        jobs: VecDeque::new(),
        slots: VecDeque::new(),
        oldest: 0,
        between: VecDeque::new(),
        first: Some(&mut first),
        second: Some(&mut second),
        closed: false,
        stopped: false,
        error: None,
        sleepers: 0,
    };
    let conveyor = Conveyor { state: Mutex::new(state), changed: Condvar::new() };
    std::thread::scope(|scope| {
        let _guard = StopOnPanic(&conveyor);
        let mut own = worker();
        let produced = produce(&mut |job| {
            let mut state = conveyor.lock();
            let number = state.oldest + state.slots.len();
            state.slots.push_back(Slot { items: VecDeque::new(), done: false });
            state.jobs.push_back((number, job));
            conveyor.wake(&state);
            // Threads start as jobs come, so a small input starts none. If one cannot start, the others do its share.
            if (1..threads).contains(&number) {
                drop(std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                    let _guard = StopOnPanic(&conveyor);
                    drop(conveyor.help(conveyor.lock(), Some(&mut worker()), &State::is_finished));
                }));
            }
            conveyor.help(state, Some(&mut own), &|state| {
                state.jobs.len() < 2 * threads - 1 && state.slots.len() <= 2 * threads
            })
        });
        let mut state = conveyor.lock();
        if let Err(Halt::Failed(error)) = produced {
            state.slots.push_back(Slot { items: [Err(error)].into(), done: true });
        }
        state.closed = true;
        conveyor.wake(&state);
        drop(conveyor.help(state, Some(&mut own), &State::is_finished));
    });
    conveyor.lock().error.take().map_or(Ok(()), Err)
}

impl<J, T, E> State<'_, J, T, E> {
    fn is_finished(&self) -> bool {
        self.closed && self.slots.is_empty() && self.between.is_empty() && self.first.is_some() && self.second.is_some()
    }

    fn next_item(&mut self) -> Option<Result<T, E>> {
        self.slots.front_mut()?.items.pop_front()
    }

    fn retire_jobs(&mut self) {
        while self.slots.pop_front_if(|slot| slot.done && slot.items.is_empty()).is_some() {
            self.oldest += 1;
        }
    }

    fn fail(&mut self, error: E) {
        self.error.get_or_insert(error);
        self.stopped = true;
    }
}

impl<'a, J, T, E> Conveyor<'a, J, T, E> {
    fn lock(&self) -> Guard<'_, 'a, J, T, E> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wake(&self, state: &State<J, T, E>) {
        if state.sleepers > 0 {
            self.changed.notify_all();
        }
    }

    /// Does the steps that are ready until `enough` holds. Without `work`, it starts no job.
    fn help<'g>(
        &'g self,
        mut state: Guard<'g, 'a, J, T, E>,
        mut work: Option<&mut Work<J, T, E>>,
        enough: &dyn Fn(&State<'a, J, T, E>) -> bool,
    ) -> Step<E> {
        loop {
            if state.stopped {
                return Err(Halt::Cancelled);
            }
            // A producer that waits for its input must not leave finished work behind.
            if !state.between.is_empty()
                && let Some(stage) = state.second.take()
            {
                let item = state.between.pop_front();
                drop(state);
                let result = item.map_or(Ok(()), &mut *stage);
                state = self.lock();
                state.second = Some(stage);
                result.unwrap_or_else(|error| state.fail(error));
            } else if state.first.is_some()
                && state.between.len() < ITEMS_AHEAD
                && let (Some(item), stage) = (state.next_item(), &mut state.first)
                && let Some(stage) = stage.take()
            {
                drop(state);
                let result = item.and_then(&mut *stage);
                state = self.lock();
                state.first = Some(stage);
                match result {
                    Ok(item) => state.between.push_back(item),
                    Err(error) => state.fail(error),
                }
            } else if enough(&state) {
                return Ok(());
            } else if let Some(work) = &mut work
                && let Some((number, job)) = state.jobs.pop_front()
            {
                self.wake(&state);
                drop(state);
                let result = work(number, job, &mut |item| self.give(number, item));
                state = self.lock();
                let at = number - state.oldest;
                state.slots[at].done = true;
                if let Err(Halt::Failed(error)) = result {
                    state.slots[at].items.push_back(Err(error));
                }
            } else {
                state.sleepers += 1;
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.sleepers -= 1;
                continue;
            }
            state.retire_jobs();
            self.wake(&state);
        }
    }

    fn give(&self, number: usize, item: T) -> Step<E> {
        let mut state = self.lock();
        let at = number - state.oldest;
        state.slots[at].items.push_back(Ok(item));
        self.help(state, None, &|state| state.slots[number - state.oldest].items.len() < ITEMS_AHEAD)
    }
}

/// Lets the other threads end, so that a panic is reported and does not hang the run.
struct StopOnPanic<'c, 'a, J, T, E>(&'c Conveyor<'a, J, T, E>);

impl<J, T, E> Drop for StopOnPanic<'_, '_, J, T, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.lock().stopped = true;
            self.0.changed.notify_all();
        }
    }
}
