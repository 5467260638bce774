//! Reads a key under `paths` that is written in the syntax of the server's router, and not in that of OpenAPI.

use antigen_base::pattern;
use regex::Captures;

use crate::words;

/// The template with nothing but a name in each pair of braces, and one segment for each parameter.
///
/// `pattern_of` is `None` for a name that the operation does not declare, and else has its pattern or an empty text.
pub(crate) fn template<'a>(key: &str, pattern_of: impl Fn(&str) -> Option<&'a str>) -> String {
    let in_braces = |found: &Captures<'_>| {
        let inner = &found[1];
        let (name, segments) = match pattern_of(inner) {
            Some(pattern) => (inner, pattern.trim_start_matches('^').trim_end_matches('$').replace("[^/]+", "*")),
            None => {
                let (name, segments) = inner.split_once('=').unwrap_or((inner, ""));
                (name.split(':').next().unwrap_or(name).trim_matches(['?', '*', '+', ' ']), segments.to_owned())
            }
        };
        resource_path(&segments).unwrap_or(format!("{{{name}}}"))
    };
    let path = format!("/{}", key.strip_prefix('/').unwrap_or(key));
    let path = pattern!(r"\{((?:[^{}]|\{[^{}]*\})+)\}").replace_all(&path, in_braces);
    pattern!(r"/:([A-Za-z_]\w*)(?:\?$)?|/<(?:\w+:)?(\w+)>").replace_all(&path, "/{$1$2}").into_owned()
}

/// A gRPC gateway takes a thing's whole name as one parameter: `shelves/*` is `shelves/{shelf}`.
fn resource_path(segments: &str) -> Option<String> {
    let with_name = |found: &Captures<'_>| format!("{}/{{{}}}", &found[1], words::camel_case(&words::noun(&found[1])));
    let is_resource = pattern!(r"^([\w-]+/)*[\w-]+/\*(/[\w-]+(/\*)?)*$").is_match(segments);
    is_resource.then(|| pattern!(r"([\w-]+)/\*").replace_all(segments, with_name).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_routers_parameter_becomes_a_name_in_braces() {
        let keys =
            ["/a/:id", "/a/:id?", "/a/<id>", "/a/<int:id>", "/a/{id?}", "/a/{id:[0-9]{1,3}}", "/a/{*id}", "a/{id+}"];
        for key in keys {
            assert_eq!(template(key, |_| None), "/a/{id}", "{key}");
        }
        assert_eq!(template("/a/:aId/b/:id.json", |_| None), "/a/{aId}/b/{id}.json");
    }

    #[test]
    fn a_resource_name_becomes_its_segments() {
        assert_eq!(template("/v1/{name=shelves/*/books/*}:lend", |_| None), "/v1/shelves/{shelf}/books/{book}:lend");
        assert_eq!(template("/v1/{parent}/books", |_| Some("bookShelves/[^/]+")), "/v1/bookShelves/{bookShelf}/books");
        assert_eq!(template("/v1/{name_1}", |_| Some("^users/[^/]+/settings$")), "/v1/users/{user}/settings");
    }

    #[test]
    fn a_valid_template_stays_as_it_is() {
        for key in ["/", "/a:batch", "/a/{id}:cancel", "/a/{b:c}", "/a/{id}?full=1", "/#Action=List", "/A({id})"] {
            assert_eq!(template(key, |_| Some("[^/]+")), key);
        }
    }
}
