//! The kinds of fault, and which of them count for the goal.

use std::str::FromStr;

use crate::spelling;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    MissingField,
    NullField,
    InvalidValue,
    EmptyList,
    EmptyString,
    WrongValue,
    OutOfEnum,
    OutOfRange,
    BadFormat,
    DroppedElement,
    RepeatedElement,
    LastElement,
    WrongStatus,
    WrongContentType,
    Invariant,
}

/// A bug of the server whose replies are all well formed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BehaviourKind {
    IgnoredParameter,
    LostWrite,
    OverReach,
    WrongScope,
    WrongOrder,
    WrongCount,
    SkippedCheck,
    MissingHeader,
}

impl BehaviourKind {
    pub const ALL: [Self; 8] = [
        Self::IgnoredParameter,
        Self::LostWrite,
        Self::OverReach,
        Self::WrongScope,
        Self::WrongOrder,
        Self::WrongCount,
        Self::SkippedCheck,
        Self::MissingHeader,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::IgnoredParameter => "ignored_parameter",
            Self::LostWrite => "lost_write",
            Self::OverReach => "over_reach",
            Self::WrongScope => "wrong_scope",
            Self::WrongOrder => "wrong_order",
            Self::WrongCount => "wrong_count",
            Self::SkippedCheck => "skipped_check",
            Self::MissingHeader => "missing_header",
        }
    }
}

impl FaultKind {
    pub const STANDARD: [Self; 5] =
        [Self::MissingField, Self::NullField, Self::InvalidValue, Self::EmptyList, Self::EmptyString];
    const EXTENDED: [Self; 10] = [
        Self::WrongValue,
        Self::OutOfEnum,
        Self::OutOfRange,
        Self::BadFormat,
        Self::DroppedElement,
        Self::RepeatedElement,
        Self::LastElement,
        Self::WrongStatus,
        Self::WrongContentType,
        Self::Invariant,
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::STANDARD.into_iter().chain(Self::EXTENDED)
    }

    pub fn names() -> Vec<&'static str> {
        Self::all().map(Self::name).collect()
    }

    pub fn is_standard(self) -> bool {
        Self::STANDARD.contains(&self)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::MissingField => "missing_field",
            Self::NullField => "null_field",
            Self::InvalidValue => "invalid_value",
            Self::EmptyList => "empty_list",
            Self::EmptyString => "empty_string",
            Self::WrongValue => "wrong_value",
            Self::OutOfEnum => "out_of_enum",
            Self::OutOfRange => "out_of_range",
            Self::BadFormat => "bad_format",
            Self::DroppedElement => "dropped_element",
            Self::RepeatedElement => "repeated_element",
            Self::LastElement => "last_element",
            Self::WrongStatus => "wrong_status",
            Self::WrongContentType => "wrong_content_type",
            Self::Invariant => "invariant",
        }
    }
}

/// The faults that count towards the detection rate.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gate {
    kinds: Vec<FaultKind>,
    /// Whether the standard kinds count in the bodies of 4xx and 5xx replies.
    error_bodies: bool,
}

impl Gate {
    pub fn holds(&self, kind: FaultKind, status: u16) -> bool {
        if status >= 400 && kind.is_standard() { self.error_bodies } else { self.kinds.contains(&kind) }
    }

    /// `None` if there are none.
    pub fn union(gates: &[Self]) -> Option<Self> {
        let kinds = FaultKind::all().filter(|kind| gates.iter().any(|gate| gate.kinds.contains(kind))).collect();
        (!gates.is_empty()).then(|| Self { kinds, error_bodies: gates.iter().any(|gate| gate.error_bodies) })
    }
}

impl Default for Gate {
    fn default() -> Self {
        Self { kinds: FaultKind::STANDARD.into(), error_bodies: false }
    }
}

/// Reads the name of one kind, or of a group.
impl FromStr for Gate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = [vec!["standard", "extended", "all", "error_body"], FaultKind::names()].concat();
        Ok(match names[spelling::choose(text.trim(), &names)?] {
            "standard" => Self::default(),
            "extended" => Self { kinds: FaultKind::EXTENDED.into(), error_bodies: true },
            "all" => Self { kinds: FaultKind::all().collect(), error_bodies: true },
            name => Self {
                kinds: FaultKind::all().filter(|kind| kind.name() == name).collect(),
                error_bodies: name == "error_body",
            },
        })
    }
}
