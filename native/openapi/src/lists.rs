//! What the parameters and fields of a list are for, going by their names.

use crate::Operation;
use crate::words::{self, among, squash};

const PAGE_SIZES: &str = "limit size pagesize perpage maxresults pagelimit top take maxitems";
const TOTALS: &str = "total totalcount totalitems totalelements totalresults totalrecords totalobjects totalsize";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListParameter {
    PageSize,
    PageNumber,
    Offset,
    Cursor,
    Sort,
    /// Chooses the fields of each entry.
    Fields,
    /// A filter, a search, or something else again.
    Other,
}

impl ListParameter {
    pub fn of(name: &str) -> Self {
        let (squashed, parts) = (squash(name), words::split(name));
        let begins_with = |list| parts.first().is_some_and(|first| among(first, list));
        match squashed.as_str() {
            name if among(name, PAGE_SIZES) => Self::PageSize,
            name if among(name, "page pagenumber pagenum pageno pageindex") => Self::PageNumber,
            name if among(name, "offset skip start startindex pageoffset") => Self::Offset,
            _ if words::ends_in(name, "cursor marker") => Self::Cursor,
            name if among(name, "token pagetoken nexttoken nextpagetoken continuationtoken") => Self::Cursor,
            _ if begins_with("sort ordering") => Self::Sort,
            name if among(name, "order orderby orderdirection orderdir direction dir") => Self::Sort,
            name if among(name, "fields select only projection") => Self::Fields,
            _ => Self::Other,
        }
    }

    /// Whether it says where a page begins.
    pub fn is_position(self) -> bool {
        matches!(self, Self::PageNumber | Self::Offset | Self::Cursor)
    }

    pub fn is_paging(self) -> bool {
        self == Self::PageSize || self.is_position()
    }
}

/// Whether a field or a header counts the entries of all pages. A bare `count` may be that of one page.
pub fn is_total(name: &str) -> bool {
    let squashed = squash(name);
    let is_header = name.get(..2).is_some_and(|start| start.eq_ignore_ascii_case("x-"));
    among(&squashed[usize::from(is_header)..], TOTALS) || words::split(name) == ["items", "count"]
}

/// Whether a field or a header leads to the next page.
pub fn leads_on(name: &str) -> bool {
    words::mentions(name, "next cursor after continuation") && !words::mentions(name, "has prev previous")
}

/// Whether the spec says that the operation shows the caller's things alone.
pub fn is_of_callers_things(operation: &Operation) -> bool {
    operation.summary.as_deref().is_some_and(|summary| words::mentions(summary, "your my own"))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    NewestFirst,
    OldestFirst,
}

/// The order of a list that no parameter sorts, where the spec says it.
pub fn promised_order(operation: &Operation) -> Option<Order> {
    let said = operation.summary.iter().chain(&operation.description).flat_map(|text| words::split(text));
    said.collect::<Vec<_>>().windows(2).filter(|pair| pair[1] == "first").find_map(|pair| match pair[0].as_str() {
        "newest" | "latest" | "recent" => Some(Order::NewestFirst),
        "oldest" | "earliest" => Some(Order::OldestFirst),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_is_known_in_any_spelling() {
        use ListParameter::*;
        let names = ["per_page", "page[number]", "$skip", "nextCursor", "_sort", "order_by", "order_id", "_fields"];
        assert_eq!(names.map(ListParameter::of), [PageSize, PageNumber, Offset, Cursor, Sort, Sort, Other, Fields]);
        assert_eq!(["X-Total-Count", "total_items", "totalCents", "x-"].map(is_total), [true, true, false, false]);
    }
}
