//! Reads a shape map.

use std::fmt;

use ehri_kg_io::{Error, File, Result};
use oxrdf::vocab::rdf;
use oxrdf::{BlankNode, Literal, NamedNode, Term};
use regex::Regex;
use shex_ast::shapemap::{NodeSelector, Pattern, SHACLPathRef, ShapeSelector};
use shex_ast::{ObjectValue, Schema, ShapeExprLabel, ShapeMapParser};

use super::declarations::START;
use super::schema::expand_prefixed_names;
use crate::data::Target;
use crate::terms::Terms;

pub enum Selector {
    Node(Term),
    /// `{FOCUS predicate object}`
    Subjects {
        predicate: Term,
        object: Option<Term>,
    },
    /// `{subject predicate FOCUS}`
    Objects {
        subject: Option<Term>,
        predicate: Term,
    },
}

impl Selector {
    pub fn target(&self, terms: &mut Terms) -> Target {
        let mut id = |term: &Term| terms.id(term);
        match self {
            Self::Node(node) => Target::Node(id(node)),
            Self::Subjects { predicate, object } => {
                Target::Subjects { predicate: id(predicate), object: object.as_ref().map(id) }
            }
            Self::Objects { subject, predicate } => {
                Target::Objects { predicate: id(predicate), subject: subject.as_ref().map(id) }
            }
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let node = |term: &Option<Term>| term.as_ref().map_or("_".into(), Term::to_string);
        let verb = |term: &Term| if term.as_ref() == rdf::TYPE.into() { "a".into() } else { term.to_string() };
        match self {
            Self::Node(node) => write!(out, "the node {node}"),
            Self::Subjects { predicate, object } => write!(out, "{{FOCUS {} {}}}", verb(predicate), node(object)),
            Self::Objects { subject, predicate } => write!(out, "{{{} {} FOCUS}}", node(subject), verb(predicate)),
        }
    }
}

/// Each selector with the label of its shape, as ShExJ writes it.
pub fn read(file: &File, schema: &Schema) -> Result<Vec<(Selector, String)>> {
    let (prefixes, base) = (schema.prefixmap(), schema.base().or(Some(schema.source_iri())));
    let parsed = ShapeMapParser::parse(
        &with_commas(&expand_prefixed_names(&file.content, schema)?)?,
        &prefixes,
        &base,
        &prefixes,
        &base,
    )
    .map_err(Error::usage)?;
    let entries = parsed.iter().map(|entry| {
        let label = match &entry.shape_selector {
            ShapeSelector::Label(ShapeExprLabel::Start) | ShapeSelector::Start => START.into(),
            ShapeSelector::Label(label) => {
                serde_json::to_value(label).and_then(serde_json::from_value).map_err(Error::usage)?
            }
        };
        Ok((selector(&entry.node_selector)?, label))
    });
    Some(entries.collect::<Result<Vec<_>>>()?)
        .filter(|all| !all.is_empty())
        .ok_or_else(|| Error::usage("it selects no node"))
}

/// The standard wants commas between entries. Many files have an entry a line, and none.
fn with_commas(map: &str) -> Result<String> {
    let shape = r"@\s*(?:<[^<>\s]*>|(?i:START)|[\w.-]*:[^\s,#]*)";
    let gap = r"[ \t]*(?:#[^\n]*)?\r?\n(?:\s|#[^\n]*\n)*";
    let line_end = Regex::new(&format!(r"({shape})({gap}[^\s,#])")).map_err(Error::usage)?;
    Ok(line_end.replace_all(map, "$1,$2").trim_end().trim_end_matches(',').into())
}

fn selector(selector: &NodeSelector) -> Result<Selector> {
    let term = |value: &ObjectValue| match value {
        ObjectValue::IriRef(name) => {
            name.get_iri().map(|name| NamedNode::new_unchecked(name.as_str()).into()).map_err(Error::usage)
        }
        ObjectValue::Literal(literal) => Ok(Literal::from(literal.clone()).into()),
    };
    let known = |pattern: &Pattern| if let Pattern::Node(value) = pattern { term(value).map(Some) } else { Ok(None) };
    match selector {
        NodeSelector::Node(value) => term(value).map(Selector::Node),
        NodeSelector::TriplePattern { subject, path: SHACLPathRef::Predicate { pred }, object } => {
            let predicate = term(&ObjectValue::IriRef(pred.clone()))?;
            Ok(match subject {
                Pattern::Focus => Selector::Subjects { predicate, object: known(object)? },
                _ => Selector::Objects { subject: known(subject)?, predicate },
            })
        }
        // `Graph::read` gives each file's blank nodes labels of their own.
        NodeSelector::BNode(label) => Ok(Selector::Node(BlankNode::new_unchecked(format!("file1_{label}")).into())),
        _ => Err(Error::usage("only nodes and triple patterns can select, not paths or SPARQL")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_on_lines_of_their_own_get_one_comma_between_them() {
        for (map, expected) in [
            (":a@:S\n:b@<urn:T>\n:c@START\n", ":a@:S,\n:b@<urn:T>,\n:c@START"),
            (":a@:S,\r\n:b@:S,\r\n", ":a@:S,\r\n:b@:S"),
            (":a@:S # one\n\n# two\n{FOCUS a :C}@:S", ":a@:S, # one\n\n# two\n{FOCUS a :C}@:S"),
        ] {
            assert_eq!(with_commas(map).unwrap(), expected);
        }
    }
}
