#[allow(dead_code)]
mod support;

use antigen_api_client::{Auth, LoginAddress, TokenSource};
use support::{Project, SECRET};

fn load(auth: &str, file: &str) -> Auth {
    Project::with(&[("antigen.yml", &format!("auth: {auth}")), ("wfc.yaml", file)]).load(None).unwrap().auth
}

fn variables(auth: &Auth) -> Vec<String> {
    auth.variables().into_iter().map(|(name, value)| format!("{name}={value}")).collect()
}

#[test]
fn each_fixed_credential_becomes_a_variable() {
    for (auth, expected) in [
        ("{basic: {user: ann, password: s3cret}}", "API_HEADER_AUTHORIZATION=Basic YW5uOnMzY3JldA=="),
        ("{bearer: abc}", "API_HEADER_AUTHORIZATION=Bearer abc"),
        ("{apiKey: {name: X-Key, value: abc}}", "API_HEADER_X_KEY=abc"),
        ("{apiKey: {name: key, in: query, value: abc}}", "API_QUERY_KEY=abc"),
        ("{cookies: {a: 1}, apiKey: {name: b, in: cookie, value: 2}}", "API_HEADER_COOKIE=a=1; b=2"),
        ("{login: {path: /l, body: {user: {password: 123}}}}", "API_LOGIN_USER_PASSWORD=123"),
    ] {
        assert_eq!(variables(&load(auth, "")), [expected]);
    }
}

#[test]
fn users_share_what_stands_beside_them() {
    let auth = load("{headers: {X-Shop: a}, users: {ann: {bearer: one}, bob: {bearer: two}}}", "");
    let expected = "API_HEADER_X_SHOP=a, API_HEADER_AUTHORIZATION=Bearer one, \
                    API_BOB_HEADER_X_SHOP=a, API_BOB_HEADER_AUTHORIZATION=Bearer two";
    assert_eq!(variables(&auth).join(", "), expected);
}

#[test]
fn a_web_fuzzing_commons_file_is_read_with_its_template_and_either_spelling() {
    let auth = load(
        "{file: wfc.yaml}",
        r#"
auth:
  - name: ann
    loginEndpointAuth:
      payloadRaw: '{"user": "ann", "pw": "${env:SHOP_TOKEN}"}'
      token: {extractFrom: body, extractSelector: /data/jwt, sendIn: query, sendName: t, sendTemplate: "<{token}>"}
  - name: bob
    loginEndpointAuth:
      payloadUserPwd: {username: bob, password: 456, usernameField: u, passwordField: p}
      token: {extractFromHeader: X-Token, httpHeaderName: Authorization, headerPrefix: "JWT "}
  - name: eve
    fixedHeaders: [{name: X-Key, value: abc}]
    loginEndpointAuth: {expectCookies: true, contentType: application/x-www-form-urlencoded, payloadRaw: a=b%20c}
authTemplate: {loginEndpointAuth: {endpoint: /api/login, verb: POST, contentType: application/json}}
"#,
    );
    let [ann, bob, eve] = &auth.users().map(|user| user.login.clone().unwrap()).collect::<Vec<_>>()[..] else {
        panic!("three users")
    };
    assert_eq!(
        (&ann.address, &ann.token),
        (&LoginAddress::OnServer("/api/login".into()), &TokenSource::Body(vec!["data".into(), "jwt".into()]))
    );
    assert_eq!((ann.is_in_query, &*ann.prefix, &*ann.suffix, ann.body["pw"].as_str()), (true, "<", ">", Some(SECRET)));
    assert_eq!(
        (&bob.token, &*bob.prefix, bob.body["p"].as_str()),
        (&TokenSource::Header("X-Token".into()), "JWT ", Some("456"))
    );
    assert_eq!((&eve.token, eve.is_form, eve.body["a"].as_str()), (&TokenSource::Cookies, true, Some("b c")));
    assert_eq!(auth.others[1].headers["X-Key"], "abc");
}

#[test]
fn a_mistake_is_named_by_its_file_and_line() {
    for (settings, expected) in [
        ("auth: {file: wfc.yaml}", "wfc.yaml:3: `auth[1].loginEndpointAuth` needs `token` or `expectCookies: true`"),
        ("auth: {basic: {user: a}, bearer: b}", "`auth.bearer` cannot stand beside `basic`"),
        ("auth: {bearer: '${env:BLANK}'}", "`auth.bearer` has no value"),
        ("auth: {bearer: a, users: {ann: {}, bob: {}}}", "`auth.users.bob` has the same credentials"),
        ("auth: {oauth2: {tokenUrl: /t, clientId: a}}", "needs `clientSecret`"),
        ("rateLimit: fast", "such as 5/s or 300/m"),
    ] {
        let file = "auth:\n- name: ann\n  loginEndpointAuth: {endpoint: /l}";
        let refusal = Project::with(&[("antigen.yml", settings), ("wfc.yaml", file)]).refusal(None);
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn a_file_that_wants_its_users_signed_up_is_refused() {
    let files =
        [("antigen.yml", "auth: {file: wfc.yaml}"), ("wfc.yaml", "auth:\n- name: ann\n  createUsers: {endpoint: /u}")];
    let refusal = Project::with(&files).refusal(None);
    assert!(refusal.contains("wfc.yaml:3: `auth[1].createUsers` is not supported"), "{refusal}");
}
