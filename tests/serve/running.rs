//! Leaving the server running: a new graph, clients that leave, and signals.

use std::sync::atomic::{AtomicBool, Ordering};

use super::serve;
use crate::support::Sandbox;
use crate::support::server::{Server, escaped, wait_until};

#[test]
fn it_switches_to_a_new_graph_with_no_failed_request() {
    let sandbox = Sandbox::new();
    sandbox.run("init").succeeds();
    let (server, is_done) = (Server::start(sandbox, "--sample --quiet"), AtomicBool::new(false));
    let has =
        |name: &str| server.query(&format!("ASK {{ ?s ehri:{name} ?o }}"), &[]).is(200, &[]).text().contains("true");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                server.page("/search?q=archive").is(200, &["<mark>"]);
                server.get("/health", &[]).is(200, &["ok"]);
                assert!(has("researchSummary"));
            }
        });
        let changes = scope.spawn(|| {
            for (old, new) in [("archivalHistory", "first"), ("first", "second")] {
                let template = server.sandbox.read("templates/countries.shexml");
                server.sandbox.write(
                    "templates/countries.shexml",
                    template.replace(&format!("ehri:{old}"), &format!("ehri:{new}")),
                );
                server.sandbox.run("convert --all --sample").succeeds();
                wait_until("the new graph is served", || has(new));
                assert!(!has(old));
            }
            server.sandbox.run("clean --entity countries").succeeds();
            wait_until("the loss is logged", || server.sandbox.read("log").contains("still serving the old graph"));
        });
        let changed = changes.join();
        is_done.store(true, Ordering::Relaxed);
        changed.unwrap();
    });
    assert!(has("second"));
}

#[test]
fn a_file_that_breaks_leaves_the_last_good_graph() {
    let server = serve(":b :p 'old' .", "");
    server.sandbox.write("data.ttl", "<http://example.org/b> <urn:p> 'new");
    wait_until("the fault is logged", || server.sandbox.read("log").contains("data.ttl"));
    server.get("/b", &[]).is(200, &["old"]);
    server.sandbox.write("data.ttl", "<http://example.org/b> <urn:p> 'new' .");
    wait_until("the new graph is served", || server.get("/b", &[]).text().contains("new"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_query_ends_with_its_client_or_its_server_and_holds_up_no_page() {
    let mut server = serve(
        &format!(":a :p {} .", (0..3000).map(|number| number.to_string()).collect::<Vec<_>>().join(",")),
        "--query-timeout 999 -j 1",
    );
    let parent = server.process.id().to_string();
    // The fields of `stat` after the name are the state and the parent.
    let living = || {
        let stats = std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| std::fs::read_to_string(entry.path().join("stat")).ok());
        let fields =
            stats.filter_map(|stat| Some((stat.split(' ').next()?.to_owned(), stat.rsplit_once(") ")?.1.to_owned())));
        fields
            .filter(|(_, rest)| !rest.starts_with('Z'))
            .map(|(id, rest)| (id, rest.split(' ').nth(1) == Some(&parent)))
            .collect::<Vec<_>>()
    };
    let workers = || living().into_iter().filter(|(_, is_worker)| *is_worker).map(|(id, _)| id).collect::<Vec<_>>();
    let slow = format!("GET /sparql?query={}", escaped("SELECT (SUM(?x * ?y * ?z) AS ?n) { :a :p ?x, ?y, ?z }"));
    let mut clients: Vec<_> = (0..3).map(|_| server.send(&slow, &[], "")).collect();
    wait_until("all three run", || workers().len() == 3);
    server.page("/a.html").is(200, &[]);
    clients.truncate(1);
    wait_until("two have ended", || workers().len() == 1);
    let last = workers().remove(0);
    server.process.kill().unwrap();
    wait_until("the last has ended", || living().iter().all(|(id, _)| *id != last));
}

#[test]
fn sigterm_lets_the_request_in_hand_finish() {
    let mut server = serve(
        &format!(":a :p {} .", (0..3000).map(|number| number.to_string()).collect::<Vec<_>>().join(",")),
        "--query-timeout 2",
    );
    let slow = server.send(
        &format!("GET /sparql?query={}", escaped("SELECT (SUM(?x * ?y * ?z) AS ?n) { :a :p ?x, ?y, ?z }")),
        &[],
        "",
    );
    server.get("/a?x=%1B", &[]).is(200, &[]);
    server.signal("-TERM");
    Server::read(slow).is(503, &["limit of 2 seconds"]);
    assert!(server.process.wait().unwrap().success());
    let log = server.sandbox.read("log");
    assert!(log.contains(" ms GET /a?x=%1B\n") && log.contains("Z 503 "), "{log}");
}

#[test]
fn a_port_that_is_taken_or_a_missing_graph_is_named() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    Sandbox::new().run(&format!("serve --port {}", taken.local_addr().unwrap().port())).ends(1, &["--port"]);
    Sandbox::new().run("serve --port 0").ends(1, &["has no graph", "ehri-kg convert"]);
}
