//! The rows of a query's answer, as a table for a terminal.

use std::io::{BufWriter, Write};

use console::{Alignment, measure_text_width, pad_str};
use ehri_kg_io::{Error, counted};
use ehri_kg_rdf::{Prefix, XsdType};
use ehri_kg_sparql::{QuerySolution, QuerySolutionIter, failure};
use oxrdf::Term;

use crate::terminal::term;

/// The columns are as wide as these first rows need. Later rows are written as they come.
const MEASURED_ROWS: usize = 1000;
/// A longer cell is written whole, and pushes the rest of its row aside.
const WIDEST_COLUMN: usize = 90;

fn is_number(term: &Term) -> bool {
    matches!(term, Term::Literal(literal) if XsdType::of(literal.datatype().as_str()).is_some_and(XsdType::is_number))
}

pub fn write(mut solutions: QuerySolutionIter, prefixes: &[Prefix], out: &mut dyn Write) -> Result<(), Error> {
    let header: Vec<_> = solutions.variables().iter().map(|name| name.as_str().to_owned()).collect();
    let first = solutions.by_ref().take(MEASURED_ROWS).collect::<Result<Vec<_>, _>>().map_err(failure)?;
    let cells = |row: &QuerySolution| -> Vec<_> {
        row.values()
            .iter()
            .map(|value| value.as_ref().map(|value| term(value.as_ref(), prefixes)).unwrap_or_default())
            .collect()
    };
    let measured: Vec<_> = std::iter::once(header.clone()).chain(first.iter().map(cells)).collect();
    let columns = (0..header.len()).map(|column| {
        let width = measured.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or_default();
        let is_numeric = !first.is_empty() && first.iter().filter_map(|row| row.get(column)).all(is_number);
        (width.min(WIDEST_COLUMN), if is_numeric { Alignment::Right } else { Alignment::Left })
    });
    let columns: Vec<_> = columns.collect();

    let mut out = BufWriter::new(out);
    let mut write_row = |row: &[String]| {
        let padded = row.iter().zip(&columns).map(|(cell, &(width, alignment))| pad_str(cell, width, alignment, None));
        writeln!(out, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())
    };
    write_row(&header)?;
    write_row(&columns.iter().map(|(width, _)| "─".repeat(*width)).collect::<Vec<_>>())?;
    measured[1..].iter().try_for_each(|row| write_row(row))?;
    let mut rows = first.len();
    for solution in solutions {
        write_row(&cells(&solution.map_err(failure)?))?;
        rows += 1;
    }
    writeln!(out, "\n{}", counted(rows, "row"))?;
    Ok(out.flush()?)
}
