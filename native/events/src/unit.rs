//! Source code as a subject of tests, in no particular language.

use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Figures;

/// One source file.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Unit {
    /// Relative to the project.
    pub file: String,
    pub name: String,
    pub package: String,
    /// As a code fence names it.
    pub language: &'static str,
    pub layer: Layer,
    /// Nested ones too.
    pub types: Vec<TypeOutline>,
    /// What it is given to work with, and does not make itself.
    pub dependencies: Vec<Parameter>,
    pub methods: Vec<Method>,
    pub strategy: Option<Strategy>,
    #[serde(skip)]
    pub source: String,
    #[serde(skip)]
    pub imports: Vec<String>,
    /// The pieces of code and text that its comments quote.
    #[serde(skip)]
    pub examples: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct TypeOutline {
    pub name: String,
    pub kind: TypeKind,
    pub is_sealed: bool,
    pub annotations: Vec<String>,
    /// All of them, with their type arguments filled in, where the code compiles. Else those that it names.
    pub supertypes: Vec<String>,
    /// An enum's constants, or a sealed type's subtypes.
    pub variants: Vec<String>,
    /// Those that hold its state.
    pub fields: Vec<Parameter>,
    /// Up to its body.
    #[serde(skip)]
    pub head: String,
    /// Each as it is declared.
    #[serde(skip)]
    pub declarations: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TypeKind {
    #[default]
    Class,
    Abstract,
    Interface,
    Enum,
    /// Also a data class.
    Record,
    Object,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Method {
    /// Its type's name. Empty for a function at the top of a file.
    pub owner: String,
    pub name: String,
    pub signature: String,
    pub parameters: Vec<Parameter>,
    pub lines: Lines,
    /// Cyclomatic.
    pub complexity: u32,
    pub is_constructor: bool,
    pub is_private: bool,
    /// Whether it is a plain getter or setter.
    pub is_trivial: bool,
    pub cases: Vec<Case>,
    #[serde(skip)]
    pub has_body: bool,
    /// The identifiers in it.
    #[serde(skip)]
    pub names: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Lines {
    pub first: u32,
    pub last: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// Whether it is declared to take null.
    pub is_nullable: bool,
    /// Each as it is written, such as `@Min(1)`.
    pub annotations: Vec<String>,
}

/// A situation that a test should put a method in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Case {
    pub kind: CaseKind,
    pub description: String,
    /// What a parameter must be for it, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<Argument>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseKind {
    Variant,
    Boundary,
    Null,
    Throw,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Argument {
    pub parameter: String,
    /// A number, a variant's name, text in double quotes, `length N` or `null`.
    pub value: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Controller,
    Service,
    Repository,
    Configuration,
    Model,
    #[default]
    Plain,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Technique {
    Example,
    MockBased,
    PropertyBased,
    Contract,
    Architecture,
    Integration,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Strategy {
    pub technique: Technique,
    pub reason: String,
    /// Whether the user chose it.
    #[serde(skip)]
    pub is_forced: bool,
}

/// A unit that is untested or weakly tested.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Debt {
    pub file: String,
    pub score: f64,
    pub is_untested: bool,
    /// Of the methods that have gaps.
    pub complexity: u32,
    /// The commits that changed it in the last year.
    pub churn: usize,
    pub figures: Figures,
    /// Those that have gaps, the worst first.
    pub methods: Vec<String>,
    pub command: String,
}

impl Unit {
    pub fn qualified_name(&self) -> String {
        if self.package.is_empty() { self.name.clone() } else { format!("{}.{}", self.package, self.name) }
    }

    /// Its name as a part of a test file's name.
    pub fn file_stem(&self) -> String {
        antigen_base::pattern!(r"\W+").replace_all(self.name.trim_matches('_'), "_").into_owned()
    }

    pub fn main_type(&self) -> Option<&TypeOutline> {
        self.types.iter().find(|it| it.name == self.name)
    }

    /// Each line after its number.
    pub fn numbered(&self, lines: Lines) -> String {
        let all = self.source.lines().zip(1..).filter(|(_, number)| lines.range().contains(number));
        let lines: Vec<(&str, u32)> = all.filter(|(text, _)| !text.trim().is_empty()).collect();
        let indent = lines.iter().map(|(text, _)| text.len() - text.trim_start_matches([' ', '\t']).len()).min();
        let line = |(text, number): &(&str, u32)| format!("{number} {}", &text[indent.unwrap_or(0)..]);
        lines.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

impl Layer {
    /// Whether a framework makes its instances, and hands them to each other.
    pub fn is_component(self) -> bool {
        matches!(self, Self::Controller | Self::Service | Self::Repository)
    }
}

impl Lines {
    pub fn range(self) -> RangeInclusive<u32> {
        self.first..=self.last
    }
}

impl Technique {
    pub const ALL: [Self; 6] =
        [Self::Example, Self::MockBased, Self::PropertyBased, Self::Contract, Self::Architecture, Self::Integration];

    pub fn name(self) -> &'static str {
        match self {
            Self::Example => "example",
            Self::MockBased => "mock-based",
            Self::PropertyBased => "property-based",
            Self::Contract => "contract",
            Self::Architecture => "architecture",
            Self::Integration => "integration",
        }
    }
}

impl FromStr for Technique {
    type Err = String;

    /// With or without `-based`.
    fn from_str(text: &str) -> Result<Self, String> {
        let stem = |name: &str| name.trim().to_lowercase().trim_end_matches("-based").to_owned();
        let found = Self::ALL.into_iter().find(|it| stem(it.name()) == stem(text));
        found.ok_or_else(|| format!("Write one of {}.", Self::ALL.map(Self::name).join(", ")))
    }
}
