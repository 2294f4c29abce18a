//! Where a command writes its result: standard output, or a file that is compressed as its name says.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ehri_kg_io::{AtomicFile, Compression, Error, Guard, RunError};

use crate::messages;

/// Compressions and archives that cannot be written. `gz` and `bz2` are among them for a name that has two.
const PACKED: &str = "7z br bz bz2 bzip2 gz gzip lz lz4 lzma lzo rar sz tar tbz tbz2 tgz txz xz z zip zst zstd";
/// The extensions by which a reader expects a certain format. Any other, such as `txt`, promises nothing.
const FORMATS: &str = "arrow avro brf csv db doc docx hdt htm html jelly json jsonl jsonld n3 ndjson nq nquads nt \
    ntriples ods odt orc owl owx parquet pdf qs rdf rdfxml rj rpb rt rtf shex shexc shexj shexml sql sqlite sqlite3 \
    srj srx toml trdf trig trix tsv ttl turtle xhtml xls xlsb xlsm xlsx xml yaml yamlld yml";

/// What is written to an output.
pub struct Content<'a> {
    /// What messages call it, such as "the graph".
    pub role: &'a str,
    pub format: &'a str,
    /// The extensions under which it is read correctly, the usual one first.
    pub extensions: &'a [&'a str],
    pub chosen_by: ChosenBy,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ChosenBy {
    /// `-f`, which prevails over the extension.
    FormatOption,
    Command,
}

pub struct Output {
    /// `None` for standard output.
    path: Option<PathBuf>,
    compression: Option<Compression>,
}

pub enum Sink<'a> {
    /// An empty regular file, which can be read back and rewritten.
    File(&'a mut File),
    Stream(&'a mut (dyn Write + Send)),
}

impl Output {
    /// As `-o` takes it: standard output for no path or `-`.
    pub fn new(path: Option<&Path>) -> Self {
        path.filter(|path| *path != Path::new("-")).map_or(Self { path: None, compression: None }, Self::file)
    }

    pub fn file(path: &Path) -> Self {
        let compression = Compression::from_extension(&lower_case_extension(path));
        Self { path: Some(path.to_owned()), compression }
    }

    #[cfg_attr(not(feature = "sparql"), expect(dead_code, reason = "only `query` needs it"))]
    pub fn is_standard(&self) -> bool {
        self.path.is_none()
    }

    /// The extension before that of the compression, in lower case. Empty if there is none.
    pub fn extension(&self) -> String {
        let path = self.path.as_deref().unwrap_or(Path::new(""));
        match self.compression {
            Some(_) => lower_case_extension(&path.with_extension("")),
            None => lower_case_extension(path),
        }
    }

    /// Refuses a file that `guard` protects, and a name that promises another format.
    pub fn check(&self, content: &Content, guard: &Guard) -> Result<(), Error> {
        let Content { role, format, extensions, chosen_by } = *content;
        let Some(path) = &self.path else {
            return guard.check_standard_output(role);
        };
        guard.check(role, path)?;
        let (name, extension) = (path.display(), self.extension());
        let is_among = |list: &str| list.split(' ').any(|known| known == extension);
        if is_among(PACKED) {
            let cause = format!("{name}: cannot pack {role} as .{extension}; the compressions are .gz and .bz2");
            return Err(Error::Usage(cause));
        }
        if !is_among(FORMATS) || extensions.contains(&extension.as_str()) {
            return Ok(());
        }
        if chosen_by == ChosenBy::FormatOption {
            messages::line(&format!("warning: {name} will hold {format}, as -f asks, though it ends in .{extension}"));
            return Ok(());
        }
        let usual = extensions.first().unwrap_or(&"txt");
        Err(Error::Usage(format!(
            "{name}: cannot write {role} as .{extension}; for {format}, end the name in .{usual}"
        )))
    }

    pub fn write_bytes(&self, bytes: &[u8]) -> Result<(), Error> {
        self.write(|sink, _| match sink {
            Sink::File(file) => Ok(file.write_all(bytes)?),
            Sink::Stream(stream) => Ok(stream.write_all(bytes)?),
        })
    }

    /// Like [`Self::write`], for work that has errors of its own.
    #[cfg_attr(not(feature = "sparql"), expect(dead_code, reason = "only `query` needs it"))]
    pub fn write_stream(&self, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<(), Error>) -> Result<(), Error> {
        let mut failure = None;
        let written = self.write(|sink, _| {
            write(sink.into_stream()).map_err(|error| io::Error::other(failure.insert(error).to_string()).into())
        });
        failure.map_or(written, Err)
    }

    /// Replaces a regular file only when `write` succeeds, and gives `write` its folder. A device or pipe is written
    /// as it is.
    pub fn write<T>(&self, write: impl FnOnce(Sink, Option<&Path>) -> Result<T, RunError>) -> Result<T, Error> {
        let Some(path) = &self.path else {
            return Ok(write(Sink::Stream(&mut standard_output()), None)?);
        };
        self.write_path(path, write).map_err(|error| match error {
            RunError::Output(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Error::failed(format_args!("cannot write {}: {cause}", path.display()))
            }
            other => other.into(),
        })
    }

    fn write_path<T>(
        &self,
        path: &Path,
        write: impl FnOnce(Sink, Option<&Path>) -> Result<T, RunError>,
    ) -> Result<T, RunError> {
        let existing = fs::metadata(path).ok();
        let is_special = existing.as_ref().is_some_and(|found| !found.is_file());
        // `/dev/stdout` counts as a regular file when the shell has sent it to one, and must not be replaced.
        let is_device_name = path.starts_with("/dev") && !path.starts_with("/dev/shm");
        if is_special || is_device_name {
            let mut device = File::options().append(true).open(path)?;
            return self.compress(Sink::Stream(&mut device), |sink| write(sink, None));
        }
        // If the path is a symbolic link, the file that it points to is replaced and the link stays.
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        crate::leave_nothing_when_interrupted();
        let mut file = AtomicFile::create(&target)?;
        if let Some(existing) = existing {
            file.file().set_permissions(existing.permissions())?;
        }
        let result = self.compress(Sink::File(file.file()), |sink| write(sink, target.parent()))?;
        file.commit()?;
        Ok(result)
    }

    fn compress<T>(&self, sink: Sink, write: impl FnOnce(Sink) -> Result<T, RunError>) -> Result<T, RunError> {
        match self.compression {
            None => write(sink),
            Some(compression) => compression.compress(sink.into_stream(), |stream| write(Sink::Stream(stream))),
        }
    }
}

impl<'a> Sink<'a> {
    fn into_stream(self) -> &'a mut (dyn Write + Send) {
        match self {
            Self::File(file) => file,
            Self::Stream(stream) => stream,
        }
    }
}

fn lower_case_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Avoids Rust's own handle, which is slow because it buffers by line, and which reports success when standard output
/// is closed.
fn standard_output() -> Box<dyn Write + Send> {
    #[cfg(unix)]
    if let Ok(descriptor) = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned() {
        return Box::new(File::from(descriptor));
    }
    Box::new(io::stdout())
}
