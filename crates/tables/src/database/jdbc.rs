//! JDBC URLs as people write them for the PostgreSQL, MySQL and MariaDB drivers.
//!
//! Errors quote no part of the URL but option names, since any other might be a stray password.

use std::env;
use std::fmt::Display;
use std::time::Duration;

use ehri_kg_fetch::{redact, split_user_info};
use percent_encoding::percent_decode_str;

use super::tls_options::Tls;
use crate::{Credentials, Error};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Options that change where we connect or what a query sees, so that ignoring them would mislead.
const UNSUPPORTED_OPTIONS: [&str; 5] =
    ["initsql", "localsocket", "sessionvariables", "socketfactory", "socksproxyhost"];

/// What differs between the drivers' URLs.
pub(super) struct Dialect {
    pub default_port: u16,
    pub password_variable: &'static str,
    pub timeout_unit: Duration,
    /// Whether `useSSL=true` also checks the certificate.
    pub use_ssl_verifies: bool,
}

pub(super) struct Target {
    pub host: String,
    pub port: u16,
    pub database: Option<String>,
    pub user: Option<String>,
    pub password: Option<String>,
    pub connect_timeout: Duration,
    pub tls: Tls,
    #[cfg(feature = "postgres")]
    pub options: Options,
}

impl Target {
    /// Reads what follows `jdbc:driver:`.
    pub fn parse(address: &str, dialect: &Dialect, given: &Credentials) -> Result<Self, Error> {
        let (user_info, rest) = match address.strip_prefix("//") {
            Some(rest) => split_user_info(rest).unwrap_or(("", rest)),
            None => ("", address),
        };
        let (place, options) = rest.split_at(rest.find(['?', ';', '&']).unwrap_or(rest.len()));
        let options = Options::parse(options);
        if let Some(name) = options.names().find(|name| UNSUPPORTED_OPTIONS.contains(name)) {
            return Err(unsupported(name));
        }
        let (server, database) = if address.starts_with("//") {
            place.split_once('/').unwrap_or((place, ""))
        } else if place.contains([':', '@']) {
            return Err(malformed());
        } else {
            ("", place.trim_start_matches('/'))
        };
        let (host, port) = host_and_port(server, dialect.default_port)?;
        let (user, password) = user_info.split_once(':').unwrap_or((user_info, ""));
        Ok(Self {
            host: host.to_owned(),
            port,
            database: present(database),
            user: (options.get("user").or(options.get("username")).map(str::to_owned))
                .or_else(|| present(user))
                .or_else(|| given.username.clone()),
            password: (options.get("password").map(str::to_owned))
                .or_else(|| present(password))
                .or_else(|| given.password.clone())
                .or_else(|| env::var(dialect.password_variable).ok()),
            connect_timeout: connect_timeout(&options, dialect.timeout_unit)?,
            tls: Tls::from_options(&options, dialect.use_ssl_verifies)?,
            #[cfg(feature = "postgres")]
            options,
        })
    }

    /// Redacts the cause, since servers quote the user's name and a mistyped separator can put the
    /// password there.
    pub fn cannot_connect(&self, cause: impl Display) -> Error {
        let Self { host, port, .. } = self;
        let cause = redact(&cause.to_string());
        Error::new(format!("cannot connect to {host} on port {port}: {cause}"))
    }

    pub fn timed_out(&self) -> Error {
        self.cannot_connect(format!("no answer within {:?}", self.connect_timeout))
    }
}

/// A URL's options. Names are kept in lower case without `-` and `_`, so that `sslMode`, `sslmode`
/// and `ssl-mode` are one.
pub(super) struct Options(Vec<(String, String)>);

impl Options {
    fn parse(text: &str) -> Self {
        let separator = if text.starts_with(';') { ';' } else { '&' };
        let pairs = text.get(1..).unwrap_or_default().split(separator);
        let options = pairs.map(|pair| {
            // A bare name, as in `?ssl`, switches its option on.
            let (name, value) = pair.split_once('=').unwrap_or((pair, "true"));
            // URLs copied from XML configuration files have `&amp;`.
            (fold(name.trim_start_matches("amp;")), decode(value))
        });
        Self(options.filter(|(_, value)| !value.is_empty()).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().rfind(|(key, _)| key == name)?;
        Some(value)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub fn switch(&self, name: &str) -> Result<Option<bool>, Error> {
        match self.get(name).map(fold).as_deref() {
            None => Ok(None),
            Some("true" | "yes" | "on" | "1") => Ok(Some(true)),
            Some("false" | "no" | "off" | "0") => Ok(Some(false)),
            Some(_) => Err(invalid(name, "true or false")),
        }
    }
}

pub(super) fn fold(word: &str) -> String {
    word.to_ascii_lowercase().replace(['-', '_'], "")
}

pub(super) fn invalid(option: &str, expected: &str) -> Error {
    Error::new(format!("the URL option `{option}` must be {expected}"))
}

pub(super) fn unsupported(option: &str) -> Error {
    Error::new(format!("the URL option `{option}` is not supported"))
}

fn malformed() -> Error {
    Error::new(
        "the URL must name one server, as in jdbc:driver://host:port/database?option=value; \
         percent-encode odd characters in a password",
    )
}

fn host_and_port(server: &str, default_port: u16) -> Result<(&str, u16), Error> {
    let (host, port) = match server.strip_prefix('[') {
        Some(bracketed) => bracketed.split_once(']').ok_or_else(malformed)?,
        None => server.split_at(server.find(':').unwrap_or(server.len())),
    };
    if !host.chars().all(|c| c.is_alphanumeric() || "-._:".contains(c)) {
        return Err(malformed());
    }
    let port = match port.strip_prefix(':') {
        Some(digits) => digits.parse().map_err(|_| malformed())?,
        None if port.is_empty() => default_port,
        None => return Err(malformed()),
    };
    Ok((if host.is_empty() { "localhost" } else { host }, port))
}

fn connect_timeout(options: &Options, unit: Duration) -> Result<Duration, Error> {
    match options.get("connecttimeout").map(str::parse::<u32>) {
        None | Some(Ok(0)) => Ok(CONNECT_TIMEOUT),
        Some(Ok(count)) => Ok(unit * count),
        Some(Err(_)) => Err(invalid("connectTimeout", "a whole number")),
    }
}

/// Leaves `+` alone, as a password is far likelier to hold one than a space.
fn decode(text: &str) -> String {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded.map_or_else(|_| text.to_owned(), String::from)
}

fn present(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| decode(text))
}
