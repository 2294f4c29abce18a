//! Says where and why a query does not parse.
//!
//! The parser's own message is of little use. It tests for a keyword by reading as many characters as the keyword
//! has, so it reports a place some way past the fault, and expects whichever keyword is the longest.

use std::ops::Range;

use ehri_kg_io::{excerpt, suggest};
use spargebra::{SparqlParser, SparqlSyntaxError};

use crate::tokens::tokens;

/// Longer than any keyword. With this between the tokens, the parser's place lies just after the one at fault.
const PADDING: &str = "                    ";
const BRACKETS: [&str; 6] = ["{", "}", "(", ")", "[", "]"];
const AGGREGATES: [&str; 7] = ["COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT"];

/// The cause, and the part of `query` to mark. `prefixes` are those that `parser` knows.
pub fn explain(
    query: &str,
    error: &SparqlSyntaxError,
    parser: SparqlParser,
    prefixes: &[&str],
) -> (String, Option<Range<usize>>) {
    let (message, ranges) = (error.to_string(), tokens(query).collect::<Vec<_>>());
    if message.contains("The SELECT contains a variable that is unbound") {
        return ("with GROUP BY or an aggregate, it can select only variables that it groups by".into(), None);
    }
    let Some((_, expected)) = split(&message) else { return (message, None) };
    // A rule that the grammar cannot express is given as a sentence among the tokens that were expected.
    let is_sentence = |item: &&str| item.starts_with(char::is_uppercase) && item.matches(' ').count() > 2;
    if let Some(sentence) = expected.split(", ").find(is_sentence) {
        return (sentence.into(), None);
    }
    let words: Vec<_> = ranges.iter().map(|range| &query[range.clone()]).collect();
    match faulty_token(query, &ranges, parser) {
        Some(at) => (describe(&words, at, prefixes), Some(ranges[at].clone())),
        None => ("it ends too early; a bracket or a quote may be left open".into(), ranges.last().cloned()),
    }
}

/// The column and what was expected, from a message of the form `error at 1:9: expected one of "a", ['b']`.
fn split(message: &str) -> Option<(usize, &str)> {
    let (place, expected) = message.strip_prefix("error at ")?.split_once(": expected ")?;
    Some((place.split_once(':')?.1.parse().ok()?, expected.trim_start_matches("one of ")))
}

/// The position of the first token that cannot follow those before it. `None` if the query breaks off.
fn faulty_token(query: &str, ranges: &[Range<usize>], parser: SparqlParser) -> Option<usize> {
    let (mut padded, mut columns, mut column) = (String::new(), Vec::new(), 1);
    for (at, range) in ranges.iter().enumerate() {
        let word = &query[range.clone()];
        let is_last_of_run = ranges.get(at + 1).is_none_or(|next| {
            next.start > range.end || BRACKETS.contains(&word) || BRACKETS.contains(&&query[next.clone()])
        });
        let text = word.replace('\n', " ") + if is_last_of_run { PADDING } else { "" };
        columns.push(column);
        column += text.chars().count();
        padded += &text;
    }
    let fault = split(&parser.parse_query(&padded).err()?.to_string())
        .map(|(fault, _)| fault)
        .filter(|fault| *fault < column)?;
    columns.partition_point(|start| *start <= fault).checked_sub(1)
}

fn describe(words: &[&str], at: usize, prefixes: &[&str]) -> String {
    let has = |keyword: &str| words[..at].iter().any(|word| word.eq_ignore_ascii_case(keyword));
    let declarations = words.windows(2).filter(|pair| pair[0].eq_ignore_ascii_case("PREFIX"));
    let known: Vec<_> =
        declarations.map(|pair| pair[1].trim_end_matches(':')).chain(prefixes.iter().copied()).collect();
    let word = words[at];
    match word.split_once(':').filter(|_| !word.starts_with(['<', '"', '\'', '_', '?', '$'])) {
        Some((name, _)) if !known.contains(&name) => {
            return format!("the prefix `{name}` is not declared{}", suggest(name, known));
        }
        _ => {}
    }
    let hint = match word {
        "}" if has("BIND") => "; or a BIND before it names a variable that already has a value",
        "/" | "%" => "; an IRI with this character must be written whole, between < and >",
        _ if word.starts_with('<') && !word.contains(':') && word.len() > 1 => "; a relative IRI needs a BASE",
        _ if AGGREGATES.contains(&word.to_uppercase().as_str()) => "; an aggregate is selected as in (COUNT(*) AS ?n)",
        _ if word.starts_with(['?', '$']) && has("{") && words[at..].contains(&"}") => {
            "; a full stop or a keyword may be missing before it"
        }
        _ => "",
    };
    format!("{} is not expected here{hint}", excerpt(word))
}
