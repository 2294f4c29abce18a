//! Works around rudof putting a `/` after each namespace that ends in neither `/` nor `#`.
//!
//! A constraint on such a name would be on the wrong property, and could pass in silence.

use regex::{Captures, Regex};
use shex_ast::Schema;

use crate::Result;
use crate::shacl::text;

/// IRIs, strings, comments and patterns, which stay as they are, and then a prefixed name.
const TOKENS: &str = r##"(?x)
      <[^<>\s]*> | """(?s:\\.|[^\\])*?""" | '''(?s:\\.|[^\\])*?''' | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | \#[^\n]* | /\*(?s:.)*?\*/ | // | /(?:\\.|[^/\\\n])+/
    | (?<prefix> (?:\w[\w.-]*)? ) : (?<local> (?:\.*(?:[\w%:-]|\\.))+ )
"##;

/// `source` with the names in those of the schema's namespaces written in full.
pub fn spelt_out(source: &str, schema: &Schema) -> Result<String> {
    let prefixes = schema.prefixmap().unwrap_or_default();
    let in_full = |token: &Captures| {
        let namespace = prefixes.find(token.name("prefix")?.as_str())?.as_str();
        (!namespace.ends_with(['/', '#'])).then(|| format!("<{namespace}{}>", token["local"].replace('\\', "")))
    };
    let tokens = Regex::new(TOKENS).map_err(text)?;
    Ok(tokens.replace_all(source, |token: &Captures| in_full(token).unwrap_or_else(|| token[0].into())).into())
}
