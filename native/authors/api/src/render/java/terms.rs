//! Terms as Java expressions.

use antigen_base::pattern;
use serde_json::Value;

use super::literals::{literal, path, path_of_each, string};
use crate::render::grouped;
use crate::render::layout::Code;
use crate::suite::model::{Content, Edit, Encoding, Request, Sender, Term};
use crate::value::Key;

pub fn quoted(text: &str) -> Code {
    string(text).into()
}

pub fn long_text(text: &str) -> Code {
    /// A class file's constant has at most 65,535 bytes, and a character takes up to six of them.
    const MAX_CONSTANT: usize = 10_000;
    let pieces = Code::pieces_of(text, string);
    if text.len() > MAX_CONSTANT {
        Code::call("String.join", [quoted("")].into_iter().chain(pieces))
    } else {
        Code::sum(pieces)
    }
}

/// Where Java would infer a wrong type for a generic result, as for the items of `List.of`.
pub fn object(term: &Term) -> Code {
    match term {
        Term::Field(holder, keys) | Term::OptionalField(holder, keys) => field(holder, "<Object>", keys),
        Term::Body(..) | Term::Sent(_) => field(term, "<Object>", &[]),
        _ => value(term),
    }
}

pub fn text(term: &Term) -> Code {
    typed(term, "getString")
}

/// `getter` is the method of `JsonPath` that reads the type.
pub fn typed(term: &Term, getter: &str) -> Code {
    match term {
        Term::Field(holder, keys) | Term::OptionalField(holder, keys) => {
            method(&json_path(holder), getter, &path(keys))
        }
        Term::Body(..) | Term::Sent(_) => method(&json_path(term), getter, &path(&[])),
        _ => value(term),
    }
}

pub fn value(term: &Term) -> Code {
    let objects = |terms: &[Term]| terms.iter().map(object).collect::<Vec<_>>();
    match term {
        Term::Literal(Value::String(text)) => long_text(text),
        Term::Literal(value) => literal(value).into(),
        Term::Setting(it) => Code::call("setting", [quoted(&it.property), quoted(&it.variable)]).unbroken(),
        Term::File(file) => format!("SampleFile.SAMPLE_{}", file.extension.to_uppercase()).into(),
        Term::CurrentETag => "CURRENT_ETAG".into(),
        Term::Variable(name) => name.as_str().into(),
        Term::Body(..) | Term::Sent(_) => field(term, "", &[]),
        Term::Text(reply) => format!("{reply}.asString()").into(),
        Term::Header(reply, name) => format!("{reply}.header({})", string(name)).into(),
        Term::PathValue(reply, name) => format!("pathValue({reply}, {})", string(name)).into(),
        Term::PathOf(reply) => format!("pathOf({reply})").into(),
        Term::OptionalField(header, keys) if keys.is_empty() => value(header),
        Term::Field(holder, keys) | Term::OptionalField(holder, keys) => field(holder, "", keys),
        Term::Each(holder, list, keys) => method(&json_path(holder), "getList", &path_of_each(list, keys)),
        Term::Keys(keys) => path(keys).into(),
        Term::Concat(parts) => Code::sum(parts.iter().map(text)),
        Term::AsText(inner) if matches!(**inner, Term::Field(..) | Term::Body(..)) => text(inner),
        Term::AsText(inner) => Code::call("String.valueOf", [value(inner)]),
        Term::AsInteger(inner) => Code::call("Integer.parseInt", [text(inner)]),
        Term::AsNumber(inner) => Code::call("new BigDecimal", [text(inner)]),
        Term::AsJsonText(inner) => json_text(inner),
        Term::Rest(inner, in_upper_case) => {
            let case = if *in_upper_case { ".toUpperCase(Locale.ROOT)" } else { "" };
            format!("{}.substring(1){case}", text(inner).flat()).into()
        }
        Term::Object(members) => {
            members.iter().fold(Code::call("object", []), |code, (key, it)| code.then("with", [quoted(key), value(it)]))
        }
        Term::List(items) => Code::call("List.of", objects(items)),
        Term::Copies(count, item) => Code::call("Collections.nCopies", [count.to_string().into(), object(item)]),
        Term::Joined(separator, items) => {
            Code::call("joined", [quoted(&separator.to_string())].into_iter().chain(objects(items)))
        }
        Term::Changed(body, edits) => edits.iter().fold(value(body), edited),
        Term::Helper("findEntry", arguments) => {
            let list = arguments.first().map(|it| match it {
                Term::Variable(_) | Term::Helper(..) => method(&value(it), "getList", &path(&[])),
                _ => typed(it, "getList"),
            });
            Code::call("findEntry", list.into_iter().chain(arguments.iter().skip(1).map(value)))
        }
        Term::Helper(name, arguments) | Term::Client(name, arguments) => Code::call(name, arguments.iter().map(text)),
        Term::Step(name, arguments) => Code::call(name, arguments.iter().map(value)),
        Term::SharedBody(name, arguments) => Code::call(&body_method(name), arguments.iter().map(value)),
        Term::Request(it) => {
            let (specification, address) = request(it);
            match it.method.as_str() {
                "GET" | "POST" | "PUT" | "PATCH" | "DELETE" | "HEAD" | "OPTIONS" => {
                    specification.then(&it.method.to_lowercase(), address)
                }
                method => specification.then("request", [quoted(method)].into_iter().chain(address)),
            }
        }
        Term::Lambda(parameter, body) => match (parameter, &**body) {
            (None, Term::Step(name, arguments)) if arguments.is_empty() => format!("this::{name}").into(),
            _ => value(body).after(&format!("{} -> ", parameter.as_deref().unwrap_or("()"))),
        },
    }
}

