//! What both languages can ask of one value, without looking at its triples.

use std::cmp::Ordering;

use ehri_kg_graph::{Id, Kind};
use ehri_kg_io::Result;
use ehri_kg_rdf::XsdType;
use ehri_kg_sparql::compile_pattern;
use oxrdf::vocab::{rdf, xsd};
use regex::bytes::Regex;

use crate::terms::Terms;
use crate::value::compare;

pub enum ValueTest {
    NodeKind(fn(Kind<&str>) -> bool),
    /// With the rules for its lexical forms, if they are known.
    Datatype(String, Option<XsdType>),
    MinLength(usize),
    MaxLength(usize),
    Pattern(Regex),
    /// How the value must compare to a bound.
    Range(Id, fn(Ordering) -> bool),
}

impl ValueTest {
    /// `name` is SHACL's, such as `BlankNodeOrIRI`.
    pub fn node_kind(name: &str) -> Option<Self> {
        Some(Self::NodeKind(match name {
            "IRI" => |kind| matches!(kind, Kind::Iri),
            "BlankNode" => |kind| matches!(kind, Kind::Blank),
            "Literal" => |kind| kind.is_literal(),
            "BlankNodeOrIRI" => |kind| !kind.is_literal(),
            "BlankNodeOrLiteral" => |kind| !matches!(kind, Kind::Iri),
            "IRIOrLiteral" => |kind| !matches!(kind, Kind::Blank),
            _ => return None,
        }))
    }

    pub fn datatype(iri: &str) -> Self {
        Self::Datatype(iri.into(), XsdType::of(iri))
    }

    /// A regular expression of XPath, with its flags.
    pub fn pattern(pattern: &str, flags: &str) -> Result<Self> {
        compile_pattern(pattern, flags).map(Self::Pattern)
    }

    #[inline]
    pub fn accepts(&self, terms: &Terms, value: Id) -> bool {
        let text = || (!matches!(terms.kind(value), Kind::Blank)).then(|| terms.bytes(value));
        match self {
            Self::NodeKind(fits) => fits(terms.kind(value)),
            Self::Datatype(wanted, rules) => match terms.kind(value) {
                Kind::Plain => wanted == xsd::STRING.as_str(),
                Kind::Tagged(_) => wanted == rdf::LANG_STRING.as_str(),
                Kind::Typed(found) => found == wanted && rules.is_none_or(|rules| rules.accepts(terms.text(value))),
                Kind::Iri | Kind::Blank => false,
            },
            Self::MinLength(min) => text().is_some_and(|text| has_characters(text, *min)),
            Self::MaxLength(max) => text().is_some_and(|text| !has_characters(text, max.saturating_add(1))),
            Self::Pattern(pattern) => text().is_some_and(|text| pattern.is_match(text)),
            Self::Range(bound, fits) => compare(terms, value, *bound).is_some_and(fits),
        }
    }
}

/// Whether UTF-8 text has at least `count` characters. It is not read to its end.
fn has_characters(text: &[u8], count: usize) -> bool {
    let starts_character = |byte: &&u8| **byte & 0b1100_0000 != 0b1000_0000;
    text.iter().filter(starts_character).take(count).count() == count
}

/// Basic filtering of RFC 4647: `en` takes in `en-GB`.
pub fn is_in_language_range(tag: &str, range: &str) -> bool {
    let is_start = tag.get(..range.len()).is_some_and(|start| start.eq_ignore_ascii_case(range));
    range == "*" || is_start && matches!(tag.as_bytes().get(range.len()), None | Some(b'-'))
}

#[cfg(test)]
mod tests {
    use ehri_kg_rdf::XSD;
    use oxrdf::{LiteralRef, NamedNodeRef};

    use super::*;
    use crate::testing::graph;

    fn accepts(test: &ValueTest, literal: LiteralRef) -> bool {
        let graph = graph("");
        let mut terms = Terms::new(&graph);
        let value = terms.id(literal);
        test.accepts(&terms, value)
    }

    /// libxml2's XML Schema validator gives the same answers.
    #[test]
    fn each_datatype_tells_its_lexical_forms_from_other_text() {
        let cases: [(&str, &[&str], &[&str]); 9] = [
            ("date", &["1944-02-29", "2000-02-29", "1944-01-01Z"], &["1900-02-29", "1944-04-31", "1944-1-01"]),
            ("dateTime", &["1944-12-31T24:00:00"], &["1943-02-29T00:00:00", "1944-12-31T12:00"]),
            ("time", &["23:59:59-14:00", "12:00:00.5"], &["24:00:01", "12:60:00", "00:00:00+15:00"]),
            ("gYear", &["1944", "-0001", "12345"], &["194", "012345", "+1944"]),
            ("gYearMonth", &["1944-12"], &["1944-13", "1944-1"]),
            ("gMonth", &["--12"], &["--13", "--00"]),
            ("gMonthDay", &["--02-29", "--02-29+01:00", "--12-31"], &["--02-30", "--02-290", "--02-29z", "--04-31"]),
            ("gDay", &["---31"], &["---32", "---1"]),
            ("duration", &["P1Y2M3DT4H5M6S", "-P1Y"], &["P", "P1W", "P1M1Y", "P1DT"]),
        ];
        for (name, valid, invalid) in cases {
            let datatype = format!("{XSD}{name}");
            let check = |text| {
                let literal = LiteralRef::new_typed_literal(text, NamedNodeRef::new_unchecked(&datatype));
                accepts(&ValueTest::datatype(&datatype), literal)
            };
            valid.iter().for_each(|text| assert!(check(text), "{text} is a valid {name}"));
            invalid.iter().for_each(|text| assert!(!check(text), "{text} is no valid {name}"));
        }
    }

    #[test]
    fn patterns_are_those_of_xpath() {
        for (pattern, flags, good, bad) in [
            ("^[a-z-[aeiou]]$", "", "b", "a"),
            (r"^[a\-\[]$", "", "[", "b"),
            ("^a # [ ] b$", "x", "a# b", "a"),
            ("a.b", "qi", "A.b", "axb"),
            ("^a.b$", "sm", "c\na\nb", "ab"),
            ("^.$", "", "é", "ab"),
            (r"^[\w.+-]{1,64}@[\w.-]{1,255}$", "", "é_1@a.b", "a b@c"),
            (r"^\i\c*$", "", "a-1", "1a"),
            ("^[[:alpha:]1]+$", "", "a1", "a2"),
        ] {
            let test = ValueTest::pattern(pattern, flags).unwrap();
            assert_eq!([good, bad].map(|text| accepts(&test, text.into())), [true, false], "{pattern}");
        }
        assert!(ValueTest::pattern("a", "g").is_err());
    }
}
