//! Which address leads where, and what all replies have in common.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::{CompressionLayer, CompressionLevel};
use tower_http::cors::CorsLayer;
use tower_http::services::ServeFile;

use crate::server::Server;
use crate::visit::Visit;
use crate::{addresses, pages, queries, resource, void};

/// Each with its media type.
const ASSETS: [(&str, &str, &str); 4] = [
    ("/-/style.css", "text/css; charset=utf-8", include_str!("../assets/style.css")),
    ("/-/query.js", "text/javascript; charset=utf-8", include_str!("../assets/query.js")),
    ("/-/land.svg", "image/svg+xml", include_str!("../assets/land.svg")),
    ("/-/icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

pub fn router(server: Arc<Server>) -> Router {
    let mut router = Router::new()
        .route("/", get(resource::home))
        .route(addresses::SEARCH, get(pages::search))
        .route(addresses::QUERY, get(pages::query))
        .route(addresses::LODVIEW_QUERY, get(pages::query))
        .route(addresses::SPARQL, get(queries::endpoint).post(queries::endpoint))
        .route(addresses::VOID, get(void::data_set))
        .route(addresses::HEALTH, get(health))
        .route(addresses::RESOURCE, get(resource::by_iri))
        .route(addresses::LIST, get(pages::list))
        .fallback(get(resource::by_path));
    for (path, media_type, text) in ASSETS {
        router = router.route(path, get(async move |visit: Visit| visit.reply(media_type, text.into())));
    }
    router
        // Level 1 of zlib-rs packs far worse than this, and is little quicker.
        .layer(CompressionLayer::new().quality(CompressionLevel::Precise(2)))
        // A download is not compressed, so that it has a length and can be resumed.
        .route(&format!("{}{{name}}", addresses::DOWNLOADS), get(download))
        .layer(CatchPanicLayer::new())
        .layer(CorsLayer::permissive())
        .layer(from_fn_with_state(Arc::clone(&server), secure_and_log))
        .with_state(server)
}

async fn health(visit: Visit) -> Response {
    let status = serde_json::json!({ "status": "ok", "triples": visit.site.browser.graph.len() });
    visit.reply("application/json", format!("{status}\n").into())
}

async fn download(visit: Visit, mut request: Request) -> Response {
    let Some(download) = visit.site.downloads.iter().find(|download| download.address == visit.uri.path()) else {
        return visit.refuse(StatusCode::NOT_FOUND, "There is no such download.");
    };
    // With this header, `ServeFile` would answer for a missing file with one that lacks its extension.
    request.headers_mut().remove(header::ACCEPT_ENCODING);
    match ServeFile::new(&download.path).try_call(request).await {
        Ok(file) => ([(header::CONTENT_DISPOSITION, "attachment")], file.map(Body::new)).into_response(),
        Err(_) => visit.refuse(StatusCode::INTERNAL_SERVER_ERROR, "The file cannot be read."),
    }
}

async fn secure_and_log(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let (start, method, uri) = (Instant::now(), request.method().clone(), request.uri().clone());
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, server.site().security_policy.clone());
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("strict-origin-when-cross-origin"));
    if server.log.has_requests {
        let (status, milliseconds) = (response.status().as_u16(), start.elapsed().as_secs_f64() * 1000.0);
        server.log.note(format!("{status} {milliseconds:.1} ms {method} {uri}"));
    }
    response
}
