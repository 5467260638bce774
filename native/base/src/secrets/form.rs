//! Recognises a secret by the form of its value.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;

/// How issuers begin their keys, after the rule set of Gitleaks 8.30. A key that is not listed is still found by its
/// name, by its use, or because it looks random.
const KEY_PREFIXES: &str = "\
    A3- ABIA ABSK ACCA AGE-SECRET-KEY- AIza AKCp AKIA ASIA ATATT3 CLOJARS_ EAAA EAAC EAAM EZAK EZTK FLWSECK- \
    FLWSECK_TEST- GR1348941 HRKU- LTAI PMAK- SG. api_org_ bedrock-api-key- dapi doo_v1_ dop_v1_ dor_v1_ dp.pt. \
    dt0c01. duffel_live_ duffel_test_ eyJrIjoi fio-u- fm1a_ fm1r_ fm2_ fo1_ gho_ ghp_ ghr_ ghs_ ghu_ github_pat_ \
    glagent- glc_ glcbt- gldt- glffct- glft- glimt- gloas- glpat- glptt- glrt- glsa_ glsoat- hf_ hvb. hvs. ico- \
    lin_api_ npm_ ntn_ ops_eyJ p8e- pnu_ pplx- pscale_oauth_ pscale_pw_ pscale_tkn_ pul- pypi- rdme_ rk_live_ \
    rk_prod_ rk_test_ rubygems_ sgp_ sha256~ shippo_live_ shippo_test_ shpat_ shpca_ shppa_ shpss_ sk- sk_live_ \
    sk_prod_ sk_test_ sm_aat_ sm_pat_ sm_sat_ sntrys_ sntryu_ sq0atp- tk-us- whsec_ xapp- xkeysib- xoxa- xoxb- xoxe- \
    xoxo- xoxp- xoxr- xoxs-";

/// Each has one group, which is the secret.
const CERTAIN_FORMS: [&str; 5] = [
    // A JSON web token.
    r"\b(eyJ[\w-]{4,}\.[\w-]*(?:\.[\w-]+){1,3})",
    // A password in a URL.
    r#"://[!$-.0-9;=@-Z_a-z~]*:([!$-&(-.0-;=?-Z^_a-z~]+)@[\w\[]"#,
    // A private key in PEM.
    r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr])*([\w+/=](?:[\w+/=\s:,]|\\[nr/]|-\w){16,}[\w+/=])",
    // The hash of a password: crypt's, Django's, Werkzeug's and LDAP's.
    r"((?:\$(?:2[abxy]?|argon2[id]*|scrypt|pbkdf2[\w-]*|apr1|[1567yPH])\$|\bpbkdf2[_:]|\bscrypt:|\{S?SHA\d*\})[\w$=,:]*[\w+/.]{10,}[\w+/.$=]*)",
    // The URL of a chat's webhook. Anyone who has it can post there.
    r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w+)/([\w/@-]{20,})",
];

/// A shorter value cannot be told from a word by its letters.
const MIN_RANDOM_LENGTH: usize = 24;
const MIN_HEXADECIMAL_LENGTH: usize = 32;
/// A longer one is a file in Base64.
const MAX_RANDOM_LENGTH: usize = 512;
const MIN_KEY_LENGTH: usize = 16;

/// The ranges of the text that hold a secret, whatever its name is.
pub fn find(text: &str) -> Vec<Range<usize>> {
    static FORMS: LazyLock<Regex> = LazyLock::new(|| {
        let prefixes: Vec<String> = KEY_PREFIXES.split(' ').map(regex::escape).collect();
        let key = format!(r"\b((?:{})([\w-]{{12,}}(?:[.+/][\w-]{{12,}})*=*))", prefixes.join("|"));
        Regex::new(&format!("(?-u){key}|{}", CERTAIN_FORMS.join("|"))).expect("a valid pattern")
    });
    if !FORMS.is_match(text) {
        return Vec::new();
    }
    // `npm_config_update_notifier` and `ASIA_PACIFIC_REGION` begin as keys do.
    let is_key = |tail: &str| tail.split(['_', '-']).any(|part| part.len() >= 10 && !reads_as_words(part));
    let found = FORMS.captures_iter(text).filter(|groups| groups.get(2).is_none_or(|tail| is_key(tail.as_str())));
    let secrets = found.filter_map(|groups| groups.iter().skip(1).flatten().next());
    secrets.filter(|secret| !is_placeholder(secret.as_str())).map(|secret| secret.range()).collect()
}

