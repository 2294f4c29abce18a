//! No input is known to make the command panic, so this calls the library with a `Progress` that does.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use ehri_kg_pipeline::{BadRecords, Bundle, Progress, Project, Settings, Shrinking, Source, convert};

const PROJECT: Bundle = &[
    (
        "ehri-kg.toml",
        r#"portal = { url = "http://depot.invalid", graphql = "/graphql" }
        entity = [{ name = "boxes", template = "boxes.shexml", items = "items", query = "$after" }]"#,
    ),
    (
        "boxes.shexml",
        "PREFIX : <http://example.org/> SOURCE page <boxes.json>
        ITERATOR items <jsonpath: $.items[*]> { FIELD id <id> } :Box :[page.items.id] { a :Box }",
    ),
];

/// Panics in whichever worker first reports a page of this task.
struct Faulty(&'static str, AtomicBool);

impl Progress for Faulty {
    fn begin(&self, task: &str, _: Option<u64>) {
        self.1.store(task.starts_with(self.0), Ordering::SeqCst);
    }

    fn advance(&self, _: u64) {
        assert!(!self.1.swap(false, Ordering::SeqCst), "a fault on purpose");
    }

    fn skip(&self) {}

    fn end(&self) {}

    fn note(&self, _: &str) {}
}

#[test]
fn a_panic_in_one_worker_ends_the_run() {
    for task in ["converting", "merging"] {
        let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("panic-{task}"));
        drop(fs::remove_dir_all(&folder));
        fs::create_dir_all(folder.join("boxes")).unwrap();
        for number in 1..=60 {
            let page = format!(r#"{{"items": [{{"id": "b{number}"}}]}}"#);
            fs::write(folder.join(format!("boxes/boxes_{number}.json")), page).unwrap();
        }
        let settings = Settings {
            folder: folder.clone(),
            entities: Vec::new(),
            source: Source::Offline,
            with_extras: false,
            shrinking: Shrinking::HoldBack,
            bad_records: BadRecords::Fail,
            jobs: 4.try_into().unwrap(),
            memory: 1 << 20,
        };
        let (project, (running, ended)) = (Project::open(Some("built-in".as_ref()), PROJECT).unwrap(), channel::<()>());
        let run = std::thread::spawn(move || {
            let _running = running;
            convert(&project, &settings, &Faulty(task, false.into()))
        });
        assert_eq!(ended.recv_timeout(Duration::from_secs(60)), Err(RecvTimeoutError::Disconnected), "{task} hangs");
        assert!(run.join().is_err(), "{task}");
        assert!(!folder.join("all.ttl").exists() && !folder.join(".boxes.ttl.ehri-kg-part").exists());
    }
}
