//! The languages whose syntax is known.

use tree_sitter::{Parser, Tree};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Java,
    Kotlin,
}

impl Language {
    pub fn of(file: &str) -> Option<Self> {
        [Self::Java, Self::Kotlin]
            .into_iter()
            .find(|it| file.rsplit_once('.').is_some_and(|(_, end)| end == it.extension()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Java => "java",
            Self::Kotlin => "kotlin",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Java => "Java",
            Self::Kotlin => "Kotlin",
        }
    }

    /// What ends a `package` or an `import`.
    pub fn terminator(self) -> &'static str {
        if self == Self::Java { ";" } else { "" }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Java => "java",
            Self::Kotlin => "kt",
        }
    }

    pub(crate) fn parse(self, source: &str) -> Option<Tree> {
        let grammar = match self {
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::Kotlin => tree_sitter_kotlin_ng::LANGUAGE,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        parser.parse(source, None)
    }
}
