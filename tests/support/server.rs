//! A running `ehri-kg serve`, and a plain HTTP client for it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Sandbox;

pub const BROWSER: &str = "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

pub struct Server {
    pub sandbox: Sandbox,
    pub process: Child,
    address: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    /// With names in lower case. Repeated ones are joined.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    /// Asserts the status, and that the body has each of `words`.
    #[track_caller]
    pub fn is(self, status: u16, words: &[&str]) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        for word in words {
            assert!(self.text().contains(word), "`{word}` is not in:\n{}", self.text());
        }
        self
    }
}

pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Server {
    /// Its log is the file `log` in the sandbox.
    pub fn start(sandbox: Sandbox, options: &str) -> Self {
        let log = std::fs::File::create(sandbox.path("log")).unwrap();
        let process =
            sandbox.command(&format!("serve --port 0 {options}")).stdout(Stdio::null()).stderr(log).spawn().unwrap();
        let mut server = Self { sandbox, process, address: String::new() };
        wait_until("the server is up", || {
            let log = server.sandbox.read("log");
            assert!(server.process.try_wait().unwrap().is_none(), "{log}");
            let address = log.split_once("at http://").and_then(|(_, rest)| rest.split_once('/'));
            address.map(|(address, _)| server.address = address.into()).is_some()
        });
        server
    }

    /// Sends a request, and leaves the reply unread. HTTP/1.0 gets a body that simply ends with the connection.
    pub fn send(&self, method_and_target: &str, headers: &[&str], body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let (host, length) = (&self.address, body.len());
        // The server may refuse a long body before it has all of it.
        drop(write!(
            stream,
            "{method_and_target} HTTP/1.0\r\nHost: {host}\r\nContent-Length: {length}\r\n{headers}\r\n{body}"
        ));
        stream
    }

    pub fn ask(&self, method_and_target: &str, headers: &[&str], body: &str) -> Reply {
        Self::read(self.send(method_and_target, headers, body))
    }

    pub fn read(stream: TcpStream) -> Reply {
        let mut stream = BufReader::new(stream);
        let head: Vec<_> = stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let mut reply = Reply { status: head[0][9..12].parse().unwrap(), headers: BTreeMap::new(), body: Vec::new() };
        for (name, value) in head[1..].iter().filter_map(|line| line.split_once(": ")) {
            reply
                .headers
                .entry(name.to_lowercase())
                .and_modify(|known| *known += &format!(", {value}"))
                .or_insert(value.into());
        }
        drop(stream.read_to_end(&mut reply.body));
        reply
    }

    pub fn get(&self, target: &str, headers: &[&str]) -> Reply {
        self.ask(&format!("GET {target}"), headers, "")
    }

    pub fn page(&self, target: &str) -> Reply {
        self.get(target, &[BROWSER])
    }

    pub fn query(&self, query: &str, headers: &[&str]) -> Reply {
        self.get(&format!("/sparql?query={}", escaped(query)), headers)
    }

    pub fn signal(&self, name: &str) {
        assert!(
            std::process::Command::new("kill").args([name, &self.process.id().to_string()]).status().unwrap().success()
        );
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop((self.process.kill(), self.process.wait()));
    }
}
