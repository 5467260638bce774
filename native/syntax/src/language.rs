//! The languages whose syntax is known.

use tree_sitter::{Parser, Tree};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Java,
    Kotlin,
    Python,
    Go,
    JavaScript,
    TypeScript,
}

impl Language {
    pub const ALL: [Self; 6] = [Self::Java, Self::Kotlin, Self::Python, Self::Go, Self::JavaScript, Self::TypeScript];

    pub fn of(file: &str) -> Option<Self> {
        let (_, end) = file.rsplit_once('.')?;
        Self::ALL.into_iter().find(|it| it.extensions().contains(&end))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Java => "java",
            Self::Kotlin => "kotlin",
            Self::Python => "python",
            Self::Go => "go",
            Self::JavaScript => "javascript",
            Self::TypeScript => "typescript",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Java => "Java",
            Self::Kotlin => "Kotlin",
            Self::Python => "Python",
            Self::Go => "Go",
            Self::JavaScript => "JavaScript",
            Self::TypeScript => "TypeScript",
        }
    }

    /// There, a file of tests is a class. Elsewhere it is a script, whose tests stand at its top or in groups.
    pub fn is_jvm(self) -> bool {
        matches!(self, Self::Java | Self::Kotlin)
    }

    pub fn is_node(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript)
    }

    /// Whether code in the one can call code in the other.
    pub fn mixes_with(self, other: Self) -> bool {
        self == other || self.is_jvm() && other.is_jvm() || self.is_node() && other.is_node()
    }

    /// What ends a `package` or an `import`.
    pub fn terminator(self) -> &'static str {
        if self == Self::Java { ";" } else { "" }
    }

    /// Its word for no value.
    pub fn nothing(self) -> &'static str {
        match self {
            Self::Java | Self::Kotlin => "null",
            Self::Python => "None",
            Self::Go => "nil",
            Self::JavaScript | Self::TypeScript => "null or undefined",
        }
    }

    /// What stands between a group's title and that of a test in it.
    pub fn separator(self) -> &'static str {
        if self == Self::Python { "::" } else { " > " }
    }

    pub fn extension(self) -> &'static str {
        self.extensions()[0]
    }

    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Java => &["java"],
            Self::Kotlin => &["kt"],
            Self::Python => &["py"],
            Self::Go => &["go"],
            Self::JavaScript => &["js", "mjs", "cjs", "jsx"],
            Self::TypeScript => &["ts", "mts", "cts", "tsx"],
        }
    }

    /// The one name that an import brings, if it is one.
    pub fn imported_name(self, import: &str) -> Option<&str> {
        let name = match self {
            Self::Java | Self::Kotlin => import.trim_end_matches(';').rsplit(['.', ' ']).next(),
            _ => name_in_script_import(self, import),
        };
        name.filter(|name| *name != "*")
    }

    pub fn parse(self, source: &str) -> Option<Tree> {
        let parse = |grammar: tree_sitter::Language| {
            let mut parser = Parser::new();
            parser.set_language(&grammar).ok()?;
            parser.parse(source, None)
        };
        let with_markup = || parse(tree_sitter_typescript::LANGUAGE_TSX.into());
        match self {
            Self::Java => parse(tree_sitter_java::LANGUAGE.into()),
            Self::Kotlin => parse(tree_sitter_kotlin_ng::LANGUAGE.into()),
            Self::Python => parse(tree_sitter_python::LANGUAGE.into()),
            Self::Go => parse(tree_sitter_go::LANGUAGE.into()),
            Self::JavaScript => with_markup(),
            // `<T>x` is a cast in the one grammar, and an element in the other.
            Self::TypeScript => {
                let is_well_formed = |tree: &Tree| !tree.root_node().has_error();
                let plain = parse(tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into())?;
                if is_well_formed(&plain) { Some(plain) } else { with_markup().filter(is_well_formed).or(Some(plain)) }
            }
        }
    }
}

fn name_in_script_import(language: Language, import: &str) -> Option<&str> {
    match language {
        Language::Python if import.starts_with("from __future__") => None,
        Language::Python => import.rsplit(' ').next()?.split('.').next(),
        Language::Go => {
            let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
            let name = match import.split_once(' ') {
                Some((alias, _)) => alias,
                None => import.trim_matches('"').rsplit('/').find(|part| !is_version(part))?.split('.').next()?,
            };
            Some(name.trim_start_matches("go-")).filter(|name| !["_", "."].contains(name) && !name.contains('-'))
        }
        _ => {
            let (binding, _) = import.split_once(" = ").or_else(|| import.split_once(" from "))?;
            binding.trim_end_matches([' ', '}']).rsplit(' ').next()
        }
    }
}
