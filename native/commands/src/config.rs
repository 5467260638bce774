//! `antigen config`: shows the author and the model that a run would use.

use antigen_base::Result;
use antigen_config::AuthorName;
use antigen_events::{Outcome, Summary};

use crate::Context;
use crate::author::choose;
use crate::model::{ModelOptions, describe};
use crate::options::Config;
use crate::settings::Settings;

pub async fn run(options: &Config, context: &Context) -> Result<Summary> {
    let (config, events) = (Settings::of_files(context)?.config, &context.events);
    let options = ModelOptions::read(&options.model, options.base_url.as_deref(), &config, context)?;
    events.notice(match options.author {
        AuthorName::Auto => {
            choose(&options, &config).await.map(|(name, reason)| format!("Author:      {name}, as {reason}"))?
        }
        name => format!("Author:      {name}"),
    });
    events.notice(match options.protocol(&config) {
        Some(protocol) => describe(&options.endpoint(protocol, &config, &context.secrets)?),
        None => "No model API is set up. To add one: antigen config --protocol openai --api-key KEY --save".to_owned(),
    });
    let budget = config.llm.budget;
    let limits =
        budget.usd.map(|usd| format!("${usd}")).into_iter().chain(budget.tokens.map(|it| format!("{it} tokens")));
    limits.for_each(|limit| events.notice(format!("Budget:      {limit}")));
    config.private_files.iter().for_each(|file| events.notice(format!("Read:        {}", file.display())));
    Ok(Summary::new(Outcome::Success, None))
}
