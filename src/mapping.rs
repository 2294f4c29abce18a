//! The options that say how one mapping is run, for `map` and `why`.

use clap::Args;
use ehri_kg_engine::{Mapping, Options};
use ehri_kg_io::{Error, LocalFiles};
use ehri_kg_sources::{Credentials, Quotes, Source};

use crate::arguments::{EncodingOption, Work};
use crate::messages;
use crate::web::Web;

#[derive(Args)]
pub struct MappingOptions {
    /// Read LOCATION in place of what SOURCE NAME declares
    #[arg(long, value_name = "NAME=LOCATION")]
    source: Vec<String>,
    /// Type plain integers, decimals and Booleans [ShExML: -id]
    #[arg(long, alias = "inferenceDatatypes")]
    infer_datatypes: bool,
    /// In values that make IRIs, turn spaces and ,()' into _ [ShExML: -nu]
    #[arg(long, aliases = ["normaliseURIs", "normalize-iris"])]
    normalise_iris: bool,
    /// Map a row of a table that looks like a total, a heading or a footnote
    #[arg(long)]
    keep_doubtful_rows: bool,
    /// In CSV and TSV, whether quotes enclose cells (standard) or are ordinary characters (text)
    #[arg(long, value_name = "standard|text", value_parser = parse_quotes)]
    quotes: Option<Quotes>,
    #[command(flatten)]
    text: EncodingOption,
    /// For databases and SPARQL endpoints
    #[arg(long, short, env = "EHRI_KG_USERNAME", value_name = "NAME")]
    username: Option<String>,
    /// For databases and SPARQL endpoints; the variable keeps it out of the process list
    #[arg(long, short, env = "EHRI_KG_PASSWORD", hide_env_values = true, allow_hyphen_values = true)]
    password: Option<String>,
    #[command(flatten)]
    web: Web,
    #[command(flatten)]
    work: Work,
}

impl MappingOptions {
    /// Compiles the mapping, and prints its warnings.
    pub fn load(&self, location: &str) -> Result<Mapping, Error> {
        let mapping = Mapping::load_from(location, &mut LocalFiles { encoding: self.text.encoding })?;
        messages::diagnostics(mapping.warnings());
        Ok(mapping)
    }

    pub fn options(&self, mapping: &Mapping) -> Result<Options<'_>, Error> {
        let sources = self.source.iter().map(|pair| match pair.split_once('=') {
            Some((name, location)) if !name.contains([':', '/']) => Ok((name, Source::Location(location))),
            _ => {
                Err(Error::Usage("--source takes NAME=LOCATION, where NAME is that of a SOURCE in the mapping".into()))
            }
        });
        let options = Options {
            sources: sources.collect::<Result<_, _>>()?,
            infer_datatypes: self.infer_datatypes,
            normalise_iris: self.normalise_iris,
            skip_bad_records: self.work.skip_bad_records,
            keep_doubtful_rows: self.keep_doubtful_rows,
            quotes: self.quotes,
            threads: self.work.jobs(),
            memory: self.work.memory,
            encoding: self.text.encoding,
            credentials: Credentials { username: self.username.clone(), password: self.password.clone() },
            ..Options::default()
        };
        Ok(Options { web: self.web.options(mapping, &options)?, ..options })
    }
}

fn parse_quotes(name: &str) -> Result<Quotes, String> {
    match name {
        "standard" => Ok(Quotes::Standard),
        "text" => Ok(Quotes::Text),
        _ => Err("it is `standard` or `text`".into()),
    }
}
