//! [Node constraints](http://shex.io/shex-semantics/#node-constraints): what a value must be, apart from its triples.

use std::cmp::Ordering;

use ehri_kg_graph::{Id, Kind};
use ehri_kg_io::{Error, Result};
use ehri_kg_rdf::{XSD, XsdType};
use foldhash::HashSet;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNode};
use serde_json::Value;

use super::schema::items;
use crate::terms::Terms;
use crate::value::compare;
use crate::value_test::{ValueTest, is_in_language_range};

pub struct NodeConstraint {
    tests: Vec<ValueTest>,
    total_digits: Option<usize>,
    fraction_digits: Option<usize>,
    values: Option<ValueSet>,
}

#[derive(Default)]
struct ValueSet {
    terms: HashSet<Id>,
    /// Literals whose spelling the parser does not keep, as `01` or `1e1`. They are compared by value.
    parsed: Vec<Id>,
    ranges: Vec<Range>,
}

/// The terms that have a stem or a language tag, less some.
struct Range {
    part: TermPart,
    /// `None` for the wildcard.
    included: Option<Match>,
    excluded: Vec<Match>,
}

#[derive(Clone, Copy, PartialEq)]
enum TermPart {
    Iri,
    LexicalForm,
    Language,
}

enum Match {
    Whole(String),
    Stem(String),
}

impl NodeConstraint {
    pub fn new(json: &Value, terms: &mut Terms) -> Result<Self> {
        let count = |facet: &str| json[facet].as_u64().map(|count| count as usize);
        let kinds = [("iri", "IRI"), ("bnode", "BlankNode"), ("literal", "Literal"), ("nonliteral", "BlankNodeOrIRI")];
        let kind = kinds.iter().find(|(name, _)| json["nodeKind"] == *name);
        let mut tests = Vec::from_iter(kind.and_then(|(_, in_shacl)| ValueTest::node_kind(in_shacl)));
        tests.extend(json["datatype"].as_str().map(ValueTest::datatype));
        tests.extend(["length", "minlength"].into_iter().filter_map(count).map(ValueTest::MinLength));
        tests.extend(["length", "maxlength"].into_iter().filter_map(count).map(ValueTest::MaxLength));
        if let Some(pattern) = json["pattern"].as_str() {
            tests.push(ValueTest::pattern(pattern, json["flags"].as_str().unwrap_or_default())?);
        }
        for (facet, fits) in [
            ("mininclusive", Ordering::is_ge as fn(_) -> _),
            ("minexclusive", Ordering::is_gt),
            ("maxinclusive", Ordering::is_le),
            ("maxexclusive", Ordering::is_lt),
        ] {
            if let Some(bound) = json.get(facet) {
                let text = bound.as_str().map_or_else(|| bound.to_string(), str::to_owned);
                let datatype = if XsdType::Decimal.accepts(&text) { xsd::DECIMAL } else { xsd::DOUBLE };
                tests.push(ValueTest::Range(terms.id(&Literal::new_typed_literal(text, datatype)), fits));
            }
        }
        let values = json.get("values").map(|values| ValueSet::new(items(values), terms)).transpose()?;
        Ok(Self { tests, total_digits: count("totaldigits"), fraction_digits: count("fractiondigits"), values })
    }

    #[inline]
    pub fn accepts(&self, terms: &Terms, value: Id) -> bool {
        self.tests.iter().all(|test| test.accepts(terms, value))
            && self.total_digits.is_none_or(|max| digits(terms, value).is_some_and(|[whole, rest]| whole + rest <= max))
            && self.fraction_digits.is_none_or(|max| digits(terms, value).is_some_and(|[_, rest]| rest <= max))
            && self.values.as_ref().is_none_or(|values| values.contains(terms, value))
    }
}

