//! Reads [server-sent events](https://html.spec.whatwg.org/multipage/server-sent-events.html).

use std::io::{BufRead, BufReader, Read};

use crate::{Client, Error, Request, Stream};

const MEDIA_TYPE: &str = "text/event-stream";
const MOST_EVENT_BYTES: u64 = 256 << 20;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// `None` if this event has no id of its own.
    pub id: Option<String>,
    pub data: String,
}

impl Event {
    /// Whether it only keeps the connection open.
    pub fn is_empty(&self) -> bool {
        self.id.is_none() && self.data.trim().is_empty()
    }
}

pub struct Events<R = Stream>(BufReader<R>);

impl Events {
    /// Makes one attempt to connect, and asks the server to go on from the event `last`.
    pub fn open(client: &Client, request: Request, last: Option<&str>) -> Result<Self, Error> {
        let request = last.into_iter().fold(request, |request, id| request.header("Last-Event-Id", id));
        let stream = client.open(&request.accepting(MEDIA_TYPE))?;
        match stream.header("content-type") {
            Some(found) if found.to_ascii_lowercase().starts_with(MEDIA_TYPE) => Ok(Self(BufReader::new(stream))),
            found => Err(Error::transient(format!("the reply is {}, not {MEDIA_TYPE}", found.unwrap_or("untyped")))),
        }
    }
}

impl<R: Read> Events<R> {
    /// Waits for the next event. A stream is not meant to end, so its end is an error, and drops an unfinished event.
    pub fn receive(&mut self) -> Result<Event, Error> {
        let (mut event, mut line, mut text) = (Event::default(), String::new(), self.0.by_ref().take(MOST_EVENT_BYTES));
        loop {
            line.clear();
            text.read_line(&mut line).map_err(|error| Error::transient(error.to_string()))?;
            let line = match line.strip_suffix('\n') {
                Some(line) => line.trim_end_matches('\r').trim_start_matches('\u{FEFF}'),
                None if text.limit() > 0 => return Err(Error::transient("the server ended the stream")),
                None => return Err(Error::permanent(format!("an event has over {} MiB", MOST_EVENT_BYTES >> 20))),
            };
            if line.is_empty() && event != Event::default() {
                event.data.pop();
                return Ok(event);
            }
            let (name, value) = line.split_once(':').unwrap_or((line, ""));
            match (name, value.strip_prefix(' ').unwrap_or(value)) {
                ("data", data) => event.data.extend([data, "\n"]),
                ("id", id) if !id.is_empty() && !id.contains(char::is_control) => event.id = Some(id.into()),
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_events_come() {
        let text = "\u{FEFF}id: 1\r\nevent: x\r\ndata:a\r\ndata:  b\r\n\r\n: ping\n\ndata: \n\nid: 2\ndata: cut\n";
        let mut events = Events(BufReader::new(text.as_bytes()));
        let found: Vec<_> = std::iter::from_fn(|| events.receive().ok()).collect();
        assert_eq!(found, [Event { id: Some("1".into()), data: "a\n b".into() }, Event::default()]);
    }
}
