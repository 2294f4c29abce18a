//! Which texts are valid for XSD's numbers, Booleans, dates, times and durations.

use std::ops::RangeInclusive;
use std::str::FromStr;

use oxsdatatypes as xsd;

use crate::namespace::XSD;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum XsdType {
    Integer,
    Decimal,
    Boolean,
    Double,
    Long,
    Int,
    Short,
    Byte,
    UnsignedLong,
    UnsignedInt,
    UnsignedShort,
    UnsignedByte,
    Positive,
    NonNegative,
    Negative,
    NonPositive,
    Date,
    DateTime,
    DateTimeStamp,
    Time,
    Year,
    YearMonth,
    Month,
    MonthDay,
    Day,
    Duration,
    YearMonthDuration,
    DayTimeDuration,
}

impl XsdType {
    /// The datatypes that `--infer-datatypes` gives, in the order of their discriminants.
    pub const INFERRED: [&str; 3] = ["integer", "decimal", "boolean"];

    pub fn of(datatype: &str) -> Option<Self> {
        Some(match datatype.strip_prefix(XSD)? {
            "integer" => Self::Integer,
            "decimal" => Self::Decimal,
            "boolean" => Self::Boolean,
            "double" | "float" => Self::Double,
            "long" => Self::Long,
            "int" => Self::Int,
            "short" => Self::Short,
            "byte" => Self::Byte,
            "unsignedLong" => Self::UnsignedLong,
            "unsignedInt" => Self::UnsignedInt,
            "unsignedShort" => Self::UnsignedShort,
            "unsignedByte" => Self::UnsignedByte,
            "positiveInteger" => Self::Positive,
            "nonNegativeInteger" => Self::NonNegative,
            "negativeInteger" => Self::Negative,
            "nonPositiveInteger" => Self::NonPositive,
            "date" => Self::Date,
            "dateTime" => Self::DateTime,
            "dateTimeStamp" => Self::DateTimeStamp,
            "time" => Self::Time,
            "gYear" => Self::Year,
            "gYearMonth" => Self::YearMonth,
            "gMonth" => Self::Month,
            "gMonthDay" => Self::MonthDay,
            "gDay" => Self::Day,
            "duration" => Self::Duration,
            "yearMonthDuration" => Self::YearMonthDuration,
            "dayTimeDuration" => Self::DayTimeDuration,
            _ => return None,
        })
    }

    /// Whether it is a date, a time, a part of one, or a duration.
    pub fn is_temporal(self) -> bool {
        use XsdType::*;
        matches!(self, Date | DateTime | DateTimeStamp | Time | Year | YearMonth | Month | MonthDay | Day)
            || matches!(self, Duration | YearMonthDuration | DayTimeDuration)
    }

