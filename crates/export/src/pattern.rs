//! What is known of a term before any data is read.

use ehri_kg_engine::outline::{Kind, Part, Rows, Rule, Statement, Term};
use ehri_kg_rdf::iri::Stem;
use oxrdf::vocab::rdf;

/// `namespace` followed by `text`, which is escaped as a value in an IRI is.
pub fn extended(namespace: &str, text: &str) -> String {
    let mut iri = String::new();
    Stem::new(namespace).extend(text, false, &mut |piece| iri.push_str(piece));
    iri
}

/// The value, if it is the same on every row.
pub fn constant_text(term: &Term) -> Option<String> {
    term.parts.iter().map(|part| if let Part::Text(text) = part { Some(text.as_str()) } else { None }).collect()
}

/// The IRI, if it is the same on every row and under every option.
pub fn constant_iri(term: &Term) -> Option<String> {
    match &term.kind {
        Kind::Constant(iri) => Some(iri.clone()),
        Kind::Iri(namespace) => {
            let (text, mut normalised) = (constant_text(term)?, String::new());
            Stem::new(namespace).extend(&text, true, &mut |piece| normalised.push_str(piece));
            Some(extended(namespace, &text)).filter(|iri| *iri == normalised)
        }
        _ => None,
    }
}

pub fn is_type(statement: &Statement) -> bool {
    statement.predicate == rdf::TYPE.as_str()
}

pub fn classes(rule: &Rule) -> impl Iterator<Item = String> {
    let types = rule.statements.iter().filter(|statement| is_type(statement) && statement.collection.is_none());
    types.filter_map(|statement| constant_iri(&statement.object))
}

/// Whether two terms are made in the same way from the same fields.
pub fn are_same(one: &Term, other: &Term) -> bool {
    one.parts == other.parts
        && match (&one.kind, &other.kind) {
            (Kind::Constant(one), Kind::Constant(other)) | (Kind::Iri(one), Kind::Iri(other)) => one == other,
            (Kind::Blank, Kind::Blank) => true,
            _ => false,
        }
}

/// Whether some data could make `term` this IRI.
pub fn may_be(term: &Term, iri: &str) -> bool {
    match (constant_iri(term), &term.kind) {
        (Some(constant), _) => constant == iri,
        (None, Kind::Iri(namespace)) => iri.starts_with(namespace),
        (None, kind) => matches!(kind, Kind::Bare),
    }
}

/// Whether some data could make two subjects the same node.
pub fn may_meet(one: &Term, other: &Term) -> bool {
    match (&one.kind, &other.kind) {
        (Kind::Constant(iri), _) => may_be(other, iri),
        (_, Kind::Constant(iri)) => may_be(one, iri),
        (Kind::Iri(one), Kind::Iri(other)) => one.starts_with(other) || other.starts_with(one),
        (Kind::Blank, Kind::Blank) => true,
        _ => false,
    }
}

/// Every field that `parts` read, at any depth.
pub fn fields(parts: &[Part]) -> Vec<(&Rows, &str)> {
    let each = parts.iter().flat_map(|part| match part {
        Part::Text(_) => Vec::new(),
        Part::Field(rows, query) => vec![(&**rows, query.as_str())],
        Part::Computed(_, operands) => fields(operands),
    });
    each.collect()
}

/// The way to a field from the rows of the enclosing iterator `from`, or from the outermost one.
pub fn field_path(rows: &Rows, query: &str, from: Option<&Rows>) -> String {
    let is_xml = rows.language == ehri_kg_engine::outline::Language::XPath;
    let below = rows.chain().take_while(|rows| rows.parent.is_some() && Some(*rows) != from);
    let mut steps: Vec<&str> = std::iter::once(query).chain(below.map(|rows| rows.query.as_str())).collect();
    if rows.language == ehri_kg_engine::outline::Language::JsonPath {
        // An array stands for its elements.
        steps.iter_mut().for_each(|step| *step = step.trim_start_matches("$.").trim_end_matches("[*]"));
    }
    steps.retain(|step| !(step.is_empty() || is_xml && *step == "."));
    steps.reverse();
    steps.join(if is_xml { "/" } else { "." })
}
