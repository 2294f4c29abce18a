//! The items that are already stored, in their order.

use std::collections::HashMap;

use crate::page::{Page, follow};

/// An item's id or, when the query selects none, its whole content.
pub type Identity = u128;

pub fn identities(page: &Page, id_path: &str) -> Vec<Identity> {
    let identity = |item| twox_hash::XxHash3_128::oneshot(follow(item, id_path).unwrap_or(item).to_string().as_bytes());
    page.items.iter().copied().map(identity).collect()
}

#[derive(Default)]
pub struct Seen {
    /// Where each item came last.
    ranks: HashMap<Identity, u64>,
    count: u64,
}

impl Seen {
    pub fn contains(&self, item: Identity) -> bool {
        self.ranks.contains_key(&item)
    }

    /// The positions of items that are stored already. They come in their old order: an id out of
    /// order belongs to a second item that shares it, which must be kept.
    pub fn repeats(&self, items: &[Identity]) -> Vec<usize> {
        let mut last = None;
        let is_repeat = |&at: &usize| match self.ranks.get(&items[at]) {
            rank @ Some(_) if rank > last => {
                last = rank;
                true
            }
            _ => false,
        };
        (0..items.len()).filter(is_repeat).collect()
    }

    pub fn add(&mut self, items: &[Identity]) {
        for &item in items {
            self.count += 1;
            self.ranks.insert(item, self.count);
        }
    }
}
