//! `antigen debug`: one small run of Claude Code.

use antigen_engine::{Outcome, Result, Summary};
use antigen_toolchains::BuildTool;

use super::Context;
use crate::arguments::{Judging, Target};
use crate::author::MODEL_TIMEOUT;
use crate::settings::Settings;

pub async fn run(context: &Context) -> Result<Summary> {
    let settings = Settings::load(context, &Target::default(), &Judging::default())?;
    let (config, layout) = (&settings.config, settings.layout(&BuildTool::usual_build_dir(&settings.project)));
    let (url, timeout) = (context.global.llm_base_url.as_deref(), config.timeouts.llm.unwrap_or(MODEL_TIMEOUT));
    antigen_model_authors::debug(&config.claude, &layout, timeout, url, &context.secrets, &context.events).await?;
    Ok(Summary::new(Outcome::Success, None))
}
