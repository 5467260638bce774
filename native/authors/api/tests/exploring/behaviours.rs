//! The tests of behaviour that the author writes, and the bugs that they bring out.

use std::collections::BTreeMap;

use antigen_api_client::User;
use serde_json::{Value, json};

use crate::support::{Answer, Call, Mock, Written, bad, find, missing, spec, store, write};

#[derive(Default)]
struct Boards {
    bug: &'static str,
    boards: Vec<u64>,
    /// By id, each with its board.
    cards: BTreeMap<u64, (u64, Value)>,
    last_id: u64,
}

impl Boards {
    fn answer(&mut self, call: &Call) -> Answer {
        let id = |at: usize| call.path.get(at).and_then(|it| it.parse().ok()).unwrap_or(0);
        let (board, card) = (id(1), self.cards.get(&id(3)).filter(|(board, _)| *board == id(1)).map(|it| it.1.clone()));
        let is_invalid =
            call.body["title"].as_str().is_some_and(|title| title.len() > 30) || call.body["points"].is_string();
        self.last_id += 1;
        match (call.method.as_str(), call.path.len(), card) {
            ("POST", 1, _) if !call.body["name"].is_string() => bad(),
            ("POST", 1, _) => {
                self.boards.push(self.last_id);
                (201, json!({"id": self.last_id, "name": call.body["name"]}))
            }
            _ if !self.boards.contains(&board) => missing(),
            (_, 2, _) => (200, json!({"id": board})),
            ("GET", 3, _) => self.list(board, call),
            (_, 3, _) if is_invalid || !call.body["title"].is_string() => bad(),
            (_, 3, _) => {
                let new = json!({"id": self.last_id, "note": "", "points": 0, "pinned": false});
                (201, self.store(board, &new, &call.body))
            }
            (_, _, None) => missing(),
            ("GET", _, Some(card)) => (200, card),
            ("DELETE", _, Some(_)) => {
                self.cards.retain(|own, it| *own != id(3) && (self.bug != "deletes siblings" || it.0 != board));
                (204, Value::Null)
            }
            ("PATCH", _, Some(card)) if is_invalid => {
                (self.bug == "stores refused").then(|| self.store(board, &card, &call.body));
                bad()
            }
            ("PATCH", _, Some(mut card)) => {
                card["points"] = if self.bug == "resets" { 0.into() } else { card["points"].take() };
                (200, self.store(board, &card, &call.body))
            }
            (_, _, Some(card)) => (200, self.store(board, &card, &json!({"pinned": call.path[4] == "pin"}))),
        }
    }

    fn store(&mut self, board: u64, old: &Value, sent: &Value) -> Value {
        let card: Value = [old, sent].iter().flat_map(|it| it.as_object().cloned().unwrap_or_default()).collect();
        self.cards.insert(card["id"].as_u64().unwrap(), (board, card.clone()));
        card
    }

    /// `about` filters by the note, which the spec does not say.
    fn list(&self, board: u64, call: &Call) -> Answer {
        let number = |name: &str, usual| {
            call.query.get(name).map_or(Some(usual), |it| it.trim_start_matches("at-").parse().ok())
        };
        let [Some(least), Some(limit), Some(start)] =
            [number("minPoints", 0), number("limit", 50), number("cursor", 0)]
        else {
            return bad();
        };
        let cards = self.cards.values().filter(|it| it.0 == board || self.bug == "ignores board").map(|it| &it.1);
        let fits = |card: &&Value| {
            card["points"].as_u64() >= Some(least as u64)
                && call.query.get("about").is_none_or(|it| card["note"] == *it)
        };
        let mut all: Vec<&Value> = cards.filter(fits).collect();
        if call.query.contains_key("sort") && self.bug != "ignores sort" {
            all.sort_by_key(|card| std::cmp::Reverse(card["points"].as_u64()));
        }
        let next = (start + limit < all.len()).then(|| format!("at-{}", start + limit));
        (200, json!({"cards": all.iter().skip(start).take(limit).collect::<Vec<_>>(), "nextCursor": next}))
    }
}

