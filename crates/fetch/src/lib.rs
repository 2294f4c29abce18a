//! A patient, blocking HTTP client.
//!
//! A [`Client`] makes one attempt at a time and classes each failure as transient or permanent.
//! [`Client::retry`] repeats any piece of work while it fails with a transient error, so a caller can
//! judge a body inside the attempt and have a bad one fetched again.
//!
//! ```no_run
//! use ehri_kg_fetch::{Client, Error, Policy, Request};
//!
//! let client = Client::new(Policy::default());
//! let request = Request::get("https://example.org/list.txt");
//! let text = client.retry(
//!     |error, wait| eprintln!("{error}; trying again in {wait:?}"),
//!     || String::from_utf8(client.send(&request)?.body).map_err(|_| Error::permanent("not UTF-8")),
//! )?;
//! # Ok::<(), Error>(())
//! ```

mod client;
mod endpoint;
mod error;
mod events;
mod headers;
mod link;
mod redact;
mod refusal;
mod request;
mod secrets;
mod transport;

pub use client::{Client, Policy, Reply, Stream};
pub use endpoint::Endpoint;
pub use error::Error;
pub use events::{Event, Events};
pub use headers::Headers;
pub use redact::{redact, split_user_info};
pub use request::{Request, is_same_server, is_web};
pub use secrets::Secrets;
