//! The words of documents and of queries, as SQLite gets them.

use std::ops::Range;

/// Further words of a query are ignored.
const MOST_WORDS: usize = 32;
/// A shorter start matches so many words that finding them would be slow.
const SHORTEST_START: usize = 3;

/// Gives `take` each word of `text`, folded, with where it is.
pub fn for_each_word(text: &str, mut take: impl FnMut(&str, Range<usize>)) {
    let mut folded = String::new();
    for range in ehri_kg_words::split(text) {
        ehri_kg_words::fold(&text[range.clone()], &mut folded);
        // Folding can make several words of one, as of `½`, or none.
        folded.split(' ').filter(|word| !word.is_empty()).for_each(|word| take(word, range.clone()));
    }
}

/// Words that must be next to each other.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Phrase {
    pub words: Vec<String>,
    /// The last word is only the start of one.
    pub is_open: bool,
}

impl Phrase {
    fn in_fts5(&self) -> String {
        // Folded words have no quotes, so what a visitor types is never syntax.
        format!("\"{}\"{}", self.words.join(" "), if self.is_open { "*" } else { "" })
    }
}

/// What a visitor typed. Each word must occur; words in quotes must be together; `photo*` matches a word's start.
#[derive(Debug, Clone, PartialEq)]
pub struct Phrases(pub(crate) Vec<Phrase>);

impl Phrases {
    pub fn parse(query: &str) -> Self {
        // Hebrew writes a quotation mark inside abbreviations, so only one that starts a word opens a phrase.
        let (mut rest, mut phrases, mut room) = (query.trim_start(), Vec::new(), MOST_WORDS);
        while !rest.is_empty() {
            let (part, after) = match rest.strip_prefix(['"', '“', '„']) {
                Some(quoted) => quoted.split_once(['"', '”', '“']).unwrap_or((quoted, "")),
                None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
            };
            let mut words = Vec::new();
            for_each_word(part, |word, _| words.extend((words.len() < room).then(|| word.to_owned())));
            room -= words.len();
            if let Some(last) = words.last() {
                phrases.push(Phrase { is_open: part.ends_with('*') && last.chars().count() >= SHORTEST_START, words });
            }
            rest = after.trim_start();
        }
        Self(phrases)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Matches where each phrase is.
    pub(crate) fn each_in_fts5(&self) -> String {
        self.0.iter().map(Phrase::in_fts5).collect::<Vec<_>>().join(" AND ")
    }

    /// Matches where all are in a row.
    pub(crate) fn together_in_fts5(&self) -> String {
        self.0.iter().map(Phrase::in_fts5).collect::<Vec<_>>().join(" + ")
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|phrase| phrase.words.iter().map(String::as_str))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_typed_is_never_syntax() {
        let query = Phrases::parse(r#" Łódź "Ghetto (II)" NEAR(a:b) phot* x* ד"ר - "open"#);
        assert_eq!(
            query.each_in_fts5(),
            r#""lodz" AND "ghetto ii" AND "near a b" AND "phot"* AND "x" AND "ד ר" AND "open""#
        );
        assert!(Phrases::parse(" * \"\" ").is_empty());
    }
}
