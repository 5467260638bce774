//! What a piece of text is, going by how it is spelled.

/// Whether a key or a path segment is an id or a time rather than a name.
pub fn looks_like_data(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let is_number = digits > 0 && digits == text.len();
    let is_hex = digits > 0 && text.len() >= 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_number || is_hex || starts_with_date(text)
}

/// Whether it begins like `2026-01-31`.
pub fn starts_with_date(text: &str) -> bool {
    let fits = |(byte, pattern): (u8, u8)| if pattern == b'-' { byte == b'-' } else { byte.is_ascii_digit() };
    text.len() >= 10 && text.bytes().zip(*b"0000-00-00").all(fits)
}
