//! Spells a suite in its language, and adds the helpers that it uses. Text from a spec or a server enters the source
//! only as a literal or as a name from a `Scope`.

mod imports;
mod java;
mod layout;
mod python;
mod templates;
mod typescript;

use antigen_base::{Result, Suite, pattern};
use antigen_runner::{SuiteFramework, SuiteStyle};
use serde_json::Value;

use crate::BuiltinSettings;
use crate::explore::Knowledge;
use crate::suite::model::{Statement, SuiteModel};
use crate::suite::{self, Conventions};
use layout::{Code, Layout};
use templates::Templates;

pub trait Renderer: Conventions {
    /// A string in quotes.
    fn string(&self, text: &str) -> String;

    /// The files of the tests, the steps and the bodies, without their imports.
    fn files(&self, model: &SuiteModel) -> Suite;

    /// The names and templates of the helper files that these need.
    fn helpers(&self, templates: &Templates<'_>) -> Vec<(&'static str, &'static str)>;

    /// Adds its imports to each file.
    fn with_imports(&self, suite: Suite) -> Suite;
}

pub fn renderer_for(settings: &BuiltinSettings) -> Box<dyn Renderer + '_> {
    match settings.style.framework {
        SuiteFramework::JUnit { .. } => Box::new(java::Java::new(settings)),
        SuiteFramework::Pytest { .. } => Box::new(python::Python::new(settings)),
        SuiteFramework::Vitest { .. } | SuiteFramework::Jest { .. } => Box::new(typescript::TypeScript::new(settings)),
    }
}

pub fn write(settings: &BuiltinSettings, known: &mut Knowledge) -> Result<Suite> {
    let (renderer, style) = (renderer_for(settings), &settings.style);
    let model = suite::build(settings, known, &*renderer);
    let mut suite = renderer.files(&model);
    let templates = Templates::new(settings, &*renderer, &model, &suite);
    for (name, template) in renderer.helpers(&templates) {
        suite.files.insert(name.to_owned(), templates.render(name, template)?);
    }
    let mut suite = renderer.with_imports(suite);
    suite.files.values_mut().for_each(|source| *source = reindented(source, style));
    for (name, schema) in &model.schemas {
        let text = Layout::of_script(80, "  ").lines(&json(schema)).join("\n");
        suite.files.insert(format!("schemas/{name}.json"), text + "\n");
    }
    Ok(suite)
}

/// The room for a statement that stands so many levels deep.
fn room(style: &SuiteStyle, depth: usize) -> usize {
    style.width.saturating_sub(depth * style.indent.replace('\t', "    ").len()).max(40)
}

fn reindented(source: &str, style: &SuiteStyle) -> String {
    let usual = SuiteStyle::of(style.framework.clone()).indent;
    let line = |line: &str| {
        let rest = line.trim_start_matches(&usual);
        format!("{}{rest}\n", style.indent.repeat((line.len() - rest.len()) / usual.len()))
    };
    source.lines().map(line).collect()
}

fn json(value: &Value) -> Code {
    match value {
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| {
                Code::join([format!("{}: ", Value::from(key.as_str())).into(), json(value)])
            };
            Code::object(members.iter().map(member), true).without_last_comma()
        }
        Value::Array(items) => Code::list(items.iter().map(json)).without_last_comma(),
        _ => value.to_string().into(),
    }
}

/// Spells the statements from the last to the first. `spell` is told whether a later line reads a variable.
fn lines_of<S>(statements: &[S], mut spell: impl FnMut(&S, &dyn Fn(&str) -> bool) -> Vec<String>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for statement in statements.iter().rev() {
        let added = spell(statement, &|variable| lines.iter().any(|line| reads(line, variable)));
        lines.splice(..0, added);
    }
    lines.dedup_by(|one, other| one.is_empty() && other.is_empty());
    lines.pop_if(|last| last.is_empty());
    lines.into_iter().skip_while(String::is_empty).collect()
}

/// Strings, fields, keys and the names of functions do not count.
fn reads(line: &str, variable: &str) -> bool {
    let mut found = pattern!(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\.\.\.|\.?\w+[(:=]?"#).find_iter(line);
    line.contains(variable) && found.any(|it| it.as_str() == variable)
}

fn indented(lines: Vec<String>, indent: &str) -> Vec<String> {
    lines.into_iter().map(|line| if line.is_empty() { line } else { format!("{indent}{line}") }).collect()
}

/// A name that comes more than once gets all its values at its first place.
fn grouped<T>(pairs: &[(String, T)]) -> indexmap::IndexMap<&str, Vec<&T>> {
    let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
    pairs.iter().for_each(|(name, value)| groups.entry(name.as_str()).or_default().push(value));
    groups
}

/// For Python and TypeScript. It takes the quotes that need fewer escapes, as their formatters do.
fn script_string(text: &str, escape: fn(char) -> String) -> String {
    let quote = if text.matches('"').count() > text.matches('\'').count() { '\'' } else { '"' };
    let spell = |letter: char| match letter {
        '\n' => "\\n".to_owned(),
        _ if letter == quote || letter == '\\' => format!("\\{letter}"),
        ' '..='~' => letter.to_string(),
        _ => escape(letter),
    };
    format!("{quote}{}{quote}", text.chars().map(spell).collect::<String>())
}

fn is_blank(statement: &Statement) -> bool {
    matches!(statement, Statement::Blank)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_read_of_a_variable_counts_as_one() {
        for line in ["f(user)", "user.body", "{ ...user }", "f(a, user=user)", "{ user: user }"] {
            assert!(reads(line, "user"), "{line}");
        }
        for line in [r#"f("user")"#, r#"f('"user')"#, "a.user", "user()", "users", "f(user=a)", "{ user: a }"] {
            assert!(!reads(line, "user"), "{line}");
        }
    }
}
