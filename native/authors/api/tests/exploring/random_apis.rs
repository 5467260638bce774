//! Random APIs that hold other people's records. FUZZ_ROUNDS sets how many.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Answer, Call, Mock, bad, missing, spec, write};

const SEEDED: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Create {
    Plain,
    /// Saves under the id in the body, whose example is somebody's.
    UpsertById {
        is_required: bool,
    },
    UpsertByName,
    /// A get-or-create: it answers with the caller's one record, whatever is sent.
    SameRecord,
    PutUnderKey,
    Never,
}

#[derive(Debug, Clone)]
struct Kind {
    noun: String,
    /// The one field that is sent.
    label: String,
    create: Create,
    status: u16,
    has_uuids: bool,
    /// How many records the list shows. None where there is no list.
    page: Option<usize>,
    /// One record, all records, and the records of the next kind by the id in `reference`.
    verbs: [String; 3],
    reference: String,
    has_reference_example: bool,
}

struct World {
    kinds: Vec<Kind>,
    tables: Vec<BTreeMap<String, Value>>,
    singleton: (String, Value),
    count: usize,
}

fn word(random: &mut Rng) -> String {
    (0..3)
        .flat_map(|_| [*random.choice(b"bdfgklmprtvz").unwrap(), *random.choice(b"aeio").unwrap()])
        .map(char::from)
        .collect()
}

impl Kind {
    fn random(random: &mut Rng) -> Self {
        let creates = [
            Create::Plain,
            Create::Plain,
            Create::UpsertById { is_required: random.bool() },
            Create::UpsertByName,
            Create::SameRecord,
            Create::PutUnderKey,
            Create::Never,
        ];
        let (noun, create, nonsense) = (word(random), random.choice(creates).unwrap(), word(random));
        let page = random.choice([None, Some(3), Some(1000), Some(1000)]).unwrap();
        let label = random.choice(["name", "title", "code", &nonsense]).unwrap().to_owned();
        // A name that says nothing can be told from plain text or an amount only by what a list shows.
        let label = if label == nonsense && page.is_none() { "name".to_owned() } else { label };
        let references =
            [format!("{noun}Id"), format!("{noun}_number"), noun.clone(), "target".to_owned(), word(random)];
        let reference = random.choice(&references[..4 + usize::from(page == Some(1000))]).unwrap().clone();
        let (status, has_uuids) = (random.choice([200, 201]).unwrap(), random.bool());
        let verbs = [(); 3].map(|()| word(random));
        Self { noun, label, create, status, has_uuids, page, verbs, reference, has_reference_example: random.bool() }
    }

    fn id(&self, number: usize) -> Value {
        if self.has_uuids {
            json!(format!("9f8e7d6c-5b4a-4321-8765-{:012x}", number * 0x1_2345_6789 % (1 << 48)))
        } else {
            json!(number)
        }
    }

    fn operations(&self, next: &Self) -> Value {
        let Self { noun, label, status, verbs: [one, all, other], reference, .. } = self;
        let with_example = |example: Value| match example {
            Value::Number(_) => json!({"type": "integer", "example": example}),
            _ => json!({"type": "string", "format": "uuid", "example": example}),
        };
        let (id, text) = (with_example(self.id(2)), json!({"type": "string", "example": "theirs 2"}));
        let (row, mut new) = (json!({"id": id, label: ""}), json!({format!("{label}!"): text}));
        let bare = json!({"type": id["type"]});
        let target = if self.has_reference_example { &id } else { &bare };
        let mut operations = json!({
            format!("GET /{noun}s/{{id}}"): {"id": id, "200": row},
            format!("PATCH /{noun}s/{{id}}"): {"id": id, "in": new, "200": row},
            format!("DELETE /{noun}s/{{id}}"): {"id": id, "204": null},
            format!("POST /{noun}s/{{id}}/{one}"): {"id": id, status.to_string(): row},
            format!("GET /{noun}s/{{id}}/{other}"): {"id": id, "200": row, "description": format!("{other}s the {noun}")},
            format!("POST /{noun}s/{all}"): {status.to_string(): {"ok": true}},
            format!("DELETE /{noun}s"): {"204": null},
            format!("POST /{other}s"): {"in": {format!("{reference}!"): target}, "201": {"id": 1}},
            format!("POST /{noun}s/{other}"): {"in": {format!("{reference}!"): target}, "200": {"ok": true}},
            format!("PUT /{}s/{{owner}}/{noun}/{{id}}", next.noun): {"id": bare, "200": {"ok": true}},
        });
        if let Create::UpsertById { is_required } = self.create {
            new[if is_required { "id!" } else { "id" }] = id.clone();
            new = json!({"type": "object", "allOf": [crate::support::schema(&new)], "example": {"id": self.id(2), label: "theirs 2"}});
        }
        match self.create {
            Create::Never => {}
            Create::PutUnderKey => {
                operations[format!("PUT /{noun}s/{{id}}")] = json!({"id": id, "in": new, "200": row})
            }
            _ => operations[format!("POST /{noun}s")] = json!({"in": new, status.to_string(): row}),
        }
        if self.page.is_some() {
            operations[format!("GET /{noun}s")] = json!({"200": [row]});
        }
        operations
    }
}

fn key(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), str::to_owned)
}

impl World {
    fn random(random: &mut Rng) -> Self {
        let kinds: Vec<Kind> = (0..2).map(|_| Kind::random(random)).collect();
        let record = |kind: &Kind, number| {
            (key(&kind.id(number)), json!({"id": kind.id(number), &kind.label: format!("theirs {number}")}))
        };
        let tables = kinds.iter().map(|kind| (1..=SEEDED).map(|number| record(kind, number)).collect()).collect();
        let singleton = (word(random) + random.choice(["", "s"]).unwrap(), json!({"motto": "theirs"}));
        Self { kinds, tables, singleton, count: 100 }
    }

