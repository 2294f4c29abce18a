//! The functions that `normalise` puts into a query.

use std::sync::{Arc, Mutex};

use ehri_kg_io::lock;
use ehri_kg_rdf::XsdType;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, NamedNode, NamedNodeRef, Term};
use spareval::QueryEvaluator;

/// `STR` of a variable.
pub const STR: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:str");
/// `DATATYPE` of a variable.
pub const DATATYPE: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:datatype");
/// A variable's term, with a typed literal disguised so that spareval does not parse it. See [`written_literal`].
pub const AS_WRITTEN: NamedNodeRef = NamedNodeRef::new_unchecked("urn:ehri-kg:as-written");
/// Goes before the datatype of such a literal. No real IRI has a space.
const DISGUISE: &str = "written ";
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

/// The literal that [`AS_WRITTEN`] disguised as this one, if it did.
pub fn written_literal(literal: &Literal) -> Option<Literal> {
    let datatype = literal.datatype().as_str().strip_prefix(DISGUISE)?;
    Some(Literal::new_typed_literal(literal.value(), NamedNode::new_unchecked(datatype)))
}

fn disguised(literal: &Literal) -> Term {
    let datatype = || NamedNode::new_unchecked(format!("{DISGUISE}{}", literal.datatype().as_str()));
    if is_text(literal) { literal.clone() } else { Literal::new_typed_literal(literal.value(), datatype()) }.into()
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
        let (for_str, for_datatype, for_term) = (self.clone(), self.clone(), self.clone());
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
            .with_custom_function(AS_WRITTEN.into_owned(), move |arguments| match arguments {
                [Term::Literal(read)] => for_term.with(read, disguised),
                _ => arguments.first().cloned(),
            })
            .with_custom_function(SORT_CLASS.into_owned(), |arguments| match arguments {
                [Term::Literal(literal)] => Some(Literal::from(sort_class(literal)?.to_string()).into()),
                _ => None,
            })
    }
}

/// `None` for all that is compared as text, which comes first. Then come numbers, and then each kind of date and time.
pub fn sort_class(literal: &Literal) -> Option<char> {
    match XsdType::of(literal.datatype().as_str()).filter(|datatype| datatype.accepts(literal.value()))? {
        XsdType::Double if literal.value() == "NaN" => Some('1'),
        datatype if datatype.is_number() => Some('0'),
        datatype => Some(char::from(b'A' + datatype as u8)),
    }
}
