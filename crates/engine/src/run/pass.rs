//! Runs rules over the records of a scan on all threads, with a result that does not depend on their number.

use std::ops::Range;
use std::sync::Mutex;

use bumpalo::Bump;
use ehri_kg_io::parallel::{self, Flow, Stop, Submit};
use ehri_kg_io::{RunError, lock};
use ehri_kg_plan::{IteratorId, RuleId, ScanId};
use ehri_kg_rdf::{Block, GraphWriter, Syntax};
use ehri_kg_sources::Chunk;

use super::state::Run;
use super::turns::{Ticket, Turns};
use super::{ROWS_AN_ARENA, groups};
use crate::emit::{Emitter, InferredTypes, Observer, Purpose, Unobserved};
use crate::evaluate::{Counters, Environment, Evaluator};
use crate::provenance::{Inquiry, Tracer};
use crate::report::Counts;
use crate::schedule::Pass;

/// A block is passed on at this size, while it is still in the core's cache.
const BLOCK_BYTES: usize = 120 << 10;
const STORED_ROWS_A_JOB: usize = 2048;

type Give<'g> = Submit<'g, Block, RunError>;

/// Some records of one top iterator or, with none, the one turn of the rules that run once.
#[derive(Clone)]
struct Records {
    top: Option<IteratorId>,
    rows: Range<usize>,
}

/// `stored` has the rows of the scans that do not stream.
pub fn run_all(
    run: &Run,
    stored: &Environment,
    inquiry: Option<&Inquiry>,
    syntax: Syntax,
    writer: &mut GraphWriter,
) -> Result<(), RunError> {
    let mapper = Mapper {
        run,
        stored,
        inquiry,
        syntax,
        inferred: run.options.infer_datatypes.then(|| InferredTypes::new(&run.plan.prefixes)),
        counters: Mutex::new(Counters::new(run.plan)),
        spare_blocks: Mutex::default(),
    };
    mapper.prepare_counters()?;
    run.program.schedule.passes.iter().try_for_each(|pass| match pass.scan.filter(|&scan| !run.is_stored[scan]) {
        Some(scan) => mapper.stream(pass, scan, writer),
        None => mapper.go_through_stored(pass, writer),
    })
}

struct Mapper<'a> {
    run: &'a Run<'a>,
    stored: &'a Environment<'a>,
    inquiry: Option<&'a Inquiry<'a>>,
    syntax: Syntax,
    inferred: Option<InferredTypes>,
    counters: Mutex<Counters>,
    spare_blocks: Mutex<Vec<Block>>,
}

/// The rules that one job runs, and what it runs them with.
struct Work<'w> {
    environment: &'w Environment<'w>,
    rules: &'w [RuleId],
    purpose: Purpose,
    counters: &'w mut Counters,
    arena: &'w mut Bump,
}

