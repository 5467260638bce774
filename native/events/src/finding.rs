//! Suspected bugs in the API or the code under test, and how they are grouped and counted.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A suspected bug. It holds no secret.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub summary: String,
    /// The test that shows it, as `Class.method`. An author's test is disabled and states the right behaviour.
    pub test: String,
    /// The operations that made what the request refers to.
    pub set_up: Vec<String>,
    /// Empty where no request shows it, as for a unit.
    pub curl: String,
    pub kind: FindingKind,
    /// `METHOD /path` with the spec's path, or the name of a unit.
    pub operation: String,
    pub source: ExpectationSource,
    pub location: Option<SourceLocation>,
    /// What is wrong, in a few words that hold for every operation with this bug. Findings of one kind and cause are
    /// one group, so it holds no value that differs between runs.
    pub cause: String,
}

/// The most serious kind comes first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    ServerDown,
    ServerError,
    MissingAuthentication,
    ForeignAccess,
    LostWrite,
    SurvivesDelete,
    ViolatedRequirement,
    BrokenInvariant,
    IgnoredParameter,
    AcceptsInvalidInput,
    #[default]
    FailingTest,
    SchemaMismatch,
    UnlistedStatus,
    /// From a report that holds its findings only as text.
    Other,
}

/// Why a test expects what it does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExpectationSource {
    #[default]
    Spec,
    Http,
    SentValue,
    Requirement,
    DocComment,
    /// A rule that is declared on a parameter or a field, such as `@Min(1)`.
    Constraint,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLocation {
    /// Relative to the project, with forward slashes.
    pub file: String,
    pub line: u32,
}

/// The findings that have one kind and cause.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindingGroup {
    pub kind: FindingKind,
    pub cause: String,
    /// The reason of the waiver that covers them.
    pub waived: Option<String>,
    pub findings: Vec<Finding>,
}

/// A group counts as one finding.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingCounts {
    /// With those that are waived.
    pub total: usize,
    pub waived: usize,
}

impl FindingKind {
    pub const ALL: [Self; 14] = [
        Self::ServerDown,
        Self::ServerError,
        Self::MissingAuthentication,
        Self::ForeignAccess,
        Self::LostWrite,
        Self::SurvivesDelete,
        Self::ViolatedRequirement,
        Self::BrokenInvariant,
        Self::IgnoredParameter,
        Self::AcceptsInvalidInput,
        Self::FailingTest,
        Self::SchemaMismatch,
        Self::UnlistedStatus,
        Self::Other,
    ];

    /// As events, reports and waivers spell it.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn title(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::ServerDown => ("server_down", "Server down"),
            Self::ServerError => ("server_error", "Server error"),
            Self::MissingAuthentication => ("missing_authentication", "Missing authentication"),
            Self::ForeignAccess => ("foreign_access", "Access to another user's data"),
            Self::LostWrite => ("lost_write", "Lost write"),
            Self::SurvivesDelete => ("survives_delete", "Still there after a delete"),
            Self::ViolatedRequirement => ("violated_requirement", "Violated requirement"),
            Self::BrokenInvariant => ("broken_invariant", "Broken invariant"),
            Self::IgnoredParameter => ("ignored_parameter", "Ignored parameter"),
            Self::AcceptsInvalidInput => ("accepts_invalid_input", "Invalid input is accepted"),
            Self::FailingTest => ("failing_test", "Failing test"),
            Self::SchemaMismatch => ("schema_mismatch", "Reply breaks its schema"),
            Self::UnlistedStatus => ("unlisted_status", "Status is not in the spec"),
            Self::Other => ("other", "Finding"),
        }
    }
}

impl FindingGroup {
    /// The most serious group comes first, and waived groups come last. `waiver` gives the reason why the team accepts
    /// a finding. A waiver that covers only a part of a group splits it.
    pub fn of(findings: impl IntoIterator<Item = Finding>, waiver: impl Fn(&Finding) -> Option<String>) -> Vec<Self> {
        let mut groups: BTreeMap<_, Self> = BTreeMap::new();
        for finding in findings {
            let (kind, cause, waived) = (finding.kind, finding.cause.clone(), waiver(&finding));
            let key = (waived.is_some(), kind, cause.clone());
            let group = groups.entry(key).or_insert(Self { kind, cause, waived, findings: Vec::new() });
            if group.findings.iter().all(|known| (&known.summary, &known.test) != (&finding.summary, &finding.test)) {
                group.findings.push(finding);
            }
        }
        let mut groups: Vec<Self> = groups.into_values().collect();
        groups.sort_by_key(|group| (group.waived.is_some(), group.kind, std::cmp::Reverse(group.findings.len())));
        groups
    }

