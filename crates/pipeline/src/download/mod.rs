//! Brings an entity's pages up to date, asking only for those that are not stored whole.
//!
//! Each kind of API is a [`Protocol`], which makes one attempt at one page. The [`Pager`] adds retries, and sees that
//! pages follow on from each other. The [`Downloader`] stores them, and knows where an earlier run has stopped.

mod fill;
mod graphql;
mod item;
mod oai_pmh;
mod page_size;
mod pager;
mod protocol;
mod rest;
mod seen;

use std::time::Duration;

use ehri_kg_fetch::{Client, Error as Fault, Headers, Policy, Request, is_same_server};
use ehri_kg_io::{Error, Result};

use crate::config::{Api, Config, Entity, Pace, Portal};
use crate::execute::Executor;
use crate::folder::Folder;
use crate::folder::fingerprint::sha256;
use crate::folder::store::{Marker, Origin, Store, query_key};
use crate::progress::Progress;
use crate::project::PageSchema;
use fill::Fill;
use graphql::GraphQlClient;
use oai_pmh::OaiPmhClient;
use pager::Pager;
use protocol::{Attempt, Protocol};
use rest::RestClient;

const ATTEMPTS: u32 = 10;
const MAX_REPLY_BYTES: u64 = 256 << 20;
const DEFAULT_DELAY_SECONDS: f64 = 5.0;
const DEFAULT_TIMEOUT_SECONDS: f64 = 120.0;
const DEFAULT_PAGE_SIZE: usize = 1000;
/// A stream of events that is silent for this long counts as broken. Servers send something far more often.
const EVENTS_TIMEOUT: Duration = Duration::from_mins(2);

pub struct Downloader<'a> {
    config: &'a Config,
    /// Without a final `/`. Empty for a project that has no portal.
    portal_url: String,
    /// The page size on the command line, which comes before any in the configuration.
    chosen_page_size: Option<usize>,
    pub client: Client,
    pub progress: &'a dyn Progress,
}

pub enum Download {
    /// The live pages are complete.
    Live,
    /// A complete download that must yet replace the live pages.
    Staged(Store),
    /// The server has forgotten the cursor, for this reason. The unfinished download is gone, and can be begun again.
    Expired(String),
}

/// What the downloader asks of whoever converts its pages.
pub trait Converter {
    /// Whether the live page is known to have this SHA-256, so that it need not be read.
    fn has_digest(&self, number: u64, sha256: &str) -> bool;

    fn page_arrived(&self, number: u64);
}

fn seconds(name: &str, value: f64, least: f64) -> Result<Duration> {
    match (least..=86_400.0).contains(&value) {
        true => Ok(Duration::from_secs_f64(value)),
        false => Err(Error::Usage(format!("the {name} must be from {least} to 86400 seconds, not {value}"))),
    }
}

fn portal_url(config: &Config, chosen: Option<&str>) -> Result<String> {
    let url = match (&config.portal, chosen) {
        (Some(portal), _) => chosen.unwrap_or(&portal.url).trim_end_matches('/'),
        (None, None) => return Ok(String::new()),
        (None, Some(_)) => {
            return Err(Error::usage("--portal replaces the URL in [portal], and this project has none"));
        }
    };
    if !ehri_kg_rdf::iri::is_web_address(url) {
        return Err(Error::Usage(format!(
            "the portal must be an http or https URL, not {}",
            ehri_kg_fetch::redact(url)
        )));
    }
    Ok(url.to_owned())
}

