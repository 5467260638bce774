use std::time::Duration;

use antigen_config::{AuthorName, parse_duration, parse_header, parse_threshold, read_requirements_file};

const MINUTE: Duration = Duration::from_secs(60);

#[test]
fn a_duration_takes_its_unit_or_the_bare_one() {
    let millis = |text| parse_duration(text, MINUTE).map(|time| time.as_millis()).ok();
    assert_eq!(["5", "0.5", "250ms", " 30 S ", ".5h"].map(millis), [300_000, 30_000, 250, 30_000, 1_800_000].map(Some));
    for text in ["", "0", "0.1ms", "-1", "m", "5d", "1e3", "inf", "1,5m", "1m30s", &"9".repeat(400)] {
        assert!(parse_duration(text, MINUTE).is_err(), "{text}");
    }
}

#[test]
fn a_percentage_is_exactly_its_share() {
    for permille in 0..1000 {
        let share = parse_threshold(&format!("0.{permille:03}")).unwrap();
        assert_eq!(parse_threshold(&format!("{}.{}%", permille / 10, permille % 10)), Ok(share));
    }
    assert_eq!((parse_threshold("1"), parse_threshold("100 %")), (Ok(1.0), Ok(1.0)));
    for text in ["", "%", "90", "101%", "-0.1", "nan", "0,9"] {
        assert!(parse_threshold(text).is_err(), "{text}");
    }
}

#[test]
fn a_header_splits_at_its_first_colon_and_is_never_echoed() {
    assert_eq!(parse_header(" X-Key : a:b "), Ok(("X-Key".to_owned(), "a:b".to_owned())));
    for text in ["Bearer s3cret", "Basic s3cret:x", ": s3cret", "A: s3cret\r\nB: c", "A: s3creté", "s3cret:"] {
        assert!(!parse_header(text).unwrap_err().contains("s3cret"), "{text}");
    }
}

#[test]
fn any_text_gives_a_value_in_range_or_advice() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..20_000 {
        let pieces = ["0", "1", "99999999999", ".", "%", "m", "s", "h", " ", "-", "e", "İ", "東"];
        let text: String = (0..random.usize(..5)).filter_map(|_| random.choice(pieces)).collect();
        let fits = |time: Duration| !time.is_zero() && std::time::Instant::now().checked_add(time).is_some();
        assert!(parse_duration(&text, MINUTE).map_or_else(|advice| advice.ends_with('.'), fits), "{text}");
        assert!(parse_threshold(&text).ok().is_none_or(|share| (0.0..=1.0).contains(&share)), "{text}");
    }
}

#[test]
fn every_author_reads_back_from_its_name() {
    for author in AuthorName::ALL {
        assert_eq!(author.to_string().parse(), Ok(author));
    }
    assert!("built-in".parse::<AuthorName>().unwrap_err().starts_with("Did you mean `builtin`?"));
}

#[test]
fn a_requirements_file_gives_its_items_or_its_faulty_line() {
    let read = |text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read_requirements_file(file.path()).map_err(|error| error.message)
    };
    assert_eq!(read("\u{feff}{\"requirements\": [\" a, b \", \"\", null]}\r\n").unwrap(), ["a, b"]);
    assert_eq!(read("[\"a\"]").unwrap(), ["a"]);
    assert!(read(" ").unwrap_err().ends_with("is empty"));
    assert!(read("{}").unwrap_err().contains("missing field `requirements`"));
    assert!(read("{\n\"requirement\": []}").unwrap_err().contains(":2: not a requirements file: unknown field"));
}
