//! Chooses by the headers `Accept` and `Accept-Language` (RFC 9110, section 12.5).

pub const HTML: &str = "text/html";

/// Each item of a header, without its parameters, and its weight.
fn weighted(header: &str) -> impl Iterator<Item = (&str, f32)> {
    let items = header.split(',').map(|item| {
        let mut parts = item.split(';').map(str::trim);
        let name = parts.next().unwrap_or_default();
        let weight = parts.find_map(|part| part.strip_prefix(['q', 'Q'])?.strip_prefix('=')?.parse::<f32>().ok());
        (name, weight.filter(|weight| (0.0..=1.0).contains(weight)).unwrap_or(1.0))
    });
    items.filter(|(name, _)| !name.is_empty())
}

/// The items that are accepted, the best first.
pub fn by_preference(header: &str) -> impl Iterator<Item = &str> {
    let mut items: Vec<_> = weighted(header).filter(|(_, weight)| *weight > 0.0).collect();
    items.sort_by(|one, other| other.1.total_cmp(&one.1));
    items.into_iter().map(|(name, _)| name)
}

/// The offer with the highest weight. Among equals, one that is named beats one that only a `*` covers, and then the
/// first wins. With no header, any is accepted.
pub fn choose<'o, T>(accept: &str, offers: &'o [T], media_type: impl Fn(&T) -> &str) -> Option<&'o T> {
    let ranges: Vec<_> = weighted(if accept.trim().is_empty() { "*/*" } else { accept }).collect();
    let rate = |offer: &'o T| {
        let offered = media_type(offer);
        let precision = |range: &str| match range.split_once('/')? {
            ("*", "*") => Some(0),
            (kind, "*") => offered.split('/').next()?.eq_ignore_ascii_case(kind).then_some(1),
            _ => range.eq_ignore_ascii_case(offered).then_some(2),
        };
        let (precision, weight) = ranges
            .iter()
            .filter_map(|(range, weight)| Some((precision(range)?, *weight)))
            .max_by_key(|found| found.0)?;
        (weight > 0.0).then_some((offer, weight, precision))
    };
    let best = offers.iter().filter_map(rate).min_by(|one, other| other.1.total_cmp(&one.1).then(other.2.cmp(&one.2)));
    best.map(|(offer, ..)| offer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_count_first_and_then_precision() {
        let offers = ["text/turtle", "application/ld+json", HTML];
        for (accept, expected) in [
            ("", Some("text/turtle")),
            ("text/html,application/xml;q=0.9,*/*;q=0.8", Some(HTML)),
            ("text/html, text/turtle", Some("text/turtle")),
            ("*/*, Application/LD+JSON; profile=x", Some("application/ld+json")),
            ("text/*, text/turtle;q=0", Some(HTML)),
            ("image/png", None),
        ] {
            assert_eq!(choose(accept, &offers, |offer| offer).copied(), expected, "{accept}");
        }
        assert_eq!(by_preference("en;q=0.5, he, fr;q=0").collect::<Vec<_>>(), ["he", "en"]);
    }
}
