//! Pages in JSON: the replies of GraphQL, and REST listings.

use ehri_kg_json::{Document, Match, Path, Value, ValueType};

use super::{Counts, Defect, Identity, PageInfo, utf8};
use crate::config::{GraphQl, Paths};

pub struct JsonItems<'a> {
    pub document: Document<'a>,
    finder: Finder<'a>,
}

/// Values borrow their document, so the items are found anew each time that they are needed.
#[derive(Clone, Copy)]
enum Finder<'a> {
    GraphQl(&'a GraphQl),
    Listing(&'a Paths<Path>),
}

/// Follows keys separated by dots.
pub fn follow<'a>(value: Value<'a>, path: &str) -> Option<Value<'a>> {
    path.split('.').try_fold(value, Value::get)
}

fn first<'a>(value: Value<'a>, path: &Path) -> Option<Value<'a>> {
    let mut first = None;
    path.select_records(value, &mut |found| {
        if let Match::Value(found) = found {
            first.get_or_insert(found);
        }
    });
    first
}

fn parse(bytes: &[u8]) -> Result<Document<'_>, Defect> {
    let text = utf8(bytes)?;
    Document::parse(text).map_err(|error| Defect::syntax(text.as_bytes(), error.offset, &error))
}

fn root<'a>(document: &'a Document) -> Result<Value<'a>, Defect> {
    match document.roots().collect::<Vec<_>>()[..] {
        [root] => Ok(root),
        _ => Err(Defect::Incomplete("it is empty, or more than one JSON document".into())),
    }
}

fn check_list(list: Value, path: &str) -> Result<(), Defect> {
    if list.kind() != ValueType::Array || list.children().any(|item| item.kind() == ValueType::Null) {
        return Err(Defect::Incomplete(format!("`{path}` is not a list of items, or has a null in it")));
    }
    Ok(())
}

/// The object that holds a GraphQL reply's list of items, and that list.
fn connection<'a>(root: Value<'a>, api: &GraphQl) -> Result<(Value<'a>, Value<'a>), Defect> {
    let (mut holder, mut items, path) = (root, root, &api.items);
    let mut keys = api.item_keys().peekable();
    while let Some(key) = keys.next() {
        (holder, items) = (items, items.get(key).ok_or_else(|| Defect::Incomplete(format!("it has no `{path}`")))?);
        // An unknown id gives null on the way to the list. Null for the list itself is a failure of the server.
        if items.kind() == ValueType::Null && keys.peek().is_some() {
            return Err(Defect::Null(format!(
                "the server gives null for `{key}`: the id in the query is unknown or hidden"
            )));
        }
    }
    Ok((holder, items))
}

/// Any reply of GraphQL that reports no error.
pub fn read_graphql_reply(bytes: &[u8]) -> Result<Document<'_>, Defect> {
    let document = parse(bytes)?;
    let errors = root(&document)?.get("errors").into_iter().flat_map(Value::children);
    let messages: Vec<_> = errors.map(|error| error.get("message").unwrap_or(error).to_string()).take(3).collect();
    if !messages.is_empty() {
        return Err(Defect::Refused(format!("the server reports {}", messages.join(", "))));
    }
    Ok(document)
}

pub fn read_graphql<'a>(bytes: &'a [u8], api: &'a GraphQl) -> Result<(JsonItems<'a>, PageInfo), Defect> {
    let document = read_graphql_reply(bytes)?;
    let (holder, items) = connection(root(&document)?, api)?;
    check_list(items, &api.items)?;
    let flag = follow(holder, &api.paging.has_next).filter(|flag| flag.kind() == ValueType::Boolean);
    let paging = PageInfo {
        has_next: flag.map(|flag| flag.scalar() == Some("true")),
        next: follow(holder, &api.paging.next_cursor).and_then(Value::scalar).map(str::to_owned),
        total: None,
    };
    Ok((JsonItems { document, finder: Finder::GraphQl(api) }, paging))
}

fn reported_error(root: Value) -> Option<String> {
    let members = root.children().filter(|member| ["error", "errors"].contains(&&*member.key().to_lowercase()));
    let mut texts = members.map(|member| member.scalar().map_or_else(|| member.to_string(), str::to_owned));
    texts.find(|text| !["", "0", "false", "null", "[]", "{}"].contains(&text.as_str()))
}

/// `items` is how the user wrote the path to them.
pub fn read_listing<'a>(
    bytes: &'a [u8],
    paths: &'a Paths<Path>,
    items: &str,
) -> Result<(JsonItems<'a>, PageInfo), Defect> {
    let document = parse(bytes)?;
    let root = root(&document)?;
    let list = first(root, &paths.items);
    // Some APIs report a failure with status 200 and an empty list, which would pass for the end.
    if let Some(error) = reported_error(root).filter(|_| list.is_none_or(|list| list.children().next().is_none())) {
        return Err(Defect::NoPage(format!("the server reports {}", ehri_kg_io::excerpt(&error))));
    }
    check_list(list.ok_or_else(|| Defect::Incomplete(format!("it has no `{items}`")))?, items)?;
    // Some APIs end a list with `false` in place of null.
    let [next, total] = [&paths.next, &paths.total]
        .map(|path| first(root, path.as_ref()?).filter(|value| value.kind() != ValueType::Boolean));
    if next.is_some_and(|next| matches!(next.kind(), ValueType::Object | ValueType::Array)) {
        return Err(Defect::Refused("the path to the next page gives an object or a list, and must give text".into()));
    }
    let paging = PageInfo::until_no_next(next.and_then(Value::scalar), total.and_then(Value::scalar));
    Ok((JsonItems { document, finder: Finder::Listing(paths) }, paging))
}

impl JsonItems<'_> {
    fn list(&self) -> Option<Value<'_>> {
        self.document.roots().next().and_then(|root| match self.finder {
            Finder::GraphQl(api) => connection(root, api).ok().map(|(_, items)| items),
            Finder::Listing(paths) => first(root, &paths.items),
        })
    }

    pub fn values(&self) -> Vec<Value<'_>> {
        self.list().into_iter().flat_map(Value::children).collect()
    }

    /// The page's text with these items, one on each line, in place of its own.
    pub fn with_items(&self, items: &[String]) -> Option<String> {
        let (text, list) = (self.document.source(), self.list()?);
        let (before, after) = (&text[..list.offset()], &text[list.offset() + list.source()?.len()..]);
        Some(format!("{before}[\n{}\n]{after}", items.join(",\n")))
    }

    pub fn identities(&self) -> Vec<Identity> {
        let identity = |item: Value| {
            let id = match self.finder {
                Finder::GraphQl(api) => follow(item, &api.paging.id),
                Finder::Listing(paths) => {
                    paths.id.as_ref().and_then(|id| first(item, id)).filter(|id| id.kind() != ValueType::Null)
                }
            };
            Identity::new(id.map(|id| id.to_string()).as_deref(), &item.to_string())
        };
        self.values().into_iter().map(identity).collect()
    }

    pub fn hide(&mut self, positions: &[usize]) -> Counts {
        let all: Vec<_> = self.values().into_iter().map(Value::id).collect();
        let hidden: Vec<_> = positions.iter().filter_map(|&at| all.get(at)).collect();
        hidden.iter().for_each(|&&item| self.document.hide(item));
        Counts { items: all.len().saturating_sub(hidden.len()) as u64, deleted: 0 }
    }
}
