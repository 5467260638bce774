//! The smallest valid file of each common kind, for uploads.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::words;

#[derive(Debug, PartialEq)]
pub struct SampleFile {
    pub extension: &'static str,
    pub media_type: &'static str,
    /// What a spec or a refusal calls such a file.
    words: &'static str,
    pub base64: &'static str,
}

pub const TEXT: &SampleFile = &SAMPLE_FILES[0];
pub const PNG: &SampleFile = &SAMPLE_FILES[1];

pub const SAMPLE_FILES: [SampleFile; 7] = [
    SampleFile { extension: "txt", media_type: "text/plain", words: "txt", base64: "U2FtcGxlIGNvbnRlbnQ=" },
    SampleFile {
        extension: "png",
        media_type: "image/png",
        words: "png image photo picture avatar logo icon thumbnail",
        base64: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==",
    },
    SampleFile {
        extension: "jpg",
        media_type: "image/jpeg",
        words: "jpeg jpg",
        base64: "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\
         AQEBAQEBAQEBAQEBAQH/wAALCAABAAEBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAAAP/EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAI\
         AQEAAD8AP//Z",
    },
    SampleFile {
        extension: "pdf",
        media_type: "application/pdf",
        words: "pdf",
        base64: "JVBERi0xLjQKMSAwIG9iago8PC9UeXBlL0NhdGFsb2cvUGFnZXMgMiAwIFI+PgplbmRvYmoKMiAwIG9iago8PC9UeXBlL1BhZ2Vz\
         L0tpZHNbMyAwIFJdL0NvdW50IDE+PgplbmRvYmoKMyAwIG9iago8PC9UeXBlL1BhZ2UvUGFyZW50IDIgMCBSL01lZGlhQm94WzAg\
         MCA5IDldPj4KZW5kb2JqCnhyZWYKMCA0CjAwMDAwMDAwMDAgNjU1MzUgZiAKMDAwMDAwMDAwOSAwMDAwMCBuIAowMDAwMDAwMDU0\
         IDAwMDAwIG4gCjAwMDAwMDAxMDUgMDAwMDAgbiAKdHJhaWxlcgo8PC9TaXplIDQvUm9vdCAxIDAgUj4+CnN0YXJ0eHJlZgoxNjYK\
         JSVFT0YK",
    },
    SampleFile {
        extension: "zip",
        media_type: "application/zip",
        words: "zip archive",
        base64: "UEsDBBQAAAAAAAAAIQDbBptWDgAAAA4AAAAKAAAAc2FtcGxlLnR4dFNhbXBsZSBjb250ZW50UEsBAhQDFAAAAAAAAAAhANsGm1YO\
         AAAADgAAAAoAAAAAAAAAAAAAAIABAAAAAHNhbXBsZS50eHRQSwUGAAAAAAEAAQA4AAAANgAAAAAA",
    },
    SampleFile { extension: "csv", media_type: "text/csv", words: "csv", base64: "bmFtZQpzYW1wbGUK" },
    SampleFile { extension: "json", media_type: "application/json", words: "json", base64: "e30=" },
];

impl Serialize for SampleFile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.extension)
    }
}

impl<'de> Deserialize<'de> for &'static SampleFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let extension = String::deserialize(deserializer)?;
        SAMPLE_FILES.iter().find(|file| file.extension == extension).ok_or_else(|| D::Error::custom("no such sample"))
    }
}

impl SampleFile {
    /// All of them. Those that the first of `texts` speaks of come first, then those of the next.
    pub fn ranked(texts: &[&str]) -> Vec<&'static Self> {
        let rank = |file: &&Self| {
            let by_type = texts.iter().position(|text| text.contains(file.media_type));
            let by_word = texts.iter().position(|text| words::mentions(text, file.words));
            (by_type.unwrap_or(usize::MAX), by_word.unwrap_or(usize::MAX))
        };
        let mut all: Vec<&Self> = SAMPLE_FILES.iter().collect();
        all.sort_by_key(rank);
        all
    }

    /// The media type to send it with, where the spec may give a range such as `image/*`.
    pub fn labelled<'a>(&self, declared: &'a str) -> &'a str {
        if declared.ends_with("/*") { self.media_type } else { declared }
    }

    /// The file that a value of a request stands for.
    pub fn of_value(value: &Value) -> Option<&'static Self> {
        SAMPLE_FILES.iter().find(|file| file.value() == *value)
    }

    /// What stands for it among a request's values: a text's content, and any other file's name.
    pub fn value(&self) -> Value {
        if self == TEXT { String::from_utf8_lossy(&self.bytes()).into() } else { self.name().into() }
    }

    pub fn name(&self) -> String {
        format!("sample.{}", self.extension)
    }

    pub fn bytes(&self) -> Vec<u8> {
        STANDARD.decode(self.base64).unwrap_or_default()
    }
}
