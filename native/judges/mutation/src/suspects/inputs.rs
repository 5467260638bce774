//! Tells from their text whether two tests give the code the same input.

use std::collections::BTreeSet;

use antigen_base::pattern;
use antigen_events::unit::Unit;
use antigen_syntax::Member;

/// Whether `other` calls the methods that `test` calls, with the values that `test` gives them.
pub fn has_same_input(unit: &Unit, test: &Member, other: &Member) -> bool {
    let ((methods, values), (other_methods, other_values)) = (calls_in(unit, test), calls_in(unit, other));
    !methods.is_empty() && methods.is_subset(&other_methods) && values.is_subset(&other_values)
}

/// The names of the unit's methods that it calls, and the literals that it gives them.
fn calls_in(unit: &Unit, test: &Member) -> (BTreeSet<String>, BTreeSet<String>) {
    let code = test.code.comments.iter().fold(test.code.text.clone(), |code, comment| code.replace(comment, ""));
    let (mut methods, mut values, mut has_variables) = (BTreeSet::new(), BTreeSet::new(), false);
    for call in pattern!(r"(\w+)\(").captures_iter(&code) {
        if unit.methods.iter().any(|it| it.name == call[1] || it.is_constructor && it.owner == call[1]) {
            let arguments = up_to_closing_bracket(&code[call.get_match().end()..]);
            let own = literals(arguments);
            has_variables |= own.is_empty() && !arguments.trim().is_empty();
            methods.insert(call[1].to_owned());
            values.extend(own);
        }
    }
    // The values then stand in a table or in variables, where inputs cannot be told from results.
    if has_variables {
        values.extend(literals(&code).into_iter().filter(|it| !it.contains(' ')));
    }
    (methods, values)
}

fn literals(code: &str) -> BTreeSet<String> {
    let literal =
        pattern!(r#""[^"\n]*"|'[^'\n]*'|-?\b\d[\d_]*(\.\d+)?|\b(?i:true|false|null|none|nil)\b|\b[A-Z][A-Z_]+\b"#);
    literal.find_iter(code).map(|it| it.as_str().replace('\'', "\"").replace('_', "")).collect()
}

fn up_to_closing_bracket(code: &str) -> &str {
    let mut depth = 1;
    let end = code.find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    });
    &code[..end.unwrap_or(code.len())]
}

#[cfg(test)]
mod tests {
    use antigen_syntax::{Language, TestFile, read_unit};

    use super::*;

    #[test]
    fn the_input_is_found_in_a_call_a_variable_or_a_table() {
        let unit = read_unit("fares.py", Language::Python, "def fare(age):\n return 3\ndef tip(age):\n return 1\n");
        let test = |code: &str| TestFile::parse(Language::Python, code, "").unwrap().members.remove(0);
        let is_same = |other: &str| has_same_input(&unit, &test("def test_a():\n assert fare(65) == 0"), &test(other));

        assert!(is_same("def test_b():\n assert fare(age=65) == 3"));
        assert!(is_same("def test_b():\n age = 65\n assert fare(age) == 3"));
        assert!(is_same("@cases([64, 65])\ndef test_b(age):\n assert fare(age) == 3"));
        assert!(!is_same("def test_b():\n # Under 65.\n assert fare(64) == 65"));
        assert!(!is_same("def test_b():\n assert tip(65) == 1"));
    }
}
