//! Auth files in the format of Web Fuzzing Commons, with both its older and its newer keys for a token.

use antigen_api_client::{Login, LoginAddress, TokenSource, User};
use antigen_base::{Error, Result};
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::{add_user, header_name, header_value};
use crate::reader::Field;
use crate::values::{parse_url, parse_url_path};

/// An entry of `auth`, with `authTemplate` behind it for the keys that it lacks.
struct Layers<'a> {
    entry: Field<'a>,
    maps: Vec<Field<'a>>,
}

pub fn read(reference: &Field, shared: &User) -> Result<Vec<User>> {
    reference.read_file("auth file", |root| {
        let keys = root.lenient_section(&["auth", "authTemplate"])?.0;
        let (template, mut users) = (keys.get("authTemplate")?, Vec::new());
        for entry in keys.require("auth", "[{name: qa, fixedHeaders: [...]}]")?.all_items() {
            let layers = Layers { entry: entry.clone(), maps: [&entry].into_iter().chain(template).cloned().collect() };
            if let Some(field) = layers.get(&["createUsers"])? {
                return Err(
                    field.error("is not supported", "Remove it, and give the credentials of a user who exists.")
                );
            }
            let mut user = User { name: layers.require(&["name"])?.text()?, ..shared.clone() };
            layers.headers("fixedHeaders")?.into_iter().for_each(|(name, value)| user.set_header(&name, value));
            user.login = layers.below("loginEndpointAuth")?.as_ref().map(read_login).transpose()?.or(user.login);
            add_user(&mut users, user, &entry)?;
        }
        Ok(users)
    })
}

fn read_login(layers: &Layers) -> Result<Login> {
    let address = match layers.get(&["externalEndpointURL"])? {
        Some(url) => LoginAddress::Url(url.parsed("a URL", parse_url)?),
        None => LoginAddress::OnServer(layers.require(&["endpoint"])?.parsed("a path", parse_url_path)?),
    };
    let mut login = Login { headers: layers.headers("headers")?, ..Login::at(address) };
    if let Some(verb) = layers.get(&["verb"])? {
        login.method = verb.one_of("a method", &["POST", "GET", "PUT", "PATCH", "DELETE"])?;
    }
    login.is_form = layers.text(&["contentType"])?.contains("x-www-form-urlencoded");
    if let Some(raw) = layers.get(&["payloadRaw"])? {
        login.body = read_payload(&raw, login.is_form)?;
    } else if let Some(account) = layers.below("payloadUserPwd")? {
        for (field, value) in [("usernameField", "username"), ("passwordField", "password")] {
            login.body.insert(account.require(&[field])?.text()?, account.require(&[value])?.exact_text()?.into());
        }
    }
    match layers.below("token")? {
        Some(token) => read_token(&token, login),
        None if layers.get(&["expectCookies"])?.map(|it| it.flag()).transpose()? == Some(true) => {
            Ok(login.by_cookies())
        }
        None => Err(layers.lacks("`token` or `expectCookies: true`")),
    }
}

fn read_payload(raw: &Field, is_form: bool) -> Result<IndexMap<String, Json>> {
    let text = raw.text()?;
    if is_form {
        let pairs = url::form_urlencoded::parse(text.as_bytes());
        return Ok(pairs.map(|(name, value)| (name.into_owned(), value.into())).collect());
    }
    serde_json::from_str(&text)
        .map_err(|_| raw.error("is not a JSON object", "Correct it, or set `contentType` to that of a form."))
}

fn read_token(token: &Layers, mut login: Login) -> Result<Login> {
    let selector = token.require(&["extractSelector", "extractFromField", "extractFromHeader"])?;
    login.token = if token.text(&["extractFrom"])? == "header" || selector.key.ends_with("Header") {
        TokenSource::Header(header_name(&selector)?)
    } else {
        let pointer = selector.text()?;
        let keys = pointer.trim_start_matches('/').split('/');
        TokenSource::Body(keys.map(|key| key.replace("~1", "/").replace("~0", "~")).collect())
    };
    login.carrier = header_name(&token.require(&["sendName", "httpHeaderName"])?)?;
    login.is_in_query = token.text(&["sendIn"])? == "query";
    (login.prefix, login.suffix) = match token.get(&["sendTemplate"])? {
        Some(template) => (header_value(&template)?.split_once("{token}"))
            .map(|(before, after)| (before.to_owned(), after.to_owned()))
            .ok_or_else(|| template.error("lacks {token}", "Write it like \"Bearer {token}\"."))?,
        None => (token.text(&["headerPrefix"])?, token.text(&["headerPostfix"])?),
    };
    Ok(login)
}

impl<'a> Layers<'a> {
    fn all(&self, names: &[&str]) -> Result<Vec<Field<'a>>> {
        let mut found = Vec::new();
        for (name, field) in self.maps.iter().map(Field::entries).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            if names.contains(&name) && !field.is_blank()? {
                found.push(field);
            }
        }
        Ok(found)
    }

    /// `names` are the spellings of one key.
    fn get(&self, names: &[&str]) -> Result<Option<Field<'a>>> {
        Ok(self.all(names)?.into_iter().next())
    }

    fn require(&self, names: &[&str]) -> Result<Field<'a>> {
        self.get(names)?.ok_or_else(|| self.lacks(&format!("`{}`", names[0])))
    }

    fn lacks(&self, what: &str) -> Error {
        self.entry.error(format!("needs {what}"), "Add it there, or under `authTemplate`.")
    }

    /// Empty where it is absent.
    fn text(&self, names: &[&str]) -> Result<String> {
        self.get(names)?.map_or(Ok(String::new()), |field| field.exact_text())
    }

    fn below(&self, name: &str) -> Result<Option<Self>> {
        let maps = self.all(&[name])?;
        Ok(maps.first().cloned().map(|entry| Self { entry, maps }))
    }

    fn headers(&self, name: &str) -> Result<IndexMap<String, String>> {
        let header = |item: &Field| {
            let keys = item.section(&["name", "value"])?;
            Ok((
                header_name(keys.require("name", "Authorization")?)?,
                header_value(keys.require("value", "ApiKey qa")?)?,
            ))
        };
        Ok(self.get(&[name])?.map(|list| list.list(header)).transpose()?.into_iter().flatten().collect())
    }
}
