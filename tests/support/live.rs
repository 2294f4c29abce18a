//! A small project whose portal changes, and raises events that say as little as the real one's.

use std::collections::BTreeSet;
use std::fs::File;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use oxrdfio::RdfFormat::{NTriples, Turtle};
use serde_json::{Value, json};

use super::portal::{Collection, Data, Portal};
use super::{Sandbox, graph, parse, repository};

pub struct Live {
    pub portal: Portal,
    pub home: Sandbox,
}

/// A run of `sync`, which is killed when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

impl Running {
    /// Sends SIGTERM, and gives the exit status.
    pub fn stop(mut self) -> Option<i32> {
        assert!(Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status().unwrap().success());
        self.0.wait().unwrap().code()
    }
}

fn a_box(id: &str, number: usize) -> Value {
    let (town, shelf) = (format!("t{}", number % 7), json!({"id": format!("s{}", number % 3), "room": "north"}));
    json!({"id": id, "title": format!("Box {number}"), "town": town, "weights": [1], "parent": null, "shelf": shelf})
}

impl Data {
    pub fn raise(&mut self, kind: &str, ids: &[Value]) {
        self.events.push(json!({"ids": ids, "types": vec![kind; ids.len()]}).to_string());
    }

    pub fn retitle(&mut self, position: usize, title: &str) {
        let item = &mut self.items("boxes")[position];
        item["title"] = json!(title);
        let id = item["id"].clone();
        self.raise("Box", &[id]);
    }

    pub fn add_box(&mut self, position: usize, parent: Option<Value>) {
        let id = format!("new \"ü\" {}", self.events.len());
        let mut item = a_box(&id, self.events.len());
        item["parent"] = json!(parent.map(|id| json!({"id": id})));
        self.items("boxes").insert(position, item);
        self.raise("Box", &[json!(id)]);
    }

    /// Its children and its links change too, with no event.
    pub fn remove_box(&mut self, position: usize) {
        let id = self.items("boxes").remove(position)["id"].clone();
        self.items("boxes")
            .iter_mut()
            .filter(|item| item["parent"]["id"] == id)
            .for_each(|item| item["parent"] = Value::Null);
        self.items("links")
            .iter_mut()
            .for_each(|link| link["ends"].as_array_mut().unwrap().retain(|end| end["id"] != id));
        self.copy_links();
        self.raise("Box", &[id]);
    }

    pub fn add_link(&mut self, shelf: usize, position: usize) {
        let (id, end) = (json!(format!("l{}", self.events.len())), self.items("boxes")[position]["id"].clone());
        self.items("links").push(json!({"id": id, "ends": [{"id": format!("s{shelf}")}, {"id": end}]}));
        self.copy_links();
        self.raise("Link", &[id]);
    }

    pub fn remove_last_link(&mut self) {
        if let Some(link) = self.items("links").pop() {
            self.copy_links();
            self.raise("Link", &[link["id"].clone()]);
        }
    }

    /// A shelf shows its links without their ids.
    fn copy_links(&mut self) {
        let links = self.items("links").clone();
        for shelf in self.items("shelves") {
            let own = links.iter().filter(|link| link["ends"][0]["id"] == shelf["id"]);
            shelf["links"] = own.map(|link| json!({"ends": link["ends"]})).collect();
        }
    }

    /// Each box has a copy of its shelf's room.
    fn move_shelf(&mut self, number: usize) {
        let (id, room) = (json!(format!("s{number}")), json!(format!("room {}", self.events.len())));
        self.items("shelves")[number]["room"] = room.clone();
        let on_it = self.items("boxes").iter_mut().filter(|item| item["shelf"]["id"] == id);
        on_it.for_each(|item| item["shelf"]["room"] = room.clone());
        self.raise("Shelf", &[id]);
    }

