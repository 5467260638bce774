//! A small API in which each behaviour fault can be switched on as a real bug.

use std::collections::HashMap;

use serde_json::{Value, json};

pub const SPEC: &str = "openapi: 3.0.3
security: [{token: []}]
paths:
  /shelves:
    post: {responses: {201: {description: Made}}}
  /shelves/{shelf}/books:
    get:
      parameters:
        - {name: genre, in: query}
        - {name: sort, in: query, schema: {enum: [title]}}
        - {name: limit, in: query}
        - {name: offset, in: query}
      responses:
        200: {content: {application/json: {schema: {properties: {items: {type: array}, total: {type: integer}}}}}}
    post:
      requestBody: {$ref: '#/components/requestBodies/Book'}
      responses: {201: {headers: {Location: {}}}, 409: {description: It is on the shelf}}
    delete: {responses: {204: {description: All are gone}}}
  /shelves/{shelf}/books/{id}:
    get: {responses: {200: {description: A book}, 403: {description: Not yours}, 404: {description: Unknown}}}
    patch: {requestBody: {$ref: '#/components/requestBodies/Book'}, responses: {200: {description: Changed}}}
    delete: {responses: {204: {description: Gone}}}
  /shelves/{shelf}/books/{id}/lend:
    post: {responses: {200: {description: Lent}, 409: {description: It is out}}}
components:
  securitySchemes: {token: {type: apiKey, in: query, name: api_key}}
  requestBodies:
    Book:
      content:
        application/json:
          schema: {required: [title], properties: {title: {type: string, maxLength: 9}, genre: {default: none}}}
";

pub const BUGS: [&str; 24] = [
    "GET /books genre ignored_parameter",
    "GET /books sort ignored_parameter",
    "GET /books limit ignored_parameter",
    "GET /books offset ignored_parameter",
    "GET /books sort=title wrong_order",
    "GET /books total wrong_count",
    "GET /books offset wrong_count",
    "GET /books limit wrong_count",
    "GET /books parent wrong_scope",
    "POST /books genre lost_write",
    "POST /books title:maxLength skipped_check",
    "POST /books no_credentials skipped_check",
    "DELETE /books effect lost_write",
    "GET /books/{id} parent wrong_scope",
    "GET /books/{id} owner wrong_scope",
    "PATCH /books/{id} title lost_write",
    "PATCH /books/{id} unsent_fields over_reach",
    "PATCH /books/{id} siblings over_reach",
    "PATCH /books/{id} refused_write skipped_check",
    "DELETE /books/{id} effect lost_write",
    "DELETE /books/{id} siblings over_reach",
    "POST /books/{id}/lend effect lost_write",
    "POST /books/{id}/lend 409 skipped_check",
    "ANY / wrong_credentials skipped_check",
];

#[derive(Default)]
pub struct Shelves {
    pub bug: &'static str,
    /// Each with its shelf and its owner.
    books: Vec<(String, String, Value)>,
    last_id: u64,
}

impl Shelves {
    fn has(&self, bug: &str) -> bool {
        assert!(BUGS.contains(&bug), "{bug}");
        self.bug == bug
    }

    pub fn answer(&mut self, line: &str, sent: &str) -> (u16, Value) {
        let (method, url) = line.split_once(' ').unwrap();
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let mut query: HashMap<&str, &str> = query.split('&').filter_map(|it| it.split_once('=')).collect();
        let (path, sent): (Vec<&str>, Value) =
            (path.split('/').skip(2).collect(), serde_json::from_str(sent).unwrap_or_default());
        let user = query.remove("api_key").unwrap_or_default();
        let is_let_in = match user {
            "" => (method, path.len()) == ("POST", 2) && self.has("POST /books no_credentials skipped_check"),
            _ => ["ann", "bob"].contains(&user) || self.has("ANY / wrong_credentials skipped_check"),
        };
        self.last_id += 1;
        match (method, &path[..]) {
            _ if !is_let_in => (401, json!({})),
            (_, []) => (201, json!({"id": self.last_id})),
            ("GET", [shelf, _]) => self.list(shelf, query),
            ("DELETE", [shelf, _]) => {
                let is_lost = self.has("DELETE /books effect lost_write");
                self.books.retain(|it| it.0 != *shelf || is_lost);
                (204, Value::Null)
            }
            (_, [shelf, _]) => self.add(shelf, user, &sent),
            (_, [shelf, _, id, ..]) => {
                let ignores_shelf = method == "GET" && self.has("GET /books/{id} parent wrong_scope");
                let is_it = |(own, _, book): &(String, String, Value)| {
                    book["id"] == id.parse::<u64>().unwrap() && (own == shelf || ignores_shelf)
                };
                match self.books.iter().position(is_it) {
                    None => (404, json!({})),
                    Some(at) if self.books[at].1 != user && !self.has("GET /books/{id} owner wrong_scope") => {
                        (403, json!({}))
                    }
                    Some(at) => self.act(method, at, &sent),
                }
            }
            _ => unreachable!(),
        }
    }

