//! What to call a resource, in the reader's language where the graph has it.

use std::borrow::Cow;

use ehri_kg_graph::{Id, Kind};
use ehri_kg_rdf::Prefix;

use crate::Browser;

/// A resource with more names than this for one property is called by one of the first.
const MOST_NAMES: usize = 500;

/// The languages that a reader prefers, the best first. English and then untagged text follow them.
#[derive(Debug, Clone, Default)]
pub struct Languages(Vec<String>);

impl Languages {
    pub fn new<'a>(tags: impl IntoIterator<Item = &'a str>) -> Self {
        Self(tags.into_iter().map(|tag| tag.to_ascii_lowercase().replace('_', "-")).collect())
    }

    /// With `first`, if there is one, before them.
    #[must_use]
    pub fn after(self, first: Option<&str>) -> Self {
        Self::new(first.into_iter().chain(self.0.iter().map(String::as_str)))
    }

    /// Lower is better. `de-at` suits a reader of `de`, and the other way round, nearly as well as the tag itself.
    pub fn rank(&self, tag: Option<&str>) -> usize {
        let primary = |tag| str::split(tag, '-').next();
        let wanted = self.0.iter().map(String::as_str).chain(["en"]);
        let ranks = wanted.enumerate().filter(|(_, wanted)| tag.is_some_and(|tag| primary(tag) == primary(wanted)));
        let best = ranks.map(|(at, wanted)| 2 * at + usize::from(tag != Some(wanted))).next();
        best.unwrap_or(2 * self.0.len() + 2 + usize::from(tag.is_some()))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Text<'g> {
    pub text: Cow<'g, str>,
    pub language: Option<&'g str>,
}

/// What follows the last `#`, `/` or `:`.
pub(crate) fn local_name(iri: &str) -> &str {
    iri.rsplit(['#', '/', ':']).next().unwrap_or(iri)
}

/// `Has or had holder` for `hasOrHadHolder`.
fn in_words(name: &str) -> String {
    let (mut words, characters) = (String::new(), name.chars().collect::<Vec<_>>());
    for (at, &character) in characters.iter().enumerate() {
        let starts_word = at > 0 && character.is_uppercase() && characters[at - 1].is_lowercase();
        if starts_word {
            words.push(' ');
        }
        match character {
            '_' => words.push(' '),
            _ if at == 0 => words.extend(character.to_uppercase()),
            _ if starts_word && characters.get(at + 1).is_some_and(|next| next.is_lowercase()) => {
                words.extend(character.to_lowercase())
            }
            _ => words.push(character),
        }
    }
    words
}

impl Browser {
    pub fn language(&self, literal: Id) -> Option<&str> {
        if let Kind::Tagged(tag) = self.graph.kind(literal) { Some(tag) } else { None }
    }

    pub fn text(&self, literal: Id) -> Text<'_> {
        Text { text: self.graph.text(literal).into(), language: self.language(literal) }
    }

    /// The literal that suits the reader best among the values of `properties`.
    fn best(&self, node: Id, properties: &[Id], languages: &Languages) -> Option<Id> {
        let values = properties.iter().flat_map(|property| self.graph.objects(node, *property).take(MOST_NAMES));
        let texts = values
            .filter(|value| self.graph.kind(*value).is_literal() && !self.graph.bytes(*value).trim_ascii().is_empty());
        texts.min_by_key(|value| languages.rank(self.language(*value)))
    }

    /// The literal that names `node`.
    pub fn name(&self, node: Id, languages: &Languages) -> Option<Id> {
        self.best(node, &self.labels, languages)
    }

    /// The literal that describes `node`.
    pub fn summary(&self, node: Id, languages: &Languages) -> Option<Id> {
        self.best(node, &self.summaries, languages)
    }

    /// Its name, or else something made of its IRI.
    pub fn label(&self, node: Id, languages: &Languages) -> Text<'_> {
        if let Some(name) = self.names.get(&node) {
            return Text { text: name.into(), language: None };
        }
        self.name(node, languages)
            .map_or_else(|| Text { text: self.label_of_unnamed(node), language: None }, |name| self.text(name))
    }

    fn label_of_unnamed(&self, node: Id) -> Cow<'_, str> {
        let text = self.graph.text(node);
        if self.graph.kind(node) != Kind::Iri {
            return if self.graph.kind(node) == Kind::Blank { "(no name)" } else { text }.into();
        }
        let local = local_name(text);
        let is_in_vocabulary = text.contains('#')
            || self.graph.predicate(node).is_some()
            || self.graph.subjects(self.rdf_type, node).len() > 0
            || Prefix::best_for(text, &self.prefixes).is_some_and(|prefix| !prefix.namespace().starts_with(&self.base));
        if is_in_vocabulary && local.starts_with(char::is_alphabetic) {
            return in_words(local).into();
        }
        text.strip_prefix(&self.base).filter(|path| !path.is_empty()).unwrap_or(text).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_name_is_split_into_words() {
        let names = ["hasOrHadHolder", "RecordSet", "homepageURL", "date_of_birth", "ISBN"];
        assert_eq!(names.map(in_words), ["Has or had holder", "Record set", "Homepage URL", "Date of birth", "ISBN"]);
    }

    #[test]
    fn the_readers_languages_come_before_english_and_untagged_text() {
        let languages = Languages::new(["de-AT", "he"]);
        let tags = [Some("de-at"), Some("de"), Some("he"), Some("en"), Some("en-gb"), None, Some("fr")];
        assert!(tags.map(|tag| languages.rank(tag)).is_sorted_by(|one, other| one < other));
    }
}
