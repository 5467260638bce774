//! Keeps a request and the things that it refers to under one parent: a step and its run belong to the same project.

use super::links::BLAND_NAMES;
use crate::call::{Call, Expr, Link};
use crate::request_templates::RequestTemplates;
use crate::words;

/// Where two calls can make such a parent, `call` takes the one that its set-up has used.
pub fn with_shared_parents(templates: &RequestTemplates, mut call: Call) -> Call {
    let mut used: Vec<(String, &Link)> = Vec::new();
    for step in templates.set_up(&call).into_iter().rev().map(|step| templates.call(step)) {
        for (name, value) in step.path.iter().chain(step.body.iter().flat_map(Expr::members)) {
            if let (Some(kind), Expr::Link(link)) = (kind_named(name), value) {
                used.push((kind, link));
            }
        }
    }
    for (name, value) in call.inputs_mut() {
        let (Some(kind), Expr::Link(own)) = (kind_named(name), value) else { continue };
        if let Some((_, link)) = used.iter().find(|(other, link)| *other == kind && link.operation != own.operation) {
            own.clone_from(link);
        }
    }
    call
}

fn kind_named(name: &str) -> Option<String> {
    words::referred_noun(name).or_else(|| Some(words::noun(name))).filter(|kind| !words::among(kind, BLAND_NAMES))
}
