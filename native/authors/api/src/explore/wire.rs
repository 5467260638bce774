//! A call as the bytes that are sent, as the generated client makes them.

use antigen_api_client::Setting;
use antigen_openapi::{Body, Operation, is_json, is_xml};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::call::{Call, Expr};
use crate::request::patch;
use crate::request::xml;
use crate::run::{Exchange, Run};
use crate::samples::SampleFile;
use crate::value::plain_text;

const BOUNDARY: &str = "antigen-form-boundary";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*');

#[derive(Clone, Default)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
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
            path = path.replace(
                &format!("{{{name}}}"),
                &encode_as(call.path.iter().find(|(it, _)| it == name)?, &plain_text(value)),
            );
        }
        exchange.address.clone_from(&path);
        let mut request =
            Self { method: operation.method.clone(), url: format!("{base_url}{path}"), ..Self::default() };
        for parameter in &call.query {
            let text = plain_text(&run.evaluate(&parameter.1)?);
            request.add_encoded_query(&encode(&parameter.0), &encode_as(parameter, &text));
            exchange.query[&parameter.0] = text.into();
        }
        for (name, value) in &call.headers {
            request.add_header(name, plain_text(&run.evaluate(value)?));
        }
        for (name, value) in &call.cookies {
            request.add_header("Cookie", format!("{name}={}", plain_text(&run.evaluate(value)?)));
        }
        if let Some(body) = &call.body {
            exchange.sent = run.evaluate(body)?;
            match &operation.body {
                Some(body) if body.media_type.starts_with("multipart") && exchange.sent.is_object() => {
                    request.set_parts(body, &exchange.sent);
                }
                body => request.set_body(body.as_ref().map_or("application/json", |it| &it.media_type), &exchange.sent),
            }
            let is_patch = operation.body.iter().any(|body| patch::is_json_patch(&body.media_type));
            if let Some(fields) = patch::fields(&exchange.sent).filter(|_| is_patch) {
                exchange.sent = fields;
            }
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

    /// As the generated `withAlteredToken`. The very end of a signature may have bits that mean nothing.
    pub fn alter_header(&mut self, name: &str) {
        for (_, value) in self.headers.iter_mut().filter(|(known, _)| known.eq_ignore_ascii_case(name)) {
            let mut letters: Vec<char> = value.chars().collect();
            let location = letters.len().saturating_sub(4);
            letters.iter_mut().skip(location).take(1).for_each(|it| *it = if *it == '0' { '1' } else { '0' });
            *value = letters.into_iter().collect();
        }
    }

    pub fn add_query(&mut self, name: &str, value: &str) {
        self.add_encoded_query(&encode(name), &encode(value));
    }

    fn add_encoded_query(&mut self, name: &str, value: &str) {
        self.url += &format!("{}{name}={value}", if self.url.contains('?') { '&' } else { '?' });
    }

    pub fn set_body(&mut self, media_type: &str, value: &Value) {
        let content = match value {
            _ if is_json(media_type) => value.to_string().into_bytes(),
            Value::Object(_) if is_xml(media_type) => xml::write(value).into_bytes(),
            Value::Object(members) => {
                let fields = members.iter().flat_map(|(name, value)| repeated(value).iter().map(move |it| (name, it)));
                let pairs = fields.map(|(name, value)| format!("{}={}", encode(name), encode(&plain_text(value))));
                pairs.collect::<Vec<_>>().join("&").into_bytes()
            }
            _ => SampleFile::of_value(value).map_or_else(|| plain_text(value).into_bytes(), SampleFile::bytes),
        };
        let media_type = SampleFile::of_value(value).map_or(media_type, |file| file.labelled(media_type));
        self.add_header("Content-Type", media_type.to_owned());
        self.body = Some(content);
    }

    /// An object goes as JSON, and so does what the spec says should.
    fn set_parts(&mut self, body: &Body, form: &Value) {
        let mut content = Vec::new();
        for (name, whole) in form.as_object().into_iter().flatten() {
            let is_stated_json = body.part_type(name).is_some_and(is_json);
            for value in if is_stated_json { std::slice::from_ref(whole) } else { repeated(whole) } {
                let (heading, bytes) = match SampleFile::of_value(value) {
                    Some(file) => {
                        (format!("; filename={:?}\r\nContent-Type: {}", file.name(), file.media_type), file.bytes())
                    }
                    None if is_stated_json || value.is_object() => {
                        ("\r\nContent-Type: application/json".to_owned(), value.to_string().into_bytes())
                    }
                    None => (String::new(), plain_text(value).into_bytes()),
                };
                let head = format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name={name:?}{heading}\r\n\r\n");
                content.extend([head.as_bytes(), &bytes, b"\r\n"].concat());
            }
        }
        self.add_header("Content-Type", format!("multipart/form-data; boundary={BOUNDARY}"));
        self.body = Some([content, format!("--{BOUNDARY}--\r\n").into_bytes()].concat());
    }

    /// As the rules of ownership read it.
    pub fn described(&self, base_url: &str, body: &Value) -> antigen_ownership::Request {
        let below_base = self.url.strip_prefix(base_url).unwrap_or(&self.url);
        let (path, query) = below_base.split_once('?').unwrap_or((below_base, ""));
        antigen_ownership::Request {
            method: self.method.clone(),
            path: path.to_owned(),
            query: url::form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
            headers: self.headers.clone(),
            body: body.clone(),
        }
    }

    /// A read that the rules of ownership ask for.
    pub fn of_read(base_url: &str, read: &antigen_ownership::Request) -> Self {
        let mut request =
            Self { method: read.method.clone(), url: read.url(base_url), headers: read.headers.clone(), body: None };
        if !read.body.is_null() {
            request.set_body("application/json", &read.body);
        }
        request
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
        // No argument of a command can hold every byte.
        let text =
            self.body.as_deref().map(|body| std::str::from_utf8(body).ok().filter(|it| !it.contains('\0')).ok_or(body));
        let (pipe, body) = match text {
            Some(Ok(text)) => (String::new(), format!(" --data-raw {}", quote(text))),
            Some(Err(bytes)) => {
                (format!("echo {} | base64 -d | ", STANDARD.encode(bytes)), " --data-binary @-".to_owned())
            }
            None => Default::default(),
        };
        let options: String = headers.chain([body]).collect();
        format!("{pipe}curl -X {} \"${}\"{path}{credentials}{options}", self.method, Setting::base_url().variable)
    }
}

/// A list is a field that comes more than once.
fn repeated(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The separators of a list or an object stay as they are.
fn encode_as((_, value): &(String, Expr), text: &str) -> String {
    let is_compound = matches!(value, Expr::Joined(',' | '.', _));
    if is_compound { encode(text).replace("%2C", ",").replace("%3D", "=") } else { encode(text) }
}

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
