//! Made-up keys are built from pieces, so that no scanner takes this file for a leak.

use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::*;

fn random_text(random: &mut fastrand::Rng, length: usize) -> String {
    (0..length).map(|_| random.alphanumeric()).collect()
}

fn knowing(values: &[&str]) -> Secrets {
    let secrets = Secrets::default();
    values.iter().for_each(|value| secrets.add(value));
    secrets
}

#[test]
fn a_secret_that_contains_or_overlaps_another_is_masked_whole() {
    let secrets = knowing(&["hunter2", "hunter2-admin", "admin-77"]);
    assert_eq!(secrets.mask("hunter2-admin, then hunter2, hunter2-admin-77"), "***, then ***, ***");
}

#[test]
fn a_key_is_known_by_its_form_alone() {
    let tail = random_text(&mut fastrand::Rng::with_seed(1), 36);
    for (before, secret, after) in [
        ("", ["gh", "p_", &tail].concat(), ""),
        ("", ["sk", "_live_", &tail].concat(), ""),
        ("", ["sk", "-ant-api03-", &tail].concat(), ""),
        ("", ["AK", "IA", "QX7RTZ4MW2KD5PLN"].concat(), ""),
        ("", ["ey", "JhbGciOiJub25lIn0.e30.", &tail].concat(), ""),
        ("", ["$2", "b$10$", &tail].concat(), ""),
        ("", ["$argon", "2id$v=19$m=65536,t=3,p=4$", &tail, "$", &tail].concat(), ""),
        ("amqp://worker:", "rabbit".to_owned(), "@queue/jobs"),
        ("redis://:", "p@ss".to_owned(), "@cache"),
        (&["-----BEGIN EC PRIV", "ATE KEY-----\n"].concat(), format!("{tail}\n{tail}"), "\n-----END"),
    ] {
        let masked = Secrets::default().mask_own_text(&format!("got <{before}{secret}{after}>."));
        assert_eq!(masked, format!("got <{before}***{}{after}>.", secret.matches('\n').collect::<String>()));
    }
}

#[test]
fn a_value_is_known_by_its_name_in_any_syntax() {
    for form in [
        r#"{"db_pwd": "VALUE"}"#,
        r#"{"query": "mutation { signIn(passphrase: \"VALUE\") }"}"#,
        "MAIL_PASS = 'VALUE'",
        r#"val adminSecret: String = "VALUE""#,
        r#"var apiToken string = "VALUE""#,
        r#"settings.put("auth.token", "VALUE");"#,
        r#"user.setPassword("VALUE")"#,
        "<ns:Password>VALUE</ns:Password>",
        "name=\"pin\"\r\nContent-Type: text/plain\r\n\r\nVALUE\r\n--",
        "/back#state=1&id_token=VALUE&next=2",
        "/go?to=%2Fback%3Ftoken%3DVALUE",
        "Server=db;Pwd=VALUE;Port=1",
        "run --client-secret VALUE --fast",
        "X-Api-Key: VALUE",
        "Authorization: Bearer VALUE",
    ] {
        assert_eq!(Secrets::default().mask_own_text(&form.replace("VALUE", "Tr0ub4dor")), form.replace("VALUE", "***"));
    }
}

#[test]
fn ordinary_text_and_code_are_left_alone() {
    for text in [
        r#"{"password": "must not be blank", "token": null, "sortKey": "created_at", "compass": "north"}"#,
        "token: expected not null. Pass --api-key KEY, or write apiKey: ${env:SHOP_KEY}",
        r#"PASSWORD_FIELD = "password"; SECRET = "app.secret"; token = "IDENTIFIER"; secret = sha256(data)"#,
        r#"PASS = "passed"; assert is_strong_password("Tr0ub4dor")"#,
        "npm_config_update_notifier ASIA_PACIFIC_SOUTHEAST hf_hub_download_manager sk-learn-pipeline-example",
        r#"body("password", notNullValue()); fields = ["token", "email"]; http://localhost:8080/users/@me"#,
        "UserApiTest.rejectsAnExpiredTokenWith401 in 3f2b8c1e-9d4a-4c6b-8e21-7a5d0c9f1b34, exit code: 1",
    ] {
        let secrets = Secrets::default();
        secrets.learn_text(text);
        assert_eq!(secrets.mask(text), text);
    }
}

