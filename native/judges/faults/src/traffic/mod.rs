//! The tests' HTTP traffic: the proxy that it passes through, and the record that is kept of it.

mod authority;
mod credentials;
mod exchange;
mod gateway;
mod in_process;
mod links;
mod multipart;
mod ownership;
mod probes;
mod proxy;
mod recording;
mod stored;
mod target;
mod timeline;
mod tunnel;
mod upstream;

pub use exchange::{Exchange, OperationName, Probe, Reply, ReplyClass, Request, is_form, media_type, operation_of};
pub use gateway::Gateway;
pub use multipart::parts_of;
pub use probes::{is_credential_parameter, may_drop};
pub use proxy::{Forwarded, Listener, Proxy};
pub use recording::{Node, Recording};
pub use stored::Stored;
pub use target::Target;
