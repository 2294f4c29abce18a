//! Writes the search index of a graph.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use ehri_kg_browse::Browser;
use ehri_kg_graph::Id;
use ehri_kg_io::parallel::{self, Submit};
use ehri_kg_io::{Error, Result};
use rusqlite::{Connection, params};

use crate::documents::{contents, ranked_resources};
use crate::failure;
use crate::search::{Facets, class_token, group_token, language_token, name_token};
use crate::words::for_each_word;

const RESOURCES_PER_JOB: usize = 500;
/// Stands between two literals, so that no phrase runs from one into the next. It is no folded word.
const GAP: &str = "¶ ";

/// The index keeps no text, since the graph has it. A file that is not finished is thrown away, so it needs no journal.
const SCHEMA: &str = "
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    BEGIN;
    CREATE TABLE facets (json TEXT);
    CREATE TABLE resources (document INTEGER PRIMARY KEY, resource INTEGER);
    CREATE VIRTUAL TABLE documents USING fts5 (names, text, facets, content = '', columnsize = 0, tokenize = 'ascii');
    INSERT INTO documents (documents, rank) VALUES ('hashsize', 33554432), ('automerge', 0), ('crisismerge', 200);
";

/// The folded words of a resource in one language.
#[derive(Default)]
struct Words {
    names: String,
    text: String,
    /// A token for each whole name.
    name_tokens: String,
}

struct Resource<'g> {
    id: Id,
    group: Option<Id>,
    /// Text with no language is under the empty name.
    by_language: BTreeMap<&'g str, Words>,
}

/// `path` must be new or empty.
pub fn build(browser: &Browser, path: &Path, threads: usize) -> Result<()> {
    let mut database = Connection::open(path).map_err(failure)?;
    database.execute_batch(SCHEMA).map_err(failure)?;
    let (resources, mut facets, mut documents) = (ranked_resources(browser), Facets::default(), 0);
    let (writing, counting) = (&mut database, &mut facets);
    parallel::run(
        threads,
        |submit| resources.chunks(RESOURCES_PER_JOB).try_for_each(submit),
        || {
            |_, ids: &[Id], give: &mut Submit<Vec<Resource>, Error>| {
                give(ids.iter().map(|id| read(browser, *id)).collect())
            }
        },
        Ok,
        move |batch| insert(writing, browser, &batch, counting, &mut documents).map_err(failure),
    )?;
    let json = serde_json::to_string(&facets).map_err(Error::failed)?;
    database.execute("INSERT INTO facets VALUES (?)", [json]).map_err(failure)?;
    database.execute_batch("INSERT INTO documents (documents) VALUES ('optimize'); COMMIT;").map_err(failure)
}

fn read(browser: &Browser, id: Id) -> Resource<'_> {
    let mut by_language = BTreeMap::<_, Words>::new();
    for literal in contents(browser, id).0 {
        let language = browser.language(literal.id).and_then(|tag| tag.split('-').next()).unwrap_or_default();
        let words = by_language.entry(language).or_default();
        let column = if literal.is_name { &mut words.names } else { &mut words.text };
        let start = column.len();
        for_each_word(browser.graph.text(literal.id), |word, _| column.extend([word, " "]));
        if literal.is_name {
            words.name_tokens.extend([&name_token(&column[start..]), " "]);
        }
        column.push_str(GAP);
    }
    // An identifier or a personal name belongs to the description in each language.
    if by_language.len() > 1
        && let Some(untagged) = by_language.remove("")
    {
        for words in by_language.values_mut() {
            words.names.push_str(&untagged.names);
            words.text.push_str(&untagged.text);
            words.name_tokens.push_str(&untagged.name_tokens);
        }
    }
    Resource { id, group: browser.group(id), by_language }
}

fn insert(
    database: &Connection,
    browser: &Browser,
    batch: &[Resource],
    facets: &mut Facets,
    documents: &mut i64,
) -> rusqlite::Result<()> {
    let mut add_words = database.prepare("INSERT INTO documents (rowid, names, text, facets) VALUES (?, ?, ?, ?)")?;
    let mut add_resource = database.prepare("INSERT INTO resources VALUES (?, ?)")?;
    for Resource { id, group, by_language } in batch {
        let mut tokens = group.map(group_token).unwrap_or_default();
        group.iter().for_each(|group| *facets.groups.entry(*group).or_default() += 1);
        for class in browser.classes(*id) {
            let _ = write!(tokens, " {}", class_token(class));
            *facets.classes.entry(class).or_default() += 1;
        }
        for (language, Words { names, text, name_tokens }) in by_language {
            if !language.is_empty() {
                *facets.languages.entry((*language).into()).or_default() += 1;
            }
            *documents += 1;
            add_words.execute(params![
                *documents,
                names,
                text,
                format!("{name_tokens}{tokens} {}", language_token(language))
            ])?;
            add_resource.execute(params![*documents, id])?;
        }
    }
    Ok(())
}
