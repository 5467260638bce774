//! Arguments in a file. A command line has a length limit, which on Windows a class path soon exceeds, and anyone can
//! read it.

use std::io::Write;

use antigen_base::{Error, Result};
use tempfile::NamedTempFile;

/// A run is too short for the optimising compiler or a parallel collector to be worth the cores that they use.
const SHORT_RUN_OPTIONS: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];

/// For `java @file`. It must exist until the JVM has started.
pub fn argument_file(arguments: &[String]) -> Result<NamedTempFile> {
    private_file(&in_encoding_of_launcher(quoted(arguments)))
}

/// Whether `java` reads this text back from an argument file that another program wrote in UTF-8.
pub fn survives_as_utf8(text: &str) -> bool {
    in_encoding_of_launcher(text.to_owned()) == text.as_bytes()
}

pub(super) fn quoted(arguments: &[String]) -> String {
    let quote = |argument: &String| {
        let escaped = argument.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r");
        format!("\"{escaped}\"\n")
    };
    arguments.iter().map(quote).collect()
}

pub(super) fn private_file(content: &[u8]) -> Result<NamedTempFile> {
    let written = NamedTempFile::new().and_then(|mut file| file.write_all(content).map(|()| file));
    written.map_err(|cause| Error::io("write a file in", &std::env::temp_dir(), &cause))
}

#[cfg(not(windows))]
fn in_encoding_of_launcher(text: String) -> Vec<u8> {
    text.into_bytes()
}

/// There it reads the system's code page, so a jar below `C:\Users\José` would not be found in UTF-8.
#[cfg(windows)]
fn in_encoding_of_launcher(text: String) -> Vec<u8> {
    use std::ptr::{null, null_mut};

    use windows_sys::Win32::Globalization::{CP_ACP, WideCharToMultiByte};

    let wide: Vec<u16> = text.encode_utf16().collect();
    // No code page takes more bytes for one unit.
    let mut bytes = vec![0; wide.len() * 4];
    let (units, room) = (wide.len() as i32, bytes.len() as i32);
    // SAFETY: each pointer comes with the length of its buffer.
    let length =
        unsafe { WideCharToMultiByte(CP_ACP, 0, wide.as_ptr(), units, bytes.as_mut_ptr(), room, null(), null_mut()) };
    bytes.truncate(length as usize);
    bytes
}

/// Options for a JVM that lives for seconds. A JVM refuses to start with two collectors, so none is added if `others`
/// has one.
pub fn quick_options(others: &[String]) -> Vec<String> {
    let has_collector = others.iter().any(|option| option.starts_with("-XX:+Use") && option.ends_with("GC"));
    SHORT_RUN_OPTIONS.into_iter().chain((!has_collector).then_some("-XX:+UseSerialGC")).map(String::from).collect()
}
