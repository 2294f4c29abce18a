//! Finding secrets in URLs. People write passwords without escaping them, so a URL parser would
//! reject or misread the very URLs that end up in error messages.

use std::ops::Range;

pub(crate) const HIDDEN: &str = "***";

const PARAMETER_MARKS: [char; 4] = ['?', '&', ';', '#'];

/// Hides the password in a URL's user information, and the values of parameters named like secrets.
/// Where a URL can be read in two ways, it hides more rather than less.
///
/// ```
/// use ehri_kg_fetch::redact;
///
/// assert_eq!(redact("https://ann:p@ss/word@example.org/"), "https://ann:***@example.org/");
/// assert_eq!(redact("jdbc:mysql://db/x?password=a#b&user=ann"), "jdbc:mysql://db/x?password=***&user=ann");
/// ```
pub fn redact(url: &str) -> String {
    let mut redacted = String::new();
    let mut shown_from = 0;
    for secret in secret_ranges(url) {
        if secret.start >= shown_from {
            redacted += &url[shown_from..secret.start];
            redacted += HIDDEN;
        }
        shown_from = shown_from.max(secret.end);
    }
    redacted + &url[shown_from..]
}

/// Splits what follows a URL's `//` into `user:password` and the rest, even if the password holds
/// `@ / # ? ;` unescaped.
pub fn split_user_info(address: &str) -> Option<(&str, &str)> {
    let first_at = address.find('@')?;
    let before_at = &address[..first_at];
    if let Some(end) = before_at.find(['/', '?', '#', ';', ',']) {
        // This `@` ends a password with odd characters, or else lies in the path or a parameter.
        let (_, after_colon) = before_at[..end].split_once(':')?;
        let is_port = after_colon.bytes().all(|byte| byte.is_ascii_digit());
        if address.starts_with('[') || (is_port && parameters(before_at).next().is_some()) {
            return None;
        }
    }
    let parameters_start = parameters(address).map(|parameter| parameter.start).find(|&start| start > first_at);
    let at = address[..parameters_start.unwrap_or(address.len())].rfind('@')?;
    Some((&address[..at], &address[at + 1..]))
}

/// Where the secrets are, in order of their start. They may overlap.
pub(crate) fn secret_ranges(url: &str) -> Vec<Range<usize>> {
    let mut secrets: Vec<_> = parameters(url)
        .filter(|parameter| is_secret_name(parameter.name))
        .map(|parameter| value_range(url, &parameter))
        .chain(password_range(url))
        .filter(|secret| !secret.is_empty())
        .collect();
    secrets.sort_by_key(|secret| secret.start);
    secrets
}

fn password_range(url: &str) -> Option<Range<usize>> {
    if url.starts_with("jdbc:oracle:") {
        // Oracle writes `user/password@host`.
        return Some(url.find('/')? + 1..url.rfind('@')?);
    }
    let start = url.find("://")? + "://".len();
    let (user_info, _) = split_user_info(&url[start..])?;
    Some(start + user_info.find(':')? + 1..url.rfind('@')?)
}

struct Parameter<'a> {
    /// The position of the mark before the name.
    start: usize,
    mark: &'a str,
    name: &'a str,
}

fn parameters(url: &str) -> impl Iterator<Item = Parameter<'_>> {
    url.match_indices(PARAMETER_MARKS).filter_map(|(start, mark)| {
        let rest = &url[start + 1..];
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c))?;
        let name = &rest[..length];
        (length > 0 && rest[length..].starts_with('=')).then_some(Parameter { start, mark, name })
    })
}

/// A value ends only where another parameter of the same list plainly begins.
fn value_range(url: &str, parameter: &Parameter) -> Range<usize> {
    let start = parameter.start + parameter.name.len() + 2;
    let separator = if parameter.mark == ";" { ";" } else { "&" };
    let next = parameters(&url[start..]).find(|next| next.mark == separator);
    start..next.map_or(url.len(), |next| start + next.start)
}

pub(crate) fn is_secret_name(name: &str) -> bool {
    const PARTS: [&str; 6] = ["passw", "passphrase", "pwd", "secret", "token", "credential"];
    const ENDINGS: [&str; 6] = ["pass", "key", "auth", "authorization", "sig", "signature"];
    let name = name.to_ascii_lowercase();
    // A switch that most MySQL URLs carry has "key" in the middle, hence endings.
    PARTS.iter().any(|part| name.contains(part)) || ENDINGS.iter().any(|end| name.ends_with(end))
}
