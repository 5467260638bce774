//! The cases that a parameter's declaration calls for: by its nullability and its validation annotations.

use antigen_base::pattern;
use antigen_events::unit::{Argument, Case, CaseKind, Parameter};

pub fn cases(parameter: &Parameter) -> Vec<Case> {
    let numbers = pattern!(r"-?\d[\d_]*(\.\d+)?");
    let name = &parameter.name;
    let with = |value: String| Case {
        kind: CaseKind::Boundary,
        description: format!(
            "{name} {}",
            value.strip_prefix("length ").map_or(format!("is {value}"), |it| format!("has length {it}"))
        ),
        argument: Some(Argument { parameter: name.clone(), value }),
    };
    let null = || null_case(name, std::slice::from_ref(parameter));
    let mut cases = Vec::from_iter(parameter.is_nullable.then(null));
    cases.extend(
        union_variants(&parameter.type_name).into_iter().map(|it| Case { kind: CaseKind::Variant, ..with(it) }),
    );
    for annotation in &parameter.annotations {
        let limits = annotation.split("message").next().unwrap_or_default();
        let limits = numbers.find_iter(limits).flat_map(|number| around(number.as_str()));
        match annotation[1..].split('(').next().unwrap_or_default() {
            "Min" | "Max" | "DecimalMin" | "DecimalMax" | "Range" => cases.extend(limits.map(with)),
            "Size" | "Length" | "MinLength" | "MaxLength" | "ArrayMinSize" | "ArrayMaxSize" => {
                cases.extend(limits.filter(|it| !it.starts_with('-')).map(|it| with(format!("length {it}"))))
            }
            "Positive" | "PositiveOrZero" | "Negative" | "NegativeOrZero" | "IsPositive" | "IsNegative" => {
                cases.extend(around("0").into_iter().map(with))
            }
            "NotBlank" => cases.extend([with("\"\"".into()), with("\" \"".into())]),
            "NotEmpty" | "IsNotEmpty" | "ArrayNotEmpty" => cases.push(with("length 0".into())),
            "Email" | "IsEmail" => cases.extend([with("\"ada@example.com\"".into()), with("\"ada\"".into())]),
            "NotNull" | "IsOptional" | "IsDefined" if !parameter.is_nullable => cases.push(null()),
            _ => {}
        }
    }
    cases
}

/// The members of `"a" | "b"` or of `Literal["a", "b"]`. Empty for any other type.
pub fn union_variants(type_name: &str) -> Vec<String> {
    let listed = type_name.strip_prefix("Literal[").and_then(|it| it.strip_suffix(']'));
    let members = listed.map_or(type_name.split('|'), |listed| listed.split(',')).map(str::trim);
    let members: Vec<&str> = members.filter(|it| !it.is_empty()).collect();
    let is_literal = |it: &&str| it.starts_with(['"', '\'']) || it.parse::<f64>().is_ok();
    if members.iter().all(is_literal) { members.iter().map(|it| it.replace('\'', "\"")).collect() } else { Vec::new() }
}

/// The rules in a Go struct tag or a pydantic `Field`, as annotations. Go limits a length with the words for a value.
pub fn from_rules(rules: &str, is_sized: bool) -> Vec<String> {
    let rule = pattern!(r"\b(min|max|gte?|lte?|ge|le|len)(_length)?=(-?\d[\d_.]*)");
    let annotation = |rule: regex::Captures| match &rule[1] {
        _ if is_sized || rule.get(2).is_some() => format!("@Size({})", &rule[3]),
        "min" | "gt" | "gte" | "ge" => format!("@Min({})", &rule[3]),
        _ => format!("@Max({})", &rule[3]),
    };
    rule.captures_iter(rules).map(annotation).collect()
}

pub fn null_case(subject: &str, parameters: &[Parameter]) -> Case {
    let parameter = parameters.iter().find(|it| it.name == subject);
    let argument = parameter.map(|it| Argument { parameter: it.name.clone(), value: "null".to_owned() });
    Case { kind: CaseKind::Null, description: format!("{subject} is null"), argument }
}

/// A literal's value, and for a number, those next to it.
pub fn around(literal: &str) -> Vec<String> {
    if literal.starts_with(['"', '\'']) {
        return vec![literal.to_owned()];
    }
    let digits = literal.replace('_', "");
    let digits = digits.trim_end_matches(['L', 'l', 'u', 'U']);
    let whole = digits.strip_prefix("0x").map_or(digits.parse::<i128>().ok(), |hex| i128::from_str_radix(hex, 16).ok());
    match (whole, digits.trim_end_matches(['f', 'F', 'd', 'D']).parse::<f64>()) {
        (Some(whole), _) => [-1, 0, 1].map(|step| whole.saturating_add(step).to_string()).into(),
        (None, Ok(number)) => {
            vec![format!("{:.2}", number - 0.01), format!("{number:?}"), format!("{:.2}", number + 0.01)]
        }
        _ => Vec::new(),
    }
}
