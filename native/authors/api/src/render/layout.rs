//! Breaks an expression into lines.

/// An expression that knows where it may be broken.
#[derive(Debug, Clone, PartialEq)]
pub enum Code {
    Atom(String),
    /// Pieces with nothing between them.
    Join(Vec<Code>),
    Group(Group),
    /// A receiver and the calls on it.
    Chain(Vec<Code>),
    /// Texts with `+` between them.
    Sum(Vec<Code>),
}

/// Items between brackets, with commas.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    open: &'static str,
    items: Vec<Code>,
    close: &'static str,
    /// Whether there is a space inside each bracket.
    is_padded: bool,
    takes_last_comma: bool,
}

#[derive(Clone, Copy)]
pub struct Layout {
    width: usize,
    indent: &'static str,
    /// In Java, arguments fill their lines. In a script, each gets its own.
    fills_lines: bool,
}

impl From<String> for Code {
    fn from(text: String) -> Self {
        Self::Atom(text)
    }
}

impl From<&str> for Code {
    fn from(text: &str) -> Self {
        Self::Atom(text.to_owned())
    }
}

impl Code {
    pub fn join(pieces: impl IntoIterator<Item = Self>) -> Self {
        let flatten = |piece| if let Self::Join(inner) = piece { inner } else { vec![piece] };
        Self::Join(pieces.into_iter().flat_map(flatten).collect())
    }

    pub fn sum(parts: impl IntoIterator<Item = Self>) -> Self {
        let flatten = |part| if let Self::Sum(inner) = part { inner } else { vec![part] };
        let mut parts: Vec<Self> = parts.into_iter().flat_map(flatten).collect();
        if parts.len() == 1 { parts.remove(0) } else { Self::Sum(parts) }
    }

    /// A text as one literal, or as several where one would be too long for a line.
    pub fn pieces_of(text: &str, literal: impl Fn(&str) -> String) -> Vec<Self> {
        const MAX_LENGTH: usize = 64;
        let mut pieces = vec![String::new()];
        for word in text.split_inclusive(' ').flat_map(|word| chunks(word, MAX_LENGTH)) {
            match pieces.last_mut().filter(|last| last.len() + word.len() <= MAX_LENGTH) {
                Some(last) => last.push_str(&word),
                None => pieces.push(word),
            }
        }
        pieces.iter().filter(|it| !it.is_empty() || text.is_empty()).map(|it| literal(it).into()).collect()
    }

    pub fn call(name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::join([name.into(), Self::group("(", arguments, ")", false)])
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::group("[", items, "]", false)
    }

    pub fn object(members: impl IntoIterator<Item = Self>, is_padded: bool) -> Self {
        Self::group("{", members, "}", is_padded)
    }

    fn group(open: &'static str, items: impl IntoIterator<Item = Self>, close: &'static str, is_padded: bool) -> Self {
        Self::Group(Group { open, items: items.into_iter().collect(), close, is_padded, takes_last_comma: true })
    }

    #[must_use]
    pub fn without_last_comma(self) -> Self {
        if let Self::Group(group) = self { Self::Group(Group { takes_last_comma: false, ..group }) } else { self }
    }

    /// Calls a method on this, at a place where the line may break.
    #[must_use]
    pub fn then(self, name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        let mut links = if let Self::Chain(links) = self { links } else { vec![self] };
        links.push(Self::call(name, arguments));
        Self::Chain(links)
    }

    #[must_use]
    pub fn after(self, start: &str) -> Self {
        Self::join([start.into(), self])
    }

    #[must_use]
    pub fn before(self, end: &str) -> Self {
        Self::join([self, end.into()])
    }

    /// The same, on one line whatever its length.
    #[must_use]
    pub fn unbroken(&self) -> Self {
        self.flat().into()
    }

    pub fn flat(&self) -> String {
        let join = |parts: &[Self], separator| parts.iter().map(Self::flat).collect::<Vec<_>>().join(separator);
        match self {
            Self::Atom(text) => text.clone(),
            Self::Join(pieces) => join(pieces, ""),
            Self::Chain(links) => join(links, "."),
            Self::Sum(parts) => join(parts, " + "),
            Self::Group(Group { open, items, close, is_padded, .. }) => {
                let pad = if *is_padded && !items.is_empty() { " " } else { "" };
                format!("{open}{pad}{}{pad}{close}", join(items, ", "))
            }
        }
    }

    /// The length up to the first place where it may break, and whether there is such a place.
    fn head(pieces: &[Self]) -> (usize, bool) {
        let mut length = 0;
        for piece in pieces {
            let (more, breaks) = match piece {
                Self::Group(group) if !group.items.is_empty() => (group.open.len(), true),
                Self::Join(inner) => Self::head(inner),
                Self::Chain(links) | Self::Sum(links) => (links.first().map_or(0, |first| first.flat().len()), true),
                _ => (piece.flat().len(), false),
            };
            length += more;
            if breaks {
                return (length, true);
            }
        }
        (length, false)
    }
}

impl Layout {
    pub fn of_java(width: usize) -> Self {
        Self { width, indent: "        ", fills_lines: true }
    }

    pub fn of_script(width: usize, indent: &'static str) -> Self {
        Self { width, indent, fills_lines: false }
    }

    pub fn fits(&self, line: &str) -> bool {
        line.len() <= self.width
    }

    pub fn lines(&self, code: &Code) -> Vec<String> {
        let mut text = String::new();
        self.write(code, &mut text, 0, 0);
        text.lines().map(str::to_owned).collect()
    }