fn written_with(bug: &'static str) -> Written {
    let mock = Mock::start(Boards { bug, ..Boards::default() }, Boards::answer);
    let title = json!({"type": "string", "maxLength": 30});
    let card = json!({"id": 1, "title": "", "note": "", "points": 1, "pinned": true});
    let query =
        json!({"about": "", "minPoints": 1, "limit": 1, "cursor": "", "sort": {"type": "string", "enum": ["-points"]}});
    let page = json!({"cards": [card], "nextCursor": {"type": ["string", "null"]}});
    let operations = json!({
        "POST /boards": {"in": {"name!": ""}, "201": {"id": 1, "name": ""}},
        "GET /boards/{board}": {"200": {"id": 1}},
        "GET /boards/{board}/cards": {"query": query, "200": page},
        "POST /boards/{board}/cards": {"in": {"title!": title, "note": "", "points": 1}, "201": card},
        "GET /boards/{board}/cards/{id}": {"200": card},
        "PATCH /boards/{board}/cards/{id}": {"in": {"title": title, "note": "", "points": 1}, "200": card},
        "DELETE /boards/{board}/cards/{id}": {"204": null},
        "POST /boards/{board}/cards/{id}/pin": {"200": card},
        "POST /boards/{board}/cards/{id}/unpin": {"200": card},
    });
    write(&spec(&operations), mock.api())
}

