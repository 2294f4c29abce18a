//! What stands in for SPARQL in a build without it.

use std::io::Read;

use ehri_kg_fetch::Client;

use crate::{Credentials, Error, Rows};

/// RDF files, which this build cannot query.
pub struct RdfFiles(());

impl RdfFiles {
    pub fn new(_: usize) -> Self {
        Self(())
    }

    /// Fails, naming the `sparql` feature.
    pub fn load(&mut self, _: &str, _: &str, _: &mut dyn Read) -> Result<(), Error> {
        Err(Error::missing_feature("sparql"))
    }

    /// Fails, naming the `sparql` feature.
    pub fn select(self, _: &str, _: &mut Rows) -> Result<(), Error> {
        Err(Error::missing_feature("sparql"))
    }
}

/// Fails, naming the `sparql` feature.
pub fn read_endpoint(_: &str, _: &str, _: &Credentials, _: &Client, _: &mut Rows) -> Result<(), Error> {
    Err(Error::missing_feature("sparql"))
}

/// Fails, naming the `sparql` feature.
pub fn read_json(_: &str, _: &str, _: &Client) -> Result<Vec<u8>, Error> {
    Err(Error::missing_feature("sparql"))
}

/// Fails, naming the `sparql` feature.
pub fn read_page(
    _: &str,
    _: &str,
    _: &[&str],
    _: &Credentials,
    _: &str,
    _: &Client,
) -> Result<Vec<Vec<Option<String>>>, ehri_kg_fetch::Error> {
    Err(ehri_kg_fetch::Error::permanent(Error::missing_feature("sparql").to_string()))
}
