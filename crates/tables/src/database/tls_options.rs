//! The many ways in which a JDBC URL asks for TLS.

use std::path::PathBuf;

use super::jdbc::{Options, fold, invalid, unsupported};
use crate::Error;

/// In order of strength.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TlsMode {
    Disable,
    /// Encrypts if the server can, and accepts any certificate.
    Prefer,
    /// Encrypts, and accepts any certificate.
    Require,
    /// Also checks who signed the certificate.
    VerifyCa,
    /// Also checks the host name.
    VerifyFull,
}

pub(super) struct Tls {
    pub mode: TlsMode,
    /// A PEM file of certificates to trust. `None` stands for the system's.
    pub roots: Option<PathBuf>,
}

const UNDERSTOOD: [&str; 9] = [
    "requiressl",
    "serversslcert",
    "ssl",
    "sslca",
    "sslfactory",
    "sslmode",
    "sslrootcert",
    "trustservercertificate",
    "usessl",
];

/// rustls speaks only TLS 1.2 and 1.3, which is what these are used to ask for.
const ALREADY_MET: [&str; 3] = ["enabledsslprotocols", "enabledtlsprotocols", "tlsversions"];

const SECURITY_WORDS: [&str; 5] = ["ssl", "tls", "keystore", "truststore", "encrypt"];

impl Tls {
    pub fn from_options(options: &Options, use_ssl_verifies: bool) -> Result<Self, Error> {
        refuse_unmet_demands(options)?;
        let file = ["sslrootcert", "sslca", "serversslcert"].into_iter().find_map(|name| options.get(name));
        let mode = match options.get("sslmode") {
            Some(name) => named_mode(name)?,
            None => switched_mode(options, use_ssl_verifies)?,
        };
        // Whoever names certificates to trust expects them to be checked.
        let mode = match (mode, file) {
            (TlsMode::Disable, _) | (_, None) => mode,
            (_, Some("system")) => TlsMode::VerifyFull,
            (_, Some(_)) => mode.max(TlsMode::VerifyCa),
        };
        let roots = file.filter(|&file| file != "system").map(PathBuf::from);
        Ok(Self { mode, roots })
    }
}

/// Other unknown options are ignored, but one about security may be a demand, or a misspelt one.
fn refuse_unmet_demands(options: &Options) -> Result<(), Error> {
    let unmet = options.names().find(|name| match *name {
        "channelbinding" | "gssencmode" => options.get(name) == Some("require"),
        _ if UNDERSTOOD.contains(name) || ALREADY_MET.contains(name) => false,
        _ => SECURITY_WORDS.iter().any(|word| name.contains(word)),
    });
    unmet.map_or(Ok(()), |name| Err(unsupported(name)))
}

fn named_mode(name: &str) -> Result<TlsMode, Error> {
    Ok(match fold(name).as_str() {
        "disable" | "disabled" => TlsMode::Disable,
        "allow" | "prefer" | "preferred" => TlsMode::Prefer,
        "require" | "required" | "trust" => TlsMode::Require,
        "verifyca" => TlsMode::VerifyCa,
        "verifyfull" | "verifyidentity" => TlsMode::VerifyFull,
        _ => {
            let modes = "disable, prefer, require, verify-ca or verify-full";
            return Err(invalid("sslmode", modes));
        }
    })
}

fn switched_mode(options: &Options, use_ssl_verifies: bool) -> Result<TlsMode, Error> {
    let is_on = |name| options.switch(name).map(|switch| switch == Some(true));
    let (ssl, use_ssl) = (options.switch("ssl")?, options.switch("usessl")?);
    let use_ssl_is_on = use_ssl == Some(true) || is_on("requiressl")?;
    let trusts_any = is_on("trustservercertificate")?
        || options.get("sslfactory").is_some_and(|class| class.ends_with("NonValidatingFactory"));
    Ok(if ssl == Some(true) || (use_ssl_is_on && use_ssl_verifies) {
        if trusts_any { TlsMode::Require } else { TlsMode::VerifyFull }
    } else if !use_ssl_is_on && ssl.or(use_ssl) == Some(false) {
        TlsMode::Disable
    } else if is_on("verifyservercertificate")? {
        TlsMode::VerifyCa
    } else if use_ssl_is_on {
        TlsMode::Require
    } else {
        TlsMode::Prefer
    })
}
