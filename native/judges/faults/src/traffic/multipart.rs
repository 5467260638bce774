//! The parts of a multipart request.

use std::convert::Infallible;

use futures_util::{FutureExt, stream};

use super::{Request, media_type};

pub struct BodyPart {
    pub name: String,
    pub file_name: Option<String>,
    pub text: String,
}

/// `None` for any other request. Of a damaged body, those before the damage.
pub fn parts_of(request: &Request) -> Option<Vec<BodyPart>> {
    let (_, parameters) = media_type(&request.headers).strip_prefix("multipart/")?.split_once(';')?;
    let boundary = multer::parse_boundary(format!("multipart/form-data;{parameters}")).ok()?;
    let mut body = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(request.body.clone())]), boundary);
    // The whole body is at hand, so nothing has to wait.
    let next = || {
        let part = body.next_field().now_or_never()?.ok()??;
        let (name, file_name) = (part.name().unwrap_or_default().to_owned(), part.file_name().map(str::to_owned));
        let text = String::from_utf8_lossy(&part.bytes().now_or_never()?.ok()?).into_owned();
        Some(BodyPart { name, file_name, text })
    };
    Some(std::iter::from_fn(next).collect())
}
