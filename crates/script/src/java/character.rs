//! `java.lang.Character`.

use rhai::Engine;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use super::text::character;

pub fn register(engine: &mut Engine) {
    let test = |test: fn(char) -> bool| move |unit: i64| character(unit).is_some_and(test);
    let change = |change: fn(char) -> char| move |unit: i64| character(unit).map_or(unit, |c| change(c) as i64);
    engine
        .register_fn("is_digit", test(is_digit))
        .register_fn("is_letter", test(is_letter))
        .register_fn("is_letter_or_digit", test(|c| is_letter(c) || is_digit(c)))
        .register_fn("is_whitespace", test(is_whitespace))
        .register_fn("is_upper", test(char::is_uppercase))
        .register_fn("is_lower", test(char::is_lowercase))
        .register_fn("char_upper", change(upper))
        .register_fn("char_lower", change(lower));
}

fn is_digit(c: char) -> bool {
    c.general_category() == GeneralCategory::DecimalNumber
}

fn is_letter(c: char) -> bool {
    c.general_category_group() == GeneralCategoryGroup::Letter
}

/// The value of a decimal digit of any script. Unicode lays each set out from zero to nine.
pub fn digit(c: char) -> Option<u32> {
    let run = ('\0'..=c).rev().take_while(|&c| is_digit(c)).count() as u32;
    (run > 0 && c.len_utf16() == 1).then(|| (run - 1) % 10)
}

/// Unlike Unicode, Java leaves out the no-break spaces and takes in the ASCII separators.
pub fn is_whitespace(c: char) -> bool {
    match c {
        '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}' => false,
        '\u{1c}'..='\u{1f}' => true,
        _ => c.is_whitespace(),
    }
}

/// One character for one, so `ß` stays as it is.
pub fn upper(c: char) -> char {
    let mut upper = c.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(c) } else { c }
}

pub fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}