    pub fn is_number(self) -> bool {
        self != Self::Boolean && !self.is_temporal()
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

    /// Numbers are not left to `oxsdatatypes`, which limits their size and takes Rust's `inf` and `nan`.
    #[inline]
    pub fn accepts(self, text: &str) -> bool {
        match self {
            Self::Integer => is_integer(text),
            Self::Decimal => is_decimal(text),
            Self::Boolean => matches!(text, "true" | "false" | "1" | "0"),
            Self::Date if is_day_of_any_month(text) => true,
            _ => self.accepts_rarer(text),
        }
    }

    /// Kept out of line, so that the loop that writes triples stays small.
    #[inline(never)]
    fn accepts_rarer(self, text: &str) -> bool {
        match self {
            Self::Integer | Self::Decimal | Self::Boolean => self.accepts(text),
            Self::Double => match text.split_once(['e', 'E']) {
                Some((mantissa, exponent)) => is_decimal(mantissa) && is_integer(exponent),
                None => is_decimal(text) || matches!(text, "INF" | "+INF" | "-INF" | "NaN"),
            },
            Self::Long => parses::<i64>(text),
            Self::Int => parses::<i32>(text),
            Self::Short => parses::<i16>(text),
            Self::Byte => parses::<i8>(text),
            Self::UnsignedLong => is_within(text, 0..=u64::MAX.into()),
            Self::UnsignedInt => is_within(text, 0..=u32::MAX.into()),
            Self::UnsignedShort => is_within(text, 0..=u16::MAX.into()),
            Self::UnsignedByte => is_within(text, 0..=u8::MAX.into()),
            Self::Positive => is_within(text, 1..=i128::MAX),
            Self::NonNegative => is_within(text, 0..=i128::MAX),
            Self::Negative => is_within(text, i128::MIN..=-1),
            Self::NonPositive => is_within(text, i128::MIN..=0),
            Self::Date => parses::<xsd::Date>(text),
            Self::DateTime => parses::<xsd::DateTime>(text),
            Self::DateTimeStamp => text.parse::<xsd::DateTime>().is_ok_and(|time| time.timezone_offset().is_some()),
            Self::Time => parses::<xsd::Time>(text),
            Self::Year => parses::<xsd::GYear>(text),
            Self::YearMonth => parses::<xsd::GYearMonth>(text),
            Self::Month => parses::<xsd::GMonth>(text),
            // The library's `GMonthDay` refuses 29 February, so the day is tried in a leap year.
            Self::MonthDay => text.strip_prefix("--").is_some_and(|day| parses::<xsd::Date>(&format!("2000-{day}"))),
            Self::Day => parses::<xsd::GDay>(text),
            Self::Duration => is_duration::<xsd::Duration>(text),
            Self::YearMonthDuration => is_duration::<xsd::YearMonthDuration>(text),
            Self::DayTimeDuration => is_duration::<xsd::DayTimeDuration>(text),
        }
    }
}

fn parses<T: FromStr>(text: &str) -> bool {
    text.parse::<T>().is_ok()
}

/// `oxsdatatypes` lets a `T` with no time after it pass.
fn is_duration<T: FromStr>(text: &str) -> bool {
    parses::<T>(text) && !text.ends_with('T')
}

/// Days 1 to 28 need no calendar, which spares most dates the library's arithmetic.
#[inline]
fn is_day_of_any_month(text: &str) -> bool {
    matches!(text.as_bytes(), [year @ .., b'-', m1, m2, b'-', d1, d2]
        if year.len() == 4
            && year.iter().all(u8::is_ascii_digit)
            && matches!([m1, m2], [b'0', b'1'..=b'9'] | [b'1', b'0'..=b'2'])
            && matches!([d1, d2], [b'0', b'1'..=b'9'] | [b'1', b'0'..=b'9'] | [b'2', b'0'..=b'8']))
}

/// An integer too large for 128 bits counts as the nearest end of their range.
fn is_within(text: &str, range: RangeInclusive<i128>) -> bool {
    is_integer(text)
        && range.contains(&text.parse().unwrap_or(if text.starts_with('-') { i128::MIN } else { i128::MAX }))
}

#[inline]
fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

#[inline]
fn is_integer(text: &str) -> bool {
    is_digits(unsigned(text))
}

#[inline]
fn is_decimal(text: &str) -> bool {
    match unsigned(text).split_once('.') {
        Some(("", digits) | (digits, "")) => is_digits(digits),
        Some((whole, fraction)) => is_digits(whole) && is_digits(fraction),
        None => is_integer(text),
    }
}

#[inline]
fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_canonical_numbers_are_inferred() {
        let inferred = ["0", "-12", "1.50", "true"].map(XsdType::infer);
        assert_eq!(inferred, [XsdType::Integer, XsdType::Integer, XsdType::Decimal, XsdType::Boolean].map(Some));
        assert_eq!(["01234", "+43", "-0", "1.", "1e3", "TRUE", ""].map(XsdType::infer), [None; 7]);
    }

    #[test]
    fn numbers_may_have_any_size_that_their_type_allows() {
        let huge = "9".repeat(60);
        assert!(XsdType::Integer.accepts(&huge) && XsdType::Positive.accepts(&huge));
        assert!(!XsdType::Long.accepts(&huge) && !XsdType::Negative.accepts(&huge));
        assert!(XsdType::UnsignedByte.accepts("255") && !XsdType::UnsignedByte.accepts("256"));
        assert!(XsdType::Double.accepts("-INF") && !XsdType::Double.accepts("inf"));
    }

    #[test]
    fn the_quick_test_of_dates_agrees_with_the_library() {
        for (month, day) in (0..14).flat_map(|month| (0..33).map(move |day| (month, day))) {
            let date = format!("1943-{month:02}-{day:02}");
            assert_eq!(XsdType::Date.accepts(&date), parses::<xsd::Date>(&date), "{date}");
        }
    }
}
