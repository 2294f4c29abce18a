//! Finds the stored records that have an id, or that name one, without reading every page.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use ehri_kg_io::{Error, Result};
use ehri_kg_json::{Value, ValueType};
use foldhash::fast::FixedState;
use rayon::prelude::*;

use super::followed::Followed;
use super::state::Ids;
use crate::folder::Folder;
use crate::folder::fingerprint::{key, sha256};
use crate::folder::store::Store;
use crate::page::{Page, follow};

/// How a record has to do with an id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mention {
    /// It is the record's own.
    Own,
    /// An object in the record has it.
    Name,
    /// Such an object also has fields that may change.
    Copy,
}

pub struct Records<'a> {
    folder: &'a Folder,
    fixed_fields: &'a [String],
    /// By the entity's name.
    entities: BTreeMap<&'a str, Pages<'a>>,
}

struct Pages<'a> {
    followed: &'a Followed<'a>,
    store: Store,
    /// The hashes of each page's mentions, by the page's number, with the SHA-256 of the page.
    mentions: BTreeMap<u64, (String, Vec<u64>)>,
}

fn hash(mention: Mention, id: &str) -> u64 {
    FixedState::default().hash_one((mention, id))
}

impl Followed<'_> {
    pub fn id_of<'v>(&self, object: Value<'v>) -> Option<&'v str> {
        follow(object, &self.api.paging.id)?.scalar()
    }

    /// The ids of the items that a link joins. None for any other record.
    pub fn ends_of(&self, record: Value) -> Vec<String> {
        let ends = self.items.ends.as_ref().and_then(|ends| record.get(ends)).into_iter().flat_map(Value::descendants);
        ends.filter_map(|end| self.id_of(end)).map(str::to_owned).collect()
    }

    /// Calls `work` with a stored page, which shows no item that another page has.
    pub fn with_page<T>(&self, store: &Store, number: u64, work: impl FnOnce(&Page) -> Result<T>) -> Result<T> {
        let (bytes, name) = (store.read(number)?, store.path(number).display().to_string());
        let marker = store.markers.get(&number).filter(|marker| marker.sha256 == sha256(&bytes));
        let marker = marker.ok_or_else(|| Error::Failed(format!("{name} is damaged")))?;
        let mut page = Page::read(&bytes, &self.entity.api).map_err(|defect| defect.in_file(&name))?;
        page.hide(&marker.repeats);
        work(&page)
    }

    fn mentions(&self, record: Value, fixed_fields: &[String], mut see: impl FnMut(Mention, &str)) {
        let own = self.id_of(record);
        own.inspect(|id| see(Mention::Own, id));
        let objects = record.descendants().filter(|value| value.kind() == ValueType::Object);
        for (object, id) in
            objects.filter_map(|object| Some((object, self.id_of(object).filter(|&id| Some(id) != own)?)))
        {
            see(Mention::Name, id);
            if object.children().filter(|field| fixed_fields.iter().all(|fixed| fixed != field.key())).count() > 1 {
                see(Mention::Copy, id);
            }
        }
    }
}

impl<'a> Records<'a> {
    pub fn new(folder: &'a Folder, fixed_fields: &'a [String]) -> Self {
        Self { folder, fixed_fields, entities: BTreeMap::new() }
    }

    /// Reads the pages of an entity that have changed since the last call.
    pub fn update(&mut self, followed: &'a Followed<'a>) -> Result<()> {
        let (name, store) = (followed.entity.name.as_str(), Store::live(self.folder, followed.entity)?);
        let mut known = self.entities.remove(name).map(|pages| pages.mentions).unwrap_or_default();
        let markers = store.markers.all().into_iter();
        let pages: Vec<_> = markers.map(|(number, marker)| (number, marker.sha256, known.remove(&number))).collect();
        let mentions = pages.into_par_iter().map(|(number, digest, known)| match known {
            Some(known) if known.0 == digest => Ok((number, known)),
            _ => followed.with_page(&store, number, |page| {
                let (mut hashes, mut has_ids) = (Vec::new(), true);
                for record in page.json_items() {
                    has_ids &= followed.id_of(record).is_some();
                    followed.mentions(record, self.fixed_fields, |mention, id| hashes.push(hash(mention, id)));
                }
                hashes.sort_unstable();
                hashes.dedup();
                let id = &followed.api.paging.id;
                match has_ids {
                    true => Ok((number, (digest, hashes))),
                    false => Err(Error::Usage(format!("`sync` needs the query of `{name}` to select `{id}`"))),
                }
            }),
        });
        let mentions = mentions.collect::<Result<_>>()?;
        self.entities.insert(name, Pages { followed, store, mentions });
        Ok(())
    }

    /// A key that changes with each download of pages, and not with their items' being changed one by one.
    pub fn downloads(&self) -> String {
        let markers = self.entities.values().filter_map(|pages| pages.store.markers.get(pages.mentions.keys().last()?));
        key(markers.map(|last| format!("{} {} {}", last.key, last.as_downloaded(), last.fetched)))
    }

    pub fn page_count(&self, entity: &str) -> usize {
        self.entities.get(entity).map_or(0, |pages| pages.mentions.len())
    }

    /// The pages of an entity that may mention one of `ids`.
    pub fn pages<'i>(&self, entity: &str, mention: Mention, ids: impl IntoIterator<Item = &'i String>) -> Vec<u64> {
        let wanted: foldhash::HashSet<_> = ids.into_iter().map(|id| hash(mention, id)).collect();
        let pages =
            self.entities.get(entity).filter(|_| !wanted.is_empty()).into_iter().flat_map(|pages| &pages.mentions);
        pages
            .filter(|(_, (_, hashes))| hashes.iter().any(|hash| wanted.contains(hash)))
            .map(|(&number, _)| number)
            .collect()
    }

    /// Calls `see` with each record that mentions one of `ids`.
    pub fn for_each(
        &self,
        mention: Mention,
        ids: &BTreeSet<String>,
        mut see: impl FnMut(&Followed, Value),
    ) -> Result<()> {
        for (name, Pages { followed, store, .. }) in &self.entities {
            for number in self.pages(name, mention, ids) {
                followed.with_page(store, number, |page| {
                    for record in page.json_items() {
                        let mut is_found = false;
                        followed.mentions(record, self.fixed_fields, |kind, id| {
                            is_found |= kind == mention && ids.contains(id)
                        });
                        if is_found {
                            see(followed, record);
                        }
                    }
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    /// The records that mention one of `ids`.
    pub fn find(&self, mention: Mention, ids: &BTreeSet<String>) -> Result<Ids> {
        let mut found = Ids::default();
        self.for_each(mention, ids, |followed, record| {
            found.insert(&followed.entity.name, followed.id_of(record).unwrap_or_default())
        })?;
        Ok(found)
    }
}
