//! The text of a cell.

use std::borrow::Cow;

use calamine::{Data, DataRef, ExcelDateTime};

const SECOND: u64 = 1000;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
/// The serial number of 10000-01-01, where Excel's calendar ends.
const END_OF_CALENDAR: f64 = 2_958_466.0;

pub(super) fn text<'a>(value: &DataRef<'a>) -> Option<Cow<'a, str>> {
    let text: Cow<str> = match value {
        DataRef::Empty | DataRef::Error(_) => return None,
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) => text.clone().into(),
        DataRef::Bool(value) => value.to_string().into(),
        DataRef::Int(value) => value.to_string().into(),
        DataRef::Float(value) => number(*value).into(),
        DataRef::DateTime(value) => date_or_time(value).into(),
        DataRef::DateTimeIso(text) => text.trim_end_matches("T00:00:00").to_owned().into(),
        DataRef::DurationIso(text) => iso_time(text).unwrap_or_else(|| text.clone()).into(),
    };
    (!text.is_empty()).then_some(text)
}

pub(super) fn borrowed(value: &Data) -> DataRef<'_> {
    match value {
        Data::Empty | Data::Error(_) => DataRef::Empty,
        Data::String(text) => DataRef::SharedString(text),
        Data::Bool(value) => DataRef::Bool(*value),
        Data::Int(value) => DataRef::Int(*value),
        Data::Float(value) => DataRef::Float(*value),
        Data::DateTime(value) => DataRef::DateTime(*value),
        Data::DateTimeIso(text) => DataRef::DateTimeIso(text.clone()),
        Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
    }
}

/// Excel shows 15 significant digits, which hides the noise of binary fractions. A whole number
/// keeps all its digits, since it may be an identifier.
fn number(value: f64) -> String {
    if value == 0.0 {
        "0".to_owned()
    } else if value.fract() == 0.0 {
        value.to_string()
    } else {
        format!("{value:.14e}").parse().unwrap_or(value).to_string()
    }
}

fn date_or_time(value: &ExcelDateTime) -> String {
    let days = value.as_f64();
    if !(0.0..END_OF_CALENDAR).contains(&days) {
        return number(days);
    }
    if value.is_duration() || days < 1.0 {
        return clock((days * DAY as f64).round() as u64);
    }
    let (year, month, day, hours, minutes, seconds, milliseconds) = value.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let time =
        u64::from(hours) * HOUR + u64::from(minutes) * MINUTE + u64::from(seconds) * SECOND + u64::from(milliseconds);
    if time == 0 { date } else { format!("{date}T{}", clock(time)) }
}

/// OpenDocument writes a time of day as a duration such as `PT09H30M00S`.
fn iso_time(duration: &str) -> Option<String> {
    let (hours, rest) = duration.strip_prefix("PT")?.split_once('H')?;
    let (minutes, rest) = rest.split_once('M')?;
    let mut milliseconds = 0.0;
    for (count, unit) in [(hours, HOUR), (minutes, MINUTE), (rest.strip_suffix('S')?, SECOND)] {
        milliseconds += count.parse::<f64>().ok()? * unit as f64;
    }
    Some(clock(milliseconds.round() as u64))
}

/// The hours of a duration go on past 24.
fn clock(milliseconds: u64) -> String {
    let (hours, minutes) = (milliseconds / HOUR, milliseconds % HOUR / MINUTE);
    let time = format!("{hours:02}:{minutes:02}:{:02}", milliseconds % MINUTE / SECOND);
    match milliseconds % SECOND {
        0 => time,
        fraction => format!("{time}.{fraction:03}"),
    }
}