/// How many digits a decimal or an integer needs before its point, and after it.
fn digits(terms: &Terms, value: Id) -> Option<[usize; 2]> {
    let (Kind::Typed(datatype), text) = (terms.kind(value), terms.text(value)) else { return None };
    XsdType::of(datatype)
        .filter(|known| !known.is_temporal() && !matches!(known, XsdType::Double | XsdType::Boolean))
        .filter(|known| known.accepts(text))?;
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    Some([whole.trim_start_matches(['+', '-', '0']).len(), fraction.trim_end_matches('0').len()])
}

impl ValueSet {
    fn new(values: &[Value], terms: &mut Terms) -> Result<Self> {
        let mut set = Self::default();
        for value in values {
            let (text, kind) = (value["value"].as_str(), value["type"].as_str());
            match (value.as_str(), text, value["language"].as_str(), kind) {
                (Some(iri), ..) => drop(set.terms.insert(terms.iri(iri))),
                (_, Some(text), Some(tag), _) => {
                    set.terms
                        .insert(terms.id(&Literal::new_language_tagged_literal_unchecked(text, tag.to_lowercase())));
                }
                (_, Some(text), None, datatype) => {
                    let datatype = datatype.unwrap_or(xsd::STRING.as_str());
                    let id = terms.id(&Literal::new_typed_literal(text, NamedNode::new_unchecked(datatype)));
                    set.terms.insert(id);
                    if datatype.strip_prefix(XSD).is_some_and(|name| !["string", "decimal", "date"].contains(&name)) {
                        set.parsed.push(id);
                    }
                }
                _ => set.ranges.push(Range::new(value).ok_or_else(|| Error::Usage(format!("{value} is no value")))?),
            }
        }
        Ok(set)
    }

    fn contains(&self, terms: &Terms, value: Id) -> bool {
        let is_equal =
            |id: &Id| terms.kind(*id) == terms.kind(value) && compare(terms, *id, value) == Some(Ordering::Equal);
        self.terms.contains(&value)
            || self.ranges.iter().any(|range| range.contains(terms, value))
            || self.parsed.iter().any(is_equal)
    }
}

impl Range {
    fn new(json: &Value) -> Option<Self> {
        let parts = [("Iri", TermPart::Iri), ("Literal", TermPart::LexicalForm), ("Language", TermPart::Language)];
        let kind = json["type"].as_str()?;
        let (_, part) = parts.into_iter().find(|(start, _)| kind.starts_with(start))?;
        let read = |whole: &Value, stem: &Value| {
            whole.as_str().map(|text| Match::Whole(text.into())).or(stem.as_str().map(|text| Match::Stem(text.into())))
        };
        let excluded = items(&json["exclusions"]).iter().map(|exclusion| read(exclusion, &exclusion["stem"]));
        Some(Self {
            part,
            included: read(&json["languageTag"], &json["stem"]),
            excluded: excluded.collect::<Option<_>>()?,
        })
    }

    fn contains(&self, terms: &Terms, value: Id) -> bool {
        let matches = |wanted: &Match| match (self.part, terms.kind(value), wanted) {
            (TermPart::Language, Kind::Tagged(tag), Match::Whole(wanted)) => tag.eq_ignore_ascii_case(wanted),
            (TermPart::Language, Kind::Tagged(tag), Match::Stem(stem)) => {
                stem.is_empty() || is_in_language_range(tag, stem)
            }
            (TermPart::Language, ..) | (_, Kind::Blank, _) => false,
            (part, kind, _) if kind.is_literal() != (part == TermPart::LexicalForm) => false,
            (.., Match::Whole(wanted)) => terms.bytes(value) == wanted.as_bytes(),
            (.., Match::Stem(stem)) => terms.bytes(value).starts_with(stem.as_bytes()),
        };
        let is_any = || self.part != TermPart::Language || matches!(terms.kind(value), Kind::Tagged(_));
        self.included.as_ref().map_or_else(is_any, matches) && !self.excluded.iter().any(matches)
    }
}
