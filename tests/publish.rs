//! What `publish` refuses. `scripts/bench/stores.py` runs it against real stores.

use crate::support::depot::Depot;
use crate::support::portal::Reply;
use crate::support::{Run, Sandbox};

#[test]
fn a_wrong_call_sends_nothing_and_shows_no_secret() {
    let depot = Depot::built();
    let (url, secret) = (&depot.portal.url, "hunter2hunter2");
    for (flags, words) in [
        (String::new(), "--to"),
        ("--to store".into(), "http or https"),
        (format!("--to {}/update", url.replace("//", &format!("//me:{secret}@"))), "EHRI_KG_STORE_PASSWORD"),
        (format!("--to {url}/update?token={secret}"), "EHRI_KG_STORE_TOKEN"),
        (format!("--to {url}/store?graph=urn:g"), "--graph"),
        (format!("--to {url}/update --graph urn:g>{{}}"), "must be a whole IRI"),
        (format!("--to {url}/update --query-url http://127.0.0.1:9/query"), "on one server"),
    ] {
        assert!(!depot.home.run(&format!("publish {flags}")).ends(2, &[words]).stderr.contains(secret));
    }
    Sandbox::new().run(&format!("publish --to {url}/update")).ends(1, &["run `ehri-kg convert --all` first"]);
    assert!(depot.portal.requests().is_empty());
}

#[test]
fn a_token_is_sent_and_hidden_where_the_store_repeats_it() {
    let depot = Depot::built();
    depot.portal.on_request(|request, _| Some(Reply::Status(403, format!("bad {}", request.headers["authorization"]))));
    let mut command = depot.home.command(&format!("publish --to {}/update", depot.portal.url));
    let run = Run::of(command.env("EHRI_KG_STORE_TOKEN", "hunter2hunter2")).ends(1, &["403", "bad Bearer"]);
    assert!(!run.stderr.contains("hunter2"));
    assert_eq!(depot.portal.requests()[0].path, "/query");
}
