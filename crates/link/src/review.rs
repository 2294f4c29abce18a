//! The review file: pairs for a person to judge, and the judgements made so far.

use std::path::Path;

use ehri_kg_engine::{Language, Table};
use indexmap::IndexMap;

use crate::pair::{Difference, Ends, Pair, Verdict};
use crate::records::Records;
use crate::source::{Reader, Values};
use crate::write::{Sheet, as_read, as_text};
use crate::{Error, Result};

const HEADER: [&str; 10] =
    ["decision", "left", "right", "score", "reason", "left_label", "right_label", "left_year", "right_year", "note"];
/// Without it, Excel takes UTF-8 for the local encoding.
const BYTE_ORDER_MARK: &str = "\u{FEFF}";

type Line = [String; HEADER.len()];
const DECISION: usize = 0;
const NOTE: usize = HEADER.len() - 1;

/// The lines that a person wrote in, by their two ids.
#[derive(Default)]
pub struct Review {
    lines: IndexMap<[String; 2], Line>,
    pub exists: bool,
}

impl Review {
    pub fn read(path: &Path, reader: &Reader) -> Result<Self> {
        if path.symlink_metadata().is_err() {
            return Ok(Self::default());
        }
        let location = &path.to_string_lossy();
        let read = |fields: &[&str]| {
            let table = Table { location, named_in: "", language: Language::Csv, rows: "", fields };
            reader.read_table(&table, Vec::new, |lines: &mut Vec<Line>, row: &dyn Values| {
                let mut line = Line::default();
                (0..fields.len()).for_each(|at| row.each(at, &mut |cell| line[at] = as_read(cell.trim()).to_owned()));
                lines.extend((!line[DECISION].is_empty() || !line[NOTE].is_empty()).then_some(line));
            })
        };
        let mut review = Self { exists: true, ..Self::default() };
        // A file made by hand needs only the first three columns.
        for mut line in read(&HEADER).or_else(|_| read(&HEADER[..3]))? {
            line[DECISION] = line[DECISION].to_lowercase();
            let [decision, left, right, ..] = &line;
            let refuse = |cause: &str| Err(Error::Failed(format!("{location}: the pair `{left}`, `{right}` {cause}")));
            if !["", "accept", "reject"].contains(&decision.as_str()) {
                return refuse(&format!("has the decision `{decision}`; write accept or reject, or leave it empty"));
            }
            let ids = [left.clone(), right.clone()];
            match review.lines.get(&ids).map_or("", |earlier| &earlier[DECISION]) {
                "" => drop(review.lines.insert(ids, line)),
                earlier if decision.is_empty() || earlier == decision => {}
                _ => return refuse("is both accepted and rejected"),
            }
        }
        Ok(review)
    }

    /// The pairs with this decision. The second list has the ids of those that name a record which is not there.
    pub fn decided(&self, decision: &str, sides: &[Records; 2]) -> (Vec<Ends>, Vec<&[String; 2]>) {
        let (mut found, mut unknown) = (Vec::new(), Vec::new());
        for (ids, _) in self.lines.iter().filter(|(_, line)| line[DECISION] == decision) {
            match sides[0].number_of(&ids[0]).zip(sides[1].number_of(&ids[1])) {
                Some(ends) => found.push(ends.into()),
                None => unknown.push(ids),
            }
        }
        (found, unknown)
    }

    /// The pairs in doubt, then every line that a person wrote in.
    pub fn to_csv<'p>(&self, doubts: impl Iterator<Item = &'p (Pair, Verdict)>, sides: &[Records; 2]) -> Vec<u8> {
        let (mut sheet, mut written) = (Sheet::new(BYTE_ORDER_MARK, b',', &HEADER), self.lines.clone());
        for (pair, verdict) in doubts {
            let ids = [0, 1].map(|side| sides[side].id(pair.ends[side]).to_owned());
            let note = written.get_mut(&ids).map(|line| std::mem::take(&mut line[NOTE])).unwrap_or_default();
            let records = [0, 1].map(|side| &sides[side][pair.ends[side]]);
            let years = records.map(|record| record.years.iter().map(i16::to_string).collect::<Vec<_>>().join(" "));
            let reason = match (verdict, pair.difference) {
                (Verdict::Ambiguous, _) => "ambiguous",
                (_, Difference::Number) => "numbers differ",
                _ => "borderline",
            };
            let (score, labels) = (format!("{:.3}", pair.score()), records.map(|record| record.label()));
            sheet.row(
                ["", &ids[0], &ids[1], &score, reason, labels[0], labels[1], &years[0], &years[1], &note].map(as_text),
            );
        }
        for line in written.values().filter(|line| !line[DECISION].is_empty() || !line[NOTE].is_empty()) {
            sheet.row(line.iter().map(|cell| as_text(cell)));
        }
        sheet.finish()
    }
}
