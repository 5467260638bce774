//! Reads a server's refusal: which field it is about, and what it asks for.

use std::sync::LazyLock;

use antigen_base::pattern;
use antigen_ownership::is_identity;
use regex::{Captures, Regex};

use super::error_text::wording;
use super::{pattern, scalars};
use crate::call::{Alphabet, Expr, MIN_RANDOM, Unique};
use crate::pool::singular_words;
use crate::run::Exchange;
use crate::value::leaves;
use crate::words;

const MAX_BYTES: usize = 4000;
const MAX_LENGTH: usize = 2000;

type Reading = fn(&Captures<'_>) -> Option<Expr>;

/// What a message may say, and the value that meets it. The first that fits counts.
const DEMANDS: [(&str, Reading); 17] = [
    (r"(?:not|n't|cannot) be (?:in the )?future|(?:must|should|to) be (?:in the )?past|be a past", |_| {
        Some(Expr::HoursFromNow(-48))
    }),
    (r"(?:not|n't|cannot) be (?:in the )?past|(?:must|should|to) be (?:in the )?future|be a future", |_| {
        Some(Expr::HoursFromNow(72))
    }),
    (
        r#"(?:one of|allowed values|valid values|should be '|must be '| as ')(?: the following| values| are)*[\s:\[('"`{]*([\w.+-]*\w)"#,
        |it| Some(Expr::text(&it[1])),
    ),
    (r"(\^\S+\$)", |it| pattern::candidates(&it[1], true).into_iter().next()),
    (r#"\b(?:start|begin)s? with[\s:'"`]+([\w.:/+#-]+)"#, |it| Some(Expr::Unique(Unique::new(&it[1], "")))),
    (r"\by{4}-m{2}-d{2}(?:[^T\w]|$)", |_| scalars::by_format("date", "")),
    (r"(?:^|[^T\w])h{2}:[hm]{2}(:ss)?", |it| Some(Expr::text(if it.get(1).is_some() { "12:30:00" } else { "12:30" }))),
    (r#"\bends? with[\s:'"`]+([\w.@/-]*\w)"#, |it| Some(Expr::Unique(Unique::new("a", &it[1])))),
    (r"(\d+) digits", |it| Some(Expr::Unique(Unique { alphabet: Alphabet::Digits, ..Unique::of_length(length(it)?) }))),
    (r"(?:shorter|less|fewer) than (\d+) char", |it| {
        Some(Expr::Unique(Unique::of_length(length(it)?.checked_sub(1)?)))
    }),
    (r"(\d+) char", |it| Some(Expr::Unique(Unique::of_length(length(it)?)))),
    (r"(?:between|at least|at most|or equal to|>=|<=|minimum|maximum|multiple of)(?: of| is)?:? (-?\d+)", |it| {
        number(it, 0)
    }),
    (r"(?:greater than|more than|above|>) (-?\d+)", |it| number(it, 1)),
    (r"(?:less than|below|<) (-?\d+)", |it| number(it, -1)),
    (r"\b(ssh|key format)\b", |_| Some(scalars::ssh_key())),
    (r"\b(integer|a number)\b", |_| Some(Expr::Literal(2.into()))),
    (r"\bboolean\b", |_| Some(Expr::Literal(true.into()))),
];

/// One line for each thing that the server objects to.
pub struct ValidationError(String);

impl ValidationError {
    pub fn of(refusal: &Exchange) -> Self {
        let text = refusal.reply.as_ref().map_or_else(|| refusal.text.clone(), |it| wording(it, &refusal.sent));
        // After its first line, a crash has a stack or a query, which names fields that are not at fault.
        let is_crash = refusal.status >= 500 && refusal.reply.is_some();
        let first = text.lines().find(|line| line.split_whitespace().count() > 2).filter(|_| is_crash);
        let text = first.unwrap_or(&text);
        // An error may come as the text of an object, with the request in it.
        let text = pattern!(r#"'input': .*|'type': '\w+'|'(?:loc|msg)':"#).replace_all(text, "");
        // In print, Pydantic has each field on a line of its own, and the request after the message.
        let text = pattern!(r"(?m)^([\w.]+)\n +(.*?)(?: [\[(]type=.*)?$").replace_all(&text, "$1: $2");
        // The package of an exception's class is named after things that are not at fault.
        let text = antigen_base::text::exception_name().replace_all(&text, "");
        Self(text[..text.floor_char_boundary(MAX_BYTES)].replace("; ", "\n").replace(". \"", ".\n\""))
    }

    /// What stays the same when only the values of the request differ.
    pub fn gist(refusal: &Exchange) -> (u16, String) {
        let sent = [&refusal.sent, &refusal.path, &refusal.query].into_iter().flat_map(|it| leaves(it, usize::MAX));
        let sent = sent.filter_map(|(_, value)| value.as_str());
        let unquoted = |text: String, value: &str| {
            let text = text.replace(&format!("\"{value}\""), "").replace(&format!("'{value}'"), "");
            let text = text.replace(&format!("`{value}`"), "");
            if value.len() >= MIN_RANDOM { text.replace(value, "") } else { text }
        };
        let text = sent.fold(Self::of(refusal).0, unquoted);
        (refusal.status, pattern!(r"[\w-]*\d[\w-]*|\W").replace_all(&text, "").into_owned())
    }

    /// Whether it has one of the telling words of `key`, as "dynamic pipelines" has of `isDynamic`.
    pub fn touches(&self, key: &str) -> bool {
        let said = singular_words(&self.0);
        // "Dynamically" has the word of `isDynamic`, and "configuration" that of `config`.
        let is_said = |word: &String| said.iter().any(|it| it == word || word.len() > 4 && it.starts_with(word));
        singular_words(key).iter().any(|word| word.len() > 3 && is_said(word))
    }

    /// Whether it has the last word of a kind of thing, in the singular or the plural.
    pub fn speaks_of(&self, kind: &str) -> bool {
        singular_words(kind).last().is_some_and(|word| singular_words(&self.0).contains(word))
    }

    /// The line that speaks of `key` or quotes its value, or else all of it.
    pub fn about(&self, key: &str, value: &str) -> &str {
        let is_about = |line: &&str| names(line, key) || is_quoted(line, value);
        self.0.lines().find(is_about).unwrap_or(&self.0)
    }

    /// The words that it sets off with quotes or brackets, any of which may be a field that it wants.
    pub fn marked_names(&self) -> Vec<&str> {
        let marked = pattern!(r#"["'`\[]([A-Za-z_][\w-]*(?:, ?[A-Za-z_][\w-]*)*)["'`\]]\B"#).captures_iter(&self.0);
        let names = marked.flat_map(|found| found.extract::<1>().1[0].split(',')).map(str::trim);
        names.filter(|name| is_field_name(name) && !words::looks_like_data(name)).collect()
    }

    /// Each field that it names together with the object that holds it, as in `meta.label`.
    pub fn dotted_names(&self) -> Vec<(&str, &str)> {
        let names = pattern!(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+").find_iter(&self.0);
        let pairs = names.filter_map(|name| name.as_str().rsplit_once('.'));
        pairs.map(|(holders, name)| (holders.rsplit('.').next().unwrap_or(holders), name)).collect()
    }

    /// The texts that it lists or quotes in the line about `key`, any of which may be what it wants.
    pub fn quoted_values(&self, key: &str) -> Vec<Expr> {
        let line = self.0.lines().find(|line| names(line, key)).unwrap_or_default();
        let quoted = scalars::quoted_words(line);
        let is_value = |text: &String| !names(text, key) && text != "body" && !words::looks_like_data(text);
        scalars::listed_values(line).into_iter().chain(quoted.filter(is_value).map(|text| Expr::text(&text))).collect()
    }

    /// Whether it says that what `key` refers to is not there.
    pub fn misses_thing(&self, key: &str) -> bool {
        pattern!(r"(?i)\bexist|not found|unknown|no such|invalid (?:pk|id)|foreign key").is_match(self.about(key, ""))
    }

    /// Whether it says that `key` must not be sent at all.
    pub fn forbids(&self, key: &str) -> bool {
        let forbidding = pattern!(concat!(
            r"(?i)read.?only|(?:can|must|may|should)(?: ?not|n?'t) (?:be )?(?:set|specif|suppl|provid)|must be (?:null|empty|absent)",
            r"|should not exist|by the server|(?:unknown|unrecogni[sz]ed|unexpected) (?:field|property)"
        ));
        self.0.lines().any(|line| names(line, key) && forbidding.is_match(line)) && self.missing().is_empty()
    }

    pub fn quotes(&self, value: &str) -> bool {
        is_quoted(&self.0, value)
    }

    pub fn names(&self, key: &str) -> bool {
        names(&self.0, key)
    }

    /// Whether it has all of what an id refers to, as "invalid source account" has of `sourceAccountId`.
    pub fn names_thing_of(&self, key: &str) -> bool {
        words::ends_in(key, "id") && words::referred_noun(key).is_some_and(|thing| self.names(&thing))
    }

    /// The value that it asks for under `key`.
    pub fn demand(&self, key: &str) -> Option<Expr> {
        let line = self.about(key, "");
        static PATTERNS: LazyLock<Vec<Regex>> =
            LazyLock::new(|| DEMANDS.iter().flat_map(|(pattern, _)| Regex::new(&format!("(?i){pattern}"))).collect());
        let demanded = PATTERNS.iter().zip(DEMANDS).find_map(|(pattern, (_, read))| read(&pattern.captures(line)?));
        let demanded = demanded.or_else(|| scalars::listed_values(line).into_iter().next());
        let demanded = demanded.or_else(|| scalars::by_format(scalars::format_named_in(line, key)?, ""));
        // What the key itself speaks of has been tried already, unless it got a unique name, as `countryCode` does.
        let is_untried = is_identity(key) || scalars::constant_named_in(key).is_none();
        demanded.or_else(|| scalars::constant_named_in(line).filter(|_| is_untried))
    }

    /// Each spelling of the kind of value that it asks for under `key`, such as a duration.
    pub fn spellings(&self, key: &str) -> Vec<Expr> {
        scalars::constants_named_in(self.about(key, "")).collect()
    }

    /// The names that it says are missing, each with its line.
    pub fn missing(&self) -> Vec<(&str, &str)> {
        const NAME: &str = r#"['"`]?([A-Za-z_][\w-]*)['"`]?"#;
        const KIND: &str = "(?:field|property|parameter|param|header|key|attribute|argument)";
        // These words have no subject but the field that stands before them.
        const ABSENT: &str = concat!(
            r"(?:(?:this|the|non zero) )?(?:(?:field|value) )?(?:is )?",
            r"(?:required|missing|(?:\w+ ?not|\w+'t) be (?:null|empty|blank)|missing (?:data for|required \w+ in) .*)"
        );
        let patterns = [
            pattern!(r"(?i)validation for '(\w+)' failed on the 'required'"),
            pattern!(&format!(r"(?i)(?:missing|required)(?: required| the| query| body| request)* {KIND}s?:? {NAME}")),
            pattern!(&format!(
                r"(?i){NAME}:?(?: this)?(?: query)?(?: {KIND})?(?: is| are)?(?: a)? (?:required|missing|mandatory)"
            )),
            pattern!(&format!(
                r"(?i){NAME}:?(?: {KIND})? (?:(?:must|may|should|can)(?: ?not|n?'t) be (?:null|empty|blank)|must be (?:provided|specified))"
            )),
            pattern!(&format!(r"(?i)\bmissing:? {NAME}(?: {KIND})?[.!]?\s*$")),
            pattern!(&format!(r"(?i)\b(?:requires?|needs?|must (?:have|contain|include)) (?:an?|the) {NAME} {KIND}")),
            pattern!(&format!(r"(?i){NAME}(?: {KIND})?(?: is| was)? not (?:provided|specified|given)")),
            pattern!(&format!(r"(?i)\brequires {KIND} {NAME}")),
            // Some validators say of a missing field only which type it should have.
            pattern!(&format!(r"(?i)^{NAME} must be an? (?:string|object|array|number|integer|boolean|uuid|email)\b")),
            pattern!(&format!(r"(?i)\bno {NAME}(?: {KIND})? (?:provided|specified|given)")),
            pattern!(&format!(r"(?i)(?:must|please) (?:specify|provide)(?: an?| the)? {NAME}[.!]?\s*$")),
            pattern!(r#"(?i)^[^'"`]*['"`]([A-Za-z_][\w-]*)['"`][^'"`]*\b(?:required|missing)\b[^'"`]*$"#),
        ];
        let located = pattern!(&format!(r"(?i)^(?:[\w-]+\.)*{NAME}: (?:expected \w+ )?{ABSENT}\W*$"));
        let in_line = |line| {
            let name = |pattern: &Regex| Some(pattern.captures(line)?.get(1)?.as_str());
            let in_sentence = || patterns.iter().find_map(|it| name(it).filter(|it| is_field_name(it)));
            Some((name(located).or_else(in_sentence)?, line))
        };
        self.0.lines().filter_map(in_line).collect()
    }
}

/// A shorter value may be in the message by chance, unless it stands in quotes.
fn is_quoted(text: &str, value: &str) -> bool {
    let is_in_quotes = || ['\'', '"', '`'].iter().any(|mark| text.contains(&format!("{mark}{value}{mark}")));
    text.contains(value) && (value.len() >= MIN_RANDOM || value.len() > 2 && is_in_quotes())
}

fn is_field_name(word: &str) -> bool {
    !words::among(&word.to_lowercase(), "is was are a the this field body value missing request")
}

fn names(text: &str, key: &str) -> bool {
    let tokens = text.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
    let tokens: Vec<String> = tokens.filter(|token| !token.is_empty()).map(words::squash).collect();
    // A message may say `start time` for `startTime`.
    let (count, key) = (words::split(key).len().max(1), words::squash(key));
    let is_spelled = |said: &[String]| words::singular(&said.concat()) == words::singular(&key);
    // A database calls the column of `project` `project_id`.
    let is_named = tokens.contains(&key) || tokens.contains(&format!("{key}id"));
    !key.is_empty() && (is_named || count > 1 && tokens.windows(count).any(is_spelled))
}

fn length(found: &Captures<'_>) -> Option<usize> {
    found[1].parse().ok().filter(|length| (1..=MAX_LENGTH).contains(length))
}

fn number(found: &Captures<'_>, step: i64) -> Option<Expr> {
    Some(Expr::Literal(found[1].parse::<i64>().ok()?.checked_add(step)?.into()))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::run::Run;

    fn validation_error(reply: Value) -> ValidationError {
        ValidationError::of(&Exchange { reply: Some(reply), ..Exchange::default() })
    }

    #[test]
    fn each_kind_of_demand_gives_a_value_that_meets_it() {
        for (message, met) in [
            ("must be one of [red, green]", "^\"red\"$"),
            ("must match \"^AB-[0-9]{4}$\"", "^\"AB-[0-9]{4}\"$"),
            ("must start with 'sku_'", "^\"sku_"),
            ("must have at least 20 characters", "^\".{20}\"$"),
            ("must be exactly 6 digits", "^\"[0-9]{6}\"$"),
            ("must be between 10 and 20", "^10$"),
            ("must be greater than 100", "^101$"),
            ("must be an absolute path", "^\"/"),
            ("holds no valid JSON", "^\"\\{\\}\"$"),
            ("must have the form HH:MM", "^\"12:30\"$"),
            ("must have the form YYYY-MM-DD", "^\"20..-..-..\"$"),
            ("is no ISO 4217 currency", "^\"USD\"$"),
            ("is not an ISO 8601 time", "^\"20.*Z\"$"),
            ("must be a valid uri", "^\"https://"),
            ("must be a valid email", "@example.com\"$"),
            ("is no IP address", "^\"192.0.2.1\"$"),
            ("must be a fully qualified domain name", ".invalid\"$"),
            ("must be a number", "^2$"),
            ("is no valid uint64", "^\"2\"$"),
        ] {
            let errors = json!({"errors": [{"field": "other", "message": "must be one of no"}, {"field": "x", "message": message}]});
            let value = Run::default().evaluate(&validation_error(errors).demand("x").unwrap()).unwrap().to_string();
            assert!(Regex::new(met).unwrap().is_match(&value), "{value} for {message}");
        }
    }

    #[test]
    fn a_refusal_is_the_same_whatever_short_name_it_repeats() {
        let gist = |name: &str| {
            let reply = Some(json!({"error": format!("No shelf for {name}")}));
            ValidationError::gist(&Exchange { sent: json!({"name": name}), reply, ..Exchange::default() })
        };
        assert_eq!(gist("qwertzui"), gist("asdfghjk"));
    }

    #[test]
    fn a_short_value_counts_as_quoted_only_in_quotes() {
        let error = validation_error(json!({"error": "The domain has a branch 'trunk' already"}));
        assert_eq!(["trunk", "main", "branch"].map(|value| error.quotes(value)), [true, false, false]);
    }

    #[test]
    fn a_field_that_is_missing_is_not_forbidden() {
        let forbids = |message| validation_error(json!({"error": message})).forbids("mark");
        assert_eq!(
            ["mark cannot be set", "mark must be set", "mark must not be null"].map(forbids),
            [true, false, false]
        );
    }

    #[test]
    fn an_apostrophe_ends_no_quoted_name() {
        let error = validation_error(json!({"error": "`Couldn't read it`: give `region` or [zone, rack]"}));
        assert_eq!(error.marked_names(), ["region", "zone", "rack"]);
    }

    #[test]
    fn a_field_that_an_error_points_to_may_have_any_name() {
        assert_eq!(validation_error(json!({"errors": {"value": ["This field is required."]}})).missing()[0].0, "value");
        for name in ["source", "path", "property"] {
            assert_eq!(validation_error(json!({name: ["This field is required."]})).missing()[0].0, name);
        }
    }

    #[test]
    fn a_missing_name_is_found_however_it_is_worded() {
        for reply in [
            json!({"error": "Missing required field: region"}),
            json!({"message": "'region' is a required property"}),
            json!({"detail": [{"loc": ["body", "region"], "msg": "Field required", "type": "missing"}]}),
            json!({"errors": [{"type": "missing", "loc": ["region"], "msg": "Field required"}]}),
            json!({"region": ["is required"]}),
            json!({"message": ["region must be a string"], "error": "Bad Request"}),
            json!(["instance requires property \"region\""]),
            json!({"detail": "Missing region"}),
            json!({"error": "must specify a region"}),
            json!({"message": "No region provided"}),
            json!({"detail": "region not provided"}),
            json!({"invalid": ["region: non zero value required", "size: non zero value required"]}),
            json!({"message": "A store requires a 'region' field"}),
            json!({"errors": [{"field": "region", "message": "must not be blank"}]}),
            json!({"region": ["This field is required."]}),
            json!({"region": ["Missing data for required field."]}),
            json!({"region": ["can't be blank"]}),
            json!({"error": "{'json': {'region': ['Missing data for required field.'], 'size': ['Too big.']}}"}),
            json!({"msg": "1 validation error for Shop\nregion\n  Field required [type=missing, input_value={'a': 1}]"}),
            json!({"reason": "missing required field region"}),
            json!({"message": {"region": "Missing required parameter in the JSON body"}}),
            json!({"message": ["region should not be empty"], "error": "Bad Request"}),
            json!({"errors": [{"code": "required", "detail": "This field is required.", "attr": "region"}]}),
            json!({"errors": [{"detail": "is required", "source": {"pointer": "/data/attributes/region"}}]}),
            json!({"errors": [{"type": "field", "msg": "Cannot be empty", "path": "region", "location": "body"}]}),
            json!({"issues": [{"expected": "string", "path": ["region"], "message": "Required"}]}),
            json!({"violations": [{"message": "This value should not be blank.", "propertyPath": "create.arg0.region"}]}),
            json!({"errors": {"region": ["The region field is required."]}, "title": "Invalid"}),
            json!({"error": "Key: 'Shop.region' Error:Field validation for 'region' failed on the 'required' tag"}),
            json!({"message": "missing field `region` at line 1 column 2"}),
            json!({"message": "notNull Violation: Shop.region cannot be null", "path": "/api/shops"}),
            json!({"className": "com.shop.owner.BadInputException", "message": "region must be specified"}),
            json!({"message": "Validation failed for field \"region\". Value is required."}),
        ] {
            assert_eq!(validation_error(reply.clone()).missing().first().map(|it| it.0), Some("region"), "{reply}");
        }
    }
}
