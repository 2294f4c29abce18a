use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use ehri_kg_fetch::{Client, Policy};

pub struct Server {
    pub url: String,
    requests: Receiver<String>,
}

impl Server {
    /// Gives these replies in turn, one to each connection.
    pub fn replying(replies: impl Into<Vec<Vec<u8>>>) -> Self {
        let mut replies = replies.into().into_iter();
        Self::new(move |stream| {
            let _ = stream.write_all(&replies.next().unwrap_or_default());
        })
    }

    pub fn new(mut answer: impl FnMut(&mut TcpStream) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let _ = sender.send(read_request(&stream));
                answer(&mut stream);
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}

fn read_request(stream: &TcpStream) -> String {
    let mut reader = BufReader::new(stream);
    let mut request = String::new();
    while reader.read_line(&mut request).unwrap() > "\r\n".len() {}
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
    let length = length.map_or(0, |length| length.parse().unwrap());
    reader.take(length).read_to_string(&mut request).unwrap();
    request
}

/// `head` is a status and any headers, one to a line.
pub fn reply(head: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let (head, body) = (head.replace('\n', "\r\n"), body.as_ref());
    let length = body.len();
    let head = format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n");
    [head.as_bytes(), body].concat()
}

pub fn quick() -> Policy {
    Policy { first_wait: Duration::from_millis(1), ..Policy::default() }
}

pub fn client() -> Client {
    Client::new(quick())
}
