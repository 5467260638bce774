//! Reads from `@throws` tags when a method must throw, so that the built-in author records no test of the opposite.

use antigen_base::pattern;
use antigen_events::unit::{Method, Unit};
use antigen_syntax::expectations;

#[derive(Debug, PartialEq)]
pub struct Promise<'u> {
    pub method: &'u Method,
    pub parameter: String,
    /// `null`, `empty`, or a comparison such as `< 0`.
    pub condition: String,
    pub exception: String,
    pub sentence: String,
}

impl Promise<'_> {
    /// A value that meets the condition, as the explorer's cases spell it.
    pub fn example(&self) -> String {
        let limit = self.condition.split_once(' ').and_then(|(sign, limit)| Some((sign, limit.parse::<i128>().ok()?)));
        match limit {
            Some((sign, limit)) => (limit + i128::from(sign == ">") - i128::from(sign == "<")).to_string(),
            None if self.condition == "empty" => "length 0".to_owned(),
            None => self.condition.clone(),
        }
    }
}

/// A tag counts only if all its words are understood, since any other word may narrow the condition.
pub fn promises(unit: &Unit) -> Vec<Promise<'_>> {
    let mut promises = Vec::new();
    for expectation in expectations(unit, &[]) {
        let plain = pattern!(r"\{@code ([^}]*)\}|</?code>|[`\[\]]").replace_all(&expectation.text, "$1");
        let plain = plain.replace("&lt;", "<").replace("&gt;", ">").replace(" or equal to", "-or-equal-to");
        let tag = pattern!(r"^@(?:throws|exception) ([\w.]+) (?i:if|when) (.*?)\.?$").captures(&plain);
        let (Some(tag), Some(method)) = (tag, expectation.method) else { continue };
        let (mut parameter, mut conditions) = (None, Vec::new());
        for part in pattern!(r",? or (?:if )?|, ").split(&tag[2]) {
            let part = part.trim_start_matches("the ");
            let (first, rest) = part.split_once(' ').unwrap_or((part, ""));
            let named = method.parameters.iter().find(|it| it.name == first);
            parameter = named.or(parameter);
            conditions.push(parameter.zip(condition(if named.is_some() { rest } else { part })));
        }
        for (parameter, condition) in conditions.into_iter().collect::<Option<Vec<_>>>().unwrap_or_default() {
            let (parameter, exception, sentence) =
                (parameter.name.clone(), tag[1].to_owned(), expectation.text.clone());
            promises.push(Promise { method, parameter, condition, exception, sentence });
        }
    }
    promises
}

fn condition(words: &str) -> Option<String> {
    let words = words.trim_start_matches("is ").replace("zero", "0");
    let (relation, limit) = match &*words {
        "null" | "empty" => return Some(words),
        "blank" => return Some("empty".to_owned()),
        "negative" => ("<", "0"),
        "not positive" => ("<=", "0"),
        "0" => ("==", "0"),
        _ => words.rsplit_once(' ')?,
    };
    let sign = match relation {
        "less than" | "below" | "under" => "<",
        "greater than" | "more than" | "above" | "over" | "exceeds" => ">",
        "less than-or-equal-to" => "<=",
        "greater than-or-equal-to" => ">=",
        "<" | "<=" | ">" | ">=" | "==" => relation,
        _ => return None,
    };
    Some(format!("{sign} {}", limit.parse::<i64>().ok()?))
}

#[cfg(test)]
mod tests {
    use antigen_syntax::{Language, read_unit};

    use super::*;

    fn read(tag: &str) -> Vec<String> {
        let source = format!(
            "class A {{\n/**\n * Books.\n * @throws Refusal {tag}\n */\nvoid book(int seats, String name) {{}}\n}}"
        );
        let unit = read_unit("A.java", Language::Java, &source);
        promises(&unit).iter().map(|it| format!("{} {} ({})", it.parameter, it.condition, it.example())).collect()
    }

    #[test]
    fn a_tag_is_a_promise_only_if_it_is_understood_whole() {
        assert_eq!(read("if {@code seats} is negative"), ["seats < 0 (-1)"]);
        assert_eq!(
            read("if name is null or empty, or seats &gt; 9."),
            ["name null (null)", "name empty (length 0)", "seats > 9 (10)"]
        );
        assert_eq!(read("when the seats is less than or equal to zero"), ["seats <= 0 (0)"]);
        assert_eq!(read("if seats is negative and the show is sold out"), [""; 0]);
        assert_eq!(read("if the hall is null"), [""; 0]);
    }
}
