//! `REGEX` and `REPLACE`.
//!
//! spareval's own match nothing if a pattern as small as `\w{1,20}` passes their limit on size, and read a pattern and
//! a replacement such as `$1_a` as Rust does, not as XPath does.

use std::cell::RefCell;
use std::rc::Rc;

use ehri_kg_io::{Error, Result, excerpt};
use ehri_kg_xml::regex_syntax::{Replacement, Word, replacement_parts, translate};
use foldhash::HashMap;
use oxrdf::{Literal, NamedNodeRef, Term};
use regex::bytes::{Captures, Regex, RegexBuilder};
use spareval::QueryEvaluator;

use crate::functions::is_text;

pub const REGEX: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:regex");
pub const REPLACE: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:replace");

/// Room for `\w{1,1000}`.
const LARGEST_COMPILED: usize = 64 << 20;
/// Patterns can come from the data, so there may be any number of them.
const MOST_KEPT: usize = 64;

/// The flags of each use of a pattern, with what they compile to.
type Uses = Vec<(String, Option<Rc<Regex>>)>;

thread_local! {
    static COMPILED: RefCell<HashMap<String, Uses>> = RefCell::default();
}

/// A regular expression of XPath with its flags. It is matched in linear time, so it can have no look-around and no
/// back-reference.
pub fn compile_pattern(pattern: &str, flags: &str) -> Result<Regex> {
    let refuse = |cause: &str| Error::Usage(format!("the pattern {} cannot be used: {cause}", excerpt(pattern)));
    let source = translate(pattern, flags, Word::Common).map_err(|cause| refuse(&cause.to_string()))?;
    RegexBuilder::new(&source).size_limit(LARGEST_COMPILED).build().map_err(|error| match error {
        // The lines before the last show the translated pattern, which the user has never seen.
        regex::Error::Syntax(text) => refuse(text.rsplit("error: ").next().unwrap_or_default()),
        _ => refuse("it repeats too much; write `+` for a count such as `{1,5000}`, and check the length apart"),
    })
}

pub fn add_pattern_functions(evaluator: QueryEvaluator) -> QueryEvaluator {
    evaluator
        .with_custom_function(REGEX.into_owned(), |arguments| {
            let regex = compiled(arguments.get(1)?, arguments.get(2))?;
            Some(Literal::from(regex.is_match(text(&arguments[0])?.value().as_bytes())).into())
        })
        .with_custom_function(REPLACE.into_owned(), replace)
}

fn text(term: &Term) -> Option<&Literal> {
    if let Term::Literal(literal) = term { Some(literal).filter(|it| is_text(it)) } else { None }
}

fn untagged(term: &Term) -> Option<&str> {
    text(term).filter(|it| it.language().is_none()).map(Literal::value)
}

fn compiled(pattern: &Term, flags: Option<&Term>) -> Option<Rc<Regex>> {
    let (pattern, flags) = (untagged(pattern)?, flags.map_or(Some(""), untagged)?);
    COMPILED.with_borrow_mut(|known| {
        if let Some((_, regex)) = known.get(pattern).into_iter().flatten().find(|(it, _)| it.bytes().eq(flags.bytes()))
        {
            return regex.clone();
        }
        if known.len() >= MOST_KEPT {
            known.clear();
        }
        let regex = compile_pattern(pattern, flags).ok().map(Rc::new);
        known.entry(pattern.into()).or_default().push((flags.into(), regex.clone()));
        regex
    })
}

fn replace(arguments: &[Term]) -> Option<Term> {
    let [subject, pattern, replacement, flags @ ..] = arguments else { return None };
    let (subject, regex, replacement) = (text(subject)?, compiled(pattern, flags.first())?, untagged(replacement)?);
    let parts = match flags.first().and_then(untagged).is_some_and(|flags| flags.contains('q')) {
        true => vec![Replacement::Literal(replacement)],
        false => replacement_parts(replacement, regex.captures_len() - 1).ok()?,
    };
    let replaced = regex.replace_all(subject.value().as_bytes(), |groups: &Captures| {
        let mut filled = Vec::new();
        for part in &parts {
            match *part {
                Replacement::Literal(literal) => filled.extend(literal.as_bytes()),
                Replacement::Group(number) => filled.extend(groups.get(number).map_or(&[][..], |it| it.as_bytes())),
            }
        }
        filled
    });
    let replaced = String::from_utf8(replaced.into_owned()).ok()?;
    Some(Term::Literal(match subject.language() {
        Some(tag) => Literal::new_language_tagged_literal_unchecked(replaced, tag),
        None => replaced.into(),
    }))
}
