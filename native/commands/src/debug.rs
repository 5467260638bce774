//! `antigen debug`: one small round trip to the model or agent.

use antigen_base::Result;
use antigen_config::AuthorName;
use antigen_events::{Outcome, Summary};

use crate::Context;
use crate::author::Choice;
use crate::model::{ModelOptions, describe};
use crate::options::Debug;
use crate::settings::Settings;

pub async fn run(options: &Debug, context: &Context) -> Result<Summary> {
    let settings = Settings::of_files(context)?;
    let (config, layout) = (&settings.config, settings.usual_layout());
    let options = ModelOptions::read(&options.model, None, config, context)?;
    let name = match options.author {
        AuthorName::Auto | AuthorName::Builtin => options.protocol(config).unwrap_or(AuthorName::Claude),
        chosen => chosen,
    };
    if AuthorName::PROTOCOLS.contains(&name) {
        context.events.notice(describe(&options.endpoint(name, config, &context.secrets)?));
    }
    let model_context = settings.model_context(&layout, context);
    if let Some(backend) = Choice::of(name, &options, config, context)?.backend(config, &layout, None)? {
        antigen_llm_author::debug(&backend, &layout, &model_context).await?;
    }
    Ok(Summary::new(Outcome::Success, None))
}
