//! What is shown of one resource. It takes about the same time for any resource, since long lists are only counted.

use ehri_kg_graph::{Id, Kind};

use crate::{Browser, Languages, Position, Text};

/// How many values of one property are shown.
const MOST_VALUES: usize = 25;
/// How many of the resources that point here by one property are shown.
const MOST_SUBJECTS: usize = 10;
/// In bytes.
const LONGEST_GLANCE: usize = 160;
const DEEPEST_IN_PLACE: usize = 3;
/// Further dependent nodes are shown as links.
const MOST_IN_PLACE: usize = 200;

#[derive(Debug, Clone, PartialEq)]
pub struct Link<'g> {
    pub node: Id,
    pub label: Text<'g>,
}

pub enum Value<'g> {
    Literal(Text<'g>),
    Link(Link<'g>),
    /// A dependent node, with its name if it has one, and its other facts.
    InPlace(Option<Text<'g>>, Vec<Fact<'g>>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Outgoing,
    Incoming,
}

/// The values that one node has for one property, or the nodes that have it as a value.
pub struct Fact<'g> {
    pub node: Id,
    pub property: Link<'g>,
    pub direction: Direction,
    pub values: Vec<Value<'g>>,
    /// How many values there are, of which `values` may be only the first.
    pub total: usize,
}

pub struct Description<'g> {
    pub node: Id,
    pub label: Text<'g>,
    pub classes: Vec<Link<'g>>,
    /// The topmost first.
    pub ancestors: Vec<Link<'g>>,
    pub position: Option<Position>,
    pub facts: Vec<Fact<'g>>,
    pub incoming: Vec<Fact<'g>>,
}

/// Splits sorted pairs by their first term, without visiting each.
fn by_property(mut pairs: &[[Id; 2]]) -> impl Iterator<Item = (Id, &[[Id; 2]])> {
    std::iter::from_fn(move || {
        let property = pairs.first()?[0];
        Some((property, pairs.split_off(..pairs.partition_point(|pair| pair[0] == property))?))
    })
}

impl Browser {
    pub fn link(&self, node: Id, languages: &Languages) -> Link<'_> {
        Link { node, label: self.label(node, languages) }
    }

    /// A literal, or a link to any other node.
    pub fn value(&self, node: Id, languages: &Languages) -> Value<'_> {
        if self.graph.kind(node).is_literal() {
            Value::Literal(self.text(node))
        } else {
            Value::Link(self.link(node, languages))
        }
    }

    /// Whether these links to `node` only answer those that its page has already: from its dependent nodes, or by a
    /// property that is hidden for that reason.
    fn are_echoes(&self, node: Id, links: &[[Id; 2]]) -> bool {
        let is_echo = |&[property, subject]: &[Id; 2]| {
            (self.hidden.contains(&property) || self.is_dependent(subject, node))
                && self
                    .graph
                    .matching([Some(node), None, Some(subject)])
                    .any(|[_, back, _]| !self.hidden.contains(&back))
        };
        links.len() <= MOST_VALUES && links.iter().all(is_echo)
    }

    pub fn describe(&self, node: Id, languages: &Languages) -> Description<'_> {
        let link = |node| self.link(node, languages);
        let incoming = by_property(self.graph.incoming(node)).filter(|(_, pairs)| !self.are_echoes(node, pairs)).map(
            |(property, pairs)| Fact {
                node,
                property: link(property),
                direction: Direction::Incoming,
                values: pairs.iter().take(MOST_SUBJECTS).map(|pair| Value::Link(link(pair[1]))).collect(),
                total: pairs.len(),
            },
        );
        Description {
            node,
            label: self.label(node, languages),
            classes: self.classes(node).take(MOST_VALUES).map(link).collect(),
            ancestors: self.ancestors(node).into_iter().map(link).collect(),
            position: self.position(node),
            facts: Describer { browser: self, languages, trail: vec![node], room: MOST_IN_PLACE }.facts(),
            incoming: incoming.collect(),
        }
    }
}

