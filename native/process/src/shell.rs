//! A line of the user's, run by the system's shell.

use tokio::process::Command;

/// `arguments` follow the line, each as one word.
#[cfg(not(windows))]
pub fn shell_command(line: &str, arguments: &[String]) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(if arguments.is_empty() { line.to_owned() } else { format!("{line} \"$@\"") });
    command.arg("sh").args(arguments);
    command
}

/// `cmd` does not read quotes as other programs do, so it is given its line as it is.
#[cfg(windows)]
pub fn shell_command(line: &str, arguments: &[String]) -> Command {
    let word = |argument: &String| match argument.is_empty() || argument.contains([' ', '"', '&', '|', '<', '>', '^']) {
        true => format!(" \"{}\"", argument.replace('"', "\"\"")),
        false => format!(" {argument}"),
    };
    let mut command = Command::new("cmd");
    command.raw_arg(format!("/D /S /C \"{line}{}\"", arguments.iter().map(word).collect::<String>()));
    command
}
