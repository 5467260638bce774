//! Makes a test's message fit to be shown.

use antigen_base::Secrets;
use antigen_base::text::shortened;

const MAX_MESSAGE_LETTERS: usize = 1000;

/// A test's message may quote a reply, with its secrets and other people's records.
pub fn presentable(message: &str, secrets: &Secrets) -> String {
    shortened(&secrets.hide_foreign(&secrets.mask(message.trim())), MAX_MESSAGE_LETTERS)
}

/// For a sentence of Antigen's own, which may quote a test after a colon. A common word is masked only in the quote.
pub fn presentable_reason(reason: &str, secrets: &Secrets) -> String {
    match secrets.mask_own_text(reason).split_once(": ") {
        Some((own, quoted)) => format!("{own}: {}", presentable(quoted, secrets)),
        None => shortened(&secrets.mask_own_text(reason), MAX_MESSAGE_LETTERS),
    }
}
