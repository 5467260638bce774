//! Moves and spells all the made-up times of a request together, since a range works only as a whole.

use crate::call::Expr;

/// Made-up times lie one to three days ahead.
const MAX_DAYS: i64 = 4;
/// What follows the date, where a server takes no time in the form of RFC 3339 with a `Z`.
pub const TIME_ENDINGS: [&str; 5] = ["T12:30:00", " 12:30:00", "", "T12:30:00.000Z", "T12:30:00+00:00"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Times {
    DaysAhead,
    DaysAgo,
    /// A range of an hour, for a server that limits its length.
    HoursAhead,
    HoursAgo,
}

impl Times {
    pub const ALL: [Self; 4] = [Self::DaysAgo, Self::HoursAgo, Self::HoursAhead, Self::DaysAhead];

    /// Times keep their order.
    pub fn moved(self, value: Expr) -> Expr {
        match (self, value) {
            (Self::DaysAgo, Expr::HoursFromNow(hours @ 1..)) => Expr::HoursFromNow(hours - MAX_DAYS * 24),
            (Self::HoursAgo, Expr::HoursFromNow(hours @ 1..)) => Expr::HoursFromNow(hours / 24 - MAX_DAYS),
            (Self::HoursAhead, Expr::HoursFromNow(hours @ 1..)) => Expr::HoursFromNow(hours / 24 + 1),
            (Self::DaysAgo | Self::HoursAgo, Expr::DaysFromNow(days @ 1..)) => Expr::DaysFromNow(days - MAX_DAYS),
            (_, value) => value,
        }
    }
}

pub fn spelled(value: Expr, ending: Option<&str>) -> Expr {
    match (value, ending) {
        (Expr::HoursFromNow(hours), Some(ending)) => {
            let date = Expr::DaysFromNow(if hours > 0 { (hours + 23) / 24 } else { (hours - 23) / 24 });
            if ending.is_empty() { date } else { Expr::Text(vec![date, Expr::text(ending)]) }
        }
        (value, _) => value,
    }
}
