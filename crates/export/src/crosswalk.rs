//! A table of which field becomes which property.

use std::collections::HashSet;
use std::io;

use ehri_kg_engine::outline::{Kind, Outline, Part, Statement, Term};
use ehri_kg_rdf::abbreviate;

use crate::pattern::{are_same, classes, constant_iri, field_path, fields, is_type};

const HEADER: [&str; 6] = ["entity", "IRI pattern", "portal field", "predicate", "kind of object", "class"];

/// CSV with a row for each statement of each named mapping.
pub fn crosswalk(entities: &[(String, Outline)]) -> io::Result<Vec<u8>> {
    let (mut writer, mut seen) = (csv::Writer::from_writer(Vec::new()), HashSet::new());
    writer.write_record(HEADER)?;
    for (entity, outline) in entities {
        let short = |iri: &str| abbreviate(iri, &outline.prefixes);
        for rule in &outline.rules {
            let siblings = outline.rules.iter().filter(|other| are_same(&other.subject, &rule.subject));
            let class = distinct(siblings.flat_map(classes).map(|class| short(&class)));
            for statement in &rule.statements {
                let members = statement.collection.map(|name| format!("rdf:{name} of ")).unwrap_or_default();
                let row = [
                    entity.clone(),
                    pattern(&rule.subject),
                    source_fields(statement, &rule.subject),
                    if is_type(statement) { "rdf:type".into() } else { short(&statement.predicate) },
                    members + kind(&statement.object, &short).as_str(),
                    class.clone(),
                ];
                if seen.insert(row.clone()) {
                    writer.write_record(row.map(as_text))?;
                }
            }
        }
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

/// An object that adds no field to its subject comes from the fields that decide whether it is said.
fn source_fields(statement: &Statement, subject: &Term) -> String {
    let conditions = [&statement.object, subject].map(|term| term.condition.as_deref().unwrap_or_default());
    let (object, known) = (&statement.object.parts[..], fields(&subject.parts));
    let new = if fields(object).iter().all(|field| known.contains(field)) { &[] } else { object };
    let candidates = [new, conditions[0], object, conditions[1], &subject.parts[..]];
    let found = candidates.into_iter().map(fields).find(|found| !found.is_empty()).unwrap_or_default();
    distinct(found.into_iter().map(|(rows, query)| field_path(rows, query, None)))
}

fn kind(object: &Term, short: &impl Fn(&str) -> String) -> String {
    match (constant_iri(object), &object.kind) {
        (Some(iri), _) => format!("IRI {}", short(&iri)),
        (_, Kind::Constant(_) | Kind::Iri(_)) => format!("IRI {}", pattern(object)),
        (_, Kind::Blank) => "blank node".into(),
        (_, Kind::Bare) => "IRI if a web address, else text".into(),
        (_, Kind::Tagged(tag)) => format!("text in {tag}"),
        (_, Kind::Typed(datatype)) => short(datatype),
        (_, Kind::TaggedBy(_)) => "text with a language tag".into(),
        (_, Kind::TypedBy(_)) => "literal with a datatype from the data".into(),
    }
}

fn pattern(term: &Term) -> String {
    let start = match &term.kind {
        Kind::Constant(iri) | Kind::Iri(iri) => iri,
        _ => "_:",
    };
    let parts = term.parts.iter().map(|part| match part {
        Part::Text(text) => text.clone(),
        _ => format!("{{{}}}", expression(part)),
    });
    start.to_owned() + parts.collect::<String>().as_str()
}

fn expression(part: &Part) -> String {
    match part {
        Part::Text(text) => format!("'{text}'"),
        Part::Field(rows, query) => field_path(rows, query, None),
        Part::Computed(name, operands) if operands.is_empty() => name.clone(),
        Part::Computed(name, operands) => {
            format!("{name}({})", operands.iter().map(expression).collect::<Vec<_>>().join(", "))
        }
    }
}

fn distinct(items: impl Iterator<Item = String>) -> String {
    let mut seen = HashSet::new();
    items.filter(|item| seen.insert(item.clone())).collect::<Vec<_>>().join("; ")
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell }
}
