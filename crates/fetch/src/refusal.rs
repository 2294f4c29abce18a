//! What a reply with an error status has to say.

use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, DATE, HeaderMap, RETRY_AFTER, WWW_AUTHENTICATE};
use serde_json::Value;

use crate::Error;
use crate::redact::HIDDEN;

const GRAPHQL_EXCERPT_CHARS: usize = 1000;
const TEXT_EXCERPT_CHARS: usize = 300;

pub(crate) fn refusal(status: StatusCode, headers: &HeaderMap, body: &[u8], secrets: &[String]) -> Error {
    let explanation = graphql_messages(body)
        .map(|messages| excerpt(messages, secrets, GRAPHQL_EXCERPT_CHARS))
        .or_else(|| Some(excerpt(plain_text(headers, body)?, secrets, TEXT_EXCERPT_CHARS)))
        .filter(|text| !text.is_empty());
    let mut error = Error::from_status(status, explanation);
    error.retry_after = retry_after(headers);
    error.challenges =
        headers.get_all(WWW_AUTHENTICATE).iter().flat_map(|value| value.to_str()).map(str::to_owned).collect();
    error
}

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    str::from_utf8(headers.get(name)?.as_bytes()).ok()
}

fn graphql_messages(body: &[u8]) -> Option<String> {
    let reply: Value = serde_json::from_slice(body).ok()?;
    let errors = reply.get("errors")?.as_array()?;
    let mut messages: Vec<_> = errors.iter().filter_map(|error| error.get("message")?.as_str()).collect();
    messages.dedup();
    (!messages.is_empty()).then(|| messages.join("; "))
}

fn plain_text(headers: &HeaderMap, body: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(body);
    let media_type = header(headers, CONTENT_TYPE.as_str()).unwrap_or_default();
    let is_markup = media_type.contains("html") || text.trim_start().starts_with('<');
    (!is_markup && !body.contains(&0)).then(|| text.into_owned())
}

/// One short line that is safe to print on a terminal.
fn excerpt(mut text: String, secrets: &[String], most_chars: usize) -> String {
    for secret in secrets {
        text = text.replace(secret, HIDDEN);
    }
    text.retain(|c| c.is_whitespace() || !c.is_control());
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = header(headers, RETRY_AFTER.as_str())?.trim();
    if !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Duration::from_secs(value.parse().unwrap_or(u64::MAX)));
    }
    // The server's own clock gives the wait it meant, even if ours is wrong.
    let now = header(headers, DATE.as_str())
        .and_then(|date| httpdate::parse_http_date(date).ok())
        .unwrap_or_else(SystemTime::now);
    httpdate::parse_http_date(value).ok()?.duration_since(now).ok()
}
