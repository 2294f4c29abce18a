//! The fields of a GraphQL query, with its aliases and fragments resolved.

use std::collections::{BTreeMap, BTreeSet};

use ehri_kg_io::{Error, Result};
use graphql_parser::query::{self, Definition, Document, OperationDefinition, Selection};

pub type SelectionSet<'a> = query::SelectionSet<'a, &'a str>;

pub struct Query<'a>(Document<'a, &'a str>);

impl<'a> Query<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let in_one_line = |error: query::ParseError| Error::usage(error.to_string().trim_end().replace('\n', "; "));
        query::parse_query(text).map(Self).map_err(in_one_line)
    }

    /// What its first query selects.
    pub fn root(&self) -> Option<&SelectionSet<'a>> {
        self.0.definitions.iter().find_map(|definition| match definition {
            Definition::Operation(OperationDefinition::SelectionSet(set)) => Some(set),
            Definition::Operation(OperationDefinition::Query(query)) => Some(&query.selection_set),
            _ => None,
        })
    }

    /// Each key that `sets` give an object in the reply, with the sets of all the fields that have that key.
    pub fn members<'q>(&'q self, mut sets: Vec<&'q SelectionSet<'a>>) -> BTreeMap<&'a str, Vec<&'q SelectionSet<'a>>> {
        let (mut members, mut spread) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
        while let Some(set) = sets.pop() {
            for selection in &set.items {
                match selection {
                    Selection::Field(field) => {
                        members.entry(field.alias.unwrap_or(field.name)).or_default().push(&field.selection_set);
                    }
                    Selection::InlineFragment(fragment) => sets.push(&fragment.selection_set),
                    Selection::FragmentSpread(named) if spread.insert(named.fragment_name) => {
                        sets.extend(self.fragment(named.fragment_name));
                    }
                    Selection::FragmentSpread(_) => {}
                }
            }
        }
        members
    }

    fn fragment(&self, name: &str) -> Option<&SelectionSet<'a>> {
        self.0.definitions.iter().find_map(|definition| match definition {
            Definition::Fragment(fragment) if fragment.name == name => Some(&fragment.selection_set),
            _ => None,
        })
    }
}
