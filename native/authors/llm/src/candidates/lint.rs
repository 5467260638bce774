//! What no test of a model's may do, as far as its text shows. Such a test is never run.

use antigen_base::Secrets;
use antigen_syntax::Code;

const PAST_THE_API: &str = "File Files FileWriter FileOutputStream RandomAccessFile FileChannel FileSystems ProcessBuilder \
    Runtime exit Socket ServerSocket setProperty setAccessible forName ClassLoader";

pub fn objection(code: &Code, secrets: &Secrets) -> Option<String> {
    let past = code.names.iter().find(|name| PAST_THE_API.split_whitespace().any(|listed| listed == *name));
    past.map(|name| format!("It uses `{name}`, and a test may touch nothing but the API."))
        .or_else(|| code.cheat(secrets))
}