    fn add(&mut self, shelf: &str, user: &str, sent: &Value) -> (u16, Value) {
        if is_too_long(sent) && !self.has("POST /books title:maxLength skipped_check") {
            return (400, json!({}));
        }
        if self.books.iter().any(|(own, _, book)| own == shelf && book["title"] == sent["title"]) {
            return (409, json!({}));
        }
        let book = changed(&json!({"id": self.last_id, "genre": "none", "lent": false}), sent);
        let lost = if self.has("POST /books genre lost_write") { json!({"genre": "none"}) } else { json!({}) };
        self.books.push((shelf.to_owned(), user.to_owned(), changed(&book, &lost)));
        (201, book)
    }

    fn act(&mut self, method: &str, at: usize, sent: &Value) -> (u16, Value) {
        let (shelf, _, old) = self.books[at].clone();
        match method {
            "GET" => return (200, old),
            "DELETE" if self.has("DELETE /books/{id} siblings over_reach") => self.books.retain(|it| it.0 != shelf),
            "DELETE" if self.has("DELETE /books/{id} effect lost_write") => {}
            "DELETE" => drop(self.books.remove(at)),
            "POST" if old["lent"] == true && !self.has("POST /books/{id}/lend 409 skipped_check") => {
                return (409, json!({}));
            }
            "POST" => {
                self.books[at].2["lent"] = (!self.has("POST /books/{id}/lend effect lost_write")).into();
                return (200, changed(&old, &json!({"lent": true})));
            }
            _ => return self.update(at, sent),
        }
        (204, Value::Null)
    }

    fn update(&mut self, at: usize, sent: &Value) -> (u16, Value) {
        let (shelf, _, mut old) = self.books[at].clone();
        if self.has("PATCH /books/{id} unsent_fields over_reach") {
            old["genre"] = "none".into();
        }
        let new = changed(&old, sent);
        if is_too_long(sent) {
            if self.has("PATCH /books/{id} refused_write skipped_check") {
                self.books[at].2 = new;
            }
            return (400, json!({}));
        }
        if self.has("PATCH /books/{id} siblings over_reach") {
            self.books.iter_mut().filter(|it| it.0 == shelf).for_each(|it| it.2 = changed(&it.2, sent));
        }
        let lost =
            if self.has("PATCH /books/{id} title lost_write") { json!({"title": old["title"]}) } else { json!({}) };
        self.books[at].2 = changed(&new, &lost);
        (200, new)
    }

    fn list(&self, shelf: &str, mut query: HashMap<&str, &str>) -> (u16, Value) {
        query.retain(|name, _| !self.has(&format!("GET /books {name} ignored_parameter")));
        let is_listed = |(own, _, book): &&(String, String, Value)| {
            (own == shelf || self.has("GET /books parent wrong_scope"))
                && query.get("genre").is_none_or(|it| book["genre"] == *it)
        };
        let mut all: Vec<&Value> = self.books.iter().filter(is_listed).map(|it| &it.2).collect();
        if query.contains_key("sort") {
            all.sort_by_key(|book| book["title"].to_string());
            if self.has("GET /books sort=title wrong_order") {
                all.reverse();
            }
        }
        let number = |name: &str, usual: usize| {
            let is_off = self.has(&format!("GET /books {name} wrong_count"));
            query.get(name).map_or(usual, |it| it.parse::<usize>().unwrap().saturating_sub(is_off.into()))
        };
        let page: Vec<_> = all.iter().skip(number("offset", 0)).take(number("limit", 99)).collect();
        (
            200,
            json!({"items": page, "total": if self.has("GET /books total wrong_count") { page.len() } else { all.len() }}),
        )
    }
}

fn is_too_long(sent: &Value) -> bool {
    sent["title"].as_str().is_some_and(|title| title.len() > 9)
}

fn changed(book: &Value, changes: &Value) -> Value {
    book.as_object().into_iter().chain(changes.as_object()).flat_map(|it| it.clone()).collect()
}
