//! A graph's copy in a store, and the record of which version that is.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use ehri_kg_io::{AtPath, Error, Ledger, Result, atomic};
use ehri_kg_patch::{Input, Operation, Patch, Quad};
use serde::{Deserialize, Serialize};

use crate::batch::{Batch, Size, Step, update};
use crate::connection::{Attempt, Connection};
use crate::unstable::{HAS_BLANK_NODE, IS_TYPED, Unstable, is_unstable, subject_and_predicate};
use crate::{Observer, Target};

/// A removal by pattern costs a store about as much as this many triples.
const TRIPLES_PER_PATTERN: usize = 20;
const SHORT_TRIPLE: usize = 1000;
const MOST_DIGITS: usize = 18;
const PLAIN_TYPES: [&str; 7] = ["boolean", "date", "decimal", "gYear", "gYearMonth", "int", "integer"];

/// Stored in a ledger. That it exists says that the store's graph is ours.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
struct Position {
    /// The last version that the store got whole. `None` during a load.
    version: Option<String>,
    /// How many triples that version has.
    triples: u64,
    /// The load or patch that is on its way, and how many of its requests are done.
    next: Option<(String, u64)>,
    /// A triple that its last patch added. A patch that replaces a value leaves the count as it was, so only this shows
    /// whether the store has it.
    newest: Option<String>,
}

/// What becomes of a graph in the store that has triples which were not published from here.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OtherTriples {
    Refuse,
    Replace,
}

pub enum Count {
    /// The store has this many triples, as it should.
    Right(u64),
    /// It lacks some, as the text says.
    Short(String),
}

pub struct Replica<'a> {
    store: Connection<'a>,
    ledger: Ledger<(), Position>,
    unstable: PathBuf,
    _lock: File,
}

fn line(quad: Quad) -> String {
    format!("{} .\n", quad.0)
}

/// Virtuoso rounds long numbers, and cannot compare times or `NaN`.
fn can_be_found(quad: Quad) -> bool {
    let is_plain = |(text, datatype): (&str, &str)| {
        text.len() <= MOST_DIGITS && PLAIN_TYPES.iter().any(|name| datatype.ends_with(&format!("XMLSchema#{name}>")))
    };
    !quad.has_blank_node() && (!quad.has_datatype() || quad.terms()[2].rsplit_once("^^").is_some_and(is_plain))
}

/// The last of the added triples that stores find most surely: one that is short, and has no datatype.
fn triple_to_ask_for(patch: &Patch) -> Result<Option<String>> {
    let (rank, mut chosen) = (|quad: Quad| (!quad.has_datatype(), quad.0.len() < SHORT_TRIPLE), None::<String>);
    patch.for_each(|operation, quad| {
        let is_better = chosen.as_deref().is_none_or(|chosen| rank(quad) >= rank(Quad(chosen)));
        if operation == Operation::Add && can_be_found(quad) && is_better {
            chosen = Some(quad.0.into());
        }
        Ok(())
    })?;
    Ok(chosen)
}

