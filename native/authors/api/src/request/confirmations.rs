//! Gives a field such as `confirmPassword` the value of the one that it repeats.

use antigen_ownership::is_password;

use crate::call::{Expr, Members};
use crate::words;

const CONFIRMING: &str = "confirm confirmation confirmed repeat repeated again retype re verify verification check";

pub fn pair_confirmations(members: &mut Members) {
    let is_typed_twice = |key: &str| is_password(key) || words::mentions(key, "email");
    let confirmation = members.iter().position(|(key, _)| is_typed_twice(key) && confirms(key));
    let Some(confirmation) = confirmation else { return };
    let wanted = stem(&members[confirmation].0);
    let originals =
        members.iter().enumerate().filter(|(at, (key, _))| *at != confirmation && stem(key).ends_with(&wanted));
    // Beside a new password, the plain one is the old.
    let original = originals.min_by_key(|(_, (key, _))| (!words::mentions(key, "new"), stem(key).len()));
    if let Some((original, (_, Expr::Unique(unique)))) = original {
        let value = Expr::Repeated(unique.clone());
        (members[original].1, members[confirmation].1) = (value.clone(), value);
    }
}

fn confirms(key: &str) -> bool {
    words::mentions(key, CONFIRMING) || key.ends_with('2') && is_password(key)
}

fn stem(key: &str) -> Vec<String> {
    let mut said = words::split(key.trim_end_matches(['1', '2']));
    said.retain(|word| !words::among(word, CONFIRMING));
    said
}
