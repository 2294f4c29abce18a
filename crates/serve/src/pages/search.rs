//! The search page.

use askama::Template;
use axum::http::StatusCode;
use axum::response::Response;
use ehri_kg_browse::{Languages, Link, Text};
use ehri_kg_graph::Id;
use ehri_kg_io::{counted, with_commas};
use ehri_kg_search::{Excerpt, Filter, Phrases};

use super::parts::{Anchor, Pager, language_name};
use crate::site::Site;
use crate::visit::Visit;

const PER_PAGE: usize = 20;
/// Hits are found this many at a time, and so are counted only as far as the pages that the visitor is near.
const COUNTED: usize = 200;
const MOST_HITS: usize = 2000;
const MOST_OPTIONS: usize = 300;

/// A list by which the search is narrowed.
struct Choice<'a> {
    name: &'static str,
    title: String,
    chosen: &'a str,
    /// Each with its value and its label.
    options: Vec<(String, String)>,
}

struct Hit<'a> {
    address: Option<String>,
    label: Excerpt<'a>,
    class: Option<Text<'a>>,
    /// The top of the hierarchy above it.
    ancestors: Vec<Link<'a>>,
    /// The text in which the words were found, and the name of its property.
    context: Option<(Option<Text<'a>>, Excerpt<'a>)>,
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    site: &'a Site,
    words: &'a str,
    choices: Vec<Choice<'a>>,
    summary: String,
    hits: Vec<Hit<'a>>,
    pager: Pager,
}

pub async fn search(visit: Visit) -> Response {
    visit.slowly(page).await
}

fn page(visit: &Visit) -> Response {
    let (site, words) = (&*visit.site, visit.parameter("q").unwrap_or_default());
    let (browser, phrases) = (&site.browser, Phrases::parse(words));
    // A class or a group that the graph lacks matches nothing.
    let [class, group] =
        ["class", "group"].map(|name| visit.parameter(name).map(|name| browser.find(name).unwrap_or(Id::MAX)));
    let language = visit.parameter("language").map(str::to_ascii_lowercase);
    let languages = visit.languages().after(language.as_deref());
    let most = (visit.page().min(MOST_HITS) * PER_PAGE + 1).next_multiple_of(COUNTED).min(MOST_HITS);
    let mut found = match site.search.find(&phrases, &Filter { class, group, language }, most + 1) {
        Ok(found) => found,
        Err(error) => return visit.refuse(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
    };
    let summary = match found.len() {
        _ if phrases.is_empty() => "Type one or more words. Put words in quotation marks to find them together, or end one with * to find all that start so.".into(),
        0 => "Nothing has all of these words. Try fewer words, or put * after three letters or more to find all words that start so.".into(),
        count if count <= most => counted(count, "result"),
        _ => format!("More than {} results. Add a word, or narrow the search.", with_commas(most)),
    };
    found.truncate(most);
    let pager = Pager::new(visit, found.len(), PER_PAGE);
    let labels: Vec<_> =
        found[pager.items.clone()].iter().map(|&node| (node, browser.label(node, &languages))).collect();
    let hits = labels.iter().map(|(node, label)| hit(site, *node, label, &phrases, &languages)).collect();
    super::render(
        visit,
        StatusCode::OK,
        &SearchPage { site, words, choices: choices(visit, &languages), summary, hits, pager },
    )
}

fn hit<'a>(site: &'a Site, node: Id, label: &'a Text, phrases: &Phrases, languages: &Languages) -> Hit<'a> {
    let browser = &site.browser;
    let context = Excerpt::of_hit(browser, node, phrases, languages);
    Hit {
        address: site.link_to(node),
        label: Excerpt::new(&label.text, label.language, phrases),
        class: browser.classes(node).next().map(|class| browser.label(class, languages)),
        ancestors: browser.ancestors(node).into_iter().take(2).map(|node| browser.link(node, languages)).collect(),
        context: context
            .map(|(property, excerpt)| (property.map(|property| browser.label(property, languages)), excerpt)),
    }
}

fn choices<'a>(visit: &'a Visit, languages: &Languages) -> Vec<Choice<'a>> {
    let (site, facets) = (&visit.site, &visit.site.search.facets);
    let label = |node: Id| site.browser.label(node, languages).text.into_owned();
    let option = |node: &Id| (site.name_of(*node), label(*node));
    let largest_classes =
        site.classes.iter().map(|(class, _)| class).filter(|class| facets.classes.contains_key(class));
    let choice = |name, title: String, options: &mut dyn Iterator<Item = (String, String)>| {
        let mut options: Vec<_> = options.take(MOST_OPTIONS).collect();
        options.sort_by_cached_key(|(_, label)| label.to_lowercase());
        Some(Choice { name, title, chosen: visit.parameter(name).unwrap_or_default(), options })
            .filter(|choice| choice.options.len() > 1)
    };
    let all = [
        choice("class", "Kind".into(), &mut largest_classes.map(option)),
        choice("group", site.browser.group_class.map(label).unwrap_or_default(), &mut facets.groups.keys().map(option)),
        choice(
            "language",
            "Language".into(),
            &mut facets.languages.keys().map(|tag| (tag.clone(), language_name(tag).into())),
        ),
    ];
    all.into_iter().flatten().collect()
}
