//! Reads a ShEx schema, and rewrites or refuses what could make rudof pass a fault in silence.

use regex::{Captures, Regex};
use rudof_iri::IriS;
use serde_json::{Value, json};
use shex_ast::{Schema, ShExParser};

use crate::Result;
use crate::shacl::text;

const MAX_NESTING: usize = 32;

/// IRIs, strings, comments and patterns, which stay as they are, and then a prefixed name.
const TOKENS: &str = r##"(?x)
      <[^<>\s]*> | """(?s:\\.|[^\\])*?""" | '''(?s:\\.|[^\\])*?''' | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | \#[^\n]* | /\*(?s:.)*?\*/ | // | /(?:\\.|[^/\\\n])+/
    | (?<prefix> (?:\w[\w.-]*)? ) : (?<local> (?:\.*(?:[\w%:-]|\\.))+ )
"##;

/// rudof puts a `/` after a namespace that ends in neither `/` nor `#`, so names in those are written in full.
pub fn spelt_out(source: &str, schema: &Schema) -> Result<String> {
    let prefixes = schema.prefixmap().unwrap_or_default();
    let in_full = |token: &Captures| {
        let namespace = prefixes.find(token.name("prefix")?.as_str())?.as_str();
        (!namespace.ends_with(['/', '#'])).then(|| format!("<{namespace}{}>", token["local"].replace('\\', "")))
    };
    let tokens = Regex::new(TOKENS).map_err(text)?;
    Ok(tokens.replace_all(source, |token: &Captures| in_full(token).unwrap_or_else(|| token[0].into())).into())
}

pub fn parse(source: &str) -> Result<Schema> {
    let depths = source.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(b"({".contains(&byte))).saturating_sub(usize::from(b")}".contains(&byte)));
        Some(*depth)
    });
    if depths.max().is_some_and(|depth| depth > MAX_NESTING) {
        return Err(format!("it nests deeper than the limit of {MAX_NESTING}"));
    }
    let base = IriS::new_unchecked("file:///");
    let compact = |source: &str| ShExParser::parse(source, Some(base.clone()), &base).map_err(text);
    let schema = match source.trim_start().starts_with('{') {
        true => Schema::from_json_str(source).map_err(text)?,
        false => compact(&spelt_out(source, &compact(source)?)?)?,
    };
    let mut json = serde_json::to_value(&schema).map_err(text)?;
    let has_changed = lengths_to_patterns(&mut json);
    screen(&json)?;
    if !has_changed {
        return Ok(schema);
    }
    Ok(Schema::from_json_str(&json.to_string())
        .map_err(text)?
        .with_prefixmap(schema.prefixmap())
        .with_base(schema.base()))
}

/// Refuses what rudof would skip, fetch, or take for a fault of the data.
fn screen(json: &Value) -> Result<()> {
    let has = |key: &str| json[key].as_array().is_some_and(|items| !items.is_empty());
    if has("imports") {
        return Err("IMPORT is not followed; put the imported shapes in this file".into());
    }
    if has("semActs") || has("startActs") {
        return Err("a semantic action cannot be checked".into());
    }
    if json["type"].as_str().is_some_and(|kind| kind.contains("External")) {
        return Err("an EXTERNAL shape cannot be checked".into());
    }
    if let Some(pattern) = json["pattern"].as_str() {
        let flags = json["flags"].as_str().filter(|flags| !flags.is_empty()).map(|flags| format!("(?{flags})"));
        regex::Regex::new(&(flags.unwrap_or_default() + pattern))
            .map_err(|error| format!("/{pattern}/ cannot be checked: {error}"))?;
    }
    let members = json.as_object().into_iter().flat_map(|object| object.values());
    members.chain(json.as_array().into_iter().flatten()).try_for_each(screen)
}

/// rudof counts a length in bytes, and a pattern counts characters. Tells whether there was any.
fn lengths_to_patterns(json: &mut Value) -> bool {
    let changes = match json {
        Value::Array(items) => items.iter_mut().map(lengths_to_patterns).filter(|changed| *changed).count(),
        Value::Object(members) => members.values_mut().map(lengths_to_patterns).filter(|changed| *changed).count(),
        _ => 0,
    };
    let [exact, min, max] = ["length", "minlength", "maxlength"].map(|facet| json[facet].as_u64());
    let (min, max) = (min.max(exact).unwrap_or(0), max.into_iter().chain(exact).min());
    // Bytes and characters agree on whether there are any.
    let Some(constraint) = json.as_object_mut().filter(|_| min > 1 || max.is_some()) else {
        return changes > 0;
    };
    constraint.retain(|facet, _| !facet.ends_with("length"));
    let pattern = format!("^.{{{min},{}}}$", max.map(|max| max.to_string()).unwrap_or_default());
    let length = json!({ "type": "NodeConstraint", "pattern": pattern, "flags": "s" });
    *json = json!({ "type": "ShapeAnd", "shapeExprs": [json.take(), length] });
    true
}
