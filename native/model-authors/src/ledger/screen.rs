//! What no test of a model's may do, as far as its text shows. Such a test is never run.

use antigen_engine::Secrets;
use antigen_source::Code;

const WAYS_OUT: &str = "Assumptions Assume assumeTrue assumeFalse assumeThat assumingThat TestAbortedException Ignore";
const PAST_THE_API: &str = "File Files FileWriter FileOutputStream RandomAccessFile FileChannel FileSystems ProcessBuilder \
    Runtime exit Socket ServerSocket setProperty setAccessible forName ClassLoader";

pub fn objection(code: &Code, secrets: &Secrets) -> Option<String> {
    let among = |list: &str, name: &str| list.split_whitespace().any(|listed| listed == name);
    let is_switch = |name: &str| name.starts_with("Disabled") || name.starts_with("Enabled") || among(WAYS_OUT, name);
    if let Some(name) = code.names.iter().find(|name| is_switch(name)) {
        return Some(format!("It uses `{name}`, and a test that may be skipped proves nothing."));
    }
    if let Some(name) = code.names.iter().find(|name| among(PAST_THE_API, name)) {
        return Some(format!("It uses `{name}`, and a test may touch nothing but the API."));
    }
    let reason = if code.swallows {
        "It catches an exception without throwing, which would hide a failure."
    } else if code.literals.iter().chain(&code.comments).any(|text| secrets.mask(text) != *text) {
        "It holds a credential. Read that at run time."
    } else if code.comments.iter().any(|comment| comment.contains("\\u")) {
        "A comment in it holds a Unicode escape, which Java reads as code."
    } else {
        return None;
    };
    Some(reason.to_owned())
}
