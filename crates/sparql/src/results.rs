//! Writes the results of a query.

use std::io::{self, BufWriter, Write};

use ehri_kg_io::{Error, Result, excerpt, formula};
use ehri_kg_rdf::{Block, Deduplicator, Format, GraphWriter, Prefix, XsdType, is_xml_char, to_stream};
use oxrdf::{GraphNameRef, Literal, Term};
use sparesults::{QueryResultsFormat, QueryResultsSerializer};
use spareval::{QueryEvaluationError, QueryResults, QueryTripleIter};

/// For the fingerprints by which a constructed triple is written only once. Past it they go to the disk.
const MEMORY_FOR_REPEATS: usize = 128 << 20;
const BLOCK_BYTES: usize = 1 << 16;

/// The formats of SPARQL 1.1 for the results of `SELECT` and `ASK`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResultFormat {
    Csv(Cells),
    Tsv,
    Json,
    Xml,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cells {
    Exact,
    /// Text that a spreadsheet would run as a formula gets an apostrophe before it.
    ForSpreadsheets,
}

impl ResultFormat {
    fn standard(self) -> QueryResultsFormat {
        match self {
            Self::Csv(_) => QueryResultsFormat::Csv,
            Self::Tsv => QueryResultsFormat::Tsv,
            Self::Json => QueryResultsFormat::Json,
            Self::Xml => QueryResultsFormat::Xml,
        }
    }

    pub fn media_type(self) -> &'static str {
        self.standard().media_type()
    }

    /// What is to be written in place of `literal`, if it cannot be written as it is.
    fn replacement(self, literal: &Literal) -> Result<Option<Term>> {
        let text = literal.value();
        match self {
            Self::Csv(Cells::ForSpreadsheets) if !XsdType::Double.accepts(text) => match formula::escape(text) {
                std::borrow::Cow::Owned(escaped) => Ok(Some(Literal::from(escaped).into())),
                std::borrow::Cow::Borrowed(_) => Ok(None),
            },
            Self::Xml if !text.chars().all(is_xml_char) => {
                Err(Error::Failed(format!("XML cannot hold a control character in {}; ask for JSON", excerpt(text))))
            }
            _ => Ok(None),
        }
    }
}

/// Why a query stopped, as an error of the caller's or of the work.
pub fn failure(error: QueryEvaluationError) -> Error {
    match error {
        QueryEvaluationError::UnsupportedCustomFunction(name) => {
            Error::Usage(format!("the function {name} is not known"))
        }
        QueryEvaluationError::UnsupportedCustomFunctionArity { .. } => Error::usage(error),
        other => Error::failed(other),
    }
}

/// For the results of `SELECT` or `ASK`.
pub fn write_table(results: QueryResults, format: ResultFormat, out: &mut dyn Write) -> Result<()> {
    let (serializer, mut out) =
        (QueryResultsSerializer::from_format(format.standard()), BufWriter::with_capacity(BLOCK_BYTES, out));
    match results {
        QueryResults::Boolean(answer) => {
            serializer.serialize_boolean_to_writer(&mut out, answer)?;
            out.write_all(b"\n")?;
        }
        QueryResults::Solutions(solutions) => {
            let mut writer = serializer.serialize_solutions_to_writer(&mut out, solutions.variables().to_vec())?;
            for solution in solutions {
                let solution = solution.map_err(failure)?;
                let mut row = Vec::with_capacity(solution.len());
                for (variable, term) in &solution {
                    let replacement =
                        if let Term::Literal(literal) = term { format.replacement(literal)? } else { None };
                    row.push((variable, term, replacement));
                }
                writer.serialize(
                    row.iter().map(|(variable, term, replacement)| (*variable, replacement.as_ref().unwrap_or(term))),
                )?;
            }
            writer.finish()?;
            if matches!(format, ResultFormat::Json | ResultFormat::Xml) {
                out.write_all(b"\n")?;
            }
        }
        QueryResults::Graph(_) => return Err(Error::usage("the query gives a graph, and not a table")),
    }
    Ok(out.flush()?)
}

/// For the results of `CONSTRUCT` or `DESCRIBE`. Each triple is written once.
pub fn write_graph(
    triples: QueryTripleIter,
    format: Format,
    prefixes: &[Prefix],
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let mut output = to_stream(out, format, prefixes)?;
    let mut block = Block::new(output.syntax());
    let mut writer = GraphWriter::new(Deduplicator::new(MEMORY_FOR_REPEATS, 0, std::env::temp_dir()), &mut *output);
    let mut flush = |block: &mut Block| -> io::Result<()> {
        writer.deduplicator.deduplicate(block)?;
        writer.printer.print(block).map(|()| block.clear())
    };
    for triple in triples {
        let triple = triple.map_err(failure)?;
        block.add_quad(triple.as_ref().in_graph(GraphNameRef::DefaultGraph), prefixes).map_err(Error::failed)?;
        if block.bytes().len() >= BLOCK_BYTES {
            flush(&mut block)?;
        }
    }
    flush(&mut block)?;
    Ok(writer.finish(1).map(drop)?)
}
