//! The words from which tests, set-up steps and variables take their names.

use antigen_openapi::{Operation, parameter_names};

use crate::operation_index::is_named_as_read;
use crate::scenario::Purpose;
use crate::words::{self, among};

const VERBS: &str = "accept acknowledge activate add apply approve archive assign attach authenticate block book calculate \
    cancel capture change check clear close complete compute confirm convert copy count create deactivate decline \
    decrement delete deliver describe disable dismiss download edit empty enable exchange execute expire export fetch \
    filter find finish follow fork generate get grant import increment initialize invite join leave like link list load \
    lock log make mark merge modify move open paginate patch pause pay pin place post publish put query read refresh \
    refund register reject release remove rename render reopen replace report request reset resolve restore resume \
    retrieve retry return revoke run save schedule search send set ship show sign star start stop store submit subscribe \
    sync test transfer trigger unblock unfollow unlink unlock unpin unstar unsubscribe unwatch update upload upsert \
    validate verify view watch withdraw";
const FILLERS: &str = "a an the all your this given specific specified existing single new";
/// A summary is cut at the first of these that comes after its gist.
const JOINTS: &str = "that which if when with and or for from of in on to by using as";
const GIST_WORDS: usize = 4;
const MAX_WORDS: usize = 7;

/// What an operation does, as a command: `create order`.
pub fn command(operation: &Operation) -> String {
    let id = words::split(operation.id.as_deref().unwrap_or_default());
    // Frameworks make up ids from the handler, the path and the method.
    let is_chosen =
        id.len() <= MAX_WORDS - 2 && id.last().is_some_and(|last| !last.eq_ignore_ascii_case(&operation.method));
    let sentence = operation.summary.as_deref().unwrap_or_default().split(['.', ',', '(', ':', ';']).next();
    let mut summary = words::split(sentence.unwrap_or_default());
    summary.retain(|word| !among(word, FILLERS));
    if summary.len() > MAX_WORDS {
        let joint = (GIST_WORDS..=MAX_WORDS).rev().find(|&position| among(&summary[position], JOINTS));
        summary.truncate(joint.unwrap_or(MAX_WORDS));
        while summary.pop_if(|last| among(last, JOINTS)).is_some() {}
    }
    let verb_onwards = id.iter().position(|word| among(word, VERBS)).map(|position| id[position..].to_vec());
    let phrases = [is_chosen.then(|| id.clone()), Some(summary), verb_onwards.filter(|_| is_chosen)];
    phrases
        .into_iter()
        .flatten()
        .find_map(|phrase| as_command(phrase, operation))
        .unwrap_or_else(|| by_method(operation))
}

fn as_command(mut phrase: Vec<String>, operation: &Operation) -> Option<String> {
    let first = phrase.first()?;
    let verb = VERBS.split_whitespace().find(|verb| verb == first || third_person(verb) == *first)?;
    phrase.retain(|word| !among(word, FILLERS));
    if phrase.len() > 3 && phrase.ends_with(&["by".to_owned(), "id".to_owned()]) {
        phrase.truncate(phrase.len() - 2);
    }
    phrase[0] = verb.to_owned();
    if phrase == ["list"] && !words::ends_in_parameter(&operation.path) && collection(operation) != verb {
        phrase.push(collection(operation));
    } else if phrase.len() == 1 {
        phrase.push(words::path_nouns(&operation.path).into_iter().rfind(|noun| noun != verb).unwrap_or_default());
    }
    Some(phrase.join(" "))
}

fn by_method(operation: &Operation) -> String {
    let mut nouns = words::path_nouns(&operation.path);
    let last = nouns.pop().unwrap_or_else(|| "root".to_owned());
    let verb = match operation.usual_method.as_str() {
        "POST" if among(&last, VERBS) && !nouns.is_empty() => return format!("{last} {}", nouns[nouns.len() - 1]),
        "POST" if !is_named_as_read(operation) && words::singular(&collection(operation)) == collection(operation) => {
            "post"
        }
        "POST" if !is_named_as_read(operation) => "create",
        "PUT" => "replace",
        "PATCH" => "update",
        "DELETE" => "delete",
        "HEAD" | "OPTIONS" => "check",
        _ => "get",
    };
    format!(
        "{verb} {}",
        if words::ends_in_parameter(&operation.path) || verb == "create" { last } else { collection(operation) }
    )
}

