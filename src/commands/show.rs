//! `ehri-kg show`

use std::io::{self, BufWriter, Write};

use clap::Args;
use ehri_kg_browse::{Browser, Description, Fact, Languages, Link, Text, Value};
use ehri_kg_io::{Error, with_commas};

use crate::graph::{GraphOption, resource_names};
use crate::terminal::{self, printable};

const INDENT: usize = 2;

#[derive(Args)]
pub struct Show {
    /// A whole IRI, a prefixed name such as country:at, or what follows the graph's base, such as countries/at
    iri: Option<String>,
    #[command(flatten)]
    graph: GraphOption,
    /// The languages to prefer for names, such as de or he,en [default: en]
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    language: Vec<String>,
}

pub fn run(mut arguments: Show) -> Result<(), Error> {
    let name = arguments.iri.take().or_else(|| arguments.graph.take_last_word());
    let name = name.ok_or_else(|| Error::usage("give the IRI of the resource to show"))?;
    let browser = crate::graph::browser(arguments.graph.open()?, &arguments.graph.folder.project.open()?, None)?;
    let node = resource_names(&name).into_iter().find_map(|name| browser.find(name));
    let node = node.ok_or_else(|| Error::Failed(format!("the graph has nothing about {name}")))?;
    let description = browser.describe(node, &Languages::new(arguments.language.iter().map(String::as_str)));
    let mut printer = Printer { browser: &browser, out: BufWriter::new(io::stdout().lock()) };
    Ok(printer.description(&description).and_then(|()| printer.out.flush())?)
}

struct Printer<'a, W> {
    browser: &'a Browser,
    out: W,
}

impl<W: Write> Printer<'_, W> {
    fn description(&mut self, description: &Description) -> io::Result<()> {
        let Description { node, label, classes, ancestors, facts, incoming, .. } = description;
        self.text(label, 0)?;
        self.line(&self.browser.graph.term(*node).to_string(), 0)?;
        classes.iter().try_for_each(|class| self.line(&format!("a {}", self.link(class)), 0))?;
        if !ancestors.is_empty() {
            self.line(
                &format!("in {}", ancestors.iter().map(|link| &*link.label.text).collect::<Vec<_>>().join(" › ")),
                0,
            )?;
        }
        if !facts.is_empty() {
            writeln!(self.out)?;
            self.facts(facts, 0)?;
        }
        if !incoming.is_empty() {
            writeln!(self.out, "\nWhat points here")?;
            self.facts(incoming, INDENT)?;
        }
        Ok(())
    }

    fn facts(&mut self, facts: &[Fact], indent: usize) -> io::Result<()> {
        for Fact { property, values, total, .. } in facts {
            self.line(&self.link(property), indent)?;
            values.iter().try_for_each(|value| self.value(value, indent + INDENT))?;
            if *total > values.len() {
                self.line(&format!("… and {} more", with_commas(total - values.len())), indent + INDENT)?;
            }
        }
        Ok(())
    }

    fn value(&mut self, value: &Value, indent: usize) -> io::Result<()> {
        match value {
            Value::Literal(text) => self.text(text, indent),
            Value::Link(link) => self.line(&self.link(link), indent),
            Value::InPlace(name, facts) => {
                name.iter().try_for_each(|name| self.text(name, indent))?;
                self.facts(facts, indent + if name.is_some() { INDENT } else { 0 })
            }
        }
    }

    /// The name by which it can be shown or queried, after its label if that says more.
    fn link(&self, Link { node, label }: &Link) -> String {
        let name = terminal::term(self.browser.graph.term(*node), &self.browser.prefixes);
        if self.browser.graph.text(*node) == label.text { name } else { format!("{}  {name}", label.text) }
    }

    fn text(&mut self, Text { text, language }: &Text, indent: usize) -> io::Result<()> {
        let tagged = language.map_or_else(|| text.to_string(), |language| format!("{} @{language}", text.trim_end()));
        tagged.lines().try_for_each(|line| self.line(line, indent))
    }

    fn line(&mut self, line: &str, indent: usize) -> io::Result<()> {
        writeln!(self.out, "{}", format!("{:indent$}{}", "", printable(line)).trim_end())
    }
}
