//! The `antigen` binary: it reads the command line, runs one command, and ends with a `finished` event.

mod arguments;
mod help;
#[cfg(test)]
mod import_check;
mod interrupt;
#[cfg(test)]
mod manual_check;
mod mcp;
mod options;
mod output;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::process::exit;

use antigen_base::{Error, ErrorKind, Result, Secrets};
use antigen_commands::{self as commands, Context};
use antigen_events::{Event, Events, Outcome, PROTOCOL_VERSION, Summary};
use clap::FromArgMatches;

use arguments::{Arguments, Command};
use interrupt::Interrupt;
use options::Format;

fn main() {
    let parsed =
        help::command().try_get_matches_from(arguments::words()).and_then(|it| Arguments::from_arg_matches(&it));
    let arguments = parsed.unwrap_or_else(|mistake| refuse_usage(&mistake));
    match &arguments.command {
        Command::HostJvm { libjvm, options } => {
            if let Err(cause) = antigen_jvm::host_worker(libjvm, options) {
                eprintln!("Cannot host {}: {cause}", libjvm.display());
            }
            exit(3);
        }
        Command::Schema => print_and_exit(format!("{:#}\n", antigen_config::json_schema()).as_bytes()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut help::command(), "antigen", &mut script);
            print_and_exit(&script);
        }
        _ => {}
    }
    let secrets = Secrets::default();
    // A test command may be given a credential, and may print it.
    let test_command: Vec<OsString> = std::env::args_os().skip_while(|word| word != "--").collect();
    secrets.learn_text(&test_command.join(OsStr::new(" ")).to_string_lossy());
    let transcript = mcp::Transcript::default();
    let events = match arguments.command {
        Command::Hook { .. } => output::errors_only(secrets.clone()),
        Command::Mcp(_) => output::into_transcript(transcript.clone(), secrets.clone()),
        _ => output::events(arguments.global.format, arguments.global.verbose, &secrets),
    };
    events.emit(started(arguments.command.name()));
    let watch_stdin = arguments.global.watch_stdin;
    let context = Context { global: arguments.global.into(), events, secrets, server: Default::default() };
    // One thread is enough. The workers need the cores, and waking a second thread costs more than handling a message.
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        // Exits inside the runtime, because shutting it down would wait for the thread of an interrupted author.
        Ok(runtime) => runtime.block_on(async {
            finish(run(arguments.command, watch_stdin, &transcript, &context).await, &context.events)
        }),
        Err(cause) => finish(Err(Error::unavailable(format!("Cannot start threads: {cause}"))), &context.events),
    }
}

async fn run(command: Command, watch_stdin: bool, transcript: &mcp::Transcript, context: &Context) -> Result<Summary> {
    let mut interrupt = Interrupt::listen(watch_stdin)?;
    antigen_sandbox::PrivateFolder::remove_leftovers();
    let result = tokio::select! {
        // Checks for an interrupt first. Ctrl-C may also end a child process, and that must not be reported as the
        // cause.
        biased;
        () = interrupt.arrival() => Ok(Summary::new(Outcome::Interrupted, Some("Interrupted.".to_owned()))),
        result = dispatch(command, transcript, context) => result,
    };
    // A second Ctrl-C stops the clean-up.
    tokio::select! {
        () = interrupt.second_arrival() => {}
        () = context.server.clean_up() => {}
    }
    context.server.stop().await;
    context.server.remove_folder();
    result
}

async fn dispatch(command: Command, transcript: &mcp::Transcript, context: &Context) -> Result<Summary> {
    match command {
        Command::Init(options) => commands::init::run(&options.into(), context).await,
        Command::Generate(options) => commands::generate::run(&options.into(), context).await,
        Command::Plan(options) => commands::plan::run(&options.into(), context).await,
        Command::Simulate(options) => commands::simulate::run(&options.into(), context).await,
        Command::Replay(options) => commands::replay::run(&options.into(), context).await,
        Command::Unit(options) => commands::unit::run(&(*options).into(), context).await,
        Command::Debt(options) => commands::unit::debt(&options.into(), context).await,
        Command::Brief(options) => commands::agent::brief(&options.into(), context).await,
        Command::Check(options) => commands::agent::check(&options.into(), context).await,
        Command::Mcp(focus) => mcp::serve(focus.into(), transcript, context).await,
        Command::Merge(options) => commands::merge::run(&options.into(), context),
        Command::Serve(options) => commands::serve::run(&options.into(), context).await,
        Command::Config(options) => commands::config::run(&options.into(), context).await,
        Command::Debug(options) => commands::debug::run(&options.into(), context).await,
        Command::Challenge(options) => commands::challenge::run(&(*options).into(), context).await,
        Command::Hook { event } => {
            let answer = context.secrets.mask_document(commands::hook::run(event, context).await?);
            answer.iter().for_each(|answer| println!("{answer}"));
            Ok(Summary::new(Outcome::Success, None))
        }
        Command::Schema | Command::Completions { .. } | Command::HostJvm { .. } => {
            Err(Error::bad_input("That command has no events"))
        }
    }
}

fn print_and_exit(text: &[u8]) -> ! {
    exit(if std::io::stdout().write_all(text).is_ok() { 0 } else { 3 })
}

fn started(command: &'static str) -> Event {
    Event::Started { protocol: PROTOCOL_VERSION, version: env!("CARGO_PKG_VERSION"), command }
}

fn finish(result: Result<Summary>, events: &Events) -> ! {
    let (code, summary) = match result {
        Ok(summary) if summary.outcome == Outcome::Success => (0, summary),
        Ok(summary) if summary.outcome == Outcome::Interrupted => (130, summary),
        Ok(summary) => (1, summary),
        Err(Error { kind, message, hint }) => {
            let summary = Summary::new(Outcome::Error, message.lines().next().map(str::to_owned));
            events.emit(Event::Error { message, hint });
            (if kind == ErrorKind::BadInput { 2 } else { 3 }, summary)
        }
    };
    events.emit(Event::Finished(Box::new(summary)));
    exit(code)
}

/// A script that asked for JSON gets its `finished` event even when the rest of the command line is wrong.
fn refuse_usage(mistake: &clap::Error) -> ! {
    let words: Vec<OsString> = std::env::args_os().collect();
    let wants_json = words.iter().any(|word| word == "--format=json")
        || words.windows(2).any(|pair| pair == ["--format", "json"])
        || std::env::var_os("ANTIGEN_FORMAT").is_some_and(|format| format == "json");
    if !wants_json || !mistake.use_stderr() {
        mistake.exit();
    }
    let events = output::events(Format::Json, false, &Secrets::default());
    events.emit(started(""));
    let message = mistake.to_string();
    finish(Err(Error::bad_input(message.trim_start_matches("error: ").trim_end())), &events)
}
