//! The `ehri-kg` command.

mod allocator;
mod arguments;
mod building;
mod commands;
mod drift;
mod exit;
mod exports;
mod graph;
mod json;
mod mapping;
mod messages;
mod output;
mod panics;
mod progress;
mod project;
#[cfg(feature = "serve")]
mod published;
#[cfg(feature = "sparql")]
mod result_table;
#[cfg(feature = "serve")]
mod sample;
mod table;
mod terminal;
mod web;

mod bundles {
    include!(concat!(env!("OUT_DIR"), "/bundles.rs"));
}

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

/// The shell's status for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

fn main() -> ExitCode {
    panics::caught(commands::run).map_or_else(exit::report, |()| ExitCode::SUCCESS)
}

/// Makes Ctrl-C remove unfinished files. If no handler can be set, the next run removes what this one leaves.
fn leave_nothing_when_interrupted() {
    drop(ctrlc::set_handler(end_as_interrupted));
}

fn end_as_interrupted() {
    ehri_kg_io::atomic::abandon_unfinished_files();
    messages::line("interrupted; running the same command again completes the work");
    std::process::exit(INTERRUPTED);
}
