//! The words of a text in any script, without the differences that people ignore when they look for one.
//!
//! ```
//! let mut words = String::new();
//! ehri_kg_words::fold("Łódź,  Straße", &mut words);
//! assert_eq!(words, "lodz strasse");
//! ```

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Marks that writers add or leave out. Others, such as Indic vowel signs and Japanese voicing, make another word.
fn is_optional_mark(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36F}' | '\u{1AB0}'..='\u{1AFF}' | '\u{1DC0}'..='\u{1DFF}' | '\u{20D0}'..='\u{20FF}')
        || matches!(c, '\u{591}'..='\u{5C7}' | '\u{64B}'..='\u{65F}' | '\u{670}' | '\u{FE00}'..='\u{FE2F}')
            && is_combining_mark(c)
        // A soft hyphen, joiners, the Arabic stretch, and the apostrophes of transliteration.
        || matches!(c, '\u{AD}' | '\u{200C}' | '\u{200D}' | '\u{640}' | '\u{2B9}'..='\u{2BF}')
}

/// Letters that Unicode does not take apart.
fn plain_letters(c: char) -> Option<&'static str> {
    Some(match c {
        'ß' => "ss",
        'æ' => "ae",
        'œ' => "oe",
        'þ' => "th",
        'ø' => "o",
        'ł' => "l",
        'đ' | 'ð' => "d",
        'ħ' => "h",
        'ı' => "i",
        'ς' => "σ",
        _ => return None,
    })
}

/// Replaces `words` with those of `text`: in lower case, without accents, and with one space between them.
pub fn fold(text: &str, words: &mut String) {
    words.clear();
    if text.is_ascii() {
        push_words(text.bytes().map(|byte| byte.to_ascii_lowercase().into()), words);
    } else {
        let letters = text.chars().filter(|c| !matches!(c, '™' | '℠')).nfkd().flat_map(char::to_lowercase);
        push_words(letters, words);
    }
    words.truncate(words.trim_end().len());
}

fn push_words(letters: impl Iterator<Item = char>, words: &mut String) {
    let mut letters = letters.peekable();
    while let Some(c) = letters.next() {
        let is_in_word = !words.is_empty() && !words.ends_with(' ');
        match c {
            'a'..='z' | '0'..='9' => words.push(c),
            // C, C++ and C# are three things.
            '+' | '#' if is_in_word && letters.peek().is_none_or(|next| !next.is_alphanumeric()) => words.push(c),
            // Й is a letter of its own.
            '\u{306}' if words.ends_with('и') => words.push(c),
            _ if is_optional_mark(c) => {}
            _ if c.is_alphanumeric() || !c.is_ascii() && is_combining_mark(c) => match plain_letters(c) {
                Some(plain) => words.push_str(plain),
                None => words.push(c),
            },
            _ if is_in_word => words.push(' '),
            _ => {}
        }
    }
}

/// Whether the character is of a script that has no spaces between words: Chinese, Japanese, Thai, Lao, Burmese or Khmer.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' | '\u{3040}'..='\u{30FF}')
        || matches!(c, '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{FF66}'..='\u{FF9F}' | '\u{20000}'..='\u{3FFFF}')
}

/// Where the words are. In a script that has no spaces, each character counts as a word.
///
/// ```
/// let text = "Re\u{301}sistance, 1942 上海";
/// let words: Vec<_> = ehri_kg_words::split(text).map(|range| &text[range]).collect();
/// assert_eq!(words, ["Re\u{301}sistance", "1942", "上", "海"]);
/// ```
pub fn split(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_mark = |c: char| !c.is_ascii() && (is_combining_mark(c) || is_optional_mark(c));
    let mut characters = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, first) = characters.find(|(_, c)| c.is_alphanumeric())?;
        let goes_on = |c: char| is_mark(c) || c.is_alphanumeric() && !is_unspaced(c) && !is_unspaced(first);
        while characters.next_if(|(_, c)| goes_on(*c)).is_some() {}
        Some(start..characters.peek().map_or(text.len(), |(end, _)| *end))
    })
}
