//! A call as the bytes that are sent, exactly as the generated `Request` class makes them.

use antigen_api::Setting;
use antigen_openapi::{Operation, is_json};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::call::{Call, Expr, FILE_CONTENT};
use crate::run::{Exchange, Run};
use crate::value::plain_text;

const BOUNDARY: &str = "antigen-form-boundary";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*');

#[derive(Clone, Default)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
}

impl Request {
    /// Notes the values that it draws in `exchange`. None where a value is lacking, or would lead elsewhere.
    pub fn of(
        base_url: &str,
        operation: &Operation,
        call: &Call,
        run: &mut Run,
        exchange: &mut Exchange,
    ) -> Option<Self> {
        exchange.path = run.evaluate_members(&call.path)?;
        let mut path = operation.template();
        for (name, value) in exchange.path.as_object()? {
            // A dot segment would lead to another operation, which may be excluded.
            if plain_text(value).chars().all(|letter| letter == '.') {
                return None;
            }
            path = path.replace(&format!("{{{name}}}"), &encode(&plain_text(value)));
        }
        let mut request =
            Self { method: operation.method.clone(), url: format!("{base_url}{path}"), ..Self::default() };
        for (name, value) in &call.query {
            let (text, separator) =
                (plain_text(&run.evaluate(value)?), if let Expr::Joined(',', _) = value { "," } else { "%2C" });
            request.add_encoded_query(&encode(name), &encode(&text).replace("%2C", separator));
        }
        for (name, value) in &call.headers {
            request.add_header(name, plain_text(&run.evaluate(value)?));
        }
        for (name, value) in &call.cookies {
            request.add_header("Cookie", format!("{name}={}", plain_text(&run.evaluate(value)?)));
        }
        if let Some(body) = &call.body {
            exchange.sent = run.evaluate(body)?;
            request.set_body(operation.body.as_ref().map_or("application/json", |it| &it.media_type), &exchange.sent);
        }
        Some(request)
    }

    /// Cookies add up. Any other header replaces one of its name.
    pub fn add_header(&mut self, name: &str, value: String) {
        match self.headers.iter_mut().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((_, known)) if name.eq_ignore_ascii_case("cookie") => *known = format!("{known}; {value}"),
            Some((_, known)) => *known = value,
            None => self.headers.push((name.to_owned(), value)),
        }
    }

    pub fn add_query(&mut self, name: &str, value: &str) {
        self.add_encoded_query(&encode(name), &encode(value));
    }

    fn add_encoded_query(&mut self, name: &str, value: &str) {
        self.url += &format!("{}{name}={value}", if self.url.contains('?') { '&' } else { '?' });
    }

    pub fn set_body(&mut self, media_type: &str, value: &Value) {
        let (media_type, content) = match value {
            _ if is_json(media_type) => (media_type.to_owned(), value.to_string()),
            Value::Object(_) if media_type.starts_with("multipart") => {
                let part = |(name, content): (&str, String)| {
                    let file = if content == FILE_CONTENT {
                        "; filename=\"sample.txt\"\r\nContent-Type: text/plain"
                    } else {
                        ""
                    };
                    format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name={name:?}{file}\r\n\r\n{content}\r\n")
                };
                let parts: String = form_fields(value).map(part).collect();
                (format!("multipart/form-data; boundary={BOUNDARY}"), format!("{parts}--{BOUNDARY}--\r\n"))
            }
            Value::Object(_) => {
                let pairs = form_fields(value).map(|(name, text)| format!("{}={}", encode(name), encode(&text)));
                (media_type.to_owned(), pairs.collect::<Vec<_>>().join("&"))
            }
            _ => (media_type.to_owned(), plain_text(value)),
        };
        self.add_header("Content-Type", media_type);
        self.body = Some(content);
    }

    /// `credentials` are options that are already quoted.
    pub fn curl(&self, base_url: &str, credentials: &str) -> String {
        let quote = |text: &str| match text.contains(['\r', '\n']) {
            true => format!(
                "$'{}'",
                text.replace('\\', r"\\").replace('\'', r"\'").replace('\r', r"\r").replace('\n', r"\n")
            ),
            false => format!("'{}'", text.replace('\'', r"'\''")),
        };
        let path = quote(self.url.strip_prefix(base_url).unwrap_or(&self.url));
        let headers = self.headers.iter().map(|(name, value)| format!(" -H {}", quote(&format!("{name}: {value}"))));
        let body = self.body.iter().map(|body| format!(" --data-raw {}", quote(body)));
        let options: String = headers.chain(body).collect();
        format!("curl -X {} \"${}\"{path}{credentials}{options}", self.method, Setting::base_url().variable)
    }
}

/// A list is a field that comes more than once.
fn form_fields(form: &Value) -> impl Iterator<Item = (&str, String)> {
    form.as_object().into_iter().flatten().flat_map(|(name, value)| {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        values.iter().map(|value| (name.as_str(), plain_text(value)))
    })
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
