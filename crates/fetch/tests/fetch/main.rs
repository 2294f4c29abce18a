//! The client against scripted servers on loopback.

mod redaction;
mod redirects;
mod replies;
mod retries;
mod server;