#[test]
fn each_behaviour_of_a_sound_server_gets_a_test_that_says_it() {
    let written = written_with("");

    assert_eq!(written.summaries(), [""; 0]);
    for (test, says) in [
        ("filtersCardsByAbout", r#".queryParam("about", sent(wanted).getString("note"))"#),
        ("filtersCardsByMinPoints", r#".contains(onBound.<Object>path("title"), above.<Object>path("title"))"#),
        ("sortsCardsByPointsDescending", r#"high.<Object>path("title"), middle.<Object>path("title")"#),
        ("pagesThroughCards", r#".queryParam("cursor", firstPage.jsonPath().getString("nextCursor"))"#),
        ("listsOnlyCardsOfItsOwnBoard", r#".doesNotContain(elsewhere.<Object>path("title"))"#),
        ("cannotGetCardUnderAnotherBoard", r#"otherBoard.jsonPath().getString("id")"#),
        ("updatingTheNoteKeepsTheOtherFields", r#".body("points", equalTo(before.path("points")))"#),
        ("deletingOneCardKeepsTheOthers", r#"sibling.jsonPath().getString("id")"#),
        ("refusedUpdateLeavesCardAsItWas", "letters(31)"),
        ("pinningCardCanBeUndone", r#"undone.then().statusCode(200).body("pinned", equalTo(false))"#),
    ] {
        assert!(written.test(test).contains(says), "{}", written.test(test));
    }
}

#[test]
fn a_bug_of_behaviour_is_a_finding_and_its_test_is_disabled() {
    for (bug, summary, test) in [
        ("deletes siblings", "deletes other things than the one that it names", "deletingOneCardKeepsTheOthers"),
        ("resets", "resets fields that were not sent", "updatingTheNoteKeepsTheOtherFields"),
        ("stores refused", "stores an update that it refuses", "refusedUpdateLeavesCardAsItWas"),
        ("ignores sort", "does not sort by -points", "sortsCardsByPointsDescending"),
        ("ignores board", "lists what belongs to another board", "listsOnlyCardsOfItsOwnBoard"),
    ] {
        let written = written_with(bug);
        assert!(written.summaries().iter().any(|it| it.ends_with(summary)), "{bug}: {:?}", written.summaries());
        assert!(written.test(test).contains("@Disabled"), "{}", written.test(test));
    }
}

#[test]
fn an_operation_for_a_higher_role_is_reached_as_that_user_and_no_finding() {
    let mock = Mock::start(Vec::<Value>::new(), |notes, call| {
        let note = call.path.get(1).and_then(|id| notes.iter().find(|it| it["id"] == id.parse().unwrap_or(0)));
        match (call.route().0, note) {
            _ if !["ann-0123456789", "eve-0123456789"].contains(&call.token.as_str()) => (401, json!({})),
            _ if call.path == ["audit"] => {
                if call.token.starts_with("eve") {
                    (200, json!({"calls": 1}))
                } else {
                    (403, json!({}))
                }
            }
            ("POST", _) if !call.body["name"].is_string() => bad(),
            ("POST", _) => {
                notes.push(json!({"id": notes.len() + 1, "name": call.body["name"]}));
                (201, notes[notes.len() - 1].clone())
            }
            (_, note) => note.map_or(missing(), |it| (200, it.clone())),
        }
    });
    let (secured, note) = (json!([{"token": []}]), json!({"id": 1, "name": ""}));
    let operations = json!({
        "GET /audit": {"200": {"calls": 1}, "security": secured},
        "POST /notes": {"in": {"name!": ""}, "201": note, "security": secured},
        "GET /notes/{id}": {"200": note, "security": secured},
    });
    let (mut api, mut eve) = (mock.api(), User { name: "eve".into(), ..User::default() });
    api.auth.add_header("Authorization", "Bearer ann-0123456789");
    eve.set_header("Authorization", "Bearer eve-0123456789".into());
    (api.auth.main_name, api.auth.others) = ("ann".into(), vec![eve]);

    let written = write(&spec(&operations), api);

    assert_eq!(written.summaries(), [""; 0]);
    assert!(written.test("getsAudit").contains("api(eve())") && written.test("annCannotGetAudit").contains("403"));
    assert!(written.test("eveCanGetNote").contains("statusCode(200)"));
    let audit = written.access.iter().filter(|it| it.operation == "GET /audit");
    assert_eq!(audit.map(|it| (&*it.user, it.status)).collect::<Vec<_>>(), [("ann", 403), ("eve", 200)]);
}

#[test]
fn the_parts_that_only_a_full_entry_has_are_checked_in_a_paged_list() {
    let mock = Mock::start(Vec::new(), |notes, call| match call.route() {
        ("POST", _) => {
            let files = call.body["files"].as_array().into_iter().flatten();
            let files: Vec<_> = files.map(|it| json!({"label": it["label"], "bytes": 5})).collect();
            let note = json!({"id": 100 + notes.len(), "name": call.body["name"], "colour": call.body["colour"].as_str().unwrap_or("none"), "files": files});
            notes.push(note.clone());
            (201, note)
        }
        ("DELETE", path) => {
            notes.iter_mut().filter(|it| it["id"].as_u64() == path[1].parse().ok()).for_each(|it| *it = Value::Null);
            (204, Value::Null)
        }
        _ => {
            let skipped = call.query.get("offset").and_then(|it| it.parse().ok()).unwrap_or(0);
            (200, json!({"notes": notes.iter().filter(|it| !it.is_null()).skip(skipped).collect::<Vec<_>>()}))
        }
    });
    let note = json!({"id": 1, "name": "", "colour": "", "files": [{"label": "", "bytes": 1}]});
    let operations = json!({
        "POST /notes": {"in": {"name!": "", "colour": "", "files": [{"label": ""}]}, "201": note},
        "GET /notes": {"query": {"offset": 1, "limit": 1}, "200": {"notes": [note]}},
        "DELETE /notes/{id}": {"204": null},
    });

    let written = write(&spec(&operations), mock.api());

    let test = written.test("gettingNotesShowsOptionalFields");
    assert!(test.contains("readPages(") && test.contains(r#"assertValid(entry, "FullNote")"#), "{test}");
}

#[test]
fn a_part_that_is_null_without_its_flag_is_not_asked_for_its_keys() {
    let mock = Mock::start(Vec::new(), |crates, call| {
        let details = call.query.get("expand").filter(|it| *it == "true").map(|_| json!({"weight": 3}));
        match call.route() {
            ("POST", _) => store(crates, call, "id"),
            (_, path) => find(crates, "id", path[1])
                .map_or_else(missing, |it| (200, json!({"id": it["id"], "details": details}))),
        }
    });
    let operations = json!({
        "POST /crates": {"in": {"name!": ""}, "201": {"id": 1}},
        "GET /crates/{id}": {"query": {"expand": true}, "200": {"id": 1, "details": {"weight": 1}}},
    });

    let written = write(&spec(&operations), mock.api());

    let test = written.test("gettingCrateObeysExpand");
    assert!(test.contains(r#"withoutIt.then().body("details", blank())"#) && !test.contains("not(hasKey"), "{test}");
}
