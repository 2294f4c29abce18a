//! Functions with regular expressions.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use fancy_regex::Regex;
use foldhash::HashMap;

use super::call::{Call, Function, part_of};
use crate::characters::words;
use crate::error::{Evaluated, EvaluationError, fail};
use crate::regex_syntax::{Replacement, Word, replacement_parts, translate};
use crate::value::{Atomic, Item};

/// Patterns can come from the data, so there may be any number of them.
const MAX_KEPT: usize = 256;

pub static FUNCTIONS: &[Function] = &[
    Function::boolean("matches", 2..=3, |call| {
        compiled(&call.text(1)?, &call.text(2)?)?.regex.is_match(&*call.text(0)?).map_err(gave_up)
    }),
    Function::string("replace", 3..=4, replace),
    Function::sequence("tokenize", 1..=3, tokenize),
];

struct Pattern {
    flags: String,
    regex: Regex,
    matches_empty: bool,
}

thread_local! {
    /// Each thread compiles its own, because threads that share one wait for its scratch space.
    static COMPILED: RefCell<HashMap<String, Vec<Rc<Pattern>>>> = RefCell::default();
}

/// Finds the fault in a call's pattern before any data is read. `literals` has the arguments that are plain strings.
pub fn check_pattern(function: &Function, literals: &[Option<&str>]) -> Evaluated<()> {
    match (function.name, literals) {
        ("matches", [_, Some(pattern)]) => compiled(pattern, "").map(drop),
        ("matches", [_, Some(pattern), Some(flags)]) => compiled(pattern, flags).map(drop),
        ("tokenize", [_, Some(pattern)]) | ("replace", [_, Some(pattern), _]) => separator(pattern, "").map(drop),
        ("tokenize", [_, Some(pattern), Some(flags)]) | ("replace", [_, Some(pattern), _, Some(flags)]) => {
            separator(pattern, flags).map(drop)
        }
        _ => Ok(()),
    }
}

fn gave_up(error: fancy_regex::Error) -> EvaluationError {
    EvaluationError::new(format_args!("a pattern is past the limit on its work: {error}"))
}

fn compiled(pattern: &str, flags: &str) -> Evaluated<Rc<Pattern>> {
    COMPILED.with_borrow_mut(|known| {
        // `==` calls memcmp, which on some processors is very slow for the pointer of an empty text.
        let has_flags = |found: &&Rc<Pattern>| found.flags.bytes().eq(flags.bytes());
        if let Some(found) = known.get(pattern).and_then(|all| all.iter().find(has_flags)) {
            return Ok(found.clone());
        }
        let regex = Regex::new(&translate(pattern, flags, Word::XPath)?)
            .map_err(|error| EvaluationError::new(format_args!("`{pattern}` is not a regular expression: {error}")))?;
        let matches_empty = regex.is_match("").map_err(gave_up)?;
        let new = Rc::new(Pattern { flags: flags.to_owned(), regex, matches_empty });
        if known.len() >= MAX_KEPT {
            known.clear();
        }
        known.entry(pattern.to_owned()).or_default().push(new.clone());
        Ok(new)
    })
}

/// A pattern at whose matches a text is taken apart.
fn separator(pattern: &str, flags: &str) -> Evaluated<Rc<Pattern>> {
    let found = compiled(pattern, flags)?;
    if found.matches_empty {
        fail!("the pattern `{pattern}` matches the empty text, so it would match everywhere");
    }
    Ok(found)
}

fn replace<'a>(call: &Call<'_, 'a>) -> Evaluated<Cow<'a, str>> {
    let (text, replacement, flags) = (call.text(0)?, call.text(2)?, call.text(3)?);
    let regex = &separator(&call.text(1)?, &flags)?.regex;
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    let mut keep_up_to = |found: std::ops::Range<usize>, result: &mut String| {
        result.push_str(&text[std::mem::replace(&mut done, found.end)..found.start]);
    };
    if flags.contains('q') || !replacement.contains(['$', '\\']) {
        // Finding the groups of a match takes several times as long as finding the match.
        for found in regex.find_iter(&*text) {
            keep_up_to(found.map_err(gave_up)?.range(), &mut result);
            call.append(&mut result, &replacement)?;
        }
    } else {
        let parts = replacement_parts(&replacement, regex.captures_len() - 1)?;
        for groups in regex.captures_iter(&*text) {
            let groups = groups.map_err(gave_up)?;
            groups.get(0).into_iter().for_each(|found| keep_up_to(found.range(), &mut result));
            parts.iter().try_for_each(|part| match *part {
                Replacement::Literal(literal) => call.append(&mut result, literal),
                Replacement::Group(number) => call.append(&mut result, groups.get(number).map_or("", |g| g.as_str())),
            })?;
        }
    }
    keep_up_to(text.len()..text.len(), &mut result);
    Ok(result.into())
}

fn tokenize<'a>(call: &Call<'_, 'a>, results: &mut Vec<Item<'a>>) -> Evaluated<()> {
    let text = call.text(0)?;
    let mut give =
        |start: usize, end: usize| call.give(results, Atomic::String(part_of(&text, |all| &all[start..end])));
    if call.arity() == 1 {
        return words(&text).try_for_each(|word| {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            give(start, start + word.len())
        });
    }
    let (pattern, mut done) = (separator(&call.text(1)?, &call.text(2)?)?, 0);
    for found in pattern.regex.find_iter(&*text) {
        let found = found.map_err(gave_up)?;
        give(std::mem::replace(&mut done, found.end()), found.start())?;
    }
    if text.is_empty() { Ok(()) } else { give(done, text.len()) }
}