    fn has_room(&self, text: &str, length: usize) -> bool {
        text.len() - text.rfind('\n').map_or(0, |at| at + 1) + length <= self.width
    }

    fn new_line(&self, text: &mut String, depth: usize) {
        text.push('\n');
        text.push_str(&self.indent.repeat(depth));
    }

    /// `trailing` counts the brackets and the like that must fit after it.
    fn write(&self, code: &Code, text: &mut String, depth: usize, trailing: usize) {
        let flat = code.flat();
        match code {
            _ if self.has_room(text, flat.len() + trailing) => text.push_str(&flat),
            Code::Join(pieces) => {
                for (index, piece) in pieces.iter().enumerate() {
                    let (head, breaks) = Code::head(&pieces[index + 1..]);
                    self.write(piece, text, depth, head + if breaks { 0 } else { trailing });
                }
            }
            Code::Sum(parts) => self.add_up(parts, text, depth, trailing),
            Code::Chain(links) => {
                for (index, link) in links.iter().enumerate() {
                    // A line with nothing but a short receiver reads badly.
                    let stays = index == 1
                        && links[0].flat().len() < self.indent.len()
                        && self.has_room(text, link.flat().len() + 1);
                    if index > 0 && !stays {
                        self.new_line(text, depth + 1);
                    }
                    text.push_str(if index > 0 { "." } else { "" });
                    let trailing = if index + 1 == links.len() { trailing } else { 0 };
                    self.write(link, text, depth + usize::from(index > 0), trailing);
                }
            }
            Code::Group(group) if !group.items.is_empty() && self.fills_lines => {
                self.fill(group, text, depth, trailing)
            }
            Code::Group(group) if !group.items.is_empty() => self.spread(group, text, depth, trailing),
            _ => text.push_str(&flat),
        }
    }

    fn add_up(&self, parts: &[Code], text: &mut String, depth: usize, trailing: usize) {
        // Python joins lines only within brackets.
        let needs_brackets = self.is_python();
        if needs_brackets {
            text.push('(');
            self.new_line(text, depth + 1);
        }
        for (index, part) in parts.iter().enumerate() {
            if index > 0 {
                let is_sign_first = self.fills_lines || needs_brackets;
                text.push_str(if is_sign_first { "" } else { " +" });
                self.new_line(text, depth + 1);
                text.push_str(if is_sign_first { "+ " } else { "" });
            }
            self.write(part, text, depth + 1, trailing);
        }
        if needs_brackets {
            self.new_line(text, depth);
            text.push(')');
        }
    }

    fn is_python(&self) -> bool {
        !self.fills_lines && self.indent.len() > 2
    }

    fn fill(&self, group: &Group, text: &mut String, depth: usize, trailing: usize) {
        text.push_str(group.open);
        let mut own_depth = depth;
        for (index, item) in group.items.iter().enumerate() {
            let (is_last, length) = (index + 1 == group.items.len(), item.flat().len());
            let after = if is_last { trailing + 1 } else { 1 };
            // The last argument starts on this line if it would have to be broken on a line of its own too.
            let is_long = (depth + 1) * self.indent.len() + length + after > self.width;
            let opens_block = is_last && is_long && Code::head(std::slice::from_ref(item)).1;
            text.push_str(if index > 0 { "," } else { "" });
            if self.has_room(text, 1 + length + after) || opens_block {
                text.push_str(if index > 0 { " " } else { "" });
            } else {
                own_depth = depth + 1;
                self.new_line(text, own_depth);
            }
            self.write(item, text, own_depth, after);
        }
        text.push_str(group.close);
    }

    fn spread(&self, group: &Group, text: &mut String, depth: usize, trailing: usize) {
        text.push_str(group.open);
        let is_call = group.open == "(";
        // Prettier keeps a last object on the line of its call.
        if let Some((last @ Code::Group(Group { is_padded: true, .. }), others)) = group.items.split_last()
            && let start = others.iter().map(|it| it.flat() + ", ").collect::<String>()
            && is_call
            && self.has_room(text, start.len() + 1)
        {
            text.push_str(&start);
            self.write(last, text, depth, trailing + 1);
            return text.push_str(group.close);
        }
        // Python's formatters first try all arguments on one line of their own.
        let together = group.items.iter().map(Code::flat).collect::<Vec<_>>().join(", ");
        if is_call && self.is_python() && (depth + 1) * self.indent.len() + together.len() <= self.width {
            self.new_line(text, depth + 1);
            text.push_str(&together);
        } else {
            for (index, item) in group.items.iter().enumerate() {
                self.new_line(text, depth + 1);
                self.write(item, text, depth + 1, 1);
                text.push_str(if group.takes_last_comma || index + 1 < group.items.len() { "," } else { "" });
            }
        }
        self.new_line(text, depth);
        text.push_str(group.close);
    }
}

fn chunks(text: &str, length: usize) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(length).map(String::from_iter).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_chain_breaks_before_each_call() {
        let code =
            Code::call("object", []).then("with", ["first".into()]).then("with", ["second".into()]).after("return ");
        assert_eq!(
            Layout::of_java(30).lines(&code),
            ["return object()", "        .with(first)", "        .with(second)"]
        );
    }

    #[test]
    fn a_script_breaks_its_last_brackets_first() {
        let code = Code::call("post", ["path".into(), Code::object(["first: 1".into(), "second: 2".into()], true)]);
        assert_eq!(Layout::of_script(20, "  ").lines(&code), ["post(path, {", "  first: 1,", "  second: 2,", "})"]);
    }
}
