//! A stand-in portal on loopback that pages by offsets, gives single items and events, and fails as a test tells it to.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

#[derive(Debug, Clone)]
pub struct Request {
    pub path: String,
    /// With names in lower case.
    pub headers: BTreeMap<String, String>,
    pub query: String,
    pub variables: Value,
    /// The collection that the query asks for; empty for a file.
    pub collection: String,
    pub offset: usize,
    pub size: usize,
    pub at: Instant,
}

pub enum Reply {
    Status(u16, String),
    RetryAfter(u64),
    /// Half of the body that the headers promise.
    Cut,
    Drop,
    Stall,
    /// Two gigabytes of spaces, packed with gzip.
    Flood,
}

pub struct Collection {
    /// Found in each query for this collection.
    pub marker: String,
    pub path: Vec<String>,
    pub items: Vec<Value>,
}

type Hook = Box<dyn FnMut(&Request, &mut Data) -> Option<Reply> + Send>;

#[derive(Default)]
pub struct Data {
    pub collections: BTreeMap<String, Collection>,
    pub files: BTreeMap<String, String>,
    pub log: Vec<Request>,
    /// The data of each event at `/events`, whose id is its position.
    pub events: Vec<String>,
    /// How many of those can no longer be replayed.
    pub forgotten: usize,
    /// Raising this breaks every stream that is open.
    pub outages: usize,
}

pub struct Portal {
    pub url: String,
    data: Arc<Mutex<Data>>,
    hook: Arc<Mutex<Hook>>,
}

pub fn cursor(offset: usize) -> String {
    BASE64_STANDARD.encode(offset.to_string())
}

impl Data {
    pub fn items(&mut self, collection: &str) -> &mut Vec<Value> {
        &mut self.collections.get_mut(collection).unwrap().items
    }

    /// The page or the item that a healthy portal gives.
    pub fn page(&self, request: &Request) -> Value {
        let Collection { path, items, .. } = &self.collections[&request.collection];
        if let Some(id) = request.variables.get("id") {
            return json!({"data": {"item": items.iter().find(|item| item["id"] == *id)}});
        }
        let size = if request.headers.contains_key("x-stream") { request.size } else { request.size.min(100) };
        let end = request.offset + size;
        let next = (end < items.len()).then(|| cursor(end));
        let served: Vec<_> = items.iter().take(end).skip(request.offset).collect();
        let connection = json!({"items": served, "pageInfo": {"hasNextPage": next.is_some(), "nextPage": next}});
        path.iter().rev().fold(connection, |inner, key| json!({ key: inner }))
    }
}

impl Portal {
    pub fn start(data: Data) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let portal = Self { url, data: Arc::new(Mutex::new(data)), hook: Arc::new(Mutex::new(Box::new(|_, _| None))) };
        let (data, hook) = (portal.data.clone(), portal.hook.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (data, hook) = (data.clone(), hook.clone());
                std::thread::spawn(move || serve(stream, &data, &hook));
            }
        });
        portal
    }

    pub fn data(&self) -> MutexGuard<'_, Data> {
        self.data.lock().unwrap()
    }

    /// `hook` sees each request first, and may change the data or give another reply.
    pub fn on_request(&self, hook: impl FnMut(&Request, &mut Data) -> Option<Reply> + Send + 'static) {
        *self.hook.lock().unwrap() = Box::new(hook);
    }

    pub fn heal(&self) {
        self.on_request(|_, _| None);
    }

    /// The requests since the last call.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.data().log)
    }
}

