//! Short ways to run a mapping and say what it must give.

use oxrdfio::RdfFormat::TriG;

use super::{Run, Sandbox, graph};

/// Stands before each mapping and each expected graph, on one line so that it moves no line number.
pub const PREFIXES: &str = "PREFIX : <http://example.org/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> ";

impl Sandbox {
    /// Runs `mapping` as `m.shexml`, to TriG.
    pub fn map(&self, mapping: &str, flags: &str) -> Run {
        self.write("m.shexml", format!("{PREFIXES}{mapping}"));
        self.run(&format!("map -m m.shexml -f trig {flags}"))
    }
}

impl Run {
    #[track_caller]
    pub fn gives(self, expected: &str) -> Self {
        let run = self.succeeds();
        assert_eq!(graph(&run.stdout, TriG), graph(&format!("{PREFIXES}{expected}"), TriG), "{}", run.stderr);
        run
    }
}