/// What sets an operation apart from others of the same command, the shortest first.
pub fn distinctions(operation: &Operation) -> Vec<String> {
    let (nouns, said) = (words::path_nouns(&operation.path), command(operation));
    let parents = nouns.iter().rev().filter(|noun| !said.contains(noun.as_str())).map(|noun| format!("of {noun}"));
    let key = parameter_names(&operation.path).last().map(|name| format!("by {name}"));
    let method = format!("with {}", operation.method.to_lowercase());
    // A PATCH mostly shares its name with the PUT of the same path.
    let of_patch = (operation.usual_method == "PATCH").then(|| method.clone());
    [String::new()].into_iter().chain(of_patch).chain(parents.take(1)).chain(key).chain([method]).collect()
}

/// The behaviour that a test shows: `creates order`, `refuses to create order without items`.
pub fn behaviour(command: &str, purpose: &Purpose) -> String {
    let (verb, rest) = command.split_once(' ').unwrap_or((command, ""));
    let listed = listed(command);
    match purpose {
        Purpose::Succeeds => format!("{} {rest}", third_person(verb)),
        Purpose::WithAllFields => format!("{} {rest} with all fields", third_person(verb)),
        Purpose::Rejects(invalid_input) => format!("refuses to {command} {}", invalid_input.wording),
        Purpose::UnknownId => format!("cannot {verb} unknown {rest}"),
        Purpose::UnknownReference(name) => format!("refuses to {command} with unknown {name}"),
        Purpose::AsVariant(name) => format!("{} {rest} as {name}", third_person(verb)),
        Purpose::NoCredentials => format!("refuses to {command} without credentials"),
        Purpose::Conflicts => format!("refuses to {command} twice"),
        Purpose::AtLimits { is_upper } => {
            format!("{} {rest} at {} limits", third_person(verb), if *is_upper { "upper" } else { "lower" })
        }
        Purpose::Filters { parameter, .. } => format!("filters {listed} by {parameter}"),
        Purpose::Pages => format!("pages through {listed}"),
        Purpose::WrongPassword => format!("refuses to {command} with wrong password"),
        Purpose::Isolates => format!("another user cannot {command}"),
        Purpose::Removes => format!("{command} removes it"),
        Purpose::KeepsWrite { .. } => format!("{command} shows what was sent"),
        Purpose::CountsAllPages => format!("{command} counts all pages"),
        Purpose::KeepsSchema => format!("{command} keeps to its schema"),
        Purpose::KeepsStatus => format!("{command} gives documented status"),
        Purpose::DoesNotCrash => format!("{command} does not crash"),
    }
}

/// What a command is about: `orders` for `search for orders`.
pub fn listed(command: &str) -> &str {
    let rest = command.split_once(' ').map_or("", |(_, rest)| rest);
    rest.split_once(' ').filter(|(first, _)| among(first, JOINTS)).map_or(rest, |(_, things)| things)
}

/// `shipping order` for `ship order`.
pub fn as_gerund(command: &str) -> String {
    let (verb, rest) = command.split_once(' ').unwrap_or((command, ""));
    let doubles = among(verb, "get put set run ship stop pin unpin star unstar log reset submit transfer");
    let stem = match verb.strip_suffix('e') {
        _ if doubles => format!("{verb}{}", &verb[verb.len() - 1..]),
        stem => stem.unwrap_or(verb).to_owned(),
    };
    format!("{stem}ing {rest}")
}

fn third_person(verb: &str) -> String {
    match verb.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "sh", "ch", "x"].iter().any(|ending| verb.ends_with(ending)) => format!("{verb}es"),
        _ => format!("{verb}s"),
    }
}

/// The last literal segment of the path, as it is written.
pub fn collection(operation: &Operation) -> String {
    let literal = words::segments(&operation.path).into_iter().rfind(|segment| !segment.contains('{'));
    literal.filter(|segment| !words::split(segment).is_empty()).unwrap_or("root").to_owned()
}

/// The thing that an operation is about, passing over a verb at the end of its path.
pub fn thing(operation: &Operation) -> String {
    let segments = words::segments(&operation.path).into_iter().filter(|segment| !segment.contains('{'));
    let mut nouns = segments.filter(|segment| !among(segment, VERBS)).map(words::noun);
    nouns.rfind(|noun| !noun.is_empty()).unwrap_or_else(|| "reply".to_owned())
}
