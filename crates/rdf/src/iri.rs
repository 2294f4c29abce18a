//! Makes valid IRIs from any text (RFC 3987).

/// ASCII that may stand anywhere after the authority and that normalising leaves alone.
const SAFE: [bool; 256] = ascii_set(b"-._~!$*+;=:@/");
/// ASCII that may stand anywhere in a prefixed name's local part. Some of it may not come first or last.
const LOCAL: [bool; 256] = ascii_set(b"-_.%");

const fn ascii_set(punctuation: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    let mut at = 0;
    while at < 128 {
        set[at] = (at as u8).is_ascii_alphanumeric();
        at += 1;
    }
    at = 0;
    while at < punctuation.len() {
        set[punctuation[at] as usize] = true;
        at += 1;
    }
    set
}

/// Whether `text` is an absolute IRI.
pub fn check(text: &str) -> Result<(), oxiri::IriParseError> {
    oxiri::Iri::parse(text).map(drop)
}

/// Whether all of `text` is an `http` or `https` IRI with a host.
#[inline]
pub fn is_web_address(text: &str) -> bool {
    let has_scheme = |scheme: &str| text.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    matches!(text.as_bytes().first(), Some(b'h' | b'H'))
        && (has_scheme("http://") || has_scheme("https://"))
        && oxiri::Iri::parse(text).is_ok_and(|iri| iri.authority().is_some_and(|host| !host.is_empty()))
}

/// Whether Turtle can write `local` after a prefix with no escape.
#[inline]
pub fn is_plain_local(local: &str) -> bool {
    let bytes = local.as_bytes();
    bytes.iter().all(|&byte| LOCAL[byte as usize]) && !matches!(bytes, [b'-' | b'.', ..] | [.., b'.'])
}

/// The start of an IRI, to which values are appended.
#[derive(Debug, Clone)]
pub struct Stem {
    text: String,
    in_query: bool,
    in_fragment: bool,
    /// Whether the scheme or host is unfinished, so that escaping alone cannot make the IRI valid.
    is_open: bool,
}

impl Stem {
    pub fn new(text: &str) -> Self {
        let in_fragment = text.contains('#');
        let in_query = text.contains('?') && !in_fragment;
        let is_closed = oxiri::Iri::parse(text).is_ok_and(|iri| {
            let past_host =
                if iri.authority().is_some() { !iri.path().is_empty() } else { !matches!(iri.path(), "" | "/") };
            past_host || in_query || in_fragment
        });
        Self { text: text.to_owned(), in_query, in_fragment, is_open: !is_closed }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether an IRI made from this stem must still pass [`check`].
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// The IRI for `value`, in which what an IRI cannot hold is percent-encoded and nothing else changes.
    pub fn join(&self, value: &str) -> String {
        let (mut iri, normalise) = (String::new(), false);
        self.extend(value, normalise, &mut |piece| iri.push_str(piece));
        iri
    }

    /// Gives the pieces of the IRI for `value`, the stem first. What an IRI cannot hold is percent-encoded.
    /// `normalise` is ShExML's option, which first turns white space and `,()'` into `_` and drops `&quot;`.
    #[inline]
    pub fn extend(&self, value: &str, normalise: bool, push: &mut impl FnMut(&str)) {
        push(&self.text);
        let (mut in_query, mut in_fragment) = (self.in_query, self.in_fragment);
        let mut rest = value;
        loop {
            let (safe, others) =
                rest.split_at(rest.bytes().position(|byte| !SAFE[byte as usize]).unwrap_or(rest.len()));
            push(safe);
            let Some(c) = others.chars().next() else {
                return;
            };
            let (character, after) = others.split_at(c.len_utf8());
            rest = after;
            match c {
                '&' if normalise && after.starts_with("quot;") => rest = &after["quot;".len()..],
                ' ' | '\t'..='\r' | ',' | '(' | ')' | '\'' if normalise => push("_"),
                '&' | ',' | '(' | ')' | '\'' => push(character),
                '?' => {
                    in_query = !in_fragment;
                    push(character);
                }
                '#' if !in_fragment => {
                    (in_query, in_fragment) = (false, true);
                    push(character);
                }
                '%' if after.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)) => {
                    push(character)
                }
                _ if is_international(c) || in_query && is_private(c) => push(character),
                _ => character.bytes().for_each(|byte| percent_encode(byte, push)),
            }
        }
    }
}

