//! The functions that `normalise` puts into a query.

use std::sync::{Arc, Mutex};

use ehri_kg_io::lock;
use ehri_kg_rdf::XsdType;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, NamedNodeRef, Term};
use spareval::QueryEvaluator;

/// `STR` of a variable.
pub const STR: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:str");
/// `DATATYPE` of a variable.
pub const DATATYPE: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:datatype");
/// A key that sorts together the literals that can be compared with each other.
pub const SORT_CLASS: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:sort-class");

/// The typed literal that an expression read last, as it is written.
///
/// spareval parses a number or a date as it reads a variable, so that `"01"^^xsd:int` becomes the `xsd:integer` 1. A
/// function that is called right after that read finds the original here.
#[derive(Clone, Default)]
pub struct LastLiteral(Arc<Mutex<Option<Literal>>>);

pub fn is_text(literal: &Literal) -> bool {
    matches!(literal.datatype(), xsd::STRING | rdf::LANG_STRING)
}

impl LastLiteral {
    pub fn set(&self, literal: &Literal) {
        *lock(&self.0) = Some(literal.clone());
    }

    /// Applies `function` to the original of a literal that was just read.
    fn with(&self, read: &Literal, function: impl Fn(&Literal) -> Term) -> Option<Term> {
        if is_text(read) { Some(function(read)) } else { lock(&self.0).as_ref().map(function) }
    }

    pub fn evaluator(&self) -> QueryEvaluator {
        let (for_str, for_datatype) = (self.clone(), self.clone());
        let text = |text: &str| Literal::new_simple_literal(text).into();
        QueryEvaluator::new()
            .with_custom_function(STR.into_owned(), move |arguments| match arguments {
                [Term::NamedNode(iri)] => Some(text(iri.as_str())),
                [Term::Literal(read)] => for_str.with(read, |literal| text(literal.value())),
                _ => None,
            })
            .with_custom_function(DATATYPE.into_owned(), move |arguments| match arguments {
                [Term::Literal(read)] => for_datatype.with(read, |literal| literal.datatype().into_owned().into()),
                _ => None,
            })
            .with_custom_function(SORT_CLASS.into_owned(), |arguments| match arguments {
                [Term::Literal(literal)] => Some(Literal::from(sort_class(literal)?.to_string()).into()),
                _ => None,
            })
    }
}

/// `None` for all that is compared as text, which comes first. Then come numbers, and then each kind of date and time.
fn sort_class(literal: &Literal) -> Option<char> {
    match XsdType::of(literal.datatype().as_str()).filter(|datatype| datatype.accepts(literal.value()))? {
        XsdType::Double if literal.value() == "NaN" => Some('1'),
        datatype if datatype.is_number() => Some('0'),
        datatype => Some(char::from(b'A' + datatype as u8)),
    }
}
