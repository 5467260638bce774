//! `antigen merge`: the report of a whole run, from those of its shards.

use antigen_base::Result;
use antigen_engine::AttemptResult;
use antigen_events::{Event, Summary};

use crate::options::{Judging, Merge, Target};
use crate::settings::Settings;
use crate::workspace::Workspace;
use crate::{Context, findings};

pub fn run(options: &Merge, context: &Context) -> Result<Summary> {
    let Merge { threshold, behaviour_threshold, fail_on_findings, .. } = *options;
    let judging = Judging { threshold, behaviour_threshold, fail_on_findings, ..Judging::default() };
    let settings = Settings::load(context, &Target::default(), &judging)?;
    let goal = settings.goal_for_existing_tests(options.baseline.as_deref())?;
    let workspace = Workspace::open(context, &settings, Vec::new())?;
    let shards = if options.shards.is_empty() { std::slice::from_ref(&workspace.reports) } else { &options.shards };
    let mut report = antigen_report::merge(shards, &goal)?;
    report.add_findings(Vec::new(), |finding| settings.config.waiver_of(finding));
    let judgement = Box::new(report.judgement(workspace.publish(&report, "")?));
    context.events.emit(Event::Judged(judgement.clone()));
    Ok(findings::conclude(
        AttemptResult::Scored(judgement).summary(),
        report.finding_groups,
        &settings.config,
        &context.events,
    ))
}
