//! Reads the errors of TypeScript's compiler.

use antigen_base::pattern;
use antigen_events::CompileError;

/// A message goes on in indented lines.
pub fn errors_in(printed: &str) -> Vec<CompileError> {
    let printed = printed.replace("\r\n", "\n");
    let found = pattern!(r"(?m)^(\S.*?)\((\d+),\d+\): error (.*(?:\n  .*)*)").captures_iter(&printed);
    found
        .map(|it| CompileError { file: it[1].into(), line: it[2].parse().unwrap_or(1), message: it[3].into() })
        .collect()
}
