//! The operations that `exclude` or `allow` names.

use antigen_base::glob_matches;
use antigen_base::{Error, Result};

const METHODS: [&str; 9] = ["GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE", "QUERY"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OperationGlobs {
    /// Globs for the method and the path.
    rules: Vec<(String, String)>,
}

impl OperationGlobs {
    /// Adds a rule written as `METHOD /glob`.
    pub fn add(&mut self, rule: &str) -> Result<()> {
        let words: Vec<&str> = rule.split_whitespace().collect();
        match words[..] {
            [method, path] if is_method(method) && path.starts_with(['/', '*']) => {
                self.rules.push((method.to_uppercase(), path.to_owned()));
                Ok(())
            }
            _ => Err(Error::bad_input(format!("`{rule}` names no operation"))
                .hint("Write a method and a path, such as \"DELETE /admin/*\". Either may be *.")),
        }
    }

    /// `path` is the spec's own, with its `{parameters}`.
    pub fn matches(&self, method: &str, path: &str) -> bool {
        self.rules.iter().any(|(methods, paths)| glob_matches(methods, method) && glob_matches(paths, path))
    }

    /// Adds the form without `prefix` of each rule that begins with it, since people copy paths from whole URLs.
    pub fn add_without_prefix(&mut self, prefix: &str) {
        let shorten = |(method, path): &(String, String)| {
            let rest = path.strip_prefix(prefix).filter(|rest| rest.starts_with(['/', '*']))?;
            Some((method.clone(), rest.to_owned())).filter(|rule| !self.rules.contains(rule))
        };
        self.rules.extend(self.rules.iter().filter_map(shorten).collect::<Vec<_>>());
    }

    /// Makes the rules that name an operation as the spec writes it, as in `/users/:id`, name it by its `path` too.
    pub fn add_other_spelling(&mut self, method: &str, written_path: &str, path: &str) {
        if self.matches(method, written_path) && !self.matches(method, path) {
            self.rules.push((method.to_owned(), path.to_owned()));
        }
    }

    pub fn rules(&self) -> impl Iterator<Item = String> {
        self.rules.iter().map(|(method, path)| format!("{method} {path}"))
    }
}

fn is_method(word: &str) -> bool {
    word == "*" || METHODS.contains(&word.to_uppercase().as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_crosses_slashes_and_may_be_the_method() {
        let mut exclusions = OperationGlobs::default();
        for rule in ["delete /admin/*", "* */hooks*", "PATCH /users/{name}"] {
            exclusions.add(rule).unwrap();
        }
        assert!(exclusions.matches("DELETE", "/admin/users/{id}"));
        assert!(exclusions.matches("GET", "/repos/{repo}/hooks/{id}"));
        assert!(exclusions.matches("PATCH", "/users/{name}"));
        assert!(!exclusions.matches("GET", "/admin/users"));
        assert!(!exclusions.matches("PATCH", "/users/{name}/keys"));
    }

    #[test]
    fn a_rule_without_a_method_is_refused() {
        assert_eq!(OperationGlobs::default().add("/admin/*").unwrap_err().message, "`/admin/*` names no operation");
    }
}