/// Where the text holds a value in quotes that looks random.
pub fn find_random_literals(text: &str) -> Vec<Range<usize>> {
    let literals = pattern!(r#"(?-u)["'`]([\w+/=-]{24,})["'`]"#).captures_iter(text).filter_map(|groups| groups.get(1));
    literals.filter(|literal| looks_random(literal.as_str())).map(|literal| literal.range()).collect()
}

/// Whether it has the entropy of a key. A UUID is taken for an id.
pub fn looks_random(value: &str) -> bool {
    if !(MIN_RANDOM_LENGTH..=MAX_RANDOM_LENGTH).contains(&value.len()) {
        return false;
    }
    if value.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return value.len() >= MIN_HEXADECIMAL_LENGTH && has_letter_and_digit(value);
    }
    let is_base64 = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-".contains(&byte));
    let has_long_part = value.split(['_', '-', '/']).any(|part| part.len() >= MIN_KEY_LENGTH);
    is_base64 && has_long_part && !value.starts_with('/') && !reads_as_words(value) && changes(value) * 4 >= value.len()
}

/// Whether a program is likely to have made it, where a name already suggests a key.
pub fn looks_generated(value: &str) -> bool {
    let has_odd_part = value.split(['_', '-', '.', '/', ':']).any(|part| part.len() >= 10 && !reads_as_words(part));
    value.len() >= MIN_KEY_LENGTH && has_odd_part && is_mixed(value) || looks_random(value)
}

/// Whether it mixes letters with digits or signs, as passwords do and names, dates and sentences do not.
pub fn is_mixed(value: &str) -> bool {
    let has_sign = value.contains(char::is_alphabetic) && value.contains(['!', '#', '$', '%', '^', '&', '+', '=']);
    let is_other = value.contains(char::is_whitespace) || pattern!(r"^[0-9]{4}-[0-9]{2}-|^/|://").is_match(value);
    value.len() >= 8 && (has_letter_and_digit(value) || has_sign) && !is_other
}

/// Whether it could stand in any text by chance.
pub fn is_common_word(value: &str) -> bool {
    let is_word = value.len() <= 13 && value.bytes().all(|byte| byte.is_ascii_alphabetic());
    let has_capital_inside = value.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
        && value.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_number = value.len() <= 8 && value.bytes().all(|byte| byte.is_ascii_digit());
    value.len() < 6 || is_number || is_word && !(has_capital_inside && value.len() >= 10)
}

/// Whether it stands for a value, as `${env:KEY}`, `<password>`, `%s` and `***` do.
pub fn is_placeholder(value: &str) -> bool {
    pattern!(r"^(?:\**|null|true|false|None|\$\{.*|\$[A-Z_]+|\{[\w.{} ]*\}|<[\w -]+>|%[sdv]|%\(\w+\)s)$")
        .is_match(value)
}

fn has_letter_and_digit(value: &str) -> bool {
    value.contains(char::is_alphabetic) && value.contains(|letter: char| letter.is_ascii_digit())
}

/// Real words have more vowels than changes of case. Random text has fewer.
fn reads_as_words(value: &str) -> bool {
    let count = |is_wanted: fn(&u8) -> bool| value.bytes().filter(is_wanted).count();
    let (letters, vowels) = (count(u8::is_ascii_alphabetic), count(|byte| b"aeiouAEIOU".contains(byte)));
    letters == 0 || vowels * 4 >= letters && changes(value) <= vowels
}

/// How often a run of digits or of capitals begins or a digit is followed by a letter.
fn changes(value: &str) -> usize {
    let is_change = |pair: &&[u8]| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    };
    value.as_bytes().windows(2).filter(is_change).count()
}