#[test]
fn a_field_is_judged_by_its_name_its_parents_and_its_entropy() {
    let (random, hex) = (random_text(&mut fastrand::Rng::with_seed(3), 40), crate::files::digest("a"));
    let is_secret = |(path, value): (&str, &str)| Secrets::default().is_secret(&Vec::from_iter(path.split('.')), value);
    for case in [
        ("mailPass", "tulip"),
        ("app_secret_key_base", "RAILSlettersONLY"),
        ("password_digest", "abc"),
        ("secrets.database.primary", "tulip"),
        ("apiKey.value", "onlylettersinthisone"),
        ("auth.github", "ab12cd34ef"),
        ("tokens.sha1", &hex),
        ("recovery_codes", "1234-5678"),
        ("mapsKey", "x7Qp2Lm9Zt4Rw8Kd"),
        ("anything", &random),
        ("anything", &hex),
        ("note", "log in with password=Tr0ub4dor"),
    ] {
        assert!(is_secret(case), "{case:?}");
    }
    for case in [
        ("credentials.type", "oauth2-client"),
        ("session.started", "2026-01-31T10:00:00Z"),
        ("auth", "none"),
        ("password", "${env:PASSWORD}"),
        ("author", "j.smith1984"),
        ("issue.key", "SHOP-1234"),
        ("idempotencyKey", &random),
        ("id", &random),
        ("commit.sha", &hex),
        ("file.hash", &hex),
        ("owner", "3f2b8c1e-9d4a-4c6b-8e21-7a5d0c9f1b34"),
        ("handler", "OAuth2AuthorizedClientManagerFactory"),
        ("PWD", "/home/ann/shop2"),
    ] {
        assert!(!is_secret(case), "{case:?}");
    }
}

#[test]
fn nearly_every_random_key_looks_random() {
    let random = &mut fastrand::Rng::with_seed(7);
    let found = (0..1000).filter(|_| form::looks_random(&random_text(random, 32))).count();
    assert!(found >= 970, "{found}");
}

#[test]
fn a_known_secret_is_masked_however_it_is_escaped() {
    let json = |text: &str| json!(text).to_string();
    let escapings: [&dyn Fn(&str) -> String; 6] = [
        &json,
        &|text| json(text).replace('/', "\\/"),
        &|text| text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect(),
        &|text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(),
        &|text| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&#34;").replace('/', "&#x2F;"),
        &|text| text.to_owned(),
    ];
    let (random, signs) = (&mut fastrand::Rng::with_seed(11), Vec::from_iter("/+=\\\"&<% é東😀".chars()));
    for _ in 0..300 {
        let middle: String = (0..4).map(|_| random.choice(&signs).unwrap()).collect();
        let secret = format!("Qz7{middle}zQ9");
        let (inner, outer) = (random.choice(escapings).unwrap(), random.choice(escapings).unwrap());
        let (secrets, spell) = (knowing(&[&secret]), |text: &str| outer(&inner(text)));

        let (text, without) = (spell(&format!("a {secret} b")), spell("a  b"));

        let masked = secrets.mask_own_text(&text);

        assert_eq!(masked.split_once(MASK).map(|(before, after)| [before, after].concat()), Some(without), "{text}");
    }
}

#[test]
fn a_known_secret_is_masked_in_base64_and_when_it_is_cut_short() {
    let secrets = knowing(&["long-lived-value-0123456789"]);
    for encoded in
        [STANDARD.encode("ann:long-lived-value-0123456789"), URL_SAFE_NO_PAD.encode("long-lived-value-0123456789")]
    {
        assert_eq!(secrets.mask(&format!("sent {encoded}.")), "sent ***.");
    }
    assert_eq!(secrets.mask("assert 'long-lived-v...0123456789' == ''"), "assert '***...***' == ''");
}

#[test]
fn a_common_word_is_masked_in_outside_text_and_never_in_antigens_own() {
    let secrets = knowing(&["test"]);
    let own = "1 test in src/test/java is the latest";
    assert_eq!(secrets.mask_own_text(own), own);
    assert_eq!(secrets.mask_own_text("token=test, Bearer test"), "token=***, Bearer ***");
    assert_eq!(secrets.mask("the latest guess, test, is wrong"), "the latest guess, ***, is wrong");
}

#[test]
fn what_is_learned_is_masked_where_nothing_names_it() {
    let secrets = Secrets::default();
    secrets.learn_json(
        &json!({"env": [{"name": "DB_PASSWORD", "value": "first-one"}, {"name": "MODE", "value": "left-alone"}]}),
    );
    secrets.learn_header("Authorization", &format!("Basic {}", STANDARD.encode("ann:second-one")));
    secrets.learn_header("Set-Cookie", "sid=third%2Fone; Domain=left-alone");
    secrets.learn_header("Location", "/done#access_token=fourth-4");
    assert_eq!(
        secrets.mask("first-one second-one third/one fourth-4 left-alone ann"),
        "*** *** *** *** left-alone ann"
    );
}

