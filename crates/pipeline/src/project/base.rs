//! Moves IRIs from a project's former bases to its present one.

use ehri_kg_io::{Error, File, Result};
use regex::{Captures, Regex};

/// What a regular expression must escape, of the characters that an IRI can have.
const SPECIAL: &str = ".+*?()[]$";

/// `base` and `former-bases`. The default moves nothing.
#[derive(Debug, Clone, Default)]
pub struct Rebase {
    base: String,
    /// The former bases and the present one, which may start with a former one and must not move again. The longest
    /// comes first.
    starts: Vec<String>,
    /// Any of `starts`, also with its punctuation escaped. `None` if nothing moves.
    pattern: Option<Regex>,
}

/// As in `https://web.archive.org/web/2025/http://…`, which is someone else's address.
fn is_inside_another_url(before: &str) -> bool {
    let ends_a_word = |c: char| c.is_whitespace() || "<>\"'|(".contains(c);
    before.rsplit(ends_a_word).next().is_some_and(|word| word.contains("://"))
}

impl Rebase {
    pub fn new(base: Option<&str>, former: &[String]) -> Result<Self> {
        if former.iter().all(|former| Some(former.as_str()) == base) {
            return Ok(Self::default());
        }
        let base = base.ok_or_else(|| Error::usage("`former-bases` needs a `base` to move to"))?.to_owned();
        let mut starts = [former, std::slice::from_ref(&base)].concat();
        for start in &starts {
            let wrong = |cause: &str| Error::Usage(format!("`{start}` cannot be a base: {cause}"));
            ehri_kg_rdf::iri::check(start).map_err(|cause| wrong(&format!("it is not an absolute IRI: {cause}")))?;
            if !start.ends_with(['/', '#']) {
                return Err(wrong("it must end in `/` or `#`"));
            }
        }
        starts.sort_by_key(|start| std::cmp::Reverse(start.len()));
        let maybe_escaped = |c: char| match c.is_ascii_punctuation() {
            true => format!(r"\\{{0,2}}{}", regex::escape(&c.to_string())),
            false => c.to_string(),
        };
        let patterns: Vec<String> = starts.iter().map(|start| start.chars().map(maybe_escaped).collect()).collect();
        Ok(Self { base, starts, pattern: Some(Regex::new(&patterns.join("|")).map_err(Error::usage)?) })
    }

    /// What the result depends on. Empty if nothing moves.
    pub fn key(&self) -> impl Iterator<Item = &str> {
        self.starts.iter().chain(self.pattern.is_some().then_some(&self.base)).map(String::as_str)
    }

    pub fn iri(&self, iri: &str) -> String {
        let rest = self.starts.iter().find_map(|start| iri.strip_prefix(start));
        rest.map_or_else(|| iri.into(), |rest| format!("{}{rest}", self.base))
    }

    /// Under a former base, the present one may be a path that is in use. Those IRIs would stay while the others move.
    pub fn check(&self, file: &File) -> std::result::Result<(), String> {
        let formers = || self.starts.iter().filter(|start| **start != self.base && self.base.starts_with(*start));
        let present = file.content.matches(&self.base).count();
        match formers().find(|former| present > 0 && file.content.matches(*former).count() > present) {
            Some(former) => Err(format!(
                "{} has IRIs under both the base {} and the former base {former} that it starts with, so it is unclear \
                 which to move; write them all with the former base, or choose a path that is not in use",
                file.name, self.base
            )),
            None => Ok(()),
        }
    }

    /// The host of a former base that a moved file still names, as in a pattern or in a base that is put together.
    pub fn host_left_in(&self, file: &File) -> Option<&str> {
        let text: String = file.content.chars().filter(|c| !matches!(c, '\\' | '[' | ']')).collect();
        let mut hosts = self.starts.iter().filter_map(|start| start.split_once("://")?.1.split(['/', '#']).next());
        hosts.find(|host| !self.base.contains(host) && text.contains(host))
    }

    /// For a file of the project, never for data. In a regular expression, the base is escaped as the former one was.
    pub fn file(&self, file: File) -> File {
        let Some(pattern) = &self.pattern else { return file };
        let moved = |found: &Captures| {
            if is_inside_another_url(&file.content[..found.get_match().start()]) {
                return found[0].to_owned();
            }
            let escape_of = |sign: char| {
                let before = found[0].split_once(sign).map_or("", |(before, _)| before);
                &before[before.trim_end_matches('\\').len()..]
            };
            let escaped = |c: char| match c {
                '/' => format!("{}/", escape_of('/')),
                _ if SPECIAL.contains(c) => format!("{}{c}", escape_of('.')),
                _ => c.to_string(),
            };
            self.base.chars().map(escaped).collect::<String>()
        };
        File { content: pattern.replace_all(&file.content, moved).into_owned(), ..file }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(base: &str, text: &str) -> String {
        Rebase::new(Some(base), &["http://old-site.test/".into()]).unwrap().file(File::named("shapes", text)).content
    }

    #[test]
    fn a_regular_expression_keeps_its_way_of_escaping() {
        for (old, new) in [
            ("<http://old-site.test/a>", "<https://new.test/a+b/a>"),
            (r"'^http://old\-site\.test/a'", r"'^https://new\.test/a\+b/a'"),
            (r#""^http://old-site\\.test/a""#, r#""^https://new\\.test/a\\+b/a""#),
            (r"/^http:\/\/old-site\.test\/a/", r"/^https:\/\/new\.test\/a\+b\/a/"),
            ("<http://old-site.testing/a>", "<http://old-site.testing/a>"),
        ] {
            assert_eq!(moved("https://new.test/a+b/", old), new);
        }
    }

    #[test]
    fn what_is_under_the_base_already_stays() {
        let text = "<http://old-site.test/a> <http://old-site.test/v2/b>";
        assert_eq!(moved("http://old-site.test/v2/", text), "<http://old-site.test/v2/a> <http://old-site.test/v2/b>");
    }
}
