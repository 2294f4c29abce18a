//! Reads a ShEx schema with rudof's parser, and refuses what cannot be checked.

use ehri_kg_io::{Error, Result};
use regex::{Captures, Regex};
use rudof_iri::IriS;
use serde_json::Value;
use shex_ast::{Schema, ShExParser};

const MAX_NESTING: usize = 32;

/// Finds prefixed names. It matches IRIs, strings, comments and patterns too, so that nothing inside one of them
/// is taken for a name.
const TOKENS: &str = r##"(?x)
      <[^<>\s]*> | """(?s:\\.|[^\\])*?""" | '''(?s:\\.|[^\\])*?''' | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | \#[^\n]* | /\*(?s:.)*?\*/ | // | /(?:\\.|[^/\\\n])+/
    | (?<prefix> (?:\w[\w.-]*)? ) : (?<local> (?:\.*(?:[\w%:-]|\\.))+ )
"##;

/// Writes a prefixed name as a full IRI if its namespace ends in neither `/` nor `#`. rudof would put a `/` between
/// such a namespace and the local name.
pub fn expand_prefixed_names(source: &str, schema: &Schema) -> Result<String> {
    let prefixes = schema.prefixmap().unwrap_or_default();
    let in_full = |token: &Captures| {
        let namespace = prefixes.find(token.name("prefix")?.as_str())?.as_str();
        (!namespace.ends_with(['/', '#'])).then(|| format!("<{namespace}{}>", token["local"].replace('\\', "")))
    };
    let tokens = Regex::new(TOKENS).map_err(Error::usage)?;
    Ok(tokens.replace_all(source, |token: &Captures| in_full(token).unwrap_or_else(|| token[0].into())).into())
}

fn nesting_depth(source: &str) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    for byte in source.bytes() {
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// Reads ShExC or ShExJ, and gives it also as the standard's JSON.
pub fn parse(source: &str, base_iri: &str) -> Result<(Schema, Value)> {
    if nesting_depth(source) > MAX_NESTING {
        return Err(Error::Usage(format!("it nests deeper than the limit of {MAX_NESTING}")));
    }
    let base = IriS::new_unchecked(base_iri);
    let compact = |source: &str| ShExParser::parse(source, Some(base.clone()), &base).map_err(syntax_error);
    let schema = match source.trim_start().starts_with('{') {
        // The shape map takes its base from the schema.
        true => Schema::from_json_str(source).map_err(Error::usage)?.with_base(Some(base.clone())),
        false => compact(&expand_prefixed_names(source, &compact(source)?)?)?,
    };
    let json = serde_json::to_value(&schema).map_err(Error::usage)?;
    objects_in(&json).into_iter().try_for_each(refuse_unsupported)?;
    Ok((schema, json))
}

/// rudof tells of every rule that it was in. The innermost has the most exact place.
fn syntax_error(error: impl ToString) -> Error {
    let text = error.to_string();
    let innermost: Vec<_> = text.rsplit("Context:").next().unwrap_or_default().trim().lines().map(str::trim).collect();
    let has_class =
        |line: &&str| line.contains('/') && ["\\w", "\\d", "\\s", "\\S", "\\p"].iter().any(|it| line.contains(it));
    let hint = r"in a pattern, ShExC has no classes such as \d or \w; write them out, as in [0-9]";
    let hint = innermost.iter().any(has_class).then_some(hint);
    Error::Usage(Vec::from_iter(innermost.into_iter().chain(hint)).join("\n"))
}

/// Every JSON object, at any depth.
pub fn objects_in(json: &Value) -> Vec<&Value> {
    let (mut objects, mut pending) = (Vec::new(), vec![json]);
    while let Some(json) = pending.pop() {
        pending.extend(items(json));
        if let Some(members) = json.as_object() {
            pending.extend(members.values());
            objects.push(json);
        }
    }
    objects
}

/// The items of an array. Anything else has none.
pub fn items(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn refuse_unsupported(json: &Value) -> Result<()> {
    if !items(&json["semActs"]).is_empty() || !items(&json["startActs"]).is_empty() {
        return Err(Error::usage("a semantic action cannot be checked"));
    }
    if json["type"].as_str().is_some_and(|kind| ["External", "ShapeExternal"].contains(&kind)) {
        return Err(Error::usage("an EXTERNAL shape cannot be checked"));
    }
    if json["negated"] == true {
        return Err(Error::usage("a triple constraint with `!` cannot be checked; write {0} after it"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_expanded_only_where_rudof_would_add_a_slash() {
        let (schema, _) = parse("PREFIX a: <http://a.org/> PREFIX q: <http://q.org/Q> a:S { }", "file:///").unwrap();
        let expanded = expand_prefixed_names("a:p [ q:5 'q:5' <q:5> ] /q:5/ # q:5", &schema).unwrap();
        assert_eq!(expanded, "a:p [ <http://q.org/Q5> 'q:5' <q:5> ] /q:5/ # q:5");
    }

    #[test]
    fn what_cannot_be_checked_is_refused() {
        let deep = format!("<S> {{ {}<p> .{} }}", "(".repeat(MAX_NESTING), ")".repeat(MAX_NESTING));
        for (source, expected) in [
            ("<S> EXTERNAL", "EXTERNAL"),
            ("<S> { <p> . %<action>{ code %} }", "semantic action"),
            (&deep, "nests deeper"),
        ] {
            let error = parse(source, "file:///").unwrap_err().to_string();
            assert!(error.contains(expected), "{source}: {error}");
        }
    }
}
