//! Everything that goes to standard error. A message that cannot be written is not worth failing for.

use std::io::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use ehri_kg_io::{Diagnostic, Place, Severity};

pub fn line(text: &str) {
    drop(writeln!(std::io::stderr(), "{}", printable(text)));
}

/// Replaces control characters, so that text from a file or a server cannot send commands to the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{FFFD}")
}

pub fn error(message: &str) {
    diagnostics(&[Diagnostic { severity: Severity::Error, message: message.to_owned(), place: None }]);
}

/// Prints each diagnostic once, although several templates that import one file all report its faults.
pub fn diagnostics(all: &[Diagnostic]) {
    for (at, diagnostic) in all.iter().enumerate().filter(|(at, diagnostic)| !all[..*at].contains(diagnostic)) {
        let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let title = level.secondary_title(printable(&diagnostic.message));
        let excerpt = diagnostic.place.as_ref().map(excerpt);
        let group = match (&diagnostic.place, &excerpt) {
            (Some(place), Some((text, range))) => {
                let snippet = Snippet::source(text).path(&place.file.name).line_start(place.line_and_column().0);
                title.element(snippet.annotation(AnnotationKind::Primary.span(range.clone())))
            }
            _ => Group::with_title(title),
        };
        let gap = if at > 0 && all[at - 1].place.is_some() { "\n" } else { "" };
        drop(writeln!(anstream::stderr(), "{gap}{}", Renderer::styled().render(&[group])));
    }
}

/// The first line of a place with any password in it starred out, and the part of that line to mark.
fn excerpt(Place { file, range }: &Place) -> (String, std::ops::Range<usize>) {
    let start = file.content[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let line = file.content[start..].lines().next().unwrap_or_default();
    let words = line.split_inclusive(['<', '>', ' ']).map(|word| {
        match word.strip_suffix('>').filter(|url| url.contains("://")) {
            Some(url) => ehri_kg_fetch::redact(url) + ">",
            None if word.contains("://") => ehri_kg_fetch::redact(word),
            None => word.to_owned(),
        }
    });
    let text: String = words.collect();
    let [from, to] = [range.start, range.end].map(|at| text.floor_char_boundary(at - start));
    (text, from..to)
}
