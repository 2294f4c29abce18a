//! Keys as they are written in paths.

/// The JSONPath step to a member. It is safe inside ShExML's angle brackets, and on a terminal.
pub fn step(key: &str) -> String {
    if !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
        return format!(".{key}");
    }
    let escaped = key.chars().map(|c| match c.is_control() || "[]<>\\'\"".contains(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    });
    format!("['{}']", escaped.collect::<String>())
}

/// A key on its own, for people.
pub fn shown(key: &str) -> String {
    step(key).trim_start_matches('.').to_owned()
}
