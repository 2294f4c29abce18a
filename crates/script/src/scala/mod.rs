//! Translates a pure subset of Scala into Rhai, and refuses the rest.
//!
//! `parse` builds a syntax tree. `translator` then gives each expression a type and writes its
//! Rhai in one pass, because the type decides what `+`, `==` or `.length` mean.

mod ast;
mod call;
mod code;
mod control;
mod imports;
mod literal;
mod methods;
mod operator;
mod parse;
mod translator;
mod types;

pub use code::source_line;

use crate::error::{CompileError, abridge};
use crate::limits;
use crate::machine::Machine;
use crate::program::{Language, Program};

/// Why the source is refused, at a byte offset.
struct Refusal {
    at: usize,
    reason: String,
}

type Checked<T> = Result<T, Refusal>;

fn refuse<T>(at: usize, reason: impl Into<String>) -> Checked<T> {
    Err(Refusal { at, reason: reason.into() })
}

fn unsupported<T>(at: usize, what: impl std::fmt::Display) -> Checked<T> {
    refuse(at, format!("{what} is outside the supported subset of Scala"))
}

fn check_nesting(at: usize, depth: usize) -> Checked<()> {
    if depth > limits::SCALA_NESTING {
        return unsupported(at, format!("nesting more than {} levels deep", limits::SCALA_NESTING));
    }
    Ok(())
}

pub fn translate(source: &str) -> Result<Program, CompileError> {
    let (rhai, entries) = parse::class(source)
        .and_then(|class| translator::translate(source, &class))
        .map_err(|refusal| locate(source, refusal))?;
    Machine::load(Language::Scala, &rhai).map_err(|error| CompileError {
        line: source_line(&rhai, error.line).unwrap_or(1),
        column: 1,
        message: with_advice(format!("cannot translate this Scala ({})", error.message)),
    })?;
    Ok(Program { language: Language::Scala, rhai, entries })
}

fn locate(source: &str, refusal: Refusal) -> CompileError {
    let (line, column) = pest::Position::new(source, refusal.at).map_or((1, 1), |at| at.line_col());
    CompileError { line, column, message: with_advice(refusal.reason) }
}

fn with_advice(reason: String) -> String {
    format!("{}; you can write this function in Rhai instead (`FUNCTIONS f <rhai: file.rhai>`)", abridge(reason))
}
