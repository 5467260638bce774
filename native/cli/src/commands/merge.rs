//! `antigen merge`: the report of a whole run, from those of its shards.

use antigen_engine::{Event, Proof, Result, Summary};

use super::{Context, summarise};
use crate::arguments::{Judging, Merge, Target};
use crate::settings::Settings;
use crate::workspace::Workspace;

pub fn run(options: &Merge, context: &Context) -> Result<Summary> {
    let settings =
        Settings::load(context, &Target::default(), &Judging { threshold: options.threshold, ..Judging::default() })?;
    let goal = settings.goal_for_existing_tests(options.baseline.as_deref())?;
    let workspace = Workspace::open(context, &settings, Vec::new())?;
    let shards = if options.shards.is_empty() { std::slice::from_ref(&workspace.reports) } else { &options.shards };
    let report = antigen_report::merge(shards, &goal)?;
    let judgement = Box::new(report.judgement(workspace.publish(&report, "")?));
    context.events.emit(Event::Judged(judgement.clone()));
    Ok(summarise(&Proof::Judged(judgement)))
}