impl<'a> Downloader<'a> {
    /// `portal` and `chosen` are from the command line.
    pub fn new(config: &'a Config, portal: Option<&str>, chosen: Pace, progress: &'a dyn Progress) -> Result<Self> {
        let pace = chosen.or(config.pace());
        let delay = seconds("delay", pace.delay.unwrap_or(DEFAULT_DELAY_SECONDS), 0.0)?;
        let timeout = seconds("timeout", pace.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS), 0.01)?;
        let first_wait = (delay / 5).max(Duration::from_millis(4));
        let client = Client::new(Policy { delay, first_wait, attempts: ATTEMPTS, timeout, max_reply: MAX_REPLY_BYTES });
        Ok(Self {
            config,
            portal_url: portal_url(config, portal)?,
            chosen_page_size: chosen.page_size,
            client,
            progress,
        })
    }

    /// Finds a wrong URL or a missing secret before the first entity is downloaded.
    pub fn check(&self, entities: &[&Entity]) -> Result<()> {
        entities.iter().try_for_each(|entity| self.protocol(entity, None).map(drop))
    }

    /// `address` is a URL, or a path on the portal.
    pub fn resolve(&self, address: &str) -> String {
        if address.contains("://") {
            address.to_owned()
        } else {
            format!("{}/{}", self.portal_url, address.trim_start_matches('/'))
        }
    }

    /// The request for the stream of events at `address`, and a client that does not hold up the downloads.
    pub fn event_source(&self, portal: &Portal, address: &str) -> Result<(Client, Request)> {
        let url = self.resolve(address);
        let headers = portal.headers.iter().filter(|_| is_same_server(&self.portal_url, &url));
        let request = Request::get(&url).headers(&Headers::from_environment(headers).map_err(Error::usage)?);
        Ok((Client::new(Policy { timeout: EVENTS_TIMEOUT, ..Policy::default() }), request))
    }

    pub fn retry<T>(&self, what: &str, attempt: impl FnMut() -> Attempt<T>) -> Result<T> {
        self.attempts(what, attempt).map_err(|error| Error::Failed(format!("cannot download {what}: {error}")))
    }

    fn attempts<T>(&self, what: &str, mut attempt: impl FnMut() -> Attempt<T>) -> Attempt<T> {
        let on_retry = |error: &_, wait: Duration| {
            self.progress.note(&format!("{what}: {error}; trying again in {:.1} s", wait.as_secs_f64()))
        };
        let stopped = || Err(Fault::permanent("the run was stopped"));
        self.client.retry(on_retry, || if self.progress.is_stopped() { stopped() } else { attempt() })
    }

    fn page_size(&self, entity: &Entity) -> usize {
        let own = if let Api::Rest(rest) = &entity.api { rest.page_size } else { None };
        self.chosen_page_size.or(own).or(self.config.pace().page_size).unwrap_or(DEFAULT_PAGE_SIZE)
    }

    /// With any `${NAME}` as it is written, so that a new secret does not make it another address.
    fn address(&self, entity: &Entity) -> String {
        match &entity.api {
            Api::GraphQl(_) => self.resolve(self.config.portal.as_ref().map_or("", |portal| &portal.graphql)),
            Api::OaiPmh(list) => list.url.clone(),
            Api::Rest(rest) => rest.url.clone(),
        }
    }

    fn protocol<'p>(
        &'p self,
        entity: &'p Entity,
        schema: Option<&'p dyn PageSchema>,
    ) -> Result<Box<dyn Protocol + 'p>> {
        let (client, api) = (&self.client, &entity.api);
        let wrong = |cause: &dyn std::fmt::Display| Error::Usage(format!("{}: {cause}", entity.name));
        let protocol: Attempt<Box<dyn Protocol>> = match api {
            Api::GraphQl(query) => {
                let portal = self.config.portal.as_ref().ok_or_else(|| wrong(&"a query needs a [portal]"))?;
                GraphQlClient::new(client, (portal, self.address(entity)), (api, query), schema)
                    .map(|new| Box::new(new) as _)
            }
            Api::OaiPmh(list) => OaiPmhClient::new(client, api, list).map(|new| Box::new(new) as _),
            Api::Rest(rest) => RestClient::new(client, api, rest).map(|new| Box::new(new) as _),
        };
        protocol.map_err(|fault| wrong(&fault))
    }

    pub fn download(&self, folder: &Folder, executor: &Executor, converter: &dyn Converter) -> Result<Download> {
        let Executor { entity, store: live, .. } = executor;
        let origin = Origin { portal: sha256(self.address(entity).as_bytes()), query: query_key(entity) };
        let schema = executor.drift.as_ref().map(|drift| &*drift.schema);
        let pager = Pager::new(self, entity, self.protocol(entity, schema)?);
        let fill = Fill { pager, origin: &origin, format: entity.api.format(), progress: self.progress };
        let staged = Store::staged(folder, entity)?;
        if !staged.exists() {
            let markers = live.markers.all();
            let is_foreign = !live.numbers()?.is_empty() && markers.values().all(|marker| marker.origin != origin);
            let was_whole =
                folder.merged(&entity.name).exists() || markers.values().any(|marker| marker.next.is_none());
            let is_intact = |number, marker: &Marker| {
                marker.origin == origin && (converter.has_digest(number, &marker.sha256) || live.holds(number, marker))
            };
            // Only a first download goes straight to the live pages. Pages from another address or query, or without
            // markers, stay until their replacement is accepted. So do the neighbours of a damaged page, since all
            // that follow it may come back different.
            if !is_foreign && (!was_whole || live.is_whole(is_intact)) {
                return Ok(fill.run(live, Some(converter))?.map_or(Download::Live, Download::Expired));
            }
            if !is_foreign {
                self.progress.note(&format!("pages of {} are damaged or missing; downloading them again", entity.name));
                staged.start_from(live)?;
            }
        }
        Ok(fill.run(&staged, None)?.map_or(Download::Staged(staged), Download::Expired))
    }
}
