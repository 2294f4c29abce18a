//! Shows a hit in its context.

use std::ops::Range;

use ehri_kg_browse::{Browser, Languages};
use ehri_kg_graph::Id;

use crate::Phrases;
use crate::documents::contents;
use crate::words::for_each_word;

/// How many bytes are shown before the first word that was found, and in all.
const BEFORE: usize = 80;
const LENGTH: usize = 260;

/// A part of a literal, with the words that were searched for marked.
pub struct Excerpt<'g> {
    /// Each with whether it is marked.
    pub pieces: Vec<(&'g str, bool)>,
    pub language: Option<&'g str>,
    pub is_cut_before: bool,
    pub is_cut_after: bool,
}

/// Where the phrases are in `text`, and how many of them are there.
fn occurrences(text: &str, phrases: &Phrases) -> (Vec<Range<usize>>, usize) {
    // For each phrase, its partial matches that end at the last word: the number of their words, and their start.
    let mut partial: Vec<Vec<(usize, usize)>> = vec![Vec::new(); phrases.0.len()];
    let (mut marks, mut is_found) = (Vec::new(), vec![false; phrases.0.len()]);
    for_each_word(text, |word, range| {
        for ((phrase, partial), is_found) in phrases.0.iter().zip(&mut partial).zip(&mut is_found) {
            partial.push((0, range.start));
            partial.retain_mut(|(matched, start)| {
                let (wanted, is_last) = (&phrase.words[*matched], *matched + 1 == phrase.words.len());
                let fits = if is_last && phrase.is_open { word.starts_with(wanted) } else { word == wanted };
                if fits && is_last {
                    marks.push(*start..range.end);
                    *is_found = true;
                }
                *matched += 1;
                fits && !is_last
            });
        }
    });
    marks.sort_by_key(|mark| mark.start);
    (marks, is_found.into_iter().filter(|is_found| *is_found).count())
}

impl<'g> Excerpt<'g> {
    /// The start of a text, or the part around the first of the phrases.
    pub fn new(text: &'g str, language: Option<&'g str>, phrases: &Phrases) -> Self {
        let (marks, _) = occurrences(text, phrases);
        let first = marks
            .first()
            .filter(|first| first.end > LENGTH - BEFORE && text.len() > LENGTH)
            .map_or(0, |first| first.start);
        let mut start = text.ceil_char_boundary(first.saturating_sub(BEFORE));
        if start > 0 {
            start += text[start..first].find(' ').map_or(0, |space| space + 1);
        }
        let mut end = text.floor_char_boundary(start + LENGTH);
        if end < text.len() {
            end = text[start..end].rfind(' ').map(|space| start + space).filter(|space| *space > first).unwrap_or(end);
        }
        let (mut pieces, mut done) = (Vec::new(), start);
        for mark in marks {
            let (from, to) = (mark.start.clamp(done, end), mark.end.clamp(done, end));
            pieces.extend([(&text[done..from], false), (&text[from..to], true)]);
            done = to;
        }
        pieces.push((&text[done..end], false));
        pieces.retain(|(piece, _)| !piece.is_empty());
        Self { pieces, language, is_cut_before: start > 0, is_cut_after: end < text.len() }
    }

    /// What to show under the name of a hit: the text that has most of the phrases, or else the resource's summary.
    /// It comes with its property.
    pub fn of_hit(
        browser: &'g Browser,
        resource: Id,
        phrases: &Phrases,
        languages: &Languages,
    ) -> Option<(Option<Id>, Self)> {
        let heading = browser.name(resource, languages);
        let found = |literal: Id| occurrences(browser.graph.text(literal), phrases).1;
        let others = contents(browser, resource).0.into_iter().filter(|literal| Some(literal.id) != heading);
        let scored = others.map(|literal| (found(literal.id), literal)).filter(|(found, _)| *found > 0);
        let best =
            scored.min_by_key(|(found, literal)| (usize::MAX - found, languages.rank(browser.language(literal.id))));
        let (property, literal) = match best {
            Some((_, literal)) => (Some(literal.property), literal.id),
            None => (None, browser.summary(resource, languages)?),
        };
        Some((property, Self::new(browser.graph.text(literal), browser.language(literal), phrases)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str, query: &str) -> String {
        let excerpt = Excerpt::new(text, None, &Phrases::parse(query));
        let pieces = excerpt
            .pieces
            .iter()
            .map(|(piece, is_marked)| if *is_marked { format!("[{piece}]") } else { piece.to_string() });
        ["", "…"][usize::from(excerpt.is_cut_before)].to_owned()
            + &pieces.collect::<String>()
            + ["", "…"][usize::from(excerpt.is_cut_after)]
    }

    #[test]
    fn words_are_marked_as_they_are_written() {
        assert_eq!(shown("Photos of ŁÓDŹ, of old", "lodz phot* \"of old\""), "[Photos] of [ŁÓDŹ], [of old]");
        assert_eq!(shown("从上海到海上", "上海"), "从[上海]到海上");
    }

    #[test]
    fn a_long_text_is_cut_between_words_around_the_hit() {
        let text = shown(&format!("{0}מכתב {0}", "שלום ".repeat(200)), "מכתב");
        assert!(
            text.starts_with("…שלום ") && text.contains("[מכתב]") && text.ends_with(" שלום…") && text.len() < 300,
            "{text}"
        );
    }
}
