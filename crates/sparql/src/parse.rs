//! From the text of a query to its algebra.

use std::ops::Range;
use std::sync::Arc;

use ehri_kg_io::{Diagnostic, Error, File, MappingError, Place, Result, Severity};
use ehri_kg_rdf::{Prefix, with_standard_prefixes};
use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::{Query, SparqlParser};

use crate::algebra::{Part, parts_of_query, selected_variables};
use crate::patterns::compile_pattern;
use crate::syntax_error::explain;
use crate::tokens::tokens;

const DEEPEST_NESTING: usize = 64;
/// Each pattern or operator in a row makes the algebra one level deeper.
const MOST_PARTS: usize = 500;

pub fn parse(file: &File, base_iri: Option<&str>, prefixes: &[Prefix]) -> Result<Query> {
    check_size(file)?;
    let prefixes = with_standard_prefixes(prefixes);
    let known: Vec<_> =
        prefixes.iter().map(|prefix| (prefix.name().trim_end_matches(':'), prefix.namespace())).collect();
    let mut parser = SparqlParser::new();
    for (name, namespace) in &known {
        parser = parser.with_prefix(*name, *namespace).map_err(Error::usage)?;
    }
    if let Some(base_iri) = base_iri {
        parser = parser.with_base_iri(base_iri).map_err(Error::usage)?;
    }
    let mut query = parser.clone().parse_query(&with_all_flags(&file.content)).map_err(|error| {
        if parser.clone().parse_update(&file.content).is_ok_and(|update| !update.operations.is_empty()) {
            return Error::usage("this is an update, and the graph can only be read");
        }
        let known: Vec<_> = known.iter().map(|(name, _)| *name).collect();
        let (cause, range) = explain(&file.content, &error, parser, &known);
        at(file, range, format!("the query is not valid SPARQL: {cause}"))
    })?;
    let pattern = parts_of_query(&mut query).0;
    check_regular_expressions(pattern)?;
    order_columns(pattern, &file.content);
    Ok(query)
}

/// SPARQL takes a pattern that cannot be compiled for one that matches nothing, which would look like an answer.
fn check_regular_expressions(pattern: &mut GraphPattern) -> Result<()> {
    let mut outcome = Ok(());
    Part::Pattern(pattern).walk(&mut |part| {
        let (pattern, flags) = match part {
            Part::Expression(Expression::FunctionCall(Function::Regex, arguments)) => (&arguments[1], arguments.get(2)),
            Part::Expression(Expression::FunctionCall(Function::Replace, arguments)) => {
                (&arguments[1], arguments.get(3))
            }
            _ => return,
        };
        let flags = match flags {
            Some(Expression::Literal(flags)) => flags.value(),
            _ => "",
        };
        if let (Expression::Literal(pattern), Ok(())) = (pattern, &outcome) {
            outcome = compile_pattern(pattern.value(), flags).map(drop);
        }
    });
    outcome
}

/// Gives `SELECT *` its variables as they first come in the query. The parser sorts them by name.
fn order_columns(pattern: &mut GraphPattern, query: &str) {
    let words = || tokens(query).map(|range| &query[range]);
    let is_among = |word: &str, keywords: &[&str]| keywords.iter().any(|keyword| word.eq_ignore_ascii_case(keyword));
    let mut selected = words().skip_while(|word| !is_among(word, &["SELECT"])).skip(1);
    if selected.find(|word| !is_among(word, &["DISTINCT", "REDUCED"])) == Some("*")
        && let Some(variables) = selected_variables(pattern)
    {
        variables.sort_by_cached_key(|variable| {
            words().position(|word| word.strip_prefix(['?', '$']) == Some(variable.as_str()))
        });
    }
}

fn at(file: &File, range: Option<Range<usize>>, message: String) -> Error {
    let place = range.map(|range| Place { file: Arc::new(file.clone()), range });
    MappingError(vec![Diagnostic::new(Severity::Error, message, place)]).into()
}

/// Gives each `REPLACE` its optional fourth argument. The parser reads the other three again when it finds no fourth,
/// so that each `REPLACE` inside another would double its time.
fn with_all_flags(query: &str) -> String {
    let (mut completed, mut copied, mut previous) = (String::new(), 0, "");
    // For each open bracket, the number of commas so far if it is that of a `REPLACE`.
    let mut open: Vec<Option<usize>> = Vec::new();
    for range in tokens(query) {
        let word = &query[range.clone()];
        match word {
            "(" | "{" => open.push(previous.eq_ignore_ascii_case("REPLACE").then_some(0)),
            "," => open.last_mut().into_iter().flatten().for_each(|commas| *commas += 1),
            ")" | "}" if open.pop() == Some(Some(2)) => {
                completed += &query[std::mem::replace(&mut copied, range.start)..range.start];
                completed += r#","""#;
            }
            _ => {}
        }
        previous = word;
    }
    completed + &query[copied..]
}

fn check_size(file: &File) -> Result<()> {
    let (mut open, mut parts) = (Vec::new(), 0);
    for range in tokens(&file.content) {
        match &file.content[range.clone()] {
            bracket @ ("(" | "{" | "[") => open.push(bracket),
            ")" => drop(open.pop()),
            "}" | "]" => parts += usize::from(open.pop().is_some()),
            // A list in parentheses is flat, however long it is.
            "," if open.last() == Some(&"(") => {}
            "," | ";" | "." | "|" | "&" | "+" | "-" | "*" | "/" | "!" => parts += 1,
            word => parts += usize::from(["FILTER", "AS"].iter().any(|keyword| word.eq_ignore_ascii_case(keyword))),
        }
        if open.len() > DEEPEST_NESTING {
            return Err(at(file, Some(range), format!("the query nests brackets more than {DEEPEST_NESTING} deep")));
        }
        if parts > MOST_PARTS {
            let message =
                format!("the query has more than {MOST_PARTS} patterns and operators; put long lists in VALUES");
            return Err(at(file, Some(range), message));
        }
    }
    Ok(())
}