impl<'a> Replica<'a> {
    /// Its records are kept in `folder`. Nothing is sent yet.
    pub fn open(target: &'a Target, folder: &Path, others: OtherTriples, observer: &'a dyn Observer) -> Result<Self> {
        let [ledger, unstable, lock] =
            ["ledger", "nt", "lock"].map(|end| folder.join(target.key()).with_extension(end));
        let file = atomic::create_folder_of(&lock).and_then(|()| File::create(&lock)).cannot("write", &lock)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err(Error::Failed(format!("another run is publishing to {target}")));
            }
            locked => locked.map_err(std::io::Error::from).cannot("lock", &lock)?,
        }
        let replica =
            Self { store: Connection::new(target, observer), ledger: Ledger::load(ledger)?, unstable, _lock: file };
        if others == OtherTriples::Replace {
            replica.forget()?;
        }
        Ok(replica)
    }

    fn position(&self) -> Position {
        self.ledger.get(&()).unwrap_or_default()
    }

    fn save(&self, position: &Position) -> Result<()> {
        self.ledger.set_deferred((), position);
        self.ledger.tidy()
    }

    /// The version that the store has. `None` if it needs a [load](Self::load).
    pub fn version(&self) -> Option<String> {
        self.position().version.filter(|_| self.unstable.exists())
    }

    /// Makes the store need a load.
    fn forget(&self) -> Result<()> {
        self.save(&Position::default())
    }

    /// Gives a function that sends the requests of a task one by one, but for those that an earlier run has sent.
    fn resuming(&self, task: &str) -> impl FnMut(&dyn Fn() -> Attempt<()>) -> Result<()> {
        let (position, mut number) = (self.position(), 0);
        let done = position.next.as_ref().filter(|(next, _)| next == task).map_or(0, |&(_, done)| done);
        move |request| {
            number += 1;
            if number <= done {
                return Ok(());
            }
            self.store.retry(request)?;
            self.ledger.set((), Some(&Position { next: Some((task.into(), number)), ..position.clone() }))
        }
    }

    /// Replaces the store's graph with `graph`, which has each triple once.
    pub fn load(&self, version: &str, graph: &mut Input) -> Result<()> {
        let target = self.store.target;
        // The two protocols cut the graph in different places, so one cannot go on where the other has stopped.
        let load = format!("load of {version} by {}", if target.graph_store.is_some() { "POST" } else { "update" });
        match self.ledger.get(&()) {
            None => self.check_empty().and_then(|()| self.forget())?,
            Some(Position { next: Some((next, _)), .. }) if next == load => {}
            Some(_) => self.forget()?,
        }
        self.store.observer.note("loading the whole graph into the store");
        let mut send = self.resuming(&load);
        let name = target.graph.as_ref().map_or("DEFAULT".into(), |iri| format!("GRAPH <{iri}>"));
        send(&|| self.store.update(&format!("CLEAR SILENT {name}")))?;
        let mut batch =
            Batch::new(Size::of_load(target), |lines: Vec<String>| match self.store.observer.is_stopped() {
                true => Err(Error::failed("the load was stopped")),
                false => send(&|| self.store.add(&lines.concat())),
            });
        let (mut unstable, mut triples) = (Unstable::default(), 0);
        graph.for_each(
            |_| true,
            |_, quad| {
                triples += 1;
                if is_unstable(quad) {
                    unstable.apply(Operation::Add, quad);
                }
                if quad.has_blank_node() { Ok(()) } else { batch.add(line(quad), 1, quad.0.len()) }
            },
        )?;
        batch.flush()?;
        if !unstable.blank_groups().is_empty() {
            self.replace_blank_nodes(&unstable)?;
        }
        unstable.write(&self.unstable)?;
        self.save(&Position { version: Some(version.into()), triples, ..Position::default() })
    }

    fn check_empty(&self) -> Result<()> {
        match self.store.count("")? {
            0 => Ok(()),
            count => Err(Error::Usage(format!(
                "{} has {count} triples that were not published from this folder; name another graph with --graph, \
                 or give --replace to remove them",
                self.store.target
            ))),
        }
    }

    /// Brings the store to `version`, which is its own with `patch` applied. `None` is for one with the same triples.
    pub fn apply(&self, version: &str, patch: Option<&Patch>) -> Result<()> {
        let mut position = Position { next: None, ..self.position() };
        if let Some(patch) = patch {
            let (triples, newest) = (self.send_patch(version, patch)?, triple_to_ask_for(patch)?);
            if let Some(lacking) = self.lacking(newest.as_deref())? {
                self.save(&position)?;
                return Err(Error::Failed(format!(
                    "{lacking}, although it has answered the update; a login page may stand in its place. The next run \
                     sends the change again, and --replace loads the whole graph"
                )));
            }
            position = Position { triples, newest, ..position };
        }
        self.save(&Position { version: Some(version.into()), ..position })
    }

    /// A message, if the store does not have the triple.
    fn lacking(&self, triple: Option<&str>) -> Result<Option<String>> {
        match triple {
            Some(triple) if !self.store.has(Quad(triple))? => {
                Ok(Some(format!("{} lacks a triple of {}", self.store.target, Quad(triple).terms()[0])))
            }
            _ => Ok(None),
        }
    }

    /// Gives the new number of triples.
    fn send_patch(&self, version: &str, patch: &Patch) -> Result<u64> {
        let (mut triples, mut unstable, mut has_blank_nodes) = (self.position().triples, None, false);
        // Each subject and predicate that loses a value with a datatype.
        let mut reset = BTreeSet::new();
        patch.for_each(|operation, quad| {
            triples = triples.saturating_add_signed(if operation == Operation::Add { 1 } else { -1 });
            if is_unstable(quad) {
                let read = unstable.take().map_or_else(|| Unstable::read(&self.unstable), Ok)?;
                unstable.insert(read).apply(operation, quad);
                has_blank_nodes |= quad.has_blank_node();
                if operation == Operation::Delete && !quad.has_blank_node() {
                    reset.insert(subject_and_predicate(quad).to_owned());
                }
            }
            Ok(())
        })?;

        let (target, mut send) = (self.store.target, self.resuming(version));
        let mut batch = Batch::new(Size::UPDATE, |steps: Vec<_>| send(&|| self.store.update(&update(target, &steps))));
        for start in &reset {
            let sparql = target.delete_where(&format!("{start}?o"), IS_TYPED);
            batch.add(Step::Sparql(sparql), TRIPLES_PER_PATTERN, 2 * start.len())?;
        }
        let mut add = |operation, quad: Quad| batch.add(Step::Triple(operation, line(quad)), 1, quad.0.len());
        patch.for_each(|operation, quad| match operation {
            Operation::Delete if !is_unstable(quad) => add(operation, quad),
            _ => Ok(()),
        })?;
        patch.for_each(|operation, quad| match operation {
            Operation::Add if !quad.has_blank_node() => add(operation, quad),
            _ => Ok(()),
        })?;
        let mut kept = unstable.iter().flat_map(|unstable| reset.iter().flat_map(|start| unstable.values_of(start)));
        kept.try_for_each(|quad| add(Operation::Add, quad))?;
        batch.flush()?;

        if let Some(unstable) = &unstable {
            if has_blank_nodes {
                self.replace_blank_nodes(unstable)?;
            }
            unstable.write(&self.unstable)?;
        }
        Ok(triples)
    }

    /// Adding blank nodes twice would double them, so after a failure this starts again with the removal.
    fn replace_blank_nodes(&self, unstable: &Unstable) -> Result<()> {
        let (target, mut requests) = (self.store.target, Vec::new());
        let mut batch = Batch::new(Size::of_load(target), |groups: Vec<String>| {
            requests.push(groups.concat());
            Ok(())
        });
        for group in unstable.blank_groups() {
            let text: String = group.iter().copied().map(line).collect();
            let bytes = text.len();
            batch.add(text, group.len(), bytes)?;
        }
        batch.flush()?;
        self.store.retry(|| {
            self.store.update(&target.delete_where("?s ?p ?o", HAS_BLANK_NODE))?;
            requests.iter().try_for_each(|triples| self.store.add(triples))
        })
    }

    /// Compares the store's count with that of its version. Triples that someone else has added are an error.
    pub fn count(&self) -> Result<Count> {
        let (target, expected, found) = (self.store.target, self.position().triples, self.store.count("")?);
        let counts = format!("{target} has {found} triples, and should have {expected}");
        if found > expected {
            return Err(Error::Failed(format!("{counts}; --replace empties it and loads it again")));
        }
        if let Some(lacking) = self.lacking(self.position().newest.as_deref())? {
            return Ok(Count::Short(lacking));
        }
        if found < expected {
            let ((typed, fewest), lacking) = (Unstable::read(&self.unstable)?.count_typed(), expected - found);
            if typed < fewest + lacking || self.store.count(&format!("FILTER({IS_TYPED})"))? + lacking != typed {
                return Ok(Count::Short(counts));
            }
            self.store.observer.note(&format!(
                "warning: the store has {lacking} triple(s) fewer than the graph, since it keeps only one of the \
                 numbers or dates of a subject and property that it takes to be equal"
            ));
        }
        Ok(Count::Right(found))
    }
}
