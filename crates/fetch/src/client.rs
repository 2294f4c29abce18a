use std::io::{self, Read};
use std::sync::{Mutex, PoisonError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use reqwest::blocking::Response;
use reqwest::header::HeaderMap;
use url::Url;

use crate::link::next_link;
use crate::refusal::{header, refusal};
use crate::secrets::Secrets;
use crate::transport::Transport;
use crate::{Error, Headers, Request};

const MOST_DOUBLINGS: u32 = 6;
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);
/// How many times [`Policy::timeout`] a whole reply may take.
const DEADLINE_FACTOR: u32 = 10;
const MOST_REFUSAL_BYTES: u64 = 1 << 20;

/// How fast a [`Client`] asks and how long it keeps trying.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Policy {
    /// The pause between the end of one request and the start of the next.
    pub delay: Duration,
    /// The wait before the first retry. Later waits double, up to 64 times this.
    pub first_wait: Duration,
    /// How many attempts [`Client::retry`] makes, counting the first.
    pub attempts: u32,
    /// The longest silence, before the headers or within the body.
    pub timeout: Duration,
    /// The most bytes, after decompression, that [`Client::send`] accepts.
    pub max_reply: u64,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            delay: Duration::ZERO,
            first_wait: Duration::from_millis(500),
            attempts: 4,
            timeout: Duration::from_secs(120),
            max_reply: 512 << 20,
        }
    }
}

/// A whole reply with a 2xx status.
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// The body, decompressed, and with any secret of the request's [`Headers`] hidden.
    pub body: Vec<u8>,
    headers: HeaderMap,
    /// Where it came from, after any redirects.
    pub(crate) url: Url,
}

/// Leaves out the URL and the headers, which may hold secrets.
impl std::fmt::Debug for Reply {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reply").field("status", &self.status).field("body", &self.body).finish_non_exhaustive()
    }
}

impl Reply {
    /// The first value of a header, whose name may be in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }

    /// The target of the `Link` header with `rel="next"`. It may be relative.
    pub fn next_link(&self) -> Option<String> {
        next_link(&self.headers)
    }

    /// The name of the encoding in the `Content-Type` header.
    pub fn charset(&self) -> Option<&str> {
        let mut parameters = self.header("content-type")?.split(';').filter_map(|part| part.split_once('='));
        let (_, charset) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
        Some(charset.trim().trim_matches('"'))
    }
}

/// Sends requests one at a time, however many threads share it.
#[derive(Debug)]
pub struct Client {
    policy: Policy,
    transport: Transport,
    last_request_end: Mutex<Option<Instant>>,
    /// Each with a URL on the server that they are for.
    headers: Vec<(String, Headers)>,
}

impl Client {
    /// Costs nothing: TLS and the runtime start with the first request.
    pub fn new(policy: Policy) -> Self {
        Self {
            transport: Transport::new(policy.timeout),
            policy,
            last_request_end: Mutex::new(None),
            headers: Vec::new(),
        }
    }

    /// Adds headers to each request for the server of the URL that they are paired with.
    #[must_use]
    pub fn with_headers(self, headers: Vec<(String, Headers)>) -> Self {
        Self { headers, ..self }
    }

    fn with_own_headers(&self, request: &Request) -> Request {
        let own = self.headers.iter().filter(|(url, _)| request.is_for_server_of(url));
        own.fold(request.clone(), |request, (_, headers)| request.headers(headers))
    }

    /// Makes one attempt and gives the whole body, which must arrive within ten times the timeout.
    pub fn send(&self, request: &Request) -> Result<Reply, Error> {
        let request = &self.with_own_headers(request);
        self.throttled(|started| {
            let response = self.accepted(request, started)?;
            let status = response.status().as_u16();
            let (headers, url) = (response.headers().clone(), response.url().clone());
            let most = self.policy.max_reply;
            let limit = if most >= 1 << 20 { format!("{} MiB", most >> 20) } else { format!("{most} bytes") };
            let too_large = || Error::permanent(format!("the reply is larger than the limit of {limit}"));
            if response.content_length().is_some_and(|length| length > most) {
                return Err(too_large());
            }
            let body = self.read_body(response, most.saturating_add(1), started)?;
            if body.len() as u64 > most {
                return Err(too_large());
            }
            Ok(Reply { status, body: request.masked.mask(body), headers, url })
        })
    }

