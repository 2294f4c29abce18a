//! Compares literals by their values, as SPARQL's `<` does.

use std::cmp::Ordering;

use ehri_kg_graph::{Id, Kind};
use ehri_kg_rdf::{XSD, XsdType};
use oxsdatatypes::{Boolean, Date, DateTime, Decimal, Double, Duration, Float, GDay, GMonth, GMonthDay, GYear};
use oxsdatatypes::{GYearMonth, Time};

use crate::terms::Terms;

enum Value<'a> {
    Text(&'a str),
    Decimal(Decimal),
    Float(Float),
    Double(Double),
    Boolean(Boolean),
    DateTime(DateTime),
    Date(Date),
    Time(Time),
    Year(GYear),
    YearMonth(GYearMonth),
    Month(GMonth),
    MonthDay(GMonthDay),
    Day(GDay),
    Duration(Duration),
}

impl<'a> Value<'a> {
    fn of(terms: &'a Terms, id: Id) -> Option<Self> {
        let (text, datatype) = match terms.kind(id) {
            Kind::Plain => return Some(Self::Text(terms.text(id))),
            Kind::Typed(datatype) => (terms.text(id), datatype),
            _ => return None,
        };
        Some(match XsdType::of(datatype).filter(|known| known.accepts(text))? {
            XsdType::Boolean => Self::Boolean(text.parse().ok()?),
            XsdType::Double if datatype.strip_prefix(XSD) == Some("float") => Self::Float(text.parse().ok()?),
            XsdType::Double => Self::Double(text.parse().ok()?),
            XsdType::DateTime | XsdType::DateTimeStamp => Self::DateTime(text.parse().ok()?),
            XsdType::Date => Self::Date(text.parse().ok()?),
            XsdType::Time => Self::Time(text.parse().ok()?),
            XsdType::Year => Self::Year(text.parse().ok()?),
            XsdType::YearMonth => Self::YearMonth(text.parse().ok()?),
            XsdType::Month => Self::Month(text.parse().ok()?),
            XsdType::MonthDay => Self::MonthDay(text.parse().ok()?),
            XsdType::Day => Self::Day(text.parse().ok()?),
            XsdType::Duration | XsdType::YearMonthDuration | XsdType::DayTimeDuration => {
                Self::Duration(text.parse().ok()?)
            }
            // `Decimal` has 18 digits after the point and 20 before it. A longer number is compared as a double.
            _ => text.parse().map(Self::Decimal).or_else(|_| text.parse().map(Self::Double)).ok()?,
        })
    }

    fn as_double(&self) -> Option<Double> {
        match *self {
            Self::Decimal(number) => Some(number.into()),
            Self::Float(number) => Some(number.into()),
            Self::Double(number) => Some(number),
            _ => None,
        }
    }
}

/// `None` if the two have no order, as a number and a date, or an ill-formed literal and anything.
pub fn compare(terms: &Terms, one: Id, other: Id) -> Option<Ordering> {
    match (Value::of(terms, one)?, Value::of(terms, other)?) {
        (Value::Text(one), Value::Text(other)) => one.partial_cmp(other),
        (Value::Decimal(one), Value::Decimal(other)) => one.partial_cmp(&other),
        (Value::Decimal(one), Value::Float(other)) => Float::from(one).partial_cmp(&other),
        (Value::Float(one), Value::Decimal(other)) => one.partial_cmp(&other.into()),
        (Value::Boolean(one), Value::Boolean(other)) => one.partial_cmp(&other),
        (Value::DateTime(one), Value::DateTime(other)) => one.partial_cmp(&other),
        (Value::Date(one), Value::Date(other)) => one.partial_cmp(&other),
        (Value::Time(one), Value::Time(other)) => one.partial_cmp(&other),
        (Value::Year(one), Value::Year(other)) => one.partial_cmp(&other),
        (Value::YearMonth(one), Value::YearMonth(other)) => one.partial_cmp(&other),
        (Value::Month(one), Value::Month(other)) => one.partial_cmp(&other),
        (Value::MonthDay(one), Value::MonthDay(other)) => one.partial_cmp(&other),
        (Value::Day(one), Value::Day(other)) => one.partial_cmp(&other),
        (Value::Duration(one), Value::Duration(other)) => one.partial_cmp(&other),
        (one, other) => one.as_double()?.partial_cmp(&other.as_double()?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::graph;

    #[test]
    fn literals_are_ordered_by_value_or_not_at_all() {
        use Ordering::{Equal, Greater, Less};
        for (one, other, expected) in [
            ("9", "10.0", Some(Less)),
            ("01", "1e0", Some(Equal)),
            ("'0.1'^^xsd:float", "0.1", Some(Equal)),
            ("'300'^^xsd:byte", "1", None),
            ("1000000000000000000000000000000", "2", Some(Greater)),
            ("'9'", "'10'", Some(Greater)),
            ("'9'", "10", None),
            ("'a'@en", "'b'@en", None),
            ("'NaN'^^xsd:double", "1", None),
            ("'1944'^^xsd:gYear", "'12345'^^xsd:gYear", Some(Less)),
            ("'1944-06-06T12:00:00Z'^^xsd:dateTime", "'1944-06-06T13:00:00'^^xsd:dateTime", None),
            ("'P1D'^^xsd:duration", "'PT25H'^^xsd:dayTimeDuration", Some(Less)),
        ] {
            let graph = graph(&format!("<urn:n> <urn:one> {one} ; <urn:other> {other} ."));
            let value = |name| graph.pairs(graph.iri(name).unwrap())[0][1];
            assert_eq!(compare(&Terms::new(&graph), value("urn:one"), value("urn:other")), expected, "{one} {other}");
        }
    }
}
