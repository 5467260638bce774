//! Moves all the made-up times of a request together, since a range works only as a whole.

use crate::call::Expr;

/// Made-up times lie one to three days ahead.
const MAX_DAYS: i64 = 4;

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
