//! Asks the portal's GraphQL API for one item.

use ehri_kg_fetch::{Error as Fault, Headers, Request};
use ehri_kg_json::ValueType;

use super::Downloader;
use super::protocol::Attempt;
use crate::config::Portal;
use crate::page::{follow, read_graphql_reply};

impl Downloader<'_> {
    /// The item as JSON, or `None` if the portal does not show it. `query` has the variable `$id`, and `id_path` leads
    /// to an item's id.
    pub fn item(&self, portal: &Portal, query: &str, id_path: &str, id: &str) -> Attempt<Option<String>> {
        // A streamed reply has null for an item that the server failed to fetch, which would pass for a deletion.
        let headers = Headers::from_environment(&portal.headers)?.without(portal.sent_stream_header().unwrap_or(""));
        let body = serde_json::json!({ "query": query, "variables": { "id": id } }).to_string();
        let request = Request::post(&self.resolve(&portal.graphql), "application/json", body.into_bytes());
        self.attempts(&format!("the item {id}"), || {
            let bytes = self.client.send(&request.clone().headers(&headers))?.body;
            let document = read_graphql_reply(&bytes)?;
            match document.roots().next().and_then(|root| root.get("data")?.children().next()) {
                Some(item) if item.kind() == ValueType::Null => Ok(None),
                Some(item) if follow(item, id_path).and_then(|found| found.scalar()) == Some(id) => {
                    Ok(Some(item.to_string()))
                }
                Some(_) => Err(Fault::permanent("the reply has an item with another id")),
                None => Err(Fault::transient("the reply is incomplete: it has no `data`")),
            }
        })
    }
}