    /// The finding that is shown for the whole group.
    pub fn example(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| !finding.curl.is_empty()).or(self.findings.first())
    }

    /// Each is named once.
    pub fn operations(&self) -> Vec<&str> {
        let mut operations = Vec::new();
        for finding in &self.findings {
            if !operations.contains(&finding.operation.as_str()) {
                operations.push(&finding.operation);
            }
        }
        operations
    }

    /// One line that says what is wrong, and where.
    pub fn headline(&self) -> String {
        let summary = self.example().map_or(&self.cause, |finding| &finding.summary);
        match self.operations().len() {
            0 | 1 => summary.clone(),
            count => format!("{}, in {count} operations", self.cause),
        }
    }
}

impl FindingCounts {
    pub fn of(groups: &[FindingGroup]) -> Self {
        Self { total: groups.len(), waived: groups.iter().filter(|group| group.waived.is_some()).count() }
    }

    /// How many are not waived.
    pub fn open(self) -> usize {
        self.total.saturating_sub(self.waived)
    }

    /// The reason why they miss the goal, if the user has asked to fail on findings.
    pub fn shortfall(self) -> Option<String> {
        match self.open() {
            0 => None,
            1 => Some("1 finding is not waived".to_owned()),
            count => Some(format!("{count} findings are not waived")),
        }
    }
}

/// Completes "Expected by …".
impl fmt::Display for ExpectationSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Spec => "the spec",
            Self::Http => "the rules of HTTP",
            Self::SentValue => "the value that the test sent",
            Self::Requirement => "a requirement",
            Self::DocComment => "the doc comment",
            Self::Constraint => "a declared constraint",
        })
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.summary)?;
        if !self.test.is_empty() {
            write!(formatter, " ({})", self.test)?;
        }
        if !self.set_up.is_empty() {
            write!(formatter, "\n# after {}", self.set_up.join(", "))?;
        }
        if self.curl.is_empty() { Ok(()) } else { write!(formatter, "\n{}", self.curl) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(kind: FindingKind, cause: &str, operation: &str) -> Finding {
        let (cause, summary) = (cause.to_owned(), format!("{operation} {cause}"));
        Finding { kind, cause, summary, operation: operation.to_owned(), ..Finding::default() }
    }

    #[test]
    fn groups_go_by_seriousness_and_a_waiver_covers_only_what_it_names() {
        let findings = [
            finding(FindingKind::SchemaMismatch, "id is text", "GET /a"),
            finding(FindingKind::SchemaMismatch, "tags is null", "GET /a"),
            finding(FindingKind::SchemaMismatch, "tags is null", "GET /b"),
            finding(FindingKind::SchemaMismatch, "tags is null", "GET /b"),
            finding(FindingKind::ServerError, "answers 500", "GET /old"),
            finding(FindingKind::ServerError, "answers 500", "GET /c"),
        ];
        let groups = FindingGroup::of(findings, |it| (it.operation == "GET /old").then(|| "Going away".to_owned()));

        assert_eq!(
            groups.iter().map(FindingGroup::headline).collect::<Vec<_>>(),
            ["GET /c answers 500", "tags is null, in 2 operations", "GET /a id is text", "GET /old answers 500"]
        );
        assert_eq!(groups[1].findings.len(), 2);
        assert_eq!(FindingCounts::of(&groups), FindingCounts { total: 4, waived: 1 });
    }

    #[test]
    fn a_kind_has_the_same_name_in_waivers_and_in_json() {
        assert!(FindingKind::ALL.is_sorted());
        for kind in FindingKind::ALL {
            assert_eq!(serde_json::to_value(kind).unwrap(), kind.name());
        }
    }
}
