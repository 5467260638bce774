//! What the English in a spec says that an operation does.
//!
//! These lists can never be whole, and no call is sent because of a word alone. A word makes a call count as a change,
//! or tells apart two things that the spec's structure already allows.

use antigen_openapi::words::{self, among, mentions};
use antigen_openapi::{Operation, Spec};

/// Verbs that mean a change wherever in a path they stand.
const DESTROYING: &str = "delete del remove reset clear purge prune flush wipe drop truncate destroy erase revoke cleanup \
    logout logoff signout invalidate regenerate recreate anonymize anonymise deactivate unsubscribe shutdown restart \
    reboot kill terminate rollback reindex rebuild evict nuke";
/// Verbs that are nouns too, and so count only where they stand alone or come first.
const CHANGING: &str = "update set change edit modify replace overwrite rename save enable disable pause resume cancel \
    rotate lock unlock close archive restore migrate reload refresh seed start stop run trigger execute sync send \
    approve reject confirm activate toggle mark empty expire end ban block suspend increment decrement consume pop \
    claim apply publish move merge upgrade install generate renew init initialize";
const READING: &str = "get list return show read fetch find search retrieve check count download export describe view \
    display look lookup query obtain provide give render stream compare calculate compute validate verify preview \
    filter paginate print report tell determine test inspect browse load serve respond echo watch indicate output \
    enumerate estimate resolve see access request contain include allow use about for of on in with if when only \
    whether is are has require need support take sort summarize summarise aggregate expose represent detail";
const ADDING: &str = "create add new register signup upload submit place insert upsert";
const DETERMINERS: &str = "the all a an every each any everybodys everyones everything";
const SEARCHING: &str = "search filter query count paginate find lookup list history";
const OWN_ACCOUNT: &str = "me my self user profile account auth logout signout session password cart";

/// Whether the name or the description of a GET or of a search says that it changes something.
pub fn says_change(operation: &Operation) -> bool {
    let is_change = |(location, clause): (usize, Vec<String>)| match &clause[..] {
        [verb, rest @ ..] if is_among(verb, DESTROYING) || is_logout(verb, rest) => true,
        [verb, next, ..] if among(next, DETERMINERS) => {
            // What stands first, before "the" or "all", is the verb, and it counts even if no list has it.
            let is_unknown = !is_among(verb, READING) && !among(verb, DETERMINERS) && !verb.ends_with("ing");
            is_among(verb, CHANGING) || location == 0 && is_unknown
        }
        _ => false,
    };
    let starts_with_change = |title: &String| words::split(title).first().is_some_and(|it| is_among(it, CHANGING));
    let is_titled_as_read =
        titles(operation).any(|it| words::split(it).first().is_some_and(|it| is_among(it, READING)));
    path_says_change(&operation.path)
        || titles(operation)
            .chain(&operation.description)
            .flat_map(|text| clauses(text).into_iter().enumerate())
            .any(is_change)
        || operation.id.iter().any(|id| mentions(id, DESTROYING))
        || !is_titled_as_read && titles(operation).chain(&operation.description).any(starts_with_change)
}

pub fn path_says_change(path: &str) -> bool {
    let literals: Vec<&str> = words::outline(path).into_iter().filter(|segment| *segment != "{}").collect();
    let destroys = |segment: &&str| mentions(segment, DESTROYING) || among(&words::squash(segment), DESTROYING);
    literals.iter().any(destroys)
        || !words::ends_in_parameter(path) && literals.last().is_some_and(|it| among(&words::squash(it), CHANGING))
}

/// Whether it is named as removing things.
pub fn destroys(operation: &Operation) -> bool {
    operation.method == "DELETE" || titles(operation).chain([&operation.path]).any(|text| mentions(text, DESTROYING))
}

/// Whether the value of a query parameter is an order, as in `?action=reset`.
pub fn is_command(value: &str) -> bool {
    among(&value.to_lowercase(), DESTROYING)
}

/// Whether a POST is described as something other than adding.
pub fn denies_adding(operation: &Operation) -> bool {
    let texts = || titles(operation).chain(&operation.description);
    let first_words = texts().filter_map(|text| words::split(text).into_iter().next());
    let says_adds = titles(operation).any(|text| words::split(text).iter().any(|word| is_among(word, ADDING)));
    let replaces = |verb: String| is_among(&verb, DESTROYING) || is_among(&verb, "replace overwrite set update");
    let last = words::outline(&operation.path).last().copied().unwrap_or_default();
    let changes_all = |clause: Vec<String>| match &clause[..] {
        [verb, next, ..] => {
            among(next, "all every everybodys everything") && !is_among(verb, ADDING) && !is_among(verb, READING)
        }
        _ => false,
    };
    words::split(last).iter().any(|word| is_among(word, DESTROYING))
        || mentions(last, "settings config preferences")
        || !says_adds && first_words.into_iter().any(replaces)
        || texts().flat_map(|text| clauses(text)).any(changes_all)
}

/// Whether it is named as adding: `createPet`, `/pets/add`, `/auth/register`.
pub fn is_named_as_adding(operation: &Operation) -> bool {
    let last = words::outline(&operation.path).last().copied().unwrap_or_default();
    let verb = |text: &str| words::split(text).into_iter().next().is_some_and(|word| is_among(&word, ADDING));
    among(&words::squash(last), ADDING) || verb(last) || titles(operation).any(|title| verb(title))
}

