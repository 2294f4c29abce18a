use std::time::Duration;
use std::{io, iter};

use reqwest::StatusCode;

/// Why a request failed, and whether another attempt might succeed.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    kind: Kind,
    status: Option<u16>,
    pub(crate) retry_after: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Lasting,
    Passing,
    Timeout,
}

impl Error {
    /// A failure that another attempt might not meet.
    pub fn passing(message: impl Into<String>) -> Self {
        Self::new(Kind::Passing, message)
    }

    /// A failure that every attempt would meet.
    pub fn lasting(message: impl Into<String>) -> Self {
        Self::new(Kind::Lasting, message)
    }

    /// Whether another attempt might succeed.
    pub fn is_passing(&self) -> bool {
        self.kind != Kind::Lasting
    }

    /// Whether the server stalled or answered 408 or 504, so that asking for less might help.
    pub fn is_timeout(&self) -> bool {
        self.kind == Kind::Timeout
    }

    /// The HTTP status, if the failure is one.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The wait that the server asked for, if it did.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { message: message.into(), kind, status: None, retry_after: None }
    }

    pub(crate) fn timeout(message: String) -> Self {
        Self::new(Kind::Timeout, message)
    }

    pub(crate) fn from_status(status: StatusCode, explanation: Option<String>) -> Self {
        let code = status.as_u16();
        let kind = match code {
            408 | 504 => Kind::Timeout,
            425 | 429 | 500..=599 => Kind::Passing,
            _ => Kind::Lasting,
        };
        let mut message = format!("the server answered {code}");
        if let Some(reason) = status.canonical_reason() {
            message = format!("{message} {reason}");
        }
        if let Some(explanation) = explanation {
            message = format!("{message}: {explanation}");
        }
        Self { status: Some(code), ..Self::new(kind, message) }
    }

    /// Sorts a failure that came before any status did.
    pub(crate) fn from_sending(error: reqwest::Error, server: &str, timeout: Duration) -> Self {
        let error = error.without_url();
        let cause = root_cause(&error);
        if error.is_timeout() {
            Self::timeout(format!("no answer from {server} within {timeout:?}"))
        } else if error.is_builder() {
            Self::lasting(format!("the request is not valid: {cause}"))
        } else if !error.is_connect() {
            Self::passing(format!("the connection to {server} broke: {cause}"))
        } else if causes(&error).any(is_lasting_tls_failure) {
            Self::lasting(format!("cannot connect securely to {server}: {cause}"))
        } else {
            Self::passing(format!("cannot connect to {server}: {cause}"))
        }
    }

    /// Sorts a failure in the middle of a body.
    pub(crate) fn from_reading(error: &io::Error, timeout: Duration) -> Self {
        let stalled =
            causes(error).filter_map(|cause| cause.downcast_ref::<reqwest::Error>()).any(reqwest::Error::is_timeout);
        if stalled {
            Self::timeout(format!("the reply stalled for {timeout:?}"))
        } else {
            Self::passing(format!("the reply broke off: {}", root_cause(error)))
        }
    }

    pub(crate) fn with_note(self, note: &str) -> Self {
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

fn is_lasting_tls_failure(error: &Cause) -> bool {
    use rustls::Error::{InvalidCertificate, InvalidMessage, PeerIncompatible};
    matches!(error.downcast_ref(), Some(InvalidCertificate(_) | InvalidMessage(_) | PeerIncompatible(_)))
}
