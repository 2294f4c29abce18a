//! The pages. Each is a struct here and a file in `templates/`, where all text is escaped unless it is marked `safe`.
//! Only other templates are so marked.

mod home;
mod list;
mod parts;
mod query;
mod resource;
mod search;

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};

pub use self::home::home;
pub use self::list::{document, list};
pub use self::query::query;
pub use self::resource::resource;
pub use self::search::search;
use crate::site::Site;
use crate::visit::Visit;

fn render(visit: &Visit, status: StatusCode, page: &impl Template) -> Response {
    match page.render() {
        Ok(html) if status == StatusCode::OK => visit.reply("text/html; charset=utf-8", html.into_bytes()),
        Ok(html) => (status, Html(html)).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    site: &'a Site,
    title: &'a str,
    reason: &'a str,
}

pub fn error(visit: &Visit, status: StatusCode, reason: &str) -> Response {
    render(visit, status, &ErrorPage { site: &visit.site, title: status.canonical_reason().unwrap_or("Error"), reason })
}
