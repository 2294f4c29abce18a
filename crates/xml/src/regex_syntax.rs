//! [XPath's regular expressions](https://www.w3.org/TR/xpath-functions-31/#regex-syntax), which SPARQL, SHACL and ShEx
//! use too.

use crate::error::{Evaluated, fail};

/// What `\w` stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Word {
    /// Anything but punctuation, spaces and control characters. So it takes `$`, and not `_`.
    XPath,
    /// Letters, digits and `_`, as in most tools for RDF.
    Common,
}

/// Gives a pattern with its flags in the syntax of the `regex` and `fancy-regex` crates.
pub fn translate(pattern: &str, flags: &str, word: Word) -> Evaluated<String> {
    if let Some(flag) = flags.chars().find(|flag| !"smixq".contains(*flag)) {
        fail!("`{flag}` is not among the flags s, m, i, x and q");
    }
    let mut result: String = flags.matches(['s', 'm', 'i']).map(|flag| format!("(?{flag})")).collect();
    if flags.contains('q') {
        return Ok(result + &fancy_regex::escape(pattern));
    }
    let (mut characters, mut class_depth) = (pattern.chars().peekable(), 0_usize);
    while let Some(c) = characters.next() {
        match c {
            '\\' => match characters.next() {
                Some('p' | 'P') if characters.clone().take(3).eq("{Is".chars()) => {
                    fail!(
                        "Unicode blocks such as `\\p{{IsGreek}}` are not supported; name a script, as in `\\p{{Greek}}`"
                    )
                }
                Some(escaped) => match class_escape(escaped, word) {
                    Some(class) => result.push_str(class),
                    None => result.extend(['\\', escaped]),
                },
                None => result.push('\\'),
            },
            '.' if class_depth == 0 && !flags.contains('s') => result.push_str(r"[^\n\r]"),
            ' ' | '\t' | '\n' | '\r' if class_depth == 0 && flags.contains('x') => {}
            // A class of POSIX, such as `[:alpha:]`, is no part of XPath, but other tools take it.
            '[' if class_depth > 0 && characters.peek() == Some(&':') && !result.ends_with("]--") => {
                result.push('[');
                result.extend(characters.by_ref().take_while(|c| *c != ']').chain([']']));
            }
            // XPath subtracts one class from another with `-[`. Rust does so with `--[`, and before it negates.
            '[' => {
                class_depth += 1;
                result.push_str("[[");
            }
            '-' if class_depth > 0 && characters.peek() == Some(&'[') => result.push_str("]--"),
            ']' if class_depth > 0 => {
                class_depth -= 1;
                let ends_subtraction = class_depth > 0 && characters.next_if_eq(&']').is_some();
                class_depth -= usize::from(ends_subtraction);
                result.push_str(if ends_subtraction { "]]]" } else { "]]" });
            }
            '&' | '~' if class_depth > 0 => result.extend(['\\', c]),
            _ => result.push(c),
        }
    }
    Ok(result)
}

/// The escapes that stand for other characters in XPath than in Rust.
fn class_escape(letter: char, word: Word) -> Option<&'static str> {
    Some(match letter {
        's' => r"[ \t\n\r]",
        'S' => r"[^ \t\n\r]",
        'w' if word == Word::XPath => r"[^\p{P}\p{Z}\p{C}]",
        'W' if word == Word::XPath => r"[\p{P}\p{Z}\p{C}]",
        'i' => r"[\p{L}_:]",
        'I' => r"[^\p{L}_:]",
        'c' => r"[\p{L}\p{M}\p{Nd}._:\-]",
        'C' => r"[^\p{L}\p{M}\p{Nd}._:\-]",
        _ => return None,
    })
}

pub enum Replacement<'r> {
    Literal(&'r str),
    Group(usize),
}

/// Takes apart a replacement such as `$2, $1`, for a pattern with this many groups.
pub fn replacement_parts(mut rest: &str, groups: usize) -> Evaluated<Vec<Replacement<'_>>> {
    let mut parts = Vec::new();
    while let Some(at) = rest.find(['$', '\\']) {
        parts.push(Replacement::Literal(&rest[..at]));
        let (part, len) = match rest.as_bytes()[at..] {
            [b'\\', b'\\' | b'$', ..] => (Replacement::Literal(&rest[at + 1..at + 2]), 1),
            [b'$', b'0'..=b'9', ..] => {
                // Further digits belong to the number for as long as it names a group.
                let digits = rest[at + 1..].bytes().take_while(u8::is_ascii_digit).count();
                let number = |len: usize| rest[at + 1..][..len].parse().unwrap_or(usize::MAX);
                let len = (2..=digits).take_while(|&len| number(len) <= groups).last().unwrap_or(1);
                (Replacement::Group(number(len)), len)
            }
            _ => fail!("in a replacement, write a dollar sign as `\\$` and a backslash as `\\\\`"),
        };
        parts.push(part);
        rest = &rest[at + 1 + len..];
    }
    parts.push(Replacement::Literal(rest));
    Ok(parts)
}
