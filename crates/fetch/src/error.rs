use std::time::Duration;
use std::{io, iter};

use reqwest::StatusCode;

/// Why a request failed, and whether another attempt might succeed.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    category: Category,
    status: Option<u16>,
    pub(crate) retry_after: Option<Duration>,
    pub(crate) body: Vec<u8>,
    pub(crate) challenges: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Category {
    Permanent,
    Transient,
    Timeout,
}

impl Error {
    /// A failure that another attempt might not meet.
    pub fn transient(message: impl Into<String>) -> Self {
        Self::new(Category::Transient, message)
    }

    /// A failure that every attempt would meet.
    pub fn permanent(message: impl Into<String>) -> Self {
        Self::new(Category::Permanent, message)
    }

    /// Whether another attempt might succeed.
    pub fn is_transient(&self) -> bool {
        self.category != Category::Permanent
    }

    /// Whether the server stalled or answered 408 or 504, so that asking for less might help.
    pub fn is_timeout(&self) -> bool {
        self.category == Category::Timeout
    }

    /// The HTTP status, if the failure is one.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// What came with the status, for protocols that explain themselves there. Empty for any other failure.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// The `WWW-Authenticate` headers that came with the status: the ways in which the server takes credentials.
    pub fn challenges(&self) -> &[String] {
        &self.challenges
    }

    /// The wait that the server asked for, if it did.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    fn new(category: Category, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            category,
            status: None,
            retry_after: None,
            body: Vec::new(),
            challenges: Vec::new(),
        }
    }

    pub(crate) fn timeout(message: String) -> Self {
        Self::new(Category::Timeout, message)
    }

    pub(crate) fn from_status(status: StatusCode, explanation: Option<String>) -> Self {
        let code = status.as_u16();
        let category = match code {
            408 | 504 => Category::Timeout,
            425 | 429 | 500..=599 => Category::Transient,
            _ => Category::Permanent,
        };
        let mut message = format!("the server answered {code}");
        if let Some(reason) = status.canonical_reason() {
            message = format!("{message} {reason}");
        }
        if let Some(explanation) = explanation {
            message = format!("{message}: {explanation}");
        }
        Self { status: Some(code), ..Self::new(category, message) }
    }

    /// Sorts a failure that came before any status did.
    pub(crate) fn from_sending(error: reqwest::Error, server: &str, timeout: Duration) -> Self {
        let error = error.without_url();
        let cause = root_cause(&error);
        if error.is_timeout() {
            Self::timeout(format!("no answer from {server} within {timeout:?}"))
        } else if error.is_builder() {
            Self::permanent(format!("the request is not valid: {cause}"))
        } else if !error.is_connect() {
            Self::transient(format!("the connection to {server} broke: {cause}"))
        } else if causes(&error).any(is_permanent_tls_failure) {
            Self::permanent(format!("cannot connect securely to {server}: {cause}"))
        } else {
            Self::transient(format!("cannot connect to {server}: {cause}"))
        }
    }

    /// Sorts a failure in the middle of a body.
    pub(crate) fn from_reading(error: &io::Error, timeout: Duration) -> Self {
        let stalled =
            causes(error).filter_map(|cause| cause.downcast_ref::<reqwest::Error>()).any(reqwest::Error::is_timeout);
        if stalled {
            Self::timeout(format!("the reply stalled for {timeout:?}"))
        } else {
            Self::transient(format!("the reply broke off: {}", root_cause(error)))
        }
    }

    /// Adds `note` to the message, in brackets.
    #[must_use]
    pub fn with_note(self, note: &str) -> Self {
        Self { message: format!("{} ({note})", self.message), ..self }
    }
}

type Cause = dyn std::error::Error + 'static;

fn causes(error: &Cause) -> impl Iterator<Item = &Cause> {
    // `io::Error::source` skips the error it wraps.
    iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &Cause),
        None => error.source(),
    })
}

pub(crate) fn root_cause(error: &Cause) -> &Cause {
    causes(error).last().unwrap_or(error)
}

fn is_permanent_tls_failure(error: &Cause) -> bool {
    use rustls::Error::{InvalidCertificate, InvalidMessage, PeerIncompatible};
    matches!(error.downcast_ref(), Some(InvalidCertificate(_) | InvalidMessage(_) | PeerIncompatible(_)))
}
