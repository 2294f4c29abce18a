//! Splits a query into rough tokens, for what must be known of it before it parses, or when it does not.

use std::ops::Range;

/// The words, strings, IRIs and marks of punctuation. Comments are left out.
pub fn tokens(query: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        start = query.len() - query[start..].trim_start().len();
        while query[start..].starts_with('#') {
            start = query.len() - query[start..].trim_start_matches(|c| c != '\n' && c != '\r').trim_start().len();
        }
        let rest = &query[start..];
        let length = match rest.chars().next()? {
            '"' | '\'' => string_length(rest),
            '<' => iri_length(rest).unwrap_or(1),
            first => word_length(rest).max(first.len_utf8()),
        };
        start += length;
        Some(start - length..start)
    })
}

fn string_length(text: &str) -> usize {
    let quote = if text.starts_with("\"\"\"") || text.starts_with("'''") { &text[..3] } else { &text[..1] };
    let mut characters = text.char_indices().skip(quote.len());
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if text[at..].starts_with(quote) {
            return at + quote.len();
        }
    }
    text.len()
}

/// `None` if the `<` is a comparison.
fn iri_length(text: &str) -> Option<usize> {
    let end = text[1..].find(|c: char| c <= ' ' || "<>\"{}|^`".contains(c))? + 1;
    text[end..].starts_with('>').then_some(end + 1)
}

/// That of a keyword, a variable, a number or a prefixed name. Only the last may hold a hyphen or an escape.
fn word_length(text: &str) -> usize {
    let (mut end, mut has_colon, mut characters) = (0, false, text.char_indices());
    while let Some((at, character)) = characters.next() {
        has_colon |= character == ':';
        match character {
            '\\' if has_colon => end = characters.next().map_or(text.len(), |(at, escaped)| at + escaped.len_utf8()),
            '?' | '$' if at == 0 => end = 1,
            '-' if text.starts_with(char::is_alphabetic) => end = at + 1,
            '-' | '%' if has_colon => end = at + 1,
            '.' if at > 0 => {}
            _ if character.is_alphanumeric() || "_:".contains(character) => end = at + character.len_utf8(),
            _ => break,
        }
    }
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_iris_and_comments_hide_their_brackets() {
        let query = "ASK{ a:b-1.c\\# <x:(#> '(\\'', \"\"\"\"(\"\"\". # (\n FILTER(?é<1.5-?b) }";
        let found: Vec<_> = tokens(query).map(|range| &query[range]).collect();
        assert_eq!(found[..4], ["ASK", "{", "a:b-1.c\\#", "<x:(#>"]);
        assert_eq!(found[4..].join(" "), r#"'(\'' , """"(""" . FILTER ( ?é < 1.5 - ?b ) }"#);
    }
}
