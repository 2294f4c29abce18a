//! `sync`: whatever happens, its graph ends as that of a fresh `convert`.
#![cfg(unix)]

use std::time::Duration;

use serde_json::json;

use crate::support::live::{Live, apply};
use crate::support::portal::Reply;
use crate::support::{Sandbox, files_in, repository};

const NOTHING: [&str; 0] = [];

/// Every patch in the folder, in order.
fn patches(live: &Live) -> Vec<String> {
    let mut names = files_in(&live.home.path("kg/.ehri-kg/changes"));
    names.retain(|name| name.ends_with(".rdfp"));
    names.sort_by_key(|name| (name.len(), name.clone()));
    names.iter().map(|name| live.home.read(&format!("kg/.ehri-kg/changes/{name}"))).collect()
}

fn survive_a_history(seed: u64) {
    let (live, mut random) = (Live::new(), fastrand::Rng::with_seed(seed));
    let mut running = live.follow("--allow-shrink");
    let (mut patched, mut meddler) = (live.graph(), random.fork());
    for _ in 0..3 {
        // The portal also fails, and changes between one request and the next.
        let (mut meddler, mut changes) = (meddler.fork(), 0..12);
        live.portal.on_request(move |_, data| {
            if meddler.u8(..5) == 0 && changes.next().is_some() {
                data.change_at_random(&mut meddler);
            }
            [Reply::Cut, Reply::Drop, Reply::Status(503, String::new())].into_iter().nth(meddler.usize(..40))
        });
        for _ in 0..10 {
            (0..random.u8(..4)).for_each(|_| live.portal.data().change_at_random(&mut random));
            std::thread::sleep(Duration::from_millis(random.u64(..300)));
            match random.u8(..12) {
                0..5 => {
                    drop(running);
                    live.portal.data().change_at_random(&mut random);
                    if random.u8(..6) == 0 {
                        live.home.run("convert --all --offline --no-extras --allow-shrink").succeeds();
                    }
                    running = live.start("--allow-shrink");
                }
                outage @ 5..8 => {
                    let mut data = live.portal.data();
                    data.outages += 1;
                    data.change_at_random(&mut random);
                    data.forgotten = if outage == 5 { data.events.len() } else { data.forgotten };
                }
                _ => {}
            }
        }
        live.portal.heal();
        live.wait_for_fresh_graph();
    }
    running.stop();
    patches(&live).iter().for_each(|patch| apply(patch, &mut patched));
    assert_eq!(patched, live.graph());
}

/// `SEEDS=100` tries more.
#[test]
fn after_any_events_kills_and_outages_the_graph_and_its_patches_are_exact() {
    for seed in 0..std::env::var("SEEDS").map_or(3, |count| count.parse().unwrap()) {
        println!("seed {seed}");
        survive_a_history(seed);
    }
}

#[test]
fn changes_need_no_page_even_after_a_kill_and_convert_keeps_them() {
    let live = Live::new();
    let running = live.follow("");
    live.portal.data().add_box(0, Some(json!("b3")));
    live.portal.data().add_link(1, 4);
    live.wait_for_fresh_graph();
    drop(running);
    live.portal.data().remove_box(4);
    live.portal.data().add_link(2, 9);
    live.portal.data().remove_last_link();
    let running = live.start("");
    live.wait_for_fresh_graph();
    assert!(live.home.run("status").succeeds().stdout.contains("boxes"));
    assert_eq!(running.stop(), Some(0));

    let requests = live.portal.data().log.clone();
    assert!(requests.iter().all(|request| !request.headers.contains_key("x-stream") && !request.query.contains('ü')));
    assert!(requests.iter().any(|request| request.query
        == "query ($id: ID!) { boxes(id: $id) { id title town weights parent { id } shelf { id room } } }"));
    live.home.run(&format!("convert --all --no-extras --portal {}", live.portal.url)).succeeds();
    assert_eq!((live.downloaded(), live.graph()), (vec![], live.fresh_graph()));
    live.home.run("clean --yes").succeeds();
    assert_eq!(files_in(&live.home.path("kg")), NOTHING);
}

#[test]
fn a_link_that_comes_and_goes_unseen_leaves_no_trace_in_its_end() {
    // The shelf is fetched while the link exists: first on a page, and then by itself.
    let live = Live::new();
    let meddle = || {
        let mut steps = 0..;
        live.portal.on_request(move |request, data| {
            match (request.collection.as_str(), data.items("links").len()) {
                ("shelves", 0) if steps.next() == Some(0) => data.add_link(0, 1),
                ("links", 1) => data.remove_last_link(),
                _ => {}
            }
            None
        })
    };
    meddle();
    let _running = live.follow("");
    live.wait_for_fresh_graph();
    meddle();
    live.portal.data().raise("Shelf", &[json!("s0")]);
    live.wait_until(|| live.portal.data().events.len() == 5);
    live.portal.data().retitle(0, "Last");
    live.wait_for_fresh_graph();
}

#[test]
fn an_event_with_many_items_downloads_only_their_entity() {
    let live = Live::new();
    let _running = live.follow("");
    let ids: Vec<_> = (0..30).map(|number| json!(format!("b{number}"))).collect();
    live.portal.data().items("boxes")[7]["title"] = json!("Imported");
    live.portal.data().raise("Box", &ids);
    live.wait_for_fresh_graph();
    assert!(live.portal.data().log.iter().all(|request| request.variables.get("id").is_none()));
    assert_eq!(live.downloaded(), ["boxes"]);
}

