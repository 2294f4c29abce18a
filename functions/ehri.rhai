// Functions for the templates. Each gets text, and gives text or, with (), nothing.

// Where a person or body is in the graph: `ehri_cb-001234` is at `vocabularies/ehri-cb/001234`.
// Agents from other authority sets are not in the graph.
fn agent_path(id) {
    if id.starts_with("ehri_cb-") {
        "vocabularies/ehri-cb/" + id.sub_string(8)
    } else if id.starts_with("ehri_pers-") {
        "vocabularies/ehri-pers/" + id.sub_string(10)
    } else {
        ()
    }
}

// Cataloguers often write a web address as `[https://example.org]`.
fn without_brackets(text) {
    if text.starts_with("[") && text.ends_with("]") { text.sub_string(1, text.len() - 2) } else { text }
}

// The portal writes a coordinate near zero as `5E-7`, and an xsd:decimal cannot have an exponent.
fn decimal(number) {
    let parts = number.to_lower().split("e");
    if parts.len() == 1 {
        return number;
    }
    let sign = if number.starts_with("-") { "-" } else { "" };
    let halves = parts[0].sub_string(sign.len()).split(".");
    let digits = halves.join("");
    let point = halves[0].len() + parse_int(parts[1]);
    while point < 1 {
        digits = "0" + digits;
        point += 1;
    }
    digits.pad(point, "0");
    if point == digits.len() { sign + digits } else { sign + digits.sub_string(0, point) + "." + digits.sub_string(point) }
}
