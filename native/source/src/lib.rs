//! Reads and rearranges source files by their syntax tree.

mod class;
mod code;
mod parts;
mod tree;

pub use class::{Class, Import, Member, Place, Role};
pub use code::Code;
pub use parts::split_java;