fn read_request(stream: &TcpStream, data: &Mutex<Data>) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let target = head.first()?.split(' ').nth(1)?;
    // Asked as a proxy, it gets whole URLs.
    let path = target.strip_prefix("http://").map_or(Some(target), |rest| Some(&rest[rest.find('/')?..]))?.to_owned();
    let headers: BTreeMap<_, _> = head
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        .collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let (query, variables) = (body["query"].as_str().unwrap_or_default().to_owned(), body["variables"].clone());
    let decode = |name: &str| {
        String::from_utf8(BASE64_STANDARD.decode(variables[name].as_str()?).ok()?).ok()?.parse::<usize>().ok()
    };
    let offset = decode("after").map(|offset| offset + 1).or(decode("from")).unwrap_or(0);
    let named = data
        .lock()
        .unwrap()
        .collections
        .iter()
        .find(|(_, known)| query.contains(&known.marker))
        .map(|(name, _)| name.clone());
    let size = variables["first"].as_u64().unwrap_or(40) as usize;
    Some(Request {
        path,
        headers,
        query,
        variables,
        collection: named.unwrap_or_default(),
        offset,
        size,
        at: Instant::now(),
    })
}

fn serve(mut stream: TcpStream, data: &Mutex<Data>, hook: &Mutex<Hook>) -> Option<()> {
    let request = read_request(&stream, data)?;
    if request.path == "/events" {
        return stream_events(stream, &request, data);
    }
    let (fault, (status, body)) = {
        let (mut hook, mut data) = (hook.lock().unwrap(), data.lock().unwrap());
        data.log.push(request.clone());
        let fault = hook(&request, &mut data);
        let usual = match data.files.get(&request.path) {
            Some(file) => (200, file.clone()),
            None if request.collection.is_empty() => (404, "<html>Not found</html>".into()),
            None => (200, data.page(&request).to_string()),
        };
        (fault, usual)
    };
    let (status, extra, body, sent) = match fault {
        None => (status, String::new(), body, usize::MAX),
        Some(Reply::Status(status, body)) => (status, String::new(), body, usize::MAX),
        Some(Reply::RetryAfter(seconds)) => (429, format!("Retry-After: {seconds}\r\n"), String::new(), 0),
        Some(Reply::Cut) => (status, String::new(), body.clone(), body.len() / 2),
        Some(Reply::Drop) => return None,
        Some(Reply::Flood) => return flood(stream).ok(),
        Some(Reply::Stall) => {
            // Returns when the client gives up.
            stream.set_read_timeout(Some(Duration::from_secs(60))).ok()?;
            return stream.read(&mut [0]).ok().map(drop);
        }
    };
    let head =
        format!("HTTP/1.1 {status} Status\r\n{extra}Content-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), &body.as_bytes()[..sent.min(body.len())]].concat()).ok()
}

/// Starts with the event that the request names. If that is unknown, only new ones come.
fn stream_events(mut stream: TcpStream, request: &Request, data: &Mutex<Data>) -> Option<()> {
    let (mut next, outages) = {
        let Data { events, forgotten, outages, .. } = &*data.lock().unwrap();
        let last = request.headers.get("last-event-id").and_then(|id| id.parse().ok());
        (last.filter(|last| last >= forgotten).unwrap_or(events.len()), *outages)
    };
    stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n").ok()?;
    let mut last_write = Instant::now();
    loop {
        let data = data.lock().ok().filter(|data| data.outages == outages)?;
        let events = data.events.iter().enumerate().skip(next);
        let mut text: String = events.map(|(id, event)| format!("id: {id}\ndata: {event}\n\n")).collect();
        if text.is_empty() && last_write.elapsed() > Duration::from_millis(300) {
            text = "data: \n\n".into();
        }
        if !text.is_empty() {
            stream.write_all(text.as_bytes()).ok()?;
            (next, last_write) = (data.events.len(), Instant::now());
        }
        drop(data);
        std::thread::sleep(Duration::from_millis(3));
    }
}

fn flood(mut stream: TcpStream) -> std::io::Result<()> {
    let mut packer = flate2::write::GzEncoder::new(
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n".to_vec(),
        Default::default(),
    );
    let mut packed_megabyte =
        || packer.write_all(&[b' '; 1 << 20]).and_then(|()| packer.flush()).map(|()| std::mem::take(packer.get_mut()));
    stream.write_all(&packed_megabyte()?)?;
    // A flushed part that only repeats what came before can be sent again and again.
    let more = packed_megabyte()?;
    (0..2000).try_for_each(|_| stream.write_all(&more))
}
