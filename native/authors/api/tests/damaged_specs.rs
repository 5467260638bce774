//! Fuzzes the loader and the planner. FUZZ_ROUNDS sets how long, and FUZZ_SPEC what the damage is done to.

use std::sync::Arc;

use antigen_api_author::{BuiltinSettings, plan};
use antigen_base::Secrets;
use antigen_events::Events;
use antigen_openapi::Spec;
use antigen_ownership::Ownership;
use serde_json::{Value, json};

const SEED: &str = include_str!("damaged_specs.json");

/// The number of operations that were planned, or `None` for a refusal.
fn planned(text: &[u8]) -> Option<usize> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let spec = Spec::load(file.path()).inspect_err(|error| assert!(error.hint.is_some(), "{error}")).ok()?;
    let (count, (api, package, requirements)) = (spec.operations.len(), Default::default());
    let (spec, secrets, events) = (Arc::new(spec), Secrets::default(), Events::new(drop));
    let (ownership, restarts) = (Arc::new(Ownership::new(Arc::clone(&spec), Default::default(), events.clone())), None);
    let settings = BuiltinSettings {
        spec,
        api,
        ownership,
        restarts,
        package,
        output: String::new(),
        style: Default::default(),
        live: false,
        requirements,
        timeout: None,
        test_time: std::time::Duration::MAX,
        search_cache: None,
        secrets,
        events,
    };
    assert_eq!(plan(&settings).unwrap().len(), count);
    Some(count)
}

fn damage(value: &mut Value, random: &mut fastrand::Rng) {
    let odd = json!([
        null, true, -1, 0, 1e308, 18_446_744_073_709_551_615_u64, "", "é{", "{}", "(a{999}){999}", "array", [], [[]], {},
        {"$ref": "#"}, {"$ref": "#/components/schemas/Folder"}, {"$ref": "#/paths"}, {"allOf": [{"$ref": "#/components/schemas/Pet"}]}
    ]);
    let keys = [
        "/",
        "/{}",
        "/{a}{a}/é",
        "/a/{",
        "",
        "$ref",
        "items",
        "oneOf",
        "enum",
        "minItems",
        "maxLength",
        "minLength",
        "post",
        "required",
    ];
    match value {
        Value::Object(members) if !members.is_empty() && random.u8(..12) > 0 => {
            let position = random.usize(..members.len());
            if random.u8(..12) > 0 {
                return damage(members.values_mut().nth(position).unwrap(), random);
            }
            let copy = members.values().nth(position).unwrap().clone();
            members.insert(random.choice(keys).unwrap().to_owned(), copy);
        }
        Value::Array(items) if !items.is_empty() && random.bool() => {
            let position = random.usize(..items.len());
            damage(&mut items[position], random);
        }
        _ => *value = random.choice(odd.as_array().unwrap()).unwrap().clone(),
    }
}

#[test]
fn a_damaged_spec_is_planned_or_refused_with_a_hint() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(200, |rounds| rounds.parse().unwrap());
    let seed = std::env::var("FUZZ_SPEC").map_or(SEED.to_owned(), |file| std::fs::read_to_string(file).unwrap());
    let mut loaded = 0;
    for round in 0..rounds {
        let (mut random, mut spec) = (fastrand::Rng::with_seed(round), serde_json::from_str::<Value>(&seed).unwrap());
        (0..random.usize(1..12)).for_each(|_| damage(&mut spec, &mut random));
        let mut bytes = spec.to_string().into_bytes();
        if round % 4 == 0 {
            let position = random.usize(..bytes.len());
            bytes[position] = random.u8(..);
        }
        let outcome = std::panic::catch_unwind(|| planned(&bytes));
        loaded += u64::from(
            outcome.unwrap_or_else(|_| panic!("round {round}: {}", String::from_utf8_lossy(&bytes))).is_some(),
        );
    }
    assert!(loaded > rounds / 4, "{loaded}");
}
