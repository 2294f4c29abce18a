//! Finds resources in the search index.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use ehri_kg_graph::Id;
use ehri_kg_io::{Checksum, Error, Result, lock};
use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};

use crate::{Phrases, failure};

/// What a search can be narrowed by, each with the number of resources that have it.
#[derive(Default, Serialize, Deserialize)]
pub struct Facets {
    pub classes: BTreeMap<Id, usize>,
    pub groups: BTreeMap<Id, usize>,
    pub languages: BTreeMap<String, usize>,
}

// No folded word starts with `§`, so these tokens match nothing that is typed.
pub(crate) fn class_token(class: Id) -> String {
    format!("§c{class}")
}

pub(crate) fn group_token(group: Id) -> String {
    format!("§g{group}")
}

/// Stands for a whole name. `words` has a space after each word.
pub(crate) fn name_token(words: &str) -> String {
    format!("§n{:.12}", Checksum::of(words.as_bytes()))
}

pub(crate) fn language_token(language: &str) -> String {
    format!("§l{}", language.replace(|c: char| !c.is_ascii_alphanumeric(), ""))
}

#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub class: Option<Id>,
    pub group: Option<Id>,
    /// That of the text in which the words are found, without a region.
    pub language: Option<String>,
}

pub struct Search {
    /// All are opened at the start, so they keep reading the same file when a newer index replaces it.
    connections: Vec<Mutex<Connection>>,
    next: AtomicUsize,
    pub facets: Facets,
}

impl Search {
    /// As many searches can run at once as there are `connections`.
    pub fn open(path: &Path, connections: usize) -> Result<Self> {
        let open = || {
            Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)
                .map_err(failure)
        };
        let json: String = open()?.query_row("SELECT json FROM facets", [], |row| row.get(0)).map_err(failure)?;
        Ok(Self {
            connections: (0..connections.max(1)).map(|_| open().map(Mutex::new)).collect::<Result<_>>()?,
            next: AtomicUsize::new(0),
            facets: serde_json::from_str(&json).map_err(Error::failed)?,
        })
    }

    /// The best hits, of which the first is the very best.
    pub fn find(&self, phrases: &Phrases, filter: &Filter, most: usize) -> Result<Vec<Id>> {
        if phrases.is_empty() {
            return Ok(Vec::new());
        }
        let Filter { class, group, language } = filter;
        let tokens = [class.map(class_token), group.map(group_token), language.as_deref().map(language_token)];
        let narrowing: String = tokens.into_iter().flatten().map(|token| format!(" AND \"{token}\"")).collect();
        let (each, together) = (phrases.each_in_fts5(), phrases.together_in_fts5());
        let whole_name =
            format!("\"{}\"", name_token(&phrases.words().flat_map(|word| [word, " "]).collect::<String>()));
        let mut tiers = vec![whole_name, format!("names : ({together})"), format!("names : ({each})"), together, each];
        tiers.dedup();

        let free = self.connections.iter().find_map(|connection| connection.try_lock().ok());
        let connection = free.unwrap_or_else(|| {
            lock(&self.connections[self.next.fetch_add(1, Ordering::Relaxed) % self.connections.len()])
        });
        let (mut hits, mut seen) = (Vec::new(), HashSet::new());
        for tier in tiers {
            add_hits(&connection, &format!("({tier}){narrowing}"), most, &mut hits, &mut seen).map_err(failure)?;
        }
        Ok(hits)
    }
}

fn add_hits(
    connection: &Connection,
    matching: &str,
    most: usize,
    hits: &mut Vec<Id>,
    seen: &mut HashSet<Id>,
) -> rusqlite::Result<()> {
    let mut statement = connection.prepare(
        "SELECT resource FROM documents CROSS JOIN resources ON document = documents.rowid
         WHERE documents MATCH ? ORDER BY documents.rowid",
    )?;
    let mut rows = statement.query([matching])?;
    while hits.len() < most
        && let Some(row) = rows.next()?
    {
        hits.extend(Some(row.get::<_, Id>(0)?).filter(|hit| seen.insert(*hit)));
    }
    Ok(())
}
