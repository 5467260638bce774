//! The English in a spec: what its paths, keys and summaries say that a thing is or does.

use crate::Operation;

/// Splits at punctuation and changes of case, and lowers: `silenceID` gives `silence`, `id`.
pub fn split(text: &str) -> Vec<String> {
    let letters: Vec<char> = text.chars().filter(|letter| *letter != '\'').collect();
    let mut words = vec![String::new()];
    for (index, &letter) in letters.iter().enumerate() {
        let before = if index == 0 { ' ' } else { letters[index - 1] };
        let is_plural_acronym = letters.get(index + 1) == Some(&'s') && index + 2 == letters.len();
        let ends_acronym = letters.get(index + 1).is_some_and(char::is_ascii_lowercase) && !is_plural_acronym;
        let starts_word = letter.is_ascii_uppercase() && (!before.is_ascii_uppercase() || ends_acronym);
        if starts_word || !letter.is_ascii_alphanumeric() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_ascii_alphanumeric()) {
            word.push(letter.to_ascii_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// One spelling for `user_id`, `userId` and `UserID`.
pub fn squash(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// Whether `word` is in `list`, whose words are separated by spaces.
pub fn among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

pub fn mentions(text: &str, list: &str) -> bool {
    split(text).iter().any(|word| among(word, list))
}

pub fn ends_in(text: &str, list: &str) -> bool {
    split(text).last().is_some_and(|word| among(word, list))
}

/// By their endings. Libraries for this also make `datum` of `data`, and `hierarchie` of `hierarchies`.
const IRREGULAR_PLURALS: [(&str, &str); 24] = [
    ("children", "child"),
    ("people", "person"),
    ("women", "woman"),
    ("smen", "sman"),
    ("mice", "mouse"),
    ("teeth", "tooth"),
    ("feet", "foot"),
    ("indices", "index"),
    ("vertices", "vertex"),
    ("matrices", "matrix"),
    ("pendices", "pendix"),
    ("criteria", "criterion"),
    ("phenomena", "phenomenon"),
    ("curricula", "curriculum"),
    ("corpora", "corpus"),
    ("schemata", "schema"),
    ("alumni", "alumnus"),
    ("lyses", "lysis"),
    ("theses", "thesis"),
    ("gnoses", "gnosis"),
    ("quizzes", "quiz"),
    ("knives", "knife"),
    ("heroes", "hero"),
    ("atoes", "ato"),
];

pub fn singular(word: &str) -> String {
    let irregular = |(plural, one): &(&str, &str)| Some(format!("{}{one}", word.strip_suffix(plural)?));
    if let Some(one) = IRREGULAR_PLURALS.iter().find_map(irregular) {
        return one;
    }
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match word.strip_suffix('s') {
        _ if word.len() < 3 || ends(&["ss", "us", "sis", "series", "news", "alias"]) => word.to_owned(),
        Some(stem) if ends(&["movies", "cookies", "caches", "calories", "abuses", "valves", "solves", "volves"]) => {
            stem.to_owned()
        }
        _ if ends(&["lves"]) => format!("{}f", &word[..word.len() - 3]),
        _ if ends(&["ies"]) => format!("{}y", &word[..word.len() - 3]),
        _ if ends(&["sses", "xes", "ches", "shes", "tuses", "buses", "puses", "ruses", "nuses", "aliases"]) => {
            word[..word.len() - 2].to_owned()
        }
        stem => stem.unwrap_or(word).to_owned(),
    }
}

/// The thing that `text` names, as words joined by spaces: `flow_runs` gives `flow run`.
pub fn noun(text: &str) -> String {
    let mut words = split(text);
    words.retain(|word| !among(word, "create add new"));
    if let Some(last) = words.last_mut() {
        *last = singular(last);
    }
    words.join(" ")
}

/// `productId` and `productNameOrId` refer to a product.
pub fn referred_noun(key: &str) -> Option<String> {
    let words = split(key);
    let (last, stem) = words.split(|word| word == "or").next()?.split_last()?;
    let refers = among(last, "id ids pk uuid slug key name code number sku") && !stem.is_empty();
    refers.then(|| noun(&stem.join(" ")))
}

/// In a template, a key in parentheses counts as a segment of its own: `/Orders({id})` is like `/orders/{id}`.
pub fn segments(path: &str) -> Vec<&str> {
    between_slashes(path).flat_map(|segment| apart_from_key(segment, has_key(segment))).collect()
}

/// What a request's path has for each segment of its template. It may begin with a base path.
pub fn segments_like<'a>(template: &str, path: &'a str) -> Option<Vec<&'a str>> {
    let (template, given) = (Vec::from_iter(between_slashes(template)), Vec::from_iter(between_slashes(path)));
    let own = given.get(given.len().checked_sub(template.len())?..)?;
    Some(own.iter().zip(template).flat_map(|(segment, like)| apart_from_key(segment, has_key(like))).collect())
}

fn between_slashes(path: &str) -> impl Iterator<Item = &str> {
    path.split(['?', '#']).next().unwrap_or(path).split('/').filter(|segment| !segment.is_empty())
}

fn has_key(segment: &str) -> bool {
    segment.split_once('(').is_some_and(|(name, key)| !name.is_empty() && !name.contains('{') && key.contains('{'))
}

fn apart_from_key(segment: &str, has_key: bool) -> impl Iterator<Item = &str> {
    let (name, key) = segment.split_at(segment.find('(').filter(|_| has_key).unwrap_or(segment.len()));
    [name, key].into_iter().take(1 + usize::from(has_key))
}

/// The nouns of a path's literal segments, in order.
pub fn path_nouns(path: &str) -> Vec<String> {
    let literals = segments(path).into_iter().filter(|segment| !segment.contains('{'));
    literals.map(noun).filter(|noun| !noun.is_empty()).collect()
}

/// What an operation is about.
pub fn subject(operation: &Operation) -> String {
    path_nouns(&operation.path).pop().unwrap_or_else(|| "root".to_owned())
}

/// The group that an operation's tests belong to: its first tag, or else the first thing that its path names.
pub fn resource(operation: &Operation) -> String {
    let is_version = |word: &str| word.trim_start_matches('v').starts_with(|letter: char| letter.is_ascii_digit());
    let trim = |name: &str| {
        let mut words = split(name);
        words.retain(|word| !among(word, "api rest controller endpoint endpoints default") && !is_version(word));
        noun(&words.join(" "))
    };
    let mut names = operation.tags.iter().take(1).cloned().chain(path_nouns(&operation.path)).map(|name| trim(&name));
    names.find(|name| !name.is_empty()).unwrap_or_else(|| "root".to_owned())
}

/// A path with the names of its parameters left out, so that `/a/{id}` and `/a/{aId}` compare equal.
pub fn outline(path: &str) -> Vec<&str> {
    segments(path).into_iter().map(|segment| if segment.contains('{') { "{}" } else { segment }).collect()
}

pub fn ends_in_parameter(path: &str) -> bool {
    outline(path).last() == Some(&"{}")
}

/// The kind and the id in a field that holds a thing's address: `order` and `7` for `"self": "/orders/7"`.
pub fn id_in_address(key: &str, text: &str) -> Option<(String, String)> {
    let (collection, id) = text.trim_end_matches('/').rsplit_once('/')?;
    let is_plain = !id.is_empty() && id.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
    let is_address = is_plain && !text.contains([' ', '?', '#']) && ends_in(key, "name id self href url uri");
    is_address.then(|| (noun(collection.rsplit('/').next().unwrap_or(collection)), id.to_owned()))
}

pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.bytes().all(|b| b == b'-' || b.is_ascii_hexdigit())
}

pub fn is_hash(text: &str) -> bool {
    text.len() >= 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `parent order` and then `order`.
pub fn endings(noun: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(noun), |rest| Some(rest.split_once(' ')?.1))
}

/// Whether `text` begins with a date.
pub fn is_time(text: &str) -> bool {
    let fits = |(byte, model): (u8, u8)| if model == b'-' { byte == b'-' } else { byte.is_ascii_digit() };
    text.len() >= 10 && text.bytes().zip(*b"0000-00-00").all(fits)
}

/// Whether a key is an id, a time, an email address or a random name, and so no field's name.
pub fn looks_like_data(key: &str) -> bool {
    let is_random =
        |run: &str| run.len() >= 12 || run.len() >= 8 && run.contains(|letter: char| letter.is_ascii_digit());
    let is_number = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_digit());
    let is_address = key
        .split_once('@')
        .is_some_and(|(name, host)| !name.is_empty() && host.contains('.') && !host.starts_with("odata"));
    is_number || is_address || is_time(key) || key.split(|letter: char| !letter.is_ascii_hexdigit()).any(is_random)
}

