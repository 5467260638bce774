//! What the name of a field, header or variable says of its value.

use crate::text::is_among;

/// The kinds of names, from the least to the most sensitive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameKind {
    /// `type`, `createdAt`, `checksum`: it describes or identifies something, and is no secret even inside one.
    Descriptive,
    Ordinary,
    /// `stripeKey`, `sortKey`: only a value that looks generated is a secret.
    Key,
    /// `accessToken`, `auth`: any value but a plain word is a secret.
    Token,
    /// `smtpPass`, `client_secret`: any value is a secret.
    Password,
}

/// These also count as the end of a longer word, as in `dbpassword`.
const PASSWORD_ENDINGS: &str = "password passwd passphrase passcode secret credential mnemonic";
const TOKEN_ENDINGS: &str =
    "token apikey accesskey privatekey secretkey authorization auth cookie session sessionid jwt";
/// These count only as whole words: `compass` and `spin` are no passwords.
const PASSWORD_WORDS: &str = "pass pwd pw psw pin otp totp cvv cvc creds";
const TOKEN_WORDS: &str = "bearer sid";
/// Before `key` or `code`, these make it a token.
const TOKEN_QUALIFIERS: &str = "api access private secret signing encryption license master auth authorization \
                                recovery backup reset verification security";
/// Before `key`, these say that it is no secret.
const PUBLIC_QUALIFIERS: &str = "public idempotency primary foreign cache sort partition websocket";
/// These say how a value is stored, and the word before them says what it is.
const FORMS: &str = "value values data hash hashed digest salt base hex b raw plain plaintext encrypted string pem \
                     confirm confirmation";
const DESCRIPTIVE: &str = "id ids uid uuid guid oid sha hash digest checksum md etag commit revision version cursor \
                           fingerprint slug type kind name username user login email title label description message \
                           status state method scheme scope scopes provider algorithm url uri href path file host \
                           region at date time expires expiry created updated";

/// A regular expression that finds some part of every name from [`NameKind::Key`] on.
pub fn keywords() -> String {
    let lists = [PASSWORD_ENDINGS, TOKEN_ENDINGS, PASSWORD_WORDS, TOKEN_WORDS, "key code sig"];
    format!("(?i-u){}", lists.join(" ").replace(' ', "|"))
}

pub fn kind_of(name: &str) -> NameKind {
    // A shell keeps its working folder there.
    if name == "PWD" {
        return NameKind::Descriptive;
    }
    let all = words(name);
    let length = all.iter().rposition(|word| !is_among(word, FORMS)).map_or(0, |last| last + 1);
    let kind = match &all[..length] {
        [.., before, last] => kind_of_ending(before, last),
        [last] => kind_of_ending("", last),
        [] => NameKind::Ordinary,
    };
    let is_descriptive = kind == NameKind::Ordinary && all.last().is_some_and(|last| is_among(last, DESCRIPTIVE));
    if is_descriptive { NameKind::Descriptive } else { kind }
}

/// Whether the name is as general as `value` or `hash`. The name of its parent then counts instead.
pub fn says_nothing(name: &str) -> bool {
    words(name).iter().all(|word| is_among(word, FORMS))
}

pub fn is_one_word(name: &str) -> bool {
    words(name).len() == 1
}

fn kind_of_ending(before: &str, last: &str) -> NameKind {
    let singular = last.strip_suffix('s').unwrap_or(last);
    let ends_with = |list: &str| list.split(' ').any(|ending| singular.ends_with(ending));
    match (before, singular) {
        _ if ends_with(PASSWORD_ENDINGS) || is_among(last, PASSWORD_WORDS) => NameKind::Password,
        _ if ends_with(TOKEN_ENDINGS) || is_among(last, TOKEN_WORDS) => NameKind::Token,
        ("session", "id") => NameKind::Token,
        (_, "key" | "code") if is_among(before, TOKEN_QUALIFIERS) => NameKind::Token,
        (_, "key") if is_among(before, PUBLIC_QUALIFIERS) => NameKind::Descriptive,
        (_, "key" | "signature" | "sig") => NameKind::Key,
        _ => NameKind::Ordinary,
    }
}

/// In lower case, and without digits. `smtpPass2`, `SMTP_PASS` and `SMTPPass` all give `smtp` and `pass`.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut words: Vec<String> = Vec::new();
    for (index, letter) in letters.iter().enumerate().filter(|(_, letter)| letter.is_alphabetic()) {
        let before = index.checked_sub(1).map_or(' ', |before| letters[before]);
        let precedes_lower = letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        let starts_word = !before.is_alphabetic() || letter.is_uppercase() && (before.is_lowercase() || precedes_lower);
        match words.last_mut().filter(|_| !starts_word) {
            Some(word) => word.extend(letter.to_lowercase()),
            None => words.push(letter.to_lowercase().collect()),
        }
    }
    words
}
