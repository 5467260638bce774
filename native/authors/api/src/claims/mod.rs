//! Decides what each test claims about the values of its replies. Nothing here knows a language or touches the network.

mod all_views;
mod claim;
mod consistency;
mod constants;
mod doubts;
mod lists;
mod relations;
mod view;

pub use all_views::views;
pub use claim::{Expected, Source, ValueCheck};
pub use view::{Entry, View};