#[test]
fn a_change_with_no_event_comes_with_the_scheduled_refresh() {
    let live = Live::new();
    live.edit("ehri-kg.toml", "[sync]", "[sync]\nrefresh-hours = 0.0005");
    let _running = live.follow("");
    live.portal.data().items("boxes")[7]["title"] = json!("Silent");
    live.wait_for_fresh_graph();
}

#[test]
fn a_great_loss_is_held_back_until_it_is_allowed() {
    let live = Live::new();
    let (mut running, before) = (live.follow(""), live.graph());
    let mut data = live.portal.data();
    let gone: Vec<_> = data.items("boxes").drain(..15).map(|item| item["id"].clone()).collect();
    data.raise("Box", &gone);
    drop(data);
    live.wait_until(|| running.0.try_wait().unwrap().is_some());
    assert_eq!((running.0.wait().unwrap().code(), live.graph()), (Some(1), before));
    assert!(live.home.read("log").contains("boxes: held back: the new download has 20 items"));
    let _running = live.start("--allow-shrink");
    live.wait_for_fresh_graph();
}

#[test]
fn merged_files_wait_for_their_time_or_the_exit_and_the_patch_does_not() {
    let live = Live::new();
    let (running, before) = (live.follow("--every 3600"), live.graph());
    live.portal.data().retitle(2, "New");
    live.wait_until(|| live.home.run("diff -f patch").stdout.contains("\"New\"@en"));
    assert_eq!(live.graph(), before);
    assert_eq!((running.stop(), live.graph()), (Some(0), live.fresh_graph()));
}

#[test]
fn an_item_that_fails_holds_up_no_other_and_is_tried_again() {
    let live = Live::new();
    let _running = live.follow("");
    live.portal.on_request(|request, _| (request.variables["id"] == "b1").then(|| Reply::Status(400, "no".into())));
    live.portal.data().retitle(1, "Refused");
    live.portal.data().items("boxes")[15]["weights"] = json!({"cut": "short"});
    live.portal.data().retitle(15, "Odd");
    live.portal.data().retitle(30, "Fine");
    live.wait_until(|| live.home.read("kg/all.ttl").contains("Fine"));
    live.wait_until(|| live.home.read("log").contains("cannot download b1 of boxes"));
    live.portal.heal();
    live.portal.data().items("boxes")[15]["weights"] = json!([2]);
    live.portal.data().retitle(15, "Mended");
    live.wait_for_fresh_graph();
    assert_eq!(live.downloaded(), NOTHING);
}

#[test]
fn a_run_that_stops_with_an_item_left_says_so_and_so_does_status() {
    let live = Live::new();
    let running = live.follow("");
    live.portal.on_request(|request, _| (request.variables["id"] == "b1").then(|| Reply::Status(400, "no".into())));
    live.portal.data().retitle(1, "Refused");
    live.wait_until(|| live.home.read("log").contains("cannot download b1 of boxes"));
    assert_eq!(running.stop(), Some(1));
    assert!(live.home.run("status --check --no-extras").ends(1, &["boxes"]).stdout.contains("1 item(s) to fetch"));
}

#[test]
fn a_corrected_setting_brings_what_was_missed() {
    let live = Live::new();
    live.edit("ehri-kg.toml", "type = \"Box\"", "type = \"Bocks\"");
    let running = live.follow("");
    live.portal.data().retitle(1, "Missed");
    live.wait_until(|| !live.home.read("kg/.ehri-kg/sync.json").contains("\"last_event\":null"));
    running.stop();
    live.edit("ehri-kg.toml", "Bocks", "Box");
    let _running = live.start("");
    live.wait_for_fresh_graph();
}

#[test]
fn a_template_that_reads_the_order_of_items_has_them_downloaded_when_one_comes() {
    for (statement, downloaded) in [
        (":position [page.items.position()]", &["boxes"][..]),
        (":place _:[page.items.town]", &["boxes"]),
        (":note _:[page.items.id]", &[]),
    ] {
        let live = Live::new();
        live.edit("boxes.shexml", "a :Box", statement);
        let _running = live.follow("");
        live.portal.data().retitle(3, "In its place");
        live.wait_for_fresh_graph();
        assert_eq!(live.downloaded(), NOTHING);
        live.portal.data().add_box(2, None);
        live.wait_for_fresh_graph();
        assert_eq!(live.downloaded(), downloaded, "{statement}");
    }
}

#[test]
fn a_damaged_page_loses_nothing_that_was_learnt() {
    let live = Live::new();
    let _running = live.follow("");
    live.portal.data().add_box(0, None);
    live.wait_for_fresh_graph();
    live.home.write("kg/boxes/boxes_4.json", "{");
    live.portal.data().retitle(34, "After the damage");
    live.wait_for_fresh_graph();
}

#[test]
fn a_project_of_the_first_release_is_told_what_to_add() {
    let home = Sandbox::copy_of(&repository("tests/fixtures/format-1"));
    let run =
        home.run("sync --no-extras --portal http://127.0.0.1:9").ends(2, &["add this to the end of ehri-kg.toml"]);
    let section = &run.stderr[run.stderr.find("[sync]").unwrap()..];
    home.write("ehri-kg.toml", home.read("ehri-kg.toml") + "\n" + section);
    home.run("convert --all --offline").succeeds();
}

#[test]
fn what_cannot_be_followed_is_an_error() {
    let live = Live::new();
    live.edit("ehri-kg.toml", "/events", "/elsewhere");
    let line = format!("sync --no-extras --portal {}", live.portal.url);
    live.home.run(&format!("{line} --entity shelves")).ends(2, &["events of links"]);
    live.home.run(&line).ends(1, &["cannot follow the portal's events", "404"]);
    assert_eq!(live.downloaded(), [""]);
}
