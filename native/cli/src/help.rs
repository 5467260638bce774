//! The command line as clap sees it, with each command's examples in its help.

use clap::{Command, CommandFactory};

use crate::arguments::Arguments;

pub const EXAMPLES: &str = include_str!("examples.txt");
const FIRST_STEPS: &str = "\
Examples:
  antigen init --spec openapi.yaml && antigen generate
  antigen unit --target Cart
  antigen help COMMAND

Exit codes: 0 goal met, 1 goal missed, 2 bad usage, config or spec, 3 something is missing or down, 130 interrupted.";

pub fn command() -> Command {
    let with_examples = |command: Command| {
        let own = EXAMPLES.lines().filter(|line| line.split(' ').nth(1) == Some(command.get_name()));
        let text: String = own.map(|line| format!("\n  {line}")).collect();
        command.after_help(format!("Examples:{text}"))
    };
    Arguments::command().mut_subcommands(with_examples).after_help(FIRST_STEPS)
}