struct Describer<'g, 'l> {
    browser: &'g Browser,
    languages: &'l Languages,
    /// The resource, and the dependent nodes that lead to the one being described.
    trail: Vec<Id>,
    /// How many more nodes may be shown in place.
    room: usize,
}

impl<'g> Describer<'g, '_> {
    /// Those of the last node of the trail, without what its heading and its place on the page already say.
    fn facts(&mut self) -> Vec<Fact<'g>> {
        let (browser, node) = (self.browser, self.trail[self.trail.len() - 1]);
        let name = browser.name(node, self.languages);
        let mut facts = Vec::new();
        for (property, pairs) in by_property(browser.graph.outgoing(node)) {
            let is_said = |value: Id| {
                Some(value) == name && browser.is_name(property) || self.trail[..self.trail.len() - 1].contains(&value)
            };
            let is_heading = property == browser.rdf_type && pairs.len() <= MOST_VALUES;
            if is_heading || browser.hidden.contains(&property) || pairs.iter().all(|pair| is_said(pair[1])) {
                continue;
            }
            let mut values: Vec<_> = pairs.iter().take(MOST_VALUES).map(|pair| pair[1]).collect();
            values.sort_by_key(|value| self.languages.rank(browser.language(*value)));
            facts.push(Fact {
                node,
                property: browser.link(property, self.languages),
                direction: Direction::Outgoing,
                values: values.into_iter().map(|value| self.value(value)).collect(),
                total: pairs.len(),
            });
        }
        // The main description comes first, then what can be read at a glance, and then the other prose.
        let summary = browser.summaries.iter().find(|summary| facts.iter().any(|fact| fact.property.node == **summary));
        let is_long = |value: &Value| matches!(value, Value::Literal(Text { text, .. }) if text.len() > LONGEST_GLANCE);
        facts.sort_by_key(|fact| (Some(&fact.property.node) != summary, fact.values.iter().any(is_long)));
        facts
    }

    /// The members of an RDF list. A long one ends with a link to its rest.
    fn list(&mut self, head: Id) -> Option<Fact<'g>> {
        let (browser, graph) = (self.browser, &self.browser.graph);
        let [first, rest] = self.browser.list_properties?;
        let cells = std::iter::successors(Some(head), |cell| graph.objects(*cell, rest).next());
        let mut cells = cells.map_while(|cell| Some((cell, graph.objects(cell, first).next()?))).peekable();
        cells.peek().filter(|_| self.room > 0 && graph.kind(head) == Kind::Blank)?;
        self.room -= 1;
        self.trail.push(head);
        let members: Vec<_> = cells.by_ref().take(MOST_VALUES).collect();
        let is_too_deep = self.trail.len() > DEEPEST_IN_PLACE + 1;
        let mut values: Vec<_> = members
            .into_iter()
            .map(|(_, member)| if is_too_deep { browser.value(member, self.languages) } else { self.value(member) })
            .collect();
        self.trail.pop();
        let named = |node, text: &'static str| Link { node, label: Text { text: text.into(), language: None } };
        values.extend(cells.next().map(|(cell, _)| Value::Link(named(cell, "(the rest)"))));
        Some(Fact {
            node: head,
            property: named(first, "In order"),
            direction: Direction::Outgoing,
            total: values.len(),
            values,
        })
    }

    fn value(&mut self, node: Id) -> Value<'g> {
        let browser = self.browser;
        if let Some(list) = self.list(node) {
            return Value::InPlace(None, vec![list]);
        }
        let has_room = self.room > 0 && self.trail.len() <= DEEPEST_IN_PLACE && !self.trail.contains(&node);
        if !has_room || !(browser.is_dependent(node, self.trail[0]) || browser.is_shown_in_place(node)) {
            return browser.value(node, self.languages);
        }
        self.room -= 1;
        self.trail.push(node);
        let (name, facts) = (browser.name(node, self.languages).map(|name| browser.text(name)), self.facts());
        self.trail.pop();
        if name.is_none() && facts.is_empty() {
            browser.value(node, self.languages)
        } else {
            Value::InPlace(name, facts)
        }
    }
}
