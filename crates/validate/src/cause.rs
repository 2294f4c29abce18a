//! Words a broken constraint for someone who does not know SHACL.

/// `parameter` is the constraint's name, such as `minCount`, and `value` what the shape gives for it.
pub fn sentence(parameter: &str, value: &str) -> String {
    match (parameter, value) {
        ("minCount", "1") => "is missing".into(),
        ("minCount", _) => format!("has fewer than {value} values"),
        ("maxCount", "0") | ("closed", _) => "is not allowed here".into(),
        ("maxCount", "1") => "has more than one value".into(),
        ("maxCount", _) => format!("has more than {value} values"),
        ("nodeKind", _) if value.ends_with(":IRI") => "is not an IRI".into(),
        ("nodeKind", _) => format!("is not of the kind {value}"),
        ("datatype", _) if value.ends_with(":langString") => "is not text with a language tag".into(),
        ("datatype", _) => format!("is not a valid {value}"),
        ("class", _) => format!("is not of the class {value}"),
        ("minInclusive", _) => format!("is not {value} or more"),
        ("maxInclusive", _) => format!("is not {value} or less"),
        ("minExclusive", _) => format!("is not more than {value}"),
        ("maxExclusive", _) => format!("is not less than {value}"),
        ("minLength", _) => format!("is shorter than {value} character(s)"),
        ("maxLength", _) => format!("is longer than {value} character(s)"),
        ("pattern", _) => format!("does not match {value}"),
        ("in", _) => "is not one of the allowed values".into(),
        ("hasValue", _) => format!("lacks the value {value}"),
        ("languageIn", _) => "is not in one of the allowed languages".into(),
        ("uniqueLang", _) => "has two values in one language".into(),
        ("equals", _) => format!("does not have the same values as {value}"),
        ("disjoint", _) => format!("shares a value with {value}"),
        ("lessThan", _) => format!("is not less than {value}"),
        ("lessThanOrEquals", _) => format!("is not at most {value}"),
        ("qualifiedMinCount", _) => format!("has fewer than {value} value(s) of the required shape"),
        ("qualifiedMaxCount", _) => format!("has more than {value} value(s) of the limited shape"),
        ("not", _) => "has a shape that is forbidden".into(),
        ("or", _) => "has none of the allowed forms".into(),
        ("xone", _) => "does not have exactly one of the allowed forms".into(),
        (_, "") => "does not have the required form".into(),
        _ => format!("does not have the shape {value}"),
    }
}
