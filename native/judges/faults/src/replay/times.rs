//! Moves the times that a server took from its clock, for a test that compares them with its own clock.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use antigen_base::pattern;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::json::{Document, Edit, Node, Value};
use crate::traffic::{Exchange, Reply};

/// In nanoseconds, as all times here are.
const SECOND: i128 = 1_000_000_000;
const HOUR: i128 = 3600 * SECOND;
/// A time this far before its reply may be the server's clock in another zone.
const MAX_PAST: i128 = 15 * HOUR;
/// A time this far after its reply may be an expiry.
const MAX_FUTURE: i128 = 31 * 24 * HOUR;
/// Zones and expiries differ from the clock by a multiple of this.
const QUARTER_HOUR: i128 = HOUR / 4;
/// The longest time from when a server reads its clock to when its reply arrives, plus a second for rounding.
const MAX_DELAY: i128 = 2 * SECOND;

#[derive(Debug, Default)]
pub struct Times {
    /// How much older than the present the replies are to look.
    age: Duration,
    /// By recorded text. One time is the same in all the replies of a run.
    moved: HashMap<String, String>,
    /// The recorded requests so far. A time that the test sent is not the server's.
    sent: String,
}

/// A time as a reply writes it: a count since 1970, or a date and a time of day.
struct Time<'a> {
    text: &'a str,
    node: &'a Node,
    nanoseconds: i128,
    /// For a count, the nanoseconds in one of its units.
    unit: Option<i128>,
}

impl Times {
    pub fn aged_by(age: Duration) -> Self {
        Self { age, ..Self::default() }
    }

    pub fn are_in(exchange: &Exchange) -> bool {
        exchange.reply.json().is_some_and(|body| !recent_times(&body, exchange).is_empty())
    }

    /// The reply of the exchange, as if the server had made it at `now`.
    pub fn reply_at(&mut self, exchange: &Exchange, now: SystemTime) -> Reply {
        let (request, mut reply) = (&exchange.request, exchange.reply.clone());
        self.sent.extend([request.query.as_deref().unwrap_or_default(), &String::from_utf8_lossy(&request.body)]);
        let Some((body, arrival)) = exchange.reply.json().zip(exchange.time.map(nanoseconds)) else { return reply };
        let mut times = recent_times(&body, exchange);
        times.retain(|time| self.moved.contains_key(time.text) || !self.sent.contains(time.up_to_seconds()));
        // The server's latest time is moved to the present, so that it is later than the start of the request.
        let new = times.iter().filter(|time| !self.moved.contains_key(time.text));
        let delays = new.map(|time| (arrival - time.nanoseconds).rem_euclid(QUARTER_HOUR));
        let step = nanoseconds(now - self.age) - arrival + delays.filter(|it| *it < MAX_DELAY).min().unwrap_or(0);
        let edit = |time: &Time| -> Edit {
            let moved = self.moved.entry(time.text.to_owned()).or_insert_with(|| time.moved_by(step));
            let quote = if matches!(time.node.value, Value::String(_)) { "\"" } else { "" };
            (time.node.span.clone(), format!("{quote}{moved}{quote}"))
        };
        reply.body = body.edited(times.iter().map(edit).collect()).map_or(reply.body, Into::into);
        reply
    }
}

fn recent_times<'a>(body: &'a Document, exchange: &Exchange) -> Vec<Time<'a>> {
    let mut times = Vec::new();
    body.root.visit("", &mut |_, node| match &node.value {
        Value::String(text) => times.extend(Time::read(text, node)),
        Value::Number => times.extend(Time::read(body.source(node), node)),
        _ => {}
    });
    let is_recent = |time: &Time, arrival| (-MAX_PAST..MAX_FUTURE).contains(&(time.nanoseconds - nanoseconds(arrival)));
    times.retain(|time| exchange.time.is_some_and(|arrival| is_recent(time, arrival)));
    times
}

fn nanoseconds(time: SystemTime) -> i128 {
    OffsetDateTime::from(time).unix_timestamp_nanos()
}

