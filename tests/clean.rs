//! `clean` removes what `convert` made and nothing else.

use crate::support::depot::Depot;
use crate::support::files_in;

#[test]
fn removes_all_that_convert_made() {
    let depot = Depot::built();
    depot.home.run("clean").succeeds();
    assert!(!depot.home.path("kg").exists(), "{:?}", files_in(&depot.home.path("kg")));
}

#[test]
fn can_keep_the_downloads_or_the_other_entities() {
    let depot = Depot::built();
    let before = depot.merged("kg");
    depot.home.run("clean --keep-downloads").succeeds();
    let visible: Vec<_> = files_in(&depot.home.path("kg"))
        .into_iter()
        .filter(|name| !name.starts_with('.') && !name.ends_with(".json"))
        .collect();
    assert_eq!(visible, ["extras/notes.ttl"]);
    depot.convert("").succeeds();
    assert!(depot.portal.requests().is_empty());

    depot.home.run("clean --entity shelves").succeeds();
    let exists = |name: &str| depot.home.path("kg").join(name).exists();
    assert!(exists("boxes.ttl") && !exists("shelves") && !exists("shelves.ttl") && !exists("all.ttl"));
    depot.convert("").succeeds();
    assert_eq!((depot.portal.requests().len(), depot.merged("kg")), (1, before));
}

#[test]
fn keeps_files_that_only_look_like_its_own() {
    let depot = Depot::new();
    for name in [
        "all.ttl",
        "boxes/boxes_1.json",
        "boxes/boxes_1.ttl",
        "boxes/boxes_77.ttl",
        "boxes/notes.txt",
        "extras/mine.ttl",
        "people.ttl",
    ] {
        depot.home.write(name, "mine");
    }
    let own = files_in(&depot.home.path(""));
    depot.home.run("clean --dir . --yes").succeeds();
    assert_eq!(files_in(&depot.home.path("")), own);

    depot.convert("--dir .").succeeds();
    depot.home.write("shelves.ttl", "mine now");
    depot.home.write(".ehri-kg/entities/boxes/notes.txt", "mine");
    depot.home.run("clean --dir . --yes").succeeds();
    let replaced = ["all.ttl", "boxes/boxes_1.json", "boxes/boxes_1.ttl"];
    let mut expected: Vec<_> = own.iter().map(String::as_str).filter(|name| !replaced.contains(name)).collect();
    expected.extend(["all.ttl.old1", "shelves.ttl", ".ehri-kg/entities/boxes/notes.txt"]);
    let mut found = files_in(&depot.home.path(""));
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

#[cfg(unix)]
#[test]
fn follows_no_link_out_of_its_folder() {
    for linked in ["boxes", "extras", "all.ttl", ".ehri-kg", ".ehri-kg/entities", ".ehri-kg/entities/boxes"] {
        let depot = Depot::built();
        let (inside, outside) = (depot.home.path("kg").join(linked), depot.home.path("outside/moved"));
        std::fs::create_dir(depot.home.path("outside")).unwrap();
        std::fs::rename(&inside, &outside).unwrap();
        std::os::unix::fs::symlink(&outside, &inside).unwrap();
        let before = files_in(&depot.home.path("outside"));
        depot.home.run("clean --yes").succeeds();
        assert_eq!(files_in(&depot.home.path("outside")), before, "{linked}");
    }
}
