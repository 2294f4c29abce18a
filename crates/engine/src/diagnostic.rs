//! Errors and warnings as data. The caller decides how to draw them.

use ehri_kg_syntax::Place;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// Something to say about a mapping, usually at a place in its text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub place: Option<Place>,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, message: impl Into<String>, place: Option<Place>) -> Self {
        Self { severity, message: message.into(), place }
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.message)
    }
}

/// Everything that is wrong with a mapping, and the warnings found with it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
pub struct MappingError(pub Vec<Diagnostic>);

impl MappingError {
    pub(crate) fn plain(message: String) -> Self {
        Self(vec![Diagnostic::new(Severity::Error, message, None)])
    }
}

/// Why a run stopped.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The options do not fit the mapping. No data was read.
    #[error(transparent)]
    Mapping(#[from] MappingError),
    /// `place` is the file, with the line or record where that is known.
    #[error("{place}: {cause}")]
    Data { place: String, cause: String },
    #[error("cannot write the graph: {0}")]
    Output(#[from] std::io::Error),
}

impl RunError {
    pub(crate) fn data(place: impl ToString, cause: impl ToString) -> Self {
        Self::Data { place: place.to_string(), cause: cause.to_string() }
    }
}

/// The candidate that is spelt most like `name`, if one is close.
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
pub(crate) fn excerpt(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(60)];
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}
