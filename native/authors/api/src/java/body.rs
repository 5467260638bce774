//! The statements of a test method.

use super::syntax::{Code, uses};

#[derive(Default)]
pub struct Body(Vec<Statement>);

enum Statement {
    Lines(Vec<String>),
    /// `variable` is declared only if a later statement needs it.
    Call {
        kind: &'static str,
        variable: String,
        code: Code,
    },
}

impl Body {
    pub fn add(&mut self, lines: Vec<String>) {
        self.0.push(Statement::Lines(lines));
    }

    pub fn declare(&mut self, kind: &'static str, variable: &str, code: Code) {
        self.0.push(Statement::Call { kind, variable: variable.to_owned(), code });
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for statement in self.0.iter().rev() {
            let added = match statement {
                Statement::Lines(added) => added.clone(),
                Statement::Call { kind, variable, code } if lines.iter().any(|line| uses(line, variable)) => {
                    code.statement(&format!("{kind} {variable} = "))
                }
                Statement::Call { code, .. } => code.statement(""),
            };
            lines.splice(..0, added);
        }
        lines.dedup_by(|one, other| one.is_empty() && other.is_empty());
        lines.pop_if(|last| last.is_empty());
        lines.into_iter().skip_while(String::is_empty).collect()
    }
}
