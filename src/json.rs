//! What `convert --json` and `status --json` print. Programs rely on these keys, so add to them and change none.

use std::io::{self, Write};

use ehri_kg_io::{Diagnostic, Error, MappingError, Severity};
use ehri_kg_pipeline::{Outcome, Row, Settings, Status, Summary};
use serde_json::{Value, json};

pub fn print(object: &Value) -> io::Result<()> {
    writeln!(io::stdout(), "{object:#}")
}

/// For a command that could not start. `empty` is its object for no rows.
pub fn fail(mut empty: Value, error: Error) -> Result<(), Error> {
    empty["ok"] = false.into();
    empty["errors"] = match &error {
        Error::Mapping(MappingError(all)) => {
            all.iter().filter(|it| it.severity == Severity::Error).map(message).collect()
        }
        other => json!([plain_message(other)]),
    };
    // The first failure is the one to report.
    drop(print(&empty));
    Err(error)
}

pub fn conversion(summary: &Summary, settings: &Settings) -> Value {
    json!({
        "ok": summary.failures.is_empty(),
        "rows": Value::from_iter(summary.rows.iter().map(|row| converted(row, settings))),
        "change": summary.change.as_ref().map(|change| json!({ "added": change.added, "removed": change.removed })),
        "warnings": Value::from_iter(summary.warnings.iter().map(message)),
        "errors": Value::from_iter(summary.failures.iter().map(plain_message)),
    })
}

fn converted(row: &Row, settings: &Settings) -> Value {
    let (result, lacks): (_, &[String]) = match &row.outcome {
        Outcome::Written => ("written", &[]),
        Outcome::Unchanged => ("unchanged", &[]),
        Outcome::Failed => ("failed", &[]),
        Outcome::Shrunk => ("held-back", &[]),
        Outcome::HeldBack => ("not-merged", &[]),
        Outcome::Lacks(names) => ("incomplete", names),
    };
    json!({
        "name": row.name,
        "file": row.file(&settings.folder).to_string_lossy(),
        "result": result,
        "lacks": lacks,
        "items": row.items,
        "pages": row.pages.map(|(_, all)| all),
        "converted_pages": row.pages.map(|(converted, _)| converted),
        "triples": row.triples,
        "seconds": row.time.as_millis() as f64 / 1000.0,
    })
}

pub fn status(rows: &[Status]) -> Value {
    let row = |Status { name, pages, age, triples, due }: &Status| {
        let age = age.map(|age| age.as_secs());
        json!({ "name": name, "pages": pages, "age_seconds": age, "triples": triples, "due": due })
    };
    json!({
        "ok": rows.iter().all(|row| row.due.is_none()),
        "rows": Value::from_iter(rows.iter().map(row)),
        "errors": [],
    })
}

fn message(Diagnostic { message, place, .. }: &Diagnostic) -> Value {
    let (file, line) = place.as_ref().map(|place| (&place.file.name, place.line_and_column().0)).unzip();
    json!({ "message": message, "file": file, "line": line })
}

fn plain_message(text: impl ToString) -> Value {
    message(&Diagnostic::new(Severity::Error, text.to_string(), None))
}