pub fn is_named_as_search(operation: &Operation) -> bool {
    let last = words::outline(&operation.path).last().copied().unwrap_or_default();
    words::split(last).first().is_some_and(|verb| among(verb, SEARCHING))
        && !mentions(last, CHANGING)
        && !titles(operation).any(|title| mentions(title, "create add save"))
}

pub fn is_login(operation: &Operation) -> bool {
    let last = words::segments(&operation.path).last().copied().unwrap_or_default();
    let name = words::squash(&format!("{last}{}", operation.id.as_deref().unwrap_or_default()));
    ["login", "signin", "token", "session", "authenticate"].iter().any(|word| name.contains(word)) || last == "auth"
}

pub fn is_password(key: &str) -> bool {
    mentions(key.trim_end_matches(['1', '2']), "password passwd passphrase pwd")
}

/// Whether its path is about the caller's own account, and not about all accounts.
pub fn is_about_caller(operation: &Operation) -> bool {
    let says_all = titles(operation).chain(&operation.description).any(|it| mentions(it, "everybodys everyones admin"));
    let is_callers = |segment: &str| mentions(segment, OWN_ACCOUNT) || among(&words::squash(segment), OWN_ACCOUNT);
    words::outline(&operation.path).into_iter().any(is_callers) && !mentions(&operation.path, "admin") && !says_all
}

/// Whether it could end a session, or change or remove an account or its credentials.
pub fn endangers_account(operation: &Operation) -> bool {
    const CREDENTIALS: &str = "password passwd pwd passphrase logout logoff signout session sessions token tokens \
        apikey credential credentials secret 2fa mfa otp totp";
    let last = words::outline(&operation.path).into_iter().rfind(|it| *it != "{}").unwrap_or_default();
    let names_credential = |text: &str| {
        let parts = words::split(text);
        parts.iter().any(|word| among(word, CREDENTIALS)) || parts.windows(2).any(|it| among(&it.concat(), CREDENTIALS))
    };
    let ends_account = mentions(&operation.path, "me self user users account accounts profile")
        && (mentions(last, DESTROYING) || mentions(last, "close disable suspend ban lock rename email username"));
    // The caller's own may be at `/users/current` or `/current-user`.
    let nouns = words::path_nouns(&operation.path).join(" ");
    let last_noun = if mentions(last, "current") { nouns.rsplit(' ').find(|it| *it != "current") } else { None };
    let is_account =
        among(last_noun.unwrap_or(&words::noun(last)), "me self user account profile") && operation.method != "POST";
    names_credential(&operation.path) || titles(operation).any(|it| names_credential(it)) || ends_account || is_account
}

pub fn stops_server(operation: &Operation) -> bool {
    let last = words::outline(&operation.path).last().copied().unwrap_or_default();
    !operation.path.contains('{')
        && among(&words::squash(last), "shutdown restart reboot stop kill terminate quit exit")
}

/// Whether it moves or deletes the one thing under which all the operations are, such as a workspace.
pub fn takes_root_away(spec: &Spec, operation: &Operation) -> bool {
    let outline = words::outline(&operation.path);
    let root = match outline.split_last() {
        _ if operation.method == "DELETE" => &outline[..],
        Some((last, parent)) if among(&words::squash(last), "move rename") => parent,
        _ => return false,
    };
    // Where ids follow it, it is a collection, which stays when it is emptied.
    let is_below = |other: &Operation| {
        words::outline(&other.path).strip_prefix(root).is_some_and(|rest| rest.first() != Some(&"{}"))
    };
    let reads_part = |other: &Operation| other.method == "GET" && words::outline(&other.path).len() > root.len();
    !root.is_empty()
        && !root.contains(&"{}")
        && spec.operations.iter().all(is_below)
        && spec.operations.iter().any(reads_part)
}

fn titles(operation: &Operation) -> impl Iterator<Item = &String> {
    operation.id.iter().chain(&operation.summary)
}

/// The words of the first sentences, cut wherever another verb may follow.
fn clauses(text: &str) -> Vec<Vec<String>> {
    let sentences = text.split(['.', ';', '\n']).map(words::split).filter(|words| !words.is_empty()).take(2);
    let cut = |sentence: Vec<String>| {
        let mut clauses: Vec<Vec<String>> =
            sentence.split(|it| among(it, "and then also")).map(<[_]>::to_vec).collect();
        for clause in &mut clauses {
            let opening = clause.iter().take_while(|it| among(it, "this it endpoint call will") || it.ends_with("ly"));
            clause.drain(..opening.count());
        }
        clauses
    };
    sentences.flat_map(cut).collect()
}

/// Takes `resets` for `reset`, too.
fn is_among(verb: &str, list: &str) -> bool {
    let forms = [Some(verb.to_owned()), verb.strip_suffix('s').map(str::to_owned), Some(words::singular(verb))];
    forms.into_iter().flatten().any(|form| among(&form, list))
}

fn is_logout(verb: &str, rest: &[String]) -> bool {
    is_among(verb, "log sign") && rest.iter().take(4).any(|word| among(word, "out off"))
}