#[test]
fn a_password_that_a_model_made_up_stays_and_a_known_one_does_not() {
    let (secrets, code) = (knowing(&["Real-0ne"]), r#"password = "Made-up1"; secret = "Real-0ne""#);
    secrets.note_made_up(code);
    secrets.learn_json(&json!({"password": "Made-up1"}));
    assert_eq!(secrets.mask(code), r#"password = "Made-up1"; secret = "***""#);
}

#[test]
fn a_stand_in_is_the_same_wherever_its_secret_stands() {
    let secrets = knowing(&["abc.d/ef", "Bearer abc.d/ef", "admin"]);
    let mut stand_ins = StandIns::new(&secrets);
    let token = stand_ins.in_field(&["anything"], "abc.d/ef");
    assert!(pattern!(r"^[xyz]{3}\.[xyz]{4}$").is_match(&token), "{token}");
    assert_eq!(stand_ins.in_text("Bearer abc.d/ef /admin?t=abc.d%2Fef"), format!("Bearer {token} /admin?t={token}"));
    assert_eq!(stand_ins.in_field(&["role"], "admin"), "admin");
    assert_ne!(stand_ins.in_field(&["password"], "admin"), "admin");
}

#[test]
fn only_the_records_that_the_run_did_not_make_are_hidden() {
    let secrets = Secrets::default();
    let note = |is_write, path, sent: Value, status, reply: Value| {
        secrets.note_data(&DataExchange { is_write, path, template: "/staff", sent: &sent, status, reply: &reply });
    };
    let (theirs, owner) =
        (json!({"id": 1, "name": "Mara Voss", "pay": 81500}), json!({"id": 3, "mail": "bo@firm.test"}));
    note(false, "/staff", Value::Null, 200, json!([theirs]));
    note(true, "/staff", json!({"name": "Made Up"}), 201, json!({"id": 2, "name": "Made Up", "boss": owner}));
    note(false, "/staff/2", Value::Null, 200, json!({"id": 2, "state": "HIRED"}));
    note(true, "/staff/search", json!({"text": "a"}), 200, json!({"hits": [{"name": "Ida Berg"}]}));
    note(false, "/staff/tables", Value::Null, 200, json!(["staff"]));
    note(true, "/staff/1", theirs, 422, json!({"error": "Too high"}));

    assert_eq!(
        secrets.hide_foreign(
            r#"Mara Voss, 81500, bo@firm.test, "Ida\u0020Berg"; Made Up, HIRED, Too high, /staff, line 1"#
        ),
        r#"[hidden], [hidden], [hidden], "[hidden]"; Made Up, HIRED, Too high, /staff, line 1"#
    );
}

#[test]
fn a_constant_of_the_spec_is_nobodys_data() {
    let (secrets, reply) = (Secrets::default(), json!([{"id": 1, "status": "failed", "note": "costly"}]));
    let sent = &Value::Null;
    secrets.note_public(["failed"].into_iter());
    secrets.note_data(&DataExchange { is_write: false, path: "/a", template: "/a", sent, status: 200, reply: &reply });

    assert_eq!(secrets.hide_foreign("1 expectation failed: costly"), "1 expectation failed: [hidden]");
}

#[test]
fn a_word_of_a_record_stays_in_the_name_of_an_exception() {
    let (secrets, reply) = (Secrets::default(), json!([{"id": 1, "field": "lang"}]));
    let sent = &Value::Null;
    secrets.note_data(&DataExchange { is_write: false, path: "/a", template: "/a", sent, status: 200, reply: &reply });

    assert_eq!(secrets.hide_foreign("java.lang.AssertionError: a.lang.b"), "java.lang.AssertionError: a.[hidden].b");
}

#[test]
fn a_password_that_names_a_kind_does_not_leave_the_rest_of_a_document_unmasked() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Kind {
        #[serde(rename = "schema_mismatch")]
        SchemaMismatch,
    }
    let secrets = Secrets::default();
    ["schema_mismatch", "tok-9f8e7d6c5b4a"].iter().for_each(|secret| secrets.add(secret));
    let masked = secrets.mask_document((Kind::SchemaMismatch, "sent tok-9f8e7d6c5b4a".to_owned()));
    assert_eq!(masked, (Kind::SchemaMismatch, "sent ***".to_owned()));
}