/// Which characters stay as they are when a value is made safe to be one part of an IRI (R2RML, section 7.3).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Escaping {
    /// ASCII letters, digits, `-._~`, and the other characters that an IRI may hold but a URI may not.
    Iri,
    /// Only ASCII letters, digits and `-._~`.
    Uri,
}

impl Escaping {
    /// Gives the pieces of `value`, with every other character percent-encoded.
    pub fn apply(self, value: &str, push: &mut impl FnMut(&str)) {
        for (at, c) in value.char_indices() {
            let character = &value[at..at + c.len_utf8()];
            match c.is_ascii_alphanumeric() || "-._~".contains(c) || self == Self::Iri && is_international(c) {
                true => push(character),
                false => character.bytes().for_each(|byte| percent_encode(byte, push)),
            }
        }
    }
}

fn percent_encode(byte: u8, push: &mut impl FnMut(&str)) {
    push("%");
    for digit in [byte >> 4, byte & 15].map(usize::from) {
        push(&"0123456789ABCDEF"[digit..=digit]);
    }
}

/// `ucschar`
fn is_international(c: char) -> bool {
    let code = c as u32;
    matches!(code, 0xA0..=0xD7FF | 0xF900..=0xFDCF | 0xFDF0..=0xFFEF)
        || matches!(code, 0x1_0000..=0xD_FFFD | 0xE_1000..=0xE_FFFD) && code & 0xFFFF <= 0xFFFD
}

/// `iprivate`
fn is_private(c: char) -> bool {
    matches!(c as u32, 0xE000..=0xF8FF | 0xF_0000..=0xF_FFFD | 0x10_0000..=0x10_FFFD)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn escaped(escaping: Escaping, value: &str) -> String {
        let mut text = String::new();
        escaping.apply(value, &mut |piece| text.push_str(piece));
        text
    }

    /// The table in section 7.3 of R2RML.
    #[test]
    fn escaping_gives_the_examples_of_r2rml() {
        for (value, expected) in [
            ("42", "42"),
            ("Hello World!", "Hello%20World%21"),
            ("2011-08-23T22:17:00Z", "2011-08-23T22%3A17%3A00Z"),
            ("~A_17.1-2", "~A_17.1-2"),
            ("葉篤正", "葉篤正"),
        ] {
            assert_eq!(escaped(Escaping::Iri, value), expected);
        }
    }

    #[test]
    fn a_uri_holds_only_ascii_and_an_iri_no_private_character() {
        assert_eq!(escaped(Escaping::Uri, "Łódź 5%"), "%C5%81%C3%B3d%C5%BA%205%25");
        assert_eq!(escaped(Escaping::Iri, "ź\u{E000}/"), "ź%EE%80%80%2F");
    }

    #[test]
    fn any_value_after_a_closed_stem_makes_a_valid_iri() {
        let alphabet: Vec<char> = "aF0%#?/:[]<> \n\"\\{}|^é\u{7F}\u{E000}\u{FFFF}\u{1F30D}".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for stem in ["http://example.org/", "http://example.org/?q=", "urn:box:", "http://example.org#"].map(Stem::new)
        {
            assert!(!stem.is_open());
            for _ in 0..2000 {
                let value: String = (0..random.usize(..8)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
                assert!(check(&stem.join(&value)).is_ok(), "{value:?} after {stem:?}");
            }
        }
    }
}
