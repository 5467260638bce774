//! The statuses that statements ask for, with Hamcrest, AssertJ, JUnit, `assert` or `expect`.

use antigen_base::pattern;

/// Each as its lowest and highest value.
pub fn expected_by(statements: &[String]) -> Vec<(u16, u16)> {
    let (mut ranges, mut is_handed_in, mut awaits_limit) = (Vec::<(u16, u16)>::new(), false, false);
    for check in statements.iter().flat_map(|statement| checks_in(statement)) {
        let numbers: Vec<u16> =
            pattern!(r"\b[1-6]\d\d\b").find_iter(&check).filter_map(|it| it.as_str().parse().ok()).collect();
        let is_below = pattern!(r"[lL]essThan|<").is_match(&check);
        let is_above = pattern!(r"[gG]reaterThan|>").is_match(&check);
        let limit = |most: u16| most - u16::from(pattern!(r"[lL]essThan\(|<\s*\d").is_match(&check));
        let follows_floor = std::mem::take(&mut awaits_limit);
        match numbers[..] {
            _ if pattern!(r"!=|\bnot\b|[a-z]Not[A-Z]").is_match(&check) => {}
            [] if pattern!(r"(?i)success|\bok\b").is_match(&check) => ranges.push((200, 299)),
            [] if pattern!(r"(?i)client_?error|refusal").is_match(&check) => ranges.push((400, 499)),
            [] => is_handed_in = true,
            [least, most] if is_below || check.contains("etween") => ranges.push((least, limit(most))),
            // With `expect`, a range takes two statements.
            [most] if is_below => {
                let floor = ranges.pop_if(|_| follows_floor);
                ranges.push((floor.map_or(100, |(least, _)| least), limit(most)));
            }
            [least] if is_above => {
                ranges.push((least, (least + 1) / 100 * 100 + 99));
                awaits_limit = true;
            }
            _ => ranges.extend(numbers.iter().map(|status| (*status, *status))),
        }
    }
    // A helper may take the status as its last argument.
    if is_handed_in {
        let arguments = statements.iter().flat_map(|it| pattern!(r"\b([2-5]\d\d)\)").captures_iter(it));
        ranges.extend(arguments.filter_map(|it| it[1].parse().ok()).map(|status: u16| (status, status)));
    }
    ranges
}

/// Whether an assertion is about the status and nothing else.
pub fn is_all_that_is_checked(assertion: &str) -> bool {
    !assertion.starts_with(".then()") && !assertion.contains(" and ") && !checks_in(assertion).is_empty()
}

/// The parts of a statement that say what the status must be.
fn checks_in(statement: &str) -> Vec<String> {
    let code = pattern!(r#""(?:[^"\\]|\\.)*""#).replace_all(statement, "\"\"");
    // `expect` is also a method of the helpers of Antigen 0.1.0.
    let calls =
        pattern!(r"\.(?:statusCode|expect)\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))+)\)|\.expect(Success|Refusal)\(");
    let checks = calls.captures_iter(&code).filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str().to_owned()));
    let assertion = pattern!(concat!(
        r"(?s)^(?:assert\w*|expect)[\s(\[]*(not |[\d\s,]*(?:<=?|\])?)",
        r".*(?:[sS]tatusCode\(\)|\.status_code\b|\.(is_success|is_client_error|ok)\b)(.*)"
    ));
    let compared = assertion.captures(&code).map(|found| {
        let after = found[3].split(" and ").next().unwrap_or_default();
        format!("{} {} {after}", &found[1], found.get(2).map_or("", |it| it.as_str()))
    });
    let by_helper = pattern!(r"(?i)^(?:assert|expect)_?(success|client_?error)\w*\(").captures(&code);
    checks.chain(compared).chain(by_helper.map(|found| found[1].to_owned())).collect()
}