    pub fn change_at_random(&mut self, random: &mut fastrand::Rng) {
        let (count, serial) = (self.items("boxes").len(), self.events.len());
        let position = random.usize(..count);
        match random.u8(..16) {
            0..3 => self.retitle(position, &format!("Title \"{serial}\"\n")),
            3..6 => {
                let parent = self.items("boxes")[random.usize(..count)]["id"].clone();
                self.add_box(position, Some(parent));
            }
            6..8 if count > 5 => self.remove_box(position),
            8..11 => self.add_link(random.usize(..3), position),
            11..14 => self.remove_last_link(),
            14 => self.move_shelf(random.usize(..3)),
            _ => {
                let moved = self.items("boxes").iter_mut().take(position).map(|item| {
                    item["town"] = json!(format!("t{}", serial % 9));
                    item["id"].clone()
                });
                let ids: Vec<_> = moved.collect();
                self.raise("Box", &ids);
                self.raise("User", &[json!("u1")]);
            }
        }
    }
}

impl Live {
    pub fn new() -> Self {
        let boxes = (0..35).map(|number| a_box(&format!("b{number}"), number)).collect();
        let shelves = (0..3).map(|number| json!({"id": format!("s{number}"), "room": "north", "links": []})).collect();
        let collections = [("boxes", boxes), ("shelves", shelves), ("links", Vec::new())].map(|(name, items)| {
            (name.to_owned(), Collection { marker: format!("{name}("), path: vec!["data".into(), name.into()], items })
        });
        let portal = Portal::start(Data { collections: collections.into(), ..Data::default() });
        Self { portal, home: Sandbox::copy_of(&repository("tests/fixtures/live")) }
    }

    pub fn edit(&self, file: &str, old: &str, new: &str) {
        assert!(self.home.read(file).contains(old));
        self.home.write(file, self.home.read(file).replace(old, new));
    }

    /// Its messages go to the file `log`.
    pub fn start(&self, flags: &str) -> Running {
        let every = if flags.contains("--every") { "" } else { "--every 0" };
        let log = File::options().create(true).append(true).open(self.home.path("log")).unwrap();
        let mut command = self.home.command(&format!("sync --no-extras --portal {} {every} {flags}", self.portal.url));
        Running(command.stderr(log).spawn().unwrap())
    }

    /// Starts it, and waits for the first graph.
    pub fn follow(&self, flags: &str) -> Running {
        let running = self.start(flags);
        self.wait_until(|| self.home.read("log").contains("following events"));
        self.portal.requests();
        running
    }

    #[track_caller]
    pub fn wait_until(&self, mut holds: impl FnMut() -> bool) {
        let start = Instant::now();
        while !holds() {
            assert!(start.elapsed() < Duration::from_secs(90), "waited in vain:\n{}", self.home.read("log"));
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn graph(&self) -> BTreeSet<String> {
        graph(&std::fs::read_to_string(self.home.path("kg/all.ttl")).unwrap_or_default(), Turtle)
    }

    /// What `convert` now gives in a new folder, from a portal of its own with the same items.
    pub fn fresh_graph(&self) -> BTreeSet<String> {
        let twin = Self::new();
        for (name, collection) in &self.portal.data().collections {
            twin.portal.data().items(name).clone_from(&collection.items);
        }
        let dir = twin.home.path("kg").display().to_string();
        self.home.run(&format!("convert --all --no-extras --portal {} --dir {dir}", twin.portal.url)).succeeds();
        twin.graph()
    }

    #[track_caller]
    pub fn wait_for_fresh_graph(&self) {
        let expected = self.fresh_graph();
        self.wait_until(|| self.graph() == expected);
    }

    /// The collections of which a page was asked for, since the last call.
    pub fn downloaded(&self) -> Vec<String> {
        let pages = self.portal.requests().into_iter().filter(|request| request.variables.get("id").is_none());
        Vec::from_iter(pages.map(|request| request.collection).collect::<BTreeSet<_>>())
    }
}

/// Asserts that each row changes something. Blank nodes keep their labels.
#[track_caller]
pub fn apply(patch: &str, triples: &mut BTreeSet<String>) {
    for row in patch.strip_prefix("TX .\n").and_then(|rows| rows.strip_suffix("TC .\n")).unwrap().lines() {
        let triple = parse(&row[2..], NTriples).remove(0).to_string();
        assert!(if row.starts_with("A ") { triples.insert(triple) } else { triples.remove(&triple) }, "{row}");
    }
}
