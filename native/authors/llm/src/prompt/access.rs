//! The facts of `access.md`: how tests get at the API, with the name of each credential and never its value.

use antigen_api_client::{GivenValue, Login, LoginAddress, Setting, TokenSource, User};
use antigen_base::Secrets;
use serde_json::{Value, json};

pub fn user(user: &User, secrets: &Secrets) -> Value {
    json!({
        "name": user.name,
        "headers": settings(user, "header", user.headers.keys()),
        "query": settings(user, "query", user.query.keys()),
        "login": user.login.as_ref().map(|it| login(it, user, secrets)),
    })
}

pub fn given(given: &GivenValue, secrets: &Secrets) -> Value {
    let literal = given.setting.is_none().then(|| secrets.mask(&given.value.to_string()));
    let setting = given.setting.as_ref().map(names);
    json!({"operation": given.operation, "name": given.name, "setting": setting, "literal": literal})
}

pub fn names(setting: &Setting) -> Value {
    json!({"property": setting.property, "variable": setting.variable})
}

fn login(login: &Login, user: &User, secrets: &Secrets) -> Value {
    let texts: Vec<String> = login.texts().into_iter().map(|(name, _)| name).collect();
    let plain = login.body.iter().filter(|(_, value)| value.is_number() || value.is_boolean());
    let mut facts = json!({
        "method": login.method,
        "headers": settings(user, "login.header", login.headers.keys()),
        "texts": settings(user, "login", texts.iter()),
        "literals": plain.map(|(name, value)| json!({"name": name, "value": value.to_string()})).collect::<Value>(),
        "is_form": login.is_form,
        "has_client_in_header": login.has_client_in_header,
        "carrier": login.carrier,
        "is_in_query": login.is_in_query,
        "value": format!("{}<token>{}", login.prefix, login.suffix),
    });
    match &login.address {
        LoginAddress::Path(path) => facts["path"] = secrets.mask_own_text(path).into(),
        LoginAddress::OnServer(path) => facts["server_path"] = secrets.mask_own_text(path).into(),
        LoginAddress::Url(_) => facts["url"] = names(&user.login_url_setting()),
    }
    match &login.token {
        TokenSource::Body(keys) => facts["token"] = keys.join(".").into(),
        TokenSource::Header(name) => facts["token_header"] = name.as_str().into(),
        TokenSource::Cookies => {}
    }
    facts
}

fn settings<'a>(user: &User, group: &str, all: impl Iterator<Item = &'a String>) -> Value {
    all.map(|name| json!({"name": name, "setting": names(&user.setting(group, name))})).collect()
}
