//! One request: what it asks for, and the ways to answer it.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use ehri_kg_browse::Languages;
use ehri_kg_io::Checksum;

use crate::negotiate::{self, HTML};
use crate::server::Server;
use crate::site::Site;

const VARY: (HeaderName, &str) = (header::VARY, "Accept, Accept-Language");
const MOST_LANGUAGES: usize = 10;

#[derive(Clone)]
pub struct Visit {
    pub server: Arc<Server>,
    pub site: Arc<Site>,
    pub uri: Uri,
    headers: HeaderMap,
    parameters: Vec<(String, String)>,
}

impl FromRequestParts<Arc<Server>> for Visit {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Infallible> {
        let (uri, headers) = (parts.uri.clone(), parts.headers.clone());
        let mut visit = Self { server: Arc::clone(server), site: server.site(), uri, headers, parameters: Vec::new() };
        visit.add_parameters(parts.uri.query().unwrap_or_default().as_bytes());
        Ok(visit)
    }
}

impl Visit {
    pub fn add_parameters(&mut self, form: &[u8]) {
        self.parameters.extend(form_urlencoded::parse(form).into_owned());
    }

    /// The values that are not empty. A form sends an empty one for a choice that is not made.
    pub fn parameters(&self, name: &str) -> impl Iterator<Item = &str> {
        self.parameters
            .iter()
            .filter(move |(given, value)| given == name && !value.is_empty())
            .map(|(_, value)| value.as_str())
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters(name).next()
    }

    /// Which page of a list is asked for, from 1.
    pub fn page(&self) -> usize {
        self.parameter("page").and_then(|page| page.parse().ok()).unwrap_or(1).max(1)
    }

    /// This address, with `name` set to `value`.
    pub fn address_with(&self, name: &str, value: &str) -> String {
        let others = self.parameters.iter().filter(|(given, value)| given != name && !value.is_empty());
        let query =
            form_urlencoded::Serializer::new(String::new()).extend_pairs(others).append_pair(name, value).finish();
        format!("?{query}")
    }

    pub fn header(&self, name: HeaderName) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn languages(&self) -> Languages {
        let accepted = negotiate::by_preference(self.header(header::ACCEPT_LANGUAGE));
        Languages::new(self.parameters("lang").chain(accepted).take(MOST_LANGUAGES))
    }

    /// The scheme and host by which the visitor came, also through a proxy.
    pub fn origin(&self) -> String {
        let scheme =
            if self.header(HeaderName::from_static("x-forwarded-proto")) == "https" { "https" } else { "http" };
        let origin = format!("{scheme}://{}", self.header(header::HOST));
        if ehri_kg_rdf::iri::check(&origin).is_ok() { origin } else { "http://localhost".into() }
    }

    pub fn is_from_browser(&self) -> bool {
        negotiate::choose(self.header(header::ACCEPT), &["text/plain", HTML], |offer| offer) == Some(&HTML)
    }

    /// Runs `work` where it holds up no page.
    pub async fn slowly(self, work: impl FnOnce(&Self) -> Response + Send + 'static) -> Response {
        let turn = Arc::clone(&self.server.slow_work).acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || (work(&self), turn).0).await;
        done.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }

    /// The body with status 200, or 304 if the visitor has it already.
    pub fn reply(&self, media_type: &str, body: Vec<u8>) -> Response {
        // The tag is weak, since the body may yet be compressed. Two formats can have the same bytes.
        let tag = format!("\"{}\"", Checksum::of([Checksum::of(&body).as_str(), media_type].concat().as_bytes()));
        let headers = [(header::ETAG, &*format!("W/{tag}")), (header::CACHE_CONTROL, "no-cache"), VARY];
        if self.header(header::IF_NONE_MATCH).split(',').any(|known| known.trim().trim_start_matches("W/") == tag) {
            return (StatusCode::NOT_MODIFIED, headers).into_response();
        }
        (headers, [(header::CONTENT_TYPE, media_type)], body).into_response()
    }

    pub fn redirect(&self, address: &str) -> Response {
        (StatusCode::SEE_OTHER, [(header::LOCATION, address), VARY]).into_response()
    }

    /// Says why there is no answer: as a page to a browser, and as plain text to a program.
    pub fn refuse(&self, status: StatusCode, reason: &str) -> Response {
        if self.is_from_browser() {
            crate::pages::error(self, status, reason)
        } else {
            (status, [VARY], format!("{reason}\n")).into_response()
        }
    }
}
