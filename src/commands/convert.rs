//! `ehri-kg convert`

use clap::Args;
use ehri_kg_pipeline::{Outcome, Row, Settings, Source, Summary};

use crate::building::BuildOptions;
use crate::table::{self, cell};
use crate::{bundles, json, messages, progress};
use ehri_kg_io::Error;

#[derive(Args)]
#[command(group(clap::ArgGroup::new("which").required(true).args(["all", "entity"])))]
pub struct Convert {
    /// Every entity
    #[arg(long)]
    all: bool,
    /// Only these entities, such as countries, institutions or holdings
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    entity: Vec<String>,
    #[command(flatten)]
    build: BuildOptions,
    /// Convert the pages that are in the folder, and download nothing
    #[arg(long, conflicts_with = "refresh")]
    offline: bool,
    /// Convert a small built-in portal of made-up records
    #[arg(long, conflicts_with_all = ["refresh", "allow_shrink"])]
    sample: bool,
    /// Print the result as one JSON object, also if the run fails
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Convert) -> Result<(), Error> {
    let mut settings = arguments.build.settings(arguments.entity);
    if arguments.sample {
        settings.source = Source::Sample(bundles::SAMPLE);
    } else if arguments.offline {
        settings.source = Source::Offline;
    }
    crate::leave_nothing_when_interrupted();
    let project = arguments.build.folder.project.open();
    let summary =
        project.and_then(|project| ehri_kg_pipeline::convert(&project, &settings, &progress::Display::default()));
    let summary = match summary {
        Err(error) if arguments.json => return json::fail(json::conversion(&Summary::default(), &settings), error),
        summary => summary?,
    };

    messages::diagnostics(&summary.warnings);
    let printed = match arguments.json {
        true => json::print(&json::conversion(&summary, &settings)),
        false => table::print(
            ["entity", "items", "converted", "triples", "time", "result"],
            summary.rows.iter().map(|row| cells(row, &settings)),
        ),
    };
    if !summary.failures.is_empty() {
        let advice = match summary.failures.len() == summary.shrunk {
            true => {
                "the old downloads and the old graph are kept; if the loss is right, run again with --allow-shrink and without --refresh"
            }
            false => "the graph is incomplete; what was done is kept, and running again goes on from there",
        };
        summary.failures.iter().for_each(|failure| messages::error(failure));
        return Err(Error::failed(advice));
    }
    Ok(printed?)
}

fn cells(row: &Row, settings: &Settings) -> [String; 6] {
    let file = row.file(&settings.folder);
    let result = match &row.outcome {
        Outcome::Written => format!("wrote {}", file.display()),
        Outcome::Unchanged => "unchanged".into(),
        Outcome::Failed => "FAILED".into(),
        Outcome::Shrunk => "HELD BACK: the new download is much smaller".into(),
        Outcome::HeldBack => "not merged: the last complete graph stays".into(),
        Outcome::Lacks(names) => format!("not written: lacks {}", names.join(", ")),
    };
    let pages = row.pages.map(|(converted, all)| format!("{converted}/{all} pages"));
    [
        row.name.clone(),
        cell(row.items),
        cell(pages),
        cell(row.triples),
        format!("{:.1} s", row.time.as_secs_f64()),
        result,
    ]
}
