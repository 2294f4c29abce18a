//! Parts of messages: what the user may have meant, a short quotation of their data, and numbers.

/// The candidate that is most like `name`, if one is close.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |text: &str| text.chars().take(100).collect::<String>().to_lowercase();
    let name = fold(name);
    let scored = candidates
        .into_iter()
        .map(|candidate| (strsim::normalized_damerau_levenshtein(&name, &fold(candidate)), candidate));
    scored
        .filter(|(score, _)| *score >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))
        .map(|(_, best)| best)
}

/// A clause to end a message about an unknown `name` with.
pub fn suggest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let mut candidates: Vec<_> = candidates.into_iter().collect();
    candidates.sort_unstable();
    candidates.dedup();
    match nearest(name, candidates.iter().copied()) {
        Some(best) => format!("; did you mean `{best}`?"),
        None if (1..=12).contains(&candidates.len()) => format!("; the choices are `{}`", candidates.join("`, `")),
        None => String::new(),
    }
}

/// Data quoted in a message: short, and with no control characters.
pub fn excerpt(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(60)];
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

/// Such as `1,200`.
pub fn with_commas(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", with_commas(number / 1000), number % 1000) }
}

/// Such as `1 part` or `1,200 parts`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", with_commas(count), if count == 1 { "" } else { "s" })
}
