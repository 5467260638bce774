//! Tests that try to break an implementation, written from a task or a change.
//!
//! The [`Tester`] is the loop's author, and learns no more of the code than `code` gives out. The [`Copier`] is its
//! toolchain, and the [`Trial`] its judge. Only `outline`, `place` and `runners` know a language.

#[macro_use]
extern crate antigen_engine;

mod change;
mod code;
mod coder;
mod defect;
mod mutants;
mod outline;
mod packages;
mod place;
mod prompt;
mod runners;
mod sandbox;
mod site;
mod subject;
mod survey;
mod tester;
mod trial;

pub use coder::{Coder, Signal};
pub use sandbox::Limits;
pub use site::{Copier, Settings, Site};
pub use subject::Subject;
pub use survey::Survey;
pub use tester::{Model, Tester};
pub use trial::Trial;
