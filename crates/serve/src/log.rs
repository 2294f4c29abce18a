//! The log, on standard error. A thread of its own writes it, so a reader that stalls cannot stall the pages.

use std::io::Write;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

/// When this many lines wait, further ones are lost.
const MOST_WAITING: usize = 10_000;
const LONGEST_LINE: usize = 1000;

enum Entry {
    Line(String),
    /// Is answered when all before it is written.
    Flush(SyncSender<()>),
}

pub struct Log {
    entries: SyncSender<Entry>,
    pub has_requests: bool,
}

impl Log {
    pub fn start(has_requests: bool) -> Self {
        let (entries, waiting) = sync_channel(MOST_WAITING);
        std::thread::spawn(move || {
            while let Ok(first) = waiting.recv() {
                // A short wait gathers many lines for one write.
                std::thread::sleep(Duration::from_millis(10));
                let (mut text, mut flushes) = (String::new(), Vec::new());
                for entry in std::iter::once(first).chain(waiting.try_iter().take(MOST_WAITING)) {
                    match entry {
                        Entry::Line(line) => text.extend([&line, "\n"]),
                        Entry::Flush(done) => flushes.push(done),
                    }
                }
                drop(std::io::stderr().write_all(text.as_bytes()));
            }
        });
        Self { entries, has_requests }
    }

    /// Adds the time, and keeps a visitor's text to one line that a terminal will not obey.
    pub fn note(&self, text: String) {
        let text = text[..text.floor_char_boundary(LONGEST_LINE)].replace(char::is_control, "\u{FFFD}");
        drop(self.entries.try_send(Entry::Line(format!("{:.0} {text}", jiff::Timestamp::now()))));
    }

    pub fn flush(&self) {
        // The writer drops `done` when it has written, which ends the wait.
        let (done, wait) = sync_channel(0);
        drop(self.entries.try_send(Entry::Flush(done)));
        let _ = wait.recv_timeout(Duration::from_secs(1));
    }
}
