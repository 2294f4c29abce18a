//! What is left of a label, or of a date, when the ways of writing it are taken away.

use twox_hash::XxHash3_128;

/// The same for labels that differ only in case, accents, spacing and punctuation.
pub type Key = u128;

/// Replaces `words` with those of `text`, which may have HTML's entities.
pub fn normalise(text: &str, words: &mut String) {
    ehri_kg_words::fold(&html_escape::decode_html_entities(text), words);
}

/// Spaces count only between digits, where they tell 1.1 from 11.
pub fn key(words: &str) -> Key {
    let bytes = words.as_bytes();
    let counts = |at: usize| bytes[at] != b' ' || bytes[at - 1].is_ascii_digit() && bytes[at + 1].is_ascii_digit();
    let kept: smallvec::SmallVec<[u8; 128]> = (0..bytes.len()).filter(|&at| counts(at)).map(|at| bytes[at]).collect();
    XxHash3_128::oneshot(&kept)
}

/// The year in a number, in a date however it is ordered, or at the end of an IRI.
pub fn year(text: &str) -> Option<i16> {
    let mut text = text.trim();
    if text.contains("://") {
        text = text.trim_end_matches('/').rsplit(['/', '#']).next()?;
        // Wikidata's "unknown value" is an IRI that ends in hexadecimal digits.
        text.split('-').next().filter(|start| start.len() == 4)?;
    }
    let is_negative = text.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let mut runs = text.split(|c: char| !c.is_ascii_digit());
    let digits = match text.trim_start_matches(['-', '+']) {
        whole if whole.len() == 3 && whole.bytes().all(|byte| byte.is_ascii_digit()) => whole,
        _ => &runs.find(|run| run.len() == 4 || run.len() == 8)?[..4],
    };
    let year = digits.parse::<i16>().ok().filter(|year| (1..3000).contains(year))?;
    Some(if is_negative { -year } else { year })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key_of(text: &str) -> Key {
        let mut words = String::new();
        normalise(text, &mut words);
        key(&words)
    }

    #[test]
    fn ways_of_writing_give_one_key() {
        for (a, b) in [
            ("Pokémon: Édition  Rouge!", "POKEMON - edition rouge"),
            ("Pac-Man™", "Pacman"),
            ("G&#252;nther &amp; Co", "Gunther & Co."),
            ("Łódź, Straße", "Lodz strasse"),
            ("ΟΔΟΣ", "οδός"),
            ("שָׁלוֹם", "שלום"),
            ("ﾃﾄﾘｽ ２", "テトリス2"),
        ] {
            assert_eq!(key_of(a), key_of(b), "{a} and {b}");
        }
    }

    #[test]
    fn other_words_give_other_keys() {
        for (a, b) in [("C", "C++"), ("Box 1.1", "Box 11"), ("バス", "パス"), ("काम", "कम"), ("мой", "мои")]
        {
            assert_ne!(key_of(a), key_of(b), "{a} and {b}");
        }
    }

    #[test]
    fn years_are_found_in_dates() {
        let dates =
            ["1993", "1993.0", "+1993-12-10T00:00:00Z", "10/12/1993", "c. 1993", "19931210", "http://a.test/1993/"];
        dates.iter().for_each(|date| assert_eq!(year(date), Some(1993), "{date}"));
        assert_eq!((year("-0044-03-15"), year("814")), (Some(-44), Some(814)));
        let vague = ["", "199.", "19XX", "0000", "9999", "10/12/93", "http://a.test/genid/1993abc0"];
        vague.iter().for_each(|date| assert_eq!(year(date), None, "{date}"));
    }
}