impl Mapper<'_> {
    /// A pass whose jobs are the chunks of its scan, each parsed and mapped on one thread.
    fn stream(&self, pass: &Pass, id: ScanId, writer: &mut GraphWriter) -> Result<(), RunError> {
        let (run, scan, turns) = (self.run, self.run.scan(id), &Turns::default());
        let worker = || {
            let (mut parser, mut batch, mut arena) = (scan.parser(), scan.new_batch(), Bump::new());
            move |number, chunk: Chunk, give: &mut Give| {
                let ticket = turns.ticket(number);
                let file = parser.parse(number, chunk, &mut batch);
                // The positions of rows depend on how many came before, so batches are counted in their order.
                let turn = ticket.wait().ok_or(Stop::Cancelled)?;
                let (file, mut environment) = (file?, self.stored.clone());
                run.advance(id, &file, &mut batch, |top, earlier| {
                    (environment.earlier[top], environment.files[top]) =
                        (earlier, run.file_names(top, &[(0, file.clone())]));
                });
                self.with_counters(pass, turn, |counters| {
                    for (&iterator, rows) in run.plan.scans[id].iterators.iter().zip(&batch) {
                        environment.rows[iterator] = rows.view();
                    }
                    let (environment, arena) = (&environment, &mut arena);
                    self.remember_subjects(environment, &pass.rules, counters)?;
                    let mut work = Work { environment, rules: &pass.rules, purpose: Purpose::Triples, counters, arena };
                    run.plan.tops(id).try_for_each(|top| {
                        self.map(&mut work, Records { top: Some(top), rows: environment.all_rows(Some(top)) }, give)
                    })
                })
            }
        };
        self.write_in_order(|submit| scan.cut(&run.inputs[id], submit), worker, writer)
    }

    /// A pass whose jobs are runs of rows that are already stored.
    fn go_through_stored(&self, pass: &Pass, writer: &mut GraphWriter) -> Result<(), RunError> {
        let tops: Vec<_> = pass.scan.map_or(vec![None], |scan| self.run.plan.tops(scan).map(Some).collect());
        let runs =
            |&top: &_| groups(self.stored.all_rows(top), STORED_ROWS_A_JOB).map(move |rows| Records { top, rows });
        let turns = &Turns::default();
        let worker = || {
            let mut arena = Bump::new();
            move |number, records, give: &mut Give| {
                self.with_counters(pass, turns.ticket(number).wait().ok_or(Stop::Cancelled)?, |counters| {
                    let (environment, rules, arena) = (self.stored, &pass.rules, &mut arena);
                    self.map(
                        &mut Work { environment, rules, purpose: Purpose::Triples, counters, arena },
                        records,
                        give,
                    )
                })
            }
        };
        self.write_in_order(|submit| tops.iter().flat_map(runs).try_for_each(submit), worker, writer)
    }

    /// Runs jobs on all threads. Their blocks lose their duplicates and are written in the order of the jobs.
    fn write_in_order<J: Send, W: FnMut(usize, J, &mut Give) -> Flow<RunError>>(
        &self,
        produce: impl FnOnce(&mut Submit<J, RunError>) -> Flow<RunError>,
        worker: impl Fn() -> W + Sync,
        GraphWriter { deduplicator, printer }: &mut GraphWriter,
    ) -> Result<(), RunError> {
        let deduplicate = |mut block: Block| Ok(deduplicator.deduplicate(&mut block).map(|()| block)?);
        let print = |mut block: Block| {
            printer.print(&block)?;
            block.clear();
            lock(&self.spare_blocks).push(block);
            Ok(())
        };
        parallel::run(self.run.options.threads.get(), produce, worker, deduplicate, print)
    }

    /// Counters give their numbers in document order, so a job that may draw one keeps its turn to the end.
    /// Any other lets the next job go on at once.
    fn with_counters<T>(&self, pass: &Pass, turn: Ticket, work: impl FnOnce(&mut Counters) -> T) -> T {
        if pass.uses_counters {
            return work(&mut lock(&self.counters));
        }
        drop(turn);
        work(&mut Counters::default())
    }

    /// Gives each rule its share of the counters, and finds the numbered subjects on stored rows.
    fn prepare_counters(&self) -> Result<(), RunError> {
        let (Run { plan, program, is_stored, .. }, mut counters) = (self.run, lock(&self.counters));
        for &rule in &program.schedule.rules_to_count {
            self.dry_run(self.stored, rule, Purpose::CountNumbers, &mut counters)?;
        }
        counters.share_out();
        let is_on_stored_rows =
            |&rule: &RuleId| plan.rules[rule].top.is_none_or(|top| is_stored[plan.iterators[top].scan]);
        self.remember_subjects(
            self.stored,
            &Vec::from_iter(plan.rules.indices().filter(is_on_stored_rows)),
            &mut counters,
        )
    }

    /// Finds the subjects of `rules` that links will ask for, and leaves the counters as they were.
    fn remember_subjects(
        &self,
        environment: &Environment,
        rules: &[RuleId],
        counters: &mut Counters,
    ) -> Result<(), RunError> {
        for &rule in rules.iter().filter(|rule| self.run.program.schedule.linked_rules.contains(rule)) {
            let drawn = counters.drawn[rule].clone();
            counters.subjects[rule].clear();
            self.dry_run(environment, rule, Purpose::RememberSubjects, counters)?;
            counters.drawn[rule] = drawn;
        }
        Ok(())
    }

    /// Runs a rule on all its rows, and throws the triples away.
    fn dry_run(
        &self,
        environment: &Environment,
        rule: RuleId,
        purpose: Purpose,
        counters: &mut Counters,
    ) -> Result<(), RunError> {
        let top = self.run.plan.rules[rule].top;
        let mut work = Work { environment, rules: &[rule], purpose, counters, arena: &mut Bump::new() };
        match self.map(&mut work, Records { top, rows: environment.all_rows(top) }, &mut |_| Ok(())) {
            Err(Stop::Failed(error)) => Err(error),
            _ => Ok(()),
        }
    }

    /// Runs those of the rules that belong to the records' iterator, record by record.
    fn map(&self, work: &mut Work, records: Records, give: &mut Give) -> Flow<RunError> {
        let names = |top, number| self.run.place(Some(top), number);
        match self.inquiry.filter(|_| work.purpose == Purpose::Triples) {
            None => self.map_with(&mut Unobserved, work, records, give),
            Some(inquiry) => self.map_with(&mut Tracer::new(inquiry, &names), work, records, give),
        }
    }

    fn map_with(
        &self,
        observer: &mut impl for<'a> Observer<'a>,
        work: &mut Work,
        Records { top, rows }: Records,
        give: &mut Give,
    ) -> Flow<RunError> {
        let (run, environment, purpose) = (self.run, work.environment, work.purpose);
        let rules = work.rules.iter().map(|&id| (id, &run.plan.rules[id]));
        let rules: Vec<_> = rules.filter(|(_, rule)| rule.top == top).collect();
        let earlier = top.map_or(0, |top| environment.earlier[top]);
        let (mut block, mut counts) = (self.empty_block(), Counts::default());
        for rows in groups(rows, ROWS_AN_ARENA) {
            work.arena.reset();
            top.inspect(|&top| environment.prefetch_partners(top, rows.clone()));
            let mut evaluator = Evaluator::new(environment, work.arena, work.counters);
            let mut emitter = Emitter::new(&mut block, &mut counts, self.inferred.as_ref(), purpose, observer);
            for row in rows {
                top.inspect(|&top| evaluator.cursor[top] = row);
                let place = || run.place(top, earlier + row);
                match emitter.record(&mut evaluator, &rules, earlier + row, place) {
                    Err(error) => return Err(RunError::data(place(), &error.cause).into()),
                    Ok(Some(skipped)) if purpose == Purpose::Triples => run.skip_or_fail(place(), &skipped)?,
                    Ok(_) => {}
                }
                if emitter.block.bytes().len() >= BLOCK_BYTES {
                    give(std::mem::replace(emitter.block, self.empty_block()))?;
                }
            }
        }
        if purpose == Purpose::Triples {
            run.report().counts.add(counts);
        }
        give(block)
    }

    fn empty_block(&self) -> Block {
        let spare = lock(&self.spare_blocks).pop();
        spare.unwrap_or_else(|| Block::with_capacity(self.syntax, BLOCK_BYTES + BLOCK_BYTES / 16))
    }
}
