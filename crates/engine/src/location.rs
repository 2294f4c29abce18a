//! Finds and opens what a mapping names: paths, globs and URLs.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ehri_kg_fetch::{Client, Request};
use ehri_kg_syntax::File;
use encoding_rs::Encoding;

/// The largest mapping, query or file of functions.
const MAX_TEXT_BYTES: u64 = 32 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    Stdin,
    Path(PathBuf),
    Web(String),
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Stdin => f.write_str("stdin"),
            Self::Path(path) => path.display().fmt(f),
            Self::Web(url) => f.write_str(&ehri_kg_fetch::redact(url)),
        }
    }
}

pub fn is_web(text: &str) -> bool {
    text.split_once("://")
        .is_some_and(|(scheme, _)| ["http", "https"].iter().any(|web| scheme.eq_ignore_ascii_case(web)))
}

/// The places where `target` may be, in the order they are tried: beside the file `named_in`, then in the working directory.
pub fn candidates(target: &str, named_in: &str) -> Vec<Location> {
    if target == "-" || target.eq_ignore_ascii_case("stdin") {
        return vec![Location::Stdin];
    }
    if is_web(target) {
        return vec![Location::Web(target.to_owned())];
    }
    let target = target.replace('\\', "/");
    let path = match target.strip_prefix("file:") {
        Some(rest) => {
            let rest = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
            PathBuf::from(&*percent_encoding::percent_decode_str(rest).decode_utf8_lossy())
        }
        None => PathBuf::from(&target),
    };
    let beside = match url::Url::parse(named_in).and_then(|base| base.join(&target)) {
        Ok(url) if is_web(url.as_str()) && path.is_relative() => Location::Web(url.into()),
        _ => Location::Path(Path::new(named_in).parent().unwrap_or(Path::new("")).join(&path)),
    };
    let mut places = vec![beside, Location::Path(path)];
    places.dedup();
    places
}

/// The files that `target` stands for, in natural order.
pub fn find(target: &str, named_in: &str) -> Result<Vec<Location>, String> {
    let places = candidates(target, named_in);
    for place in &places {
        let found = match place {
            Location::Path(path) if path.symlink_metadata().is_err() => matching_files(path, target)?,
            _ => vec![place.clone()],
        };
        if !found.is_empty() {
            return Ok(found);
        }
    }
    let tried: Vec<_> = places.iter().map(ToString::to_string).collect();
    let how = if tried.len() > 1 { format!(" (looked for {})", tried.join(" and ")) } else { String::new() };
    Err(format!("there is no such file{how}"))
}

fn matching_files(path: &Path, target: &str) -> Result<Vec<Location>, String> {
    if !target.contains(['*', '?', '[']) {
        return Ok(Vec::new());
    }
    // Only what the author wrote is a pattern, not the folder that the mapping happens to be in.
    let whole = path.to_string_lossy();
    let (folder, pattern) = whole.split_at(whole.strip_suffix(&target.replace('\\', "/")).map_or(0, str::len));
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let matches =
        glob::glob_with(&(glob::Pattern::escape(folder) + pattern), options).map_err(|error| error.to_string())?;
    let mut paths = matches.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
    paths.retain(|path| !path.is_dir());
    paths.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
    Ok(paths.into_iter().map(Location::Path).collect())
}

impl Location {
    pub fn open(&self, client: &Client) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Stdin => Box::new(io::stdin()),
            Self::Path(path) => Box::new(std::fs::File::open(path)?),
            Self::Web(url) => client.retry(|_, _| {}, || client.open(&Request::get(url))).map_err(io::Error::other)?,
        })
    }

    /// The file's name in lower case, without a query or the extension of its compression.
    pub fn plain_name(&self) -> String {
        let whole = self.to_string().to_lowercase();
        let name =
            if matches!(self, Self::Web(_)) { whole.split(['?', '#']).next().unwrap_or_default() } else { &whole };
        name.trim_end_matches(".gz").trim_end_matches(".bz2").to_owned()
    }
}

/// Gives UTF-8 for a file that is in `encoding` or starts with a byte order mark, and any other file as it is.
pub fn decode(bytes: impl Read, encoding: Option<&'static Encoding>) -> impl Read {
    // Naming UTF-8 would make the decoder replace invalid bytes, which must be refused.
    let encoding = encoding.filter(|encoding| *encoding != encoding_rs::UTF_8);
    let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    builder.encoding(encoding).utf8_passthru(true).strip_bom(true).bom_override(true).build(bytes)
}

/// Where a mapping and its imports, queries and functions come from.
pub trait Files {
    /// Reads `target` as the file `named_in` spells it. `named_in` is empty for the mapping itself.
    fn read(&mut self, target: &str, named_in: &str) -> Result<File, String>;
}

/// The file system and the web.
#[derive(Default)]
pub struct LocalFiles {
    /// For a file that is not UTF-8 and has no byte order mark.
    pub encoding: Option<&'static Encoding>,
}

impl Files for LocalFiles {
    fn read(&mut self, target: &str, named_in: &str) -> Result<File, String> {
        let shown = ehri_kg_fetch::redact(target);
        let fail = |cause: &dyn ToString| format!("cannot read {shown}: {}", cause.to_string());
        let [place] = &find(target, named_in).map_err(|cause| fail(&cause))?[..] else {
            return Err(fail(&"it matches several files"));
        };
        let mut bytes = Vec::new();
        let reader = place.open(&Client::new(Default::default())).map_err(|error| fail(&error))?;
        reader.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes).map_err(|error| fail(&error))?;
        if bytes.len() as u64 > MAX_TEXT_BYTES {
            return Err(fail(&format!("it is larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20)));
        }
        // `--encoding` is meant for the data, so a mapping that is valid UTF-8 is taken as that.
        let mut content = String::new();
        decode(&bytes[..], self.encoding.filter(|_| str::from_utf8(&bytes).is_err()))
            .read_to_string(&mut content)
            .map_err(|_| fail(&crate::read::NOT_UNICODE))?;
        if !content.contains('\n') {
            content = content.replace('\r', "\n");
        }
        let identity = match place {
            Location::Path(path) => path.canonicalize().unwrap_or(path.clone()).display().to_string(),
            _ => place.to_string(),
        };
        Ok(File { name: place.to_string(), identity, content })
    }
}
