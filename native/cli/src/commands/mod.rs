//! The commands. Each returns how the run ended, and says all else through events.

mod challenge;
mod config;
mod debug;
mod existing;
mod findings;
mod generate;
pub mod hook;
mod init;
mod merge;
mod plan;
mod replay;
mod serve;
mod simulate;
mod unit;

use antigen_engine::{AttemptResult, Error, Events, Feedback, Outcome, Result, Secrets, Summary};

use crate::arguments::{Command, Global};
use crate::server::Server;

pub struct Context {
    pub global: Global,
    pub events: Events,
    pub secrets: Secrets,
    pub server: Server,
}

pub async fn run(command: Command, context: &Context) -> Result<Summary> {
    match command {
        Command::Init(options) => init::run(&options, context).await,
        Command::Generate(options) => generate::run(&options, context).await,
        Command::Plan(options) => plan::run(&options, context).await,
        Command::Simulate(options) => simulate::run(&options, context).await,
        Command::Replay(options) => replay::run(&options, context).await,
        Command::Unit(options) => unit::run(&options, context).await,
        Command::Debt(options) => unit::debt(&options, context).await,
        Command::Merge(options) => merge::run(&options, context),
        Command::Serve(options) => serve::run(&options, context).await,
        Command::Config(options) => config::run(&options, context).await,
        Command::Debug(options) => debug::run(&options, context).await,
        Command::Challenge(options) => challenge::run(&options, context).await,
        Command::Hook { moment } => {
            let answer = context.secrets.mask_document(hook::run(moment, context).await?);
            answer.iter().for_each(|answer| println!("{answer}"));
            Ok(Summary::new(Outcome::Success, None))
        }
        Command::Schema | Command::Completions { .. } | Command::HostJvm { .. } => {
            Err(Error::bad_input("That command has no events"))
        }
    }
}

fn summarise(result: &AttemptResult) -> Summary {
    let missed = |message: &str| Summary::new(Outcome::BelowGoal, Some(message.to_owned()));
    let success = Summary::new(Outcome::Success, None);
    match result {
        AttemptResult::Compiled => success,
        AttemptResult::Passed(tests) => Summary { tests: Some(*tests), ..success },
        AttemptResult::Judged(judgement) if judgement.shortfalls.is_empty() => success.scored(judgement),
        AttemptResult::Judged(judgement) => missed(&format!("{}.", judgement.shortfalls.join(". "))).scored(judgement),
        AttemptResult::Measured(measurement) if measurement.shortfalls.is_empty() => success.measured(measurement),
        AttemptResult::Measured(measurement) => {
            missed(&format!("{}.", measurement.shortfalls.join(". "))).measured(measurement)
        }
        AttemptResult::Failed(_, Feedback::Stalled(reason)) => missed(reason.lines().next().unwrap_or_default()),
        AttemptResult::Failed(_, Feedback::CompileErrors(_)) => missed("The tests do not compile."),
        AttemptResult::Failed(..) => missed("The tests fail with no fault injected."),
    }
}
