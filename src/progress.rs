//! A bar on a terminal, and plain lines in a log.

use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use ehri_kg_io::with_commas;
use ehri_kg_pipeline::Progress;
use indicatif::{ProgressBar, ProgressStyle};

use crate::messages;

const BETWEEN_LINES: Duration = Duration::from_secs(10);

struct Task {
    name: String,
    /// Hidden in a log, where it only counts.
    bar: ProgressBar,
    items: u64,
    last_line: Instant,
}

#[derive(Default)]
pub struct Display(Mutex<Option<Task>>);

impl Display {
    fn task(&self) -> MutexGuard<'_, Option<Task>> {
        ehri_kg_io::lock(&self.0)
    }
}

impl Task {
    fn log(&mut self) {
        if self.bar.is_hidden() && self.bar.position() > 0 {
            let total = self.bar.length().map(|total| format!(" of {total}")).unwrap_or_default();
            messages::line(&format!("{}: {}{total} page(s){}", self.name, self.bar.position(), self.bar.prefix()));
        }
        self.last_line = Instant::now();
    }
}

impl Progress for Display {
    fn begin(&self, task: &str, total: Option<u64>) {
        let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new).with_message(task.to_owned());
        if std::io::stderr().is_terminal() {
            let template = if total.is_some() {
                "{msg} [{bar:30}] {pos}/{len} pages{prefix}, {eta} left"
            } else {
                "{msg} {spinner} {pos} pages{prefix}, {elapsed}"
            };
            bar.set_style(
                ProgressStyle::with_template(template)
                    .unwrap_or_else(|_| ProgressStyle::default_bar())
                    .progress_chars("=> "),
            );
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        *self.task() = Some(Task { name: task.to_owned(), bar, items: 0, last_line: Instant::now() });
    }

    fn advance(&self, items: u64) {
        if let Some(task) = &mut *self.task() {
            task.bar.inc(1);
            if items > 0 {
                task.items += items;
                task.bar.set_prefix(format!(", {} item(s)", with_commas(task.items as usize)));
            }
            if task.last_line.elapsed() >= BETWEEN_LINES {
                task.log();
            }
        }
    }

    fn skip(&self) {
        self.task().iter().for_each(|task| task.bar.dec_length(1));
    }

    fn end(&self) {
        if let Some(mut task) = self.task().take() {
            task.log();
            task.bar.finish_and_clear();
        }
    }

    fn note(&self, message: &str) {
        match &*self.task() {
            Some(task) => task.bar.suspend(|| messages::line(message)),
            None => messages::line(message),
        }
    }
}
