//! What every command is given.

use antigen_base::Secrets;
use antigen_events::Events;

use crate::options::Global;
use crate::server::Server;

pub struct Context {
    pub global: Global,
    pub events: Events,
    pub secrets: Secrets,
    pub server: Server,
}