const MAX_NAME_WORDS: usize = 16;

pub fn pascal_case(text: &str) -> String {
    let capitalise = |word: String| word[..1].to_uppercase() + &word[1..];
    split(text).into_iter().take(MAX_NAME_WORDS).map(capitalise).collect()
}

pub fn camel_case(text: &str) -> String {
    let name = pascal_case(text);
    match name.chars().next() {
        Some(first) if first.is_ascii_alphabetic() => name[..1].to_lowercase() + &name[1..],
        _ => format!("the{name}"),
    }
}

/// What the name of the class with an operation's tests begins with: `User`.
pub fn resource_name(operation: &Operation) -> String {
    pascal_case(&camel_case(&resource(operation)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_naming_style_splits_the_same() {
        for text in ["httpUrlIds", "HTTPUrlIDs", "http_url_ids", "__http-url.ids__"] {
            assert_eq!(split(text), ["http", "url", "ids"], "{text}");
        }
    }

    #[test]
    fn a_key_in_parentheses_is_a_segment_only_where_the_template_has_one() {
        assert_eq!(outline("/Orders({id})/Lines('{no}')"), ["Orders", "{}", "Lines", "{}"]);
        let given = segments_like("/Orders({id})/files/{name}", "/v4/Orders(7)/files/plan(1)").unwrap();
        assert_eq!(given, ["Orders", "(7)", "files", "plan(1)"]);
    }

    #[test]
    fn a_collection_is_named_by_its_singular() {
        let nouns = ["flow_runs", "categories", "addresses", "status", "branches", "createPet"].map(noun);
        assert_eq!(nouns, ["flow run", "category", "address", "status", "branch", "pet"]);
        let irregular = ["grandchildren", "salesPeople", "indices", "analyses", "shelves", "valves", "campuses"];
        let singulars = ["grandchild", "sales person", "index", "analysis", "shelf", "valve", "campus"];
        assert_eq!(irregular.map(noun), singulars);
        let alike = ["wolves", "calves", "solves", "buses", "abuses"];
        assert_eq!(alike.map(noun), ["wolf", "calf", "solve", "bus", "abuse"]);
    }
}
