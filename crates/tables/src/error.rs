use std::fmt::Display;

/// Why a source could not be read. The message leaves naming the source to the caller, and never
/// holds a password.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(cause.to_string())
    }

    #[cfg(not(all(
        feature = "excel",
        feature = "mysql",
        feature = "postgres",
        feature = "sparql",
        feature = "sqlite"
    )))]
    pub(crate) fn missing_feature(feature: &str) -> Self {
        Self(format!("this build cannot read such a source: build it with the `{feature}` feature"))
    }
}
