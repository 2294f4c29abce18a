//! The built-in namespaces, and how the common XSD datatypes spell their values.

pub const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
pub const XSD: &str = "http://www.w3.org/2001/XMLSchema#";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    Integer,
    Decimal,
    Boolean,
    Date,
}

impl Spelling {
    /// The datatypes that `--infer-datatypes` gives, in the order of their discriminants.
    pub const INFERRED: [&str; 3] = ["integer", "decimal", "boolean"];

    pub fn of(datatype: &str) -> Option<Self> {
        Some(match datatype.strip_prefix(XSD)? {
            "integer" | "int" | "long" => Self::Integer,
            "decimal" => Self::Decimal,
            "boolean" => Self::Boolean,
            "date" => Self::Date,
            _ => return None,
        })
    }

    /// Only a canonical number is taken for one: `01234` is a postal code, and `+43` starts a phone number.
    pub fn infer(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
        let digits = whole.strip_prefix('-').unwrap_or(whole);
        let is_canonical = is_digits(digits) && (digits == "0" || !digits.starts_with('0'));
        match fraction {
            None if matches!(text, "true" | "false") => Some(Self::Boolean),
            None => (is_canonical && text != "-0").then_some(Self::Integer),
            Some(fraction) => (is_canonical && is_digits(fraction)).then_some(Self::Decimal),
        }
    }

    #[inline]
    pub fn accepts(self, text: &str) -> bool {
        let unsigned = || text.strip_prefix(['+', '-']).unwrap_or(text);
        match self {
            Self::Integer => is_digits(unsigned()),
            Self::Decimal => match unsigned().split_once('.') {
                Some(("", digits) | (digits, "")) => is_digits(digits),
                Some((whole, fraction)) => is_digits(whole) && is_digits(fraction),
                None => is_digits(unsigned()),
            },
            Self::Boolean => matches!(text, "true" | "false" | "1" | "0"),
            Self::Date => matches!(
                unsigned().as_bytes(),
                [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-', b'0' | b'1', b'0'..=b'9', b'-', b'0'..=b'3', b'0'..=b'9', zone @ ..]
                    if matches!(zone, [] | [b'Z'] | [b'+' | b'-', _, _, b':', _, _])
            ),
        }
    }
}

#[inline]
fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
