//! Makes the query for one item from the query for a page, so that both select the same fields.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Match, Regex};

use crate::config::GraphQl;

/// A comment, a block string, a string, a name, a spread, or a sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"#[^\n\r]*|"""(?s:\\"""|.)*?"""|"(?:\\.|[^"\\])*"|[_0-9A-Za-z]+|\.\.\.|[!-~&&[^,]]"#)
        .expect("it is valid")
});

/// Whatever has braces: an operation, a fragment or a field.
struct Selection<'a> {
    /// The tokens since the last brace, up to its own opening one, without arguments.
    before: Vec<&'a str>,
    /// From the first of those to its closing brace.
    whole: &'a str,
    /// The braces, and what is between them.
    braces: &'a str,
}

/// Those that `text` has at its top level.
fn selections(text: &str) -> Vec<Selection<'_>> {
    let (mut found, mut before, mut start) = (Vec::new(), Vec::<Match>::new(), 0);
    let (mut braces, mut parentheses) = (0, 0);
    for token in TOKEN.find_iter(text).filter(|token| !token.as_str().starts_with('#')) {
        match (token.as_str(), braces) {
            ("(", _) => parentheses += 1,
            (")", _) => parentheses -= 1,
            _ if parentheses > 0 => {}
            ("{", 0) => (braces, start) = (1, token.start()),
            ("{", _) => braces += 1,
            ("}", 1) => {
                let whole = &text[before.first().map_or(start, Match::start)..token.end()];
                let before = before.drain(..).map(|token| token.as_str()).collect();
                found.push(Selection { before, whole, braces: &text[start..token.end()] });
                braces = 0;
            }
            ("}", _) => braces -= 1,
            (_, 0) => before.push(token),
            _ => {}
        }
    }
    found
}

impl<'a> Selection<'a> {
    /// The field within it that has this key in a reply.
    fn field(&self, key: &str) -> Option<Selection<'a>> {
        selections(&self.braces[1..self.braces.len() - 1]).into_iter().find(|field| {
            let mut tokens = field.before.split(|&token| token == "@").next().unwrap_or_default().iter().rev();
            match (tokens.next(), tokens.next(), tokens.next()) {
                (_, Some(&":"), Some(&name)) | (Some(&name), ..) => name == key,
                _ => false,
            }
        })
    }
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    TOKEN.find_iter(text).map(|token| token.as_str())
}

pub struct ItemQuery(pub String);

impl ItemQuery {
    /// `field` is the root field for an item. `None` if the items' fields cannot be found.
    pub fn new(api: &GraphQl, field: &str) -> Option<Self> {
        let (fragments, operations): (Vec<_>, Vec<_>) =
            selections(&api.query).into_iter().partition(|definition| definition.before.first() == Some(&"fragment"));
        let mut unused: BTreeMap<_, _> =
            fragments.iter().filter_map(|fragment| Some((*fragment.before.get(1)?, fragment.whole))).collect();
        let mut keys = api.item_keys().skip(1);
        let items = keys.try_fold(operations.into_iter().next()?, |outer, key| outer.field(key))?;
        let mut query = format!("query ($id: ID!) {{ {field} {} }}", items.braces);
        // A fragment that nothing uses is an error.
        let spread = |query: &str, unused: &mut BTreeMap<&str, &'_ str>| {
            let mut pairs = tokens(query).zip(tokens(query).skip(1));
            pairs.find_map(|(sign, name)| (sign == "...").then(|| unused.remove(name).map(str::to_owned))?)
        };
        while let Some(fragment) = spread(&query, &mut unused) {
            query = format!("{query}\n{fragment}");
        }
        Some(Self(query))
    }

    /// Whether it has a field of this name, at any depth.
    pub fn selects(&self, name: &str) -> bool {
        tokens(&self.0).any(|token| token == name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_comments_strings_and_fragments_are_followed() {
        let query = r#"fragment A on Box { ...B } fragment B on Box { size } fragment Paging on Info { next }
            query Q($from: Cursor = "}") { set(filter: { a: "{ \" )" }) { id # items { wrong }
                items { decoy } list: items(from: $from) @live { id, t: title(lang: """ } """) ...A } info { ...Paging } } }"#;
        let api = GraphQl { query: query.into(), items: "$.data.set.list[*]".into(), paging: Default::default() };
        assert_eq!(
            ItemQuery::new(&api, "Box(id: $id)").unwrap().0,
            "query ($id: ID!) { Box(id: $id) { id, t: title(lang: \"\"\" } \"\"\") ...A } }\n\
             fragment A on Box { ...B }\nfragment B on Box { size }"
        );
        assert!(ItemQuery::new(&GraphQl { items: "data.set.absent".into(), ..api }, "Box(id: $id)").is_none());
    }
}
