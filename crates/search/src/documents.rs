//! Which resources can be found, and by which of the graph's literals.

use ehri_kg_browse::Browser;
use ehri_kg_graph::{Id, Kind};

/// The most dependent nodes whose text is that of one resource.
const MOST_DEPENDENTS: usize = 1000;

pub struct Literal {
    pub id: Id,
    pub property: Id,
    /// Whether it names the resource, itself or as a dependent node such as another form of its name.
    pub is_name: bool,
}

/// The text of `resource` and of its dependent nodes, and those nodes.
pub fn contents(browser: &Browser, resource: Id) -> (Vec<Literal>, Vec<Id>) {
    let (graph, mut literals, mut nodes) = (&browser.graph, Vec::new(), vec![(resource, 0)]);
    let mut next = 0;
    while let Some(&(node, depth)) = nodes.get(next) {
        next += 1;
        for &[property, id] in graph.outgoing(node) {
            match graph.kind(id) {
                Kind::Plain | Kind::Tagged(_) => {
                    literals.push(Literal { id, property, is_name: depth < 2 && browser.is_name(property) })
                }
                Kind::Typed(_) => {}
                Kind::Iri | Kind::Blank => {
                    if nodes.len() <= MOST_DEPENDENTS
                        && browser.is_dependent(id, resource)
                        && nodes.iter().all(|(seen, _)| *seen != id)
                    {
                        nodes.push((id, depth + 1));
                    }
                }
            }
        }
    }
    (literals, nodes.into_iter().skip(1).map(|(node, _)| node).collect())
}

/// The resources that have text and are no part of another, in the order in which they are to be found.
///
/// A short name that has all the words of a query is a better hit than a long one, and a resource that much points to
/// is more likely to be meant. So an institution comes before the records that have its name in their titles.
pub fn ranked_resources(browser: &Browser) -> Vec<Id> {
    /// The length that a resource with no name ranks with.
    const NO_NAME: usize = 1000;
    let graph = &browser.graph;
    let (mut is_dependent, mut ranked) = (vec![false; graph.term_count()], Vec::new());
    for resource in (0..graph.term_count() as Id).filter(|id| !graph.outgoing(*id).is_empty()) {
        if is_dependent[resource as usize] || browser.is_shown_in_place(resource) {
            continue;
        }
        let (literals, dependents) = contents(browser, resource);
        dependents.into_iter().for_each(|node| is_dependent[node as usize] = true);
        if !literals.is_empty() {
            let name =
                browser.name(resource, &Default::default()).map_or(NO_NAME, |name| graph.text(name).chars().count());
            let prominence = 1.0 + (1.0 + graph.incoming(resource).len() as f32).ln();
            ranked.push((name as f32 / prominence, resource));
        }
    }
    ranked.sort_by(|one, other| one.0.total_cmp(&other.0));
    ranked.into_iter().map(|(_, resource)| resource).filter(|resource| !is_dependent[*resource as usize]).collect()
}