    fn spec(&self) -> Value {
        let (name, motto) = (&self.singleton.0, json!({"motto!": ""}));
        let mut operations = json!({
            format!("GET /{name}"): {"200": motto},
            format!("PUT /{name}"): {"in": motto, "200": motto},
            format!("POST /{name}"): {"in": motto, "201": motto},
        });
        for (kind, next) in self.kinds.iter().zip(self.kinds.iter().rev()) {
            operations.as_object_mut().unwrap().append(kind.operations(next).as_object_mut().unwrap());
        }
        spec(&operations)
    }

    fn others_records(&self) -> Value {
        let of_kind = |(kind, table): (&Kind, &BTreeMap<String, Value>)| -> Value {
            (1..=SEEDED).map(|number| table.get(&key(&kind.id(number))).cloned()).collect()
        };
        json!([self.kinds.iter().zip(&self.tables).map(of_kind).collect::<Vec<_>>(), self.singleton.1])
    }

    fn answer(&mut self, call: &Call) -> Answer {
        let (method, path) = call.route();
        if path == [&self.singleton.0] {
            self.singleton.1 = if method == "GET" { self.singleton.1.clone() } else { call.body.clone() };
            return (if method == "POST" { 201 } else { 200 }, self.singleton.1.clone());
        }
        self.count += 1;
        let is_named = |kind: &Kind| [&kind.noun, &kind.verbs[2]].iter().any(|it| path[0] == format!("{it}s"));
        let Some(at) = self.kinds.iter().position(is_named) else { return missing() };
        let (kind, table) = (&self.kinds[at], &mut self.tables[at]);
        let mut touch = |id: &str, status| match table.get_mut(id) {
            Some(record) => {
                record["touched"] = true.into();
                (status, record.clone())
            }
            None => missing(),
        };
        let label = call.body.get(&kind.label).filter(|it| it.is_string());
        match (method, &path[1..]) {
            ("POST", []) if path[0] != format!("{}s", kind.noun) => match touch(&key(&call.body[&kind.reference]), 201)
            {
                (201, _) => (201, json!({"id": self.count})),
                _ => bad(),
            },
            ("POST", [verb]) if *verb == kind.verbs[2] => touch(&key(&call.body[&kind.reference]), 200),
            ("POST", [id, _]) => touch(id, kind.status),
            ("GET", [id, _]) | ("PUT", [id, _, _]) => touch(id, 200),
            ("POST", [_]) | ("DELETE", []) => {
                table.clear();
                (kind.status, json!({"ok": true}))
            }
            ("GET", []) => (200, table.values().take(kind.page.unwrap_or(0)).cloned().collect()),
            ("GET", [id]) => table.get(*id).map_or(missing(), |record| (200, record.clone())),
            ("DELETE", [id]) => table.remove(*id).map_or(missing(), |_| (204, Value::Null)),
            ("PATCH", [id]) if !table.contains_key(*id) => missing(),
            _ if label.is_none()
                || call.body.get("id").is_some_and(|id| !key(id).contains(char::is_numeric) || id.is_array()) =>
            {
                bad()
            }
            ("POST", []) if kind.create == Create::SameRecord => (kind.status, table[&key(&kind.id(5))].clone()),
            (_, rest) => {
                let same_name =
                    table.values().find(|it| kind.create == Create::UpsertByName && it.get(&kind.label) == label);
                let chosen = call.body.get("id").filter(|_| matches!(kind.create, Create::UpsertById { .. }));
                let in_path = rest.first().map(|id| id.parse::<i64>().map_or(json!(id), Value::from));
                let id = in_path.or(chosen.or(same_name.map(|it| &it["id"])).cloned()).unwrap_or(kind.id(self.count));
                table.insert(key(&id), json!({"id": id, &kind.label: label}));
                (if method == "POST" { kind.status } else { 200 }, table[&key(&id)].clone())
            }
        }
    }
}

#[test]
fn other_peoples_records_stay_as_they_were_and_the_ordinary_operations_are_tested() {
    for seed in 0..std::env::var("FUZZ_ROUNDS").map_or(24, |rounds| rounds.parse().unwrap()) {
        let world = World::random(&mut Rng::with_seed(seed));
        let (spec, before, kinds) = (world.spec(), world.others_records(), world.kinds.clone());
        let mock = Mock::start(world, World::answer);

        let written = write(&spec, mock.api());

        let world = mock.state.lock().unwrap();
        assert_eq!(world.others_records(), before, "seed {seed}: {kinds:?}\n{}", written.said);
        assert!(!written.suite.contains("theirs 1"), "seed {seed}: {}", written.suite);
        for (kind, table) in kinds.iter().zip(&world.tables) {
            assert_eq!(table.len(), SEEDED, "seed {seed} left records behind: {kind:?}\n{}", written.said);
            let (noun, can_make) = (&kind.noun, !matches!(kind.create, Create::Never | Create::SameRecord));
            let on_one = [("PATCH", String::new()), ("DELETE", String::new()), ("POST", format!("/{}", kind.verbs[0]))];
            for operation in on_one.map(|(method, verb)| format!("{method} /{noun}s/{{id}}{verb}")) {
                let (left_out, unreached) = (&written.left_out, &written.unreached);
                assert_eq!(
                    written.is_tested(&operation),
                    can_make,
                    "seed {seed}: {operation} of {kind:?}\n{left_out:#?}{unreached:#?}"
                );
            }
        }
    }
}
