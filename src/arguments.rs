//! The options that several subcommands share.

use std::num::NonZeroUsize;

use clap::Args;
use ehri_kg_engine::Options;
use ehri_kg_io::Encoding;

pub use crate::project::{Folder, ProjectOption};

const MAX_JOBS: usize = 1024;

#[derive(Args)]
pub struct Work {
    /// Threads to use [default: one for each core]
    #[arg(long, short, alias = "nThreads", value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
    /// Memory for joins and for removing duplicates, such as 200M or 4G; past it they use the disk
    #[arg(long, value_name = "SIZE", default_value = "512M", value_parser = parse_size)]
    pub memory: usize,
    /// Leave out and count a record that cannot be mapped, or a file of a glob that cannot be read, and go on
    #[arg(long)]
    pub skip_bad_records: bool,
}

impl Work {
    pub fn jobs(&self) -> NonZeroUsize {
        self.jobs.unwrap_or_else(|| Options::default().threads)
    }
}

#[derive(Args)]
pub struct EncodingOption {
    /// The encoding of text that is not Unicode, such as windows-1252
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    pub encoding: Option<&'static Encoding>,
}

#[derive(Args)]
pub struct Reading {
    /// Threads to use [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
    /// Twice the size of the largest record to accept, such as 2G
    #[arg(long, value_name = "SIZE", default_value = "512M", value_parser = parse_size)]
    memory: usize,
    #[command(flatten)]
    text: EncodingOption,
}

impl Reading {
    pub fn options(&self) -> Options<'static> {
        let defaults = Options::default();
        let threads = self.jobs.unwrap_or(defaults.threads);
        Options { threads, memory: self.memory, encoding: self.text.encoding, ..defaults }
    }
}

pub fn parse_jobs(text: &str) -> Result<NonZeroUsize, String> {
    text.parse()
        .ok()
        .filter(|jobs: &NonZeroUsize| jobs.get() <= MAX_JOBS)
        .ok_or_else(|| format!("expected a number from 1 to {MAX_JOBS}"))
}

pub fn parse_size(text: &str) -> Result<usize, String> {
    let upper = text.trim().to_ascii_uppercase();
    let (number, unit) = upper.split_at(upper.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(upper.len()));
    let unit = unit.trim_end_matches('B').trim_end_matches('I');
    let exponent = ["K", "M", "G", "T"].into_iter().zip(1..).find_map(|(known, at)| (known == unit).then_some(at));
    match (number.trim().parse::<f64>(), exponent) {
        (Ok(number), Some(exponent)) if number > 0.0 => Ok((number * 1024_f64.powi(exponent)) as usize),
        _ => Err("expected a size with its unit, such as 200M or 4G".into()),
    }
}

fn parse_encoding(name: &str) -> Result<&'static Encoding, String> {
    let label = |name: &str| Encoding::for_label_no_replacement(name.as_bytes());
    label(name)
        .or_else(|| label(&name.replace(['-', '_'], "")))
        .ok_or_else(|| "expected a name such as windows-1252, iso-8859-2 or utf-16le".into())
}