    /// Makes one attempt and streams a body of any size. A cut or stalled body is a read error.
    /// Other requests may start while it is being read.
    pub fn open(&self, request: &Request) -> Result<Stream, Error> {
        let request = &self.with_own_headers(request);
        let response = self.throttled(|started| self.accepted(request, started))?;
        Ok(Stream { response, secrets: request.masked.clone(), timeout: self.policy.timeout })
    }

    /// Repeats `attempt` while it fails with a transient error, telling `on_retry` of each failure and of
    /// the wait that follows it. A wait is never shorter than the server's `Retry-After`.
    pub fn retry<T>(
        &self,
        mut on_retry: impl FnMut(&Error, Duration),
        mut attempt: impl FnMut() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut made = 1;
        loop {
            let error = match attempt() {
                Ok(value) => return Ok(value),
                Err(error) if made == 1 && !error.is_transient() => return Err(error),
                Err(error) => error,
            };
            let plural = if made == 1 { "" } else { "s" };
            let gave_up = format!("gave up after {made} attempt{plural}");
            if !error.is_transient() || made >= self.policy.attempts {
                return Err(error.with_note(&gave_up));
            }
            let asked = error.retry_after.unwrap_or_default();
            if asked > LONGEST_RETRY_AFTER {
                return Err(error.with_note(&format!(
                    "{gave_up}: the server asks for a wait of {} seconds, which is more than an hour",
                    asked.as_secs()
                )));
            }
            let factor = 1 << (made - 1).min(MOST_DOUBLINGS);
            let wait = self.policy.first_wait.saturating_mul(factor).max(asked);
            on_retry(&error, wait);
            sleep(wait);
            made += 1;
        }
    }

    fn throttled<T>(&self, work: impl FnOnce(Instant) -> T) -> T {
        let mut last_end = self.last_request_end.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(end) = *last_end {
            sleep(self.policy.delay.saturating_sub(end.elapsed()));
        }
        let outcome = work(Instant::now());
        *last_end = Some(Instant::now());
        outcome
    }

    fn accepted(&self, request: &Request, started: Instant) -> Result<Response, Error> {
        let response = self.transport.start(request)?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let headers = response.headers().clone();
        // The status says enough if its explanation does not arrive.
        let body = self.read_body(response, MOST_REFUSAL_BYTES, started).unwrap_or_default();
        let body = request.masked.mask(body);
        let mut error = refusal(status, &headers, &body, &request.secrets());
        error.body = body;
        Err(error)
    }

    fn read_body(&self, response: Response, most: u64, started: Instant) -> Result<Vec<u8>, Error> {
        let allowed = self.policy.timeout.saturating_mul(DEADLINE_FACTOR);
        let mut reader = response.take(most);
        let mut body = Vec::new();
        let mut chunk = vec![0; 64 << 10];
        while started.elapsed() <= allowed {
            match reader.read(&mut chunk) {
                Ok(0) => return Ok(body),
                Ok(length) => body.extend_from_slice(&chunk[..length]),
                Err(error) => return Err(Error::from_reading(&error, self.policy.timeout)),
            }
        }
        Err(Error::timeout(format!("the reply was still not complete after {allowed:?}")))
    }
}

/// The body of a reply, as it arrives.
///
/// It gives read errors our own wording. It also keeps a cut body from being `UnexpectedEof`, which
/// some readers take for a clean end.
pub struct Stream {
    response: Response,
    secrets: Secrets,
    timeout: Duration,
}

impl Stream {
    /// Those of the request's [`Headers`]. The body may repeat them, and may be packed, so its reader must hide them.
    pub fn secrets(&self) -> Secrets {
        self.secrets.clone()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        header(self.response.headers(), name)
    }

    /// Whether the reply has a `Link` header with `rel="next"`.
    pub fn has_next_link(&self) -> bool {
        next_link(self.response.headers()).is_some()
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.response.read(buffer).map_err(|error| io::Error::other(Error::from_reading(&error, self.timeout)))
    }
}
