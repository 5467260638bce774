//! An import that brings one name.

use crate::Language;
use crate::script::imports;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Import {
    language: Language,
    statement: String,
}

impl Import {
    pub fn of(language: Language, statement: &str) -> Self {
        Self { language, statement: statement.to_owned() }
    }

    /// `words` follow the keyword: `static a.B.c`.
    pub fn java(words: &str) -> Self {
        let path = words.strip_prefix("static").filter(|rest| rest.starts_with(char::is_whitespace));
        let (keyword, path) = (if path.is_some() { "static " } else { "" }, path.unwrap_or(words));
        Self::of(Language::Java, &format!("import {keyword}{};", path.split_whitespace().collect::<String>()))
    }

    pub fn statement(&self) -> &str {
        &self.statement
    }

    /// `*` where it brings any number of names, or none.
    pub fn simple_name(&self) -> &str {
        self.language.imported_name(&self.statement).unwrap_or("*")
    }

    /// Where the name comes from: `a.B`, `.client`, `node:fs`.
    pub fn module(&self) -> &str {
        let module = match self.language {
            Language::Python => self.statement.split(' ').nth(1),
            language if language.is_node() => self.statement.split(['"', '\'']).nth(1),
            _ => self.statement.rsplit(' ').next().and_then(|path| Some(path.rsplit_once('.')?.0)),
        };
        module.unwrap_or_default()
    }

    /// Whether it may already give the name that `other` would. What a class's or a module's `*` holds is not known.
    pub fn may_bring(&self, other: &Self) -> bool {
        match self.simple_name() {
            "*" if self.is_static() => other.is_static(),
            "*" => self.module() == other.module(),
            name => name == other.simple_name(),
        }
    }

    fn is_static(&self) -> bool {
        self.statement.starts_with("import static ")
    }
}

/// The statements in their usual order, each with the imports that it holds. An empty statement separates two kinds of
/// import.
pub fn statements(language: Language, all: &[Import]) -> Vec<(String, Vec<&Import>)> {
    let mut sorted: Vec<&Import> = all.iter().collect();
    sorted.sort_by_key(|it| {
        (!it.is_static(), if language.is_node() { it.module() } else { "" }, it.statement.trim_end_matches(';'))
    });
    sorted.dedup();
    if language.is_jvm() {
        let kinds = sorted.chunk_by(|one, next| one.is_static() == next.is_static());
        let kinds = kinds.map(|kind| kind.iter().map(|it| (it.statement.clone(), vec![*it])).collect::<Vec<_>>());
        return kinds.collect::<Vec<_>>().join(&(String::new(), Vec::new()));
    }
    let texts: Vec<&str> = sorted.iter().map(|it| it.statement()).collect();
    let held = |texts: Vec<&str>| sorted.iter().copied().filter(|it| texts.contains(&it.statement())).collect();
    imports::statements(language, &texts).into_iter().map(|(statement, texts)| (statement, held(texts))).collect()
}
