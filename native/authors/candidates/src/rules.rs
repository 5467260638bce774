//! The rules by which both unit tests and API tests are kept or rejected.

use antigen_base::text::identifiers;
use antigen_events::CompileError;
use antigen_syntax::Member;

/// How far a new test has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reached {
    Written,
    Compiled,
    Passed,
    Kept,
}

/// One statement may import several names. Those that the error names are to blame, or else all of them.
pub fn imports_to_blame<I>(mut imports: Vec<I>, error: &CompileError, name_of: impl Fn(&I) -> Option<&str>) -> Vec<I> {
    let is_named = |import: &I| name_of(import).is_some_and(|name| identifiers(&error.message).any(|it| it == name));
    if imports.iter().any(is_named) {
        imports.retain(is_named);
    }
    imports
}

/// A parameterized test names the source of its values in a string, so strings count too.
pub fn uses(user: &Member, helper: &Member) -> bool {
    user.code.names.contains(&helper.name) || user.code.literals.contains(&helper.name)
}