impl<'a> Time<'a> {
    fn read(text: &'a str, node: &'a Node) -> Option<Self> {
        if let Some(parts) = pattern!(r"^([0-9]{10}(?:[0-9]{3}){0,3})(?:\.([0-9]{1,9}))?$").captures(text) {
            let unit = SECOND / 10_i128.pow(parts[1].len() as u32 - 10);
            let fraction: i128 = format!("{:0<9}", parts.get(2).map_or("", |it| it.as_str())).parse().ok()?;
            let nanoseconds = parts[1].parse::<i128>().ok()? * unit + fraction * unit / SECOND;
            return Some(Self { text, node, nanoseconds, unit: Some(unit) });
        }
        // The zone is left out. It stays as it is written, and counts only as a distance from the clock.
        let form = pattern!(r"^([0-9-]{10})[T ]([0-9:]{8}(?:\.[0-9]{1,9})?)(?:Z|[+-][0-9:]{2,5})?$");
        let parts = form.captures(text)?;
        let time = OffsetDateTime::parse(&format!("{}T{}Z", &parts[1], &parts[2]), &Rfc3339).ok()?;
        Some(Self { text, node, nanoseconds: time.unix_timestamp_nanos(), unit: None })
    }

    fn up_to_seconds(&self) -> &str {
        &self.text[..if self.unit.is_some() { 10 } else { 19 }]
    }

    /// In the same form, and to the same precision.
    fn moved_by(&self, step: i128) -> String {
        let (moved, unit) = (self.nanoseconds + step, self.unit.unwrap_or(SECOND));
        let after_point = self.text.split_once('.').map_or("", |(_, rest)| rest);
        let digits = after_point.bytes().take_while(u8::is_ascii_digit).count();
        let fraction = &format!(".{:09}", moved % unit * SECOND / unit)[..digits + usize::from(digits > 0)];
        if self.unit.is_some() {
            return format!("{}{fraction}", moved / unit);
        }
        let written = OffsetDateTime::from_unix_timestamp_nanos(moved).ok().and_then(|it| it.format(&Rfc3339).ok());
        let (separator, zone) = (&self.text[10..11], &self.text[19 + fraction.len()..]);
        written.map_or(self.text.to_owned(), |it| format!("{}{separator}{}{fraction}{zone}", &it[..10], &it[11..19]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::traffic::Request;

    /// 2026-03-01T12:00:00Z.
    const NOON: u64 = 1_772_366_400;

    fn at(milliseconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(NOON) + Duration::from_millis(milliseconds)
    }

    fn moved(times: &mut Times, sent: &'static str, reply: &'static str, now: u64) -> String {
        let (request, reply) =
            (Request { body: sent.into(), ..Request::default() }, Reply { body: reply.into(), ..Reply::default() });
        let exchange = Exchange { owner: 0, request, reply, overlaps: false, time: Some(at(260)), probes: Vec::new() };
        String::from_utf8(times.reply_at(&exchange, at(now)).body.into()).unwrap()
    }

    #[test]
    fn each_form_of_a_time_moves_and_keeps_its_form() {
        let recorded =
            r#"[1772366400250, 1772366400.25, "1772370000", "2026-03-01T12:00:00.250Z", "2026-03-01 14:00:00+02:00"]"#;
        assert_eq!(
            moved(&mut Times::default(), "", recorded, 61_500),
            r#"[1772366461500, 1772366461.50, "1772370061", "2026-03-01T12:01:01.500Z", "2026-03-01 14:01:01+02:00"]"#
        );
    }

    #[test]
    fn an_old_time_a_sent_time_and_a_time_that_was_given_before_stay() {
        let times = &mut Times::default();
        let recorded =
            r#"[1772366400, "2020-01-01T00:00:00Z", "2026-03-02T09:00:00.000Z", 4000000000, "2026-13-01T99:00:00"]"#;
        let expected = recorded.replace("1772366400", "1772366409");
        assert_eq!(moved(times, "2026-03-02T09:00:00Z", recorded, 9_000), expected);
        assert_eq!(moved(times, "1772366400", recorded, 30_000), expected);
    }
}