pub fn body_method(name: &str) -> String {
    format!("body{}{}", name[..1].to_uppercase(), &name[1..])
}

pub fn edited(body: Code, (keys, new): &Edit) -> Code {
    let names = keys.iter().map(|key| key.as_name().map_or("0".into(), quoted));
    match (&keys[..], new) {
        ([_], Some(new)) => body.then("with", names.chain([value(new)])),
        (_, Some(new)) => body.then("withNested", [Code::call("List.of", names).unbroken(), value(new)]),
        (_, None) => body.then("without", names),
    }
}

/// The request's specification, and the arguments that name its address.
pub fn request(request: &Request) -> (Code, Vec<Code>) {
    let keeps_commas = |term: &Term| matches!(term, Term::Joined(',' | '.', _));
    // RestAssured would encode these commas, and the signs in a path such as `/jobs/{id}:cancel`.
    let encodes_by_hand = request.path.iter().chain(&request.query).any(|(_, it)| keeps_commas(it))
        || matches!(&request.address, Term::Literal(Value::String(template))
            if pattern!(r"[^\w/.~-]").is_match(&pattern!(r"\{[^{}]*\}").replace_all(template, "")));
    let in_url = |term: &Term| match term {
        _ if !encodes_by_hand => text(term),
        _ => Code::call(if keeps_commas(term) { "encodeList" } else { "encode" }, [text(term)]),
    };
    let mut code = match &request.sender {
        Sender::CurrentUser => Code::call("api", []),
        Sender::Nobody => Code::call("anonymous", []),
        Sender::Other(user) => Code::call("api", [value(user)]),
    };
    if encodes_by_hand {
        code = code.then("urlEncodingEnabled", ["false".into()]);
    }
    for (name, values) in grouped(&request.query) {
        let name = if encodes_by_hand { crate::explore::encode(name) } else { name.to_owned() };
        code = code.then("queryParam", [quoted(&name)].into_iter().chain(values.into_iter().map(in_url)));
    }
    code = request.more_query.iter().fold(code, |code, query| code.then("queryParams", [query.as_str().into()]));
    code = request.headers.iter().fold(code, |code, (name, it)| code.then("header", [quoted(name), text(it)]));
    code = request.content.iter().fold(code, with_content);
    let address =
        if let Term::Literal(path) = &request.address { literal(path).into() } else { text(&request.address) };
    (code, [address].into_iter().chain(request.path.iter().map(|(_, it)| in_url(it))).collect())
}

fn with_content(code: Code, Content { value: body, media_type, encoding }: &Content) -> Code {
    let of_body = |name: &str, arguments: Vec<Code>| match value(body) {
        chain @ Code::Chain(_) => chain.then(name, arguments),
        other => Code::join([other, Code::call(&format!(".{name}"), arguments)]),
    };
    let labelled = |code: Code| code.then("contentType", [quoted(media_type)]);
    let bytes = |text: Code| text.before(".getBytes(UTF_8)");
    match (encoding, body) {
        (Encoding::Json, _) if media_type == "application/json" => code.then("body", [json_text(body)]),
        (Encoding::Json, _) => labelled(code).then("body", [json_text(body)]),
        (Encoding::Form, _) => {
            code.then("contentType", ["ContentType.URLENC".into()]).then("formParams", [of_body("toForm", Vec::new())])
        }
        (Encoding::Multipart(json_parts), _) => {
            of_body("toMultipart", [code].into_iter().chain(json_parts.iter().map(|it| quoted(it))).collect())
        }
        (Encoding::Xml, _) => labelled(code).then("body", [bytes(of_body("toXml", Vec::new()))]),
        (Encoding::Raw, Term::File(_)) => labelled(code).then("body", [of_body("content", Vec::new())]),
        (Encoding::Raw, Term::List(_) | Term::Copies(..)) => labelled(code).then("body", [bytes(json_text(body))]),
        (Encoding::Raw, _) => labelled(code).then("body", [bytes(Code::call("String.valueOf", [text(body)]))]),
    }
}

fn json_text(body: &Term) -> Code {
    match (body, value(body)) {
        (Term::Object(_) | Term::Changed(..), chain @ Code::Chain(_)) => chain.then("toJson", []),
        (Term::Object(_) | Term::SharedBody(..) | Term::Variable(_), code) => code.before(".toJson()"),
        _ => Code::call("JsonOutput.toJson", [object(body)]),
    }
}

pub fn json_path(holder: &Term) -> Code {
    match holder {
        Term::Body(reply, _) => format!("{reply}.jsonPath()").into(),
        Term::Sent(reply) => format!("sent({reply})").into(),
        Term::Changed(body, _) => Code::call("parse", [json_text(body)]),
        _ => value(holder),
    }
}

fn field(holder: &Term, type_argument: &str, keys: &[Key]) -> Code {
    match holder {
        Term::Body(reply, true) => method(&reply.as_str().into(), &format!("{type_argument}path"), &path(keys)),
        _ => method(&json_path(holder), &format!("{type_argument}get"), &path(keys)),
    }
}

fn method(receiver: &Code, name: &str, argument: &str) -> Code {
    format!("{}.{name}({argument})", receiver.flat()).into()
}
