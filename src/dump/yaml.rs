//! Cuts YAML into documents and list items by its indentation, so that no more than one object is parsed at a time.

use super::head::Head;
use super::intake::{Intake, List, Piece};
use super::window::Window;
use super::yaml_parse::to_json;
use super::{Fault, json, paste, yaml_skim};
use crate::object::Kind;

/// How many lines that look like no YAML may stand inside an object, to be refused by the parser.
const MOST_STRAY_LINES: usize = 8;
/// Of the items with anchors that later items may refer to, and of the keys before an object's first own.
const MOST_CONTEXT: usize = 64 << 10;

fn indent_of(line: &[u8]) -> usize {
    line.iter().take_while(|byte| **byte == b' ').count()
}

fn is_item(content: &[u8]) -> bool {
    matches!(content, [b'-'] | [b'-', b' ' | b'\r' | b'\n', ..])
}

/// The key that `content` starts with, and what follows it.
fn key_of(content: &[u8]) -> Option<(&[u8], &[u8])> {
    let (key, rest) = content.split_at(memchr::memchr(b':', content)?);
    let key = match key.trim_ascii_end() {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner,
        plain => plain,
    };
    let is_word = !key.is_empty() && key.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(byte));
    (is_word && rest.get(1).is_none_or(u8::is_ascii_whitespace)).then(|| (key, rest[1..].trim_ascii()))
}

/// An object's fields start in lower case; `Warning:` and `Name:` are what kubectl says around them.
fn field_of(content: &[u8]) -> Option<(&[u8], &[u8])> {
    key_of(content).filter(|(key, _)| key[0].is_ascii_lowercase())
}

pub fn has_key(line: &[u8]) -> bool {
    line.starts_with(b" ") || key_of(line).is_some()
}

/// An indented line starts a document only if it plainly starts an object.
pub fn starts_in_block_style(line: &[u8]) -> bool {
    let content = &line[indent_of(line)..];
    if content.len() == line.len() {
        return is_item(content) || field_of(content).is_some();
    }
    matches!(field_of(content.strip_prefix(b"- ").unwrap_or(content)), Some((b"apiVersion" | b"kind", _)))
}

/// As `kubectl get -o kyaml` writes it. `ahead` is `line` and what follows.
pub fn starts_in_flow_style(line: &[u8], ahead: &[u8]) -> bool {
    let is_opening = |byte: &&u8| byte.is_ascii_whitespace() || b"[{".contains(byte);
    matches!(line, [b'{' | b'[', ..]) && {
        let first_key = &ahead[ahead.iter().take_while(is_opening).count()..];
        !first_key.starts_with(b"\"") && field_of(first_key).is_some()
    }
}

pub fn flow_document(window: &mut Window, intake: &mut Intake) {
    let mut length = window.line_from(0).len();
    while let line @ [b' ' | b'\t' | b'\r' | b'\n' | b'#' | b'}' | b']', ..] = window.line_from(length) {
        length += line.len();
    }
    let mut document = Document::new(window, intake, 0);
    document.piece(length);
    document.intake.settle(document.list, None);
}

pub fn block_document(window: &mut Window, intake: &mut Intake) {
    let first = window.line_from(0);
    let indent = indent_of(first);
    let is_bare_list = is_item(&first[indent..]);
    let mut document = Document::new(window, intake, indent);
    document.state = if is_bare_list { State::Items(indent) } else { State::Fields };
    let length = document.walk(is_bare_list);
    document.end(length);
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Fields,
    /// After `items:`.
    BeforeItems,
    /// With the indentation of their dashes.
    Items(usize),
}

enum Line {
    Blank,
    Inside,
    Stray,
    Item(usize),
    Field,
    ItemsField,
    Beyond,
}

struct Document<'a, 'w, 'i> {
    window: &'a mut Window<'w>,
    intake: &'a mut Intake<'i>,
    indent: usize,
    state: State,
    list: List,
    has_api_version: bool,
    has_kind: bool,
    /// Once it has `items`: the text of its other fields.
    others: Option<Vec<u8>>,
    /// Earlier items that define anchors.
    anchored: Vec<u8>,
}

impl<'a, 'w, 'i> Document<'a, 'w, 'i> {
    fn new(window: &'a mut Window<'w>, intake: &'a mut Intake<'i>, indent: usize) -> Self {
        let (list, state, anchored) = (List::new(window.line), State::Fields, Vec::new());
        Self { window, intake, indent, state, list, has_api_version: false, has_kind: false, others: None, anchored }
    }

    /// Reads every piece but the last, which is left in view, and gives that one's length.
    fn walk(&mut self, is_bare_list: bool) -> usize {
        let (mut length, mut position, mut strays) = (0, 0, 0);
        loop {
            let size = self.window.line_from(position).len();
            let is_claimed = self.has_api_version || self.has_kind || self.state != State::Fields;
            let line = self.classify(position, size);
            match line {
                Line::Beyond => return length,
                Line::Field | Line::ItemsField if is_bare_list || (!is_claimed && length > MOST_CONTEXT) => {
                    return length;
                }
                Line::Stray if !is_claimed || strays == MOST_STRAY_LINES => return length,
                Line::Stray => strays += 1,
                Line::Blank | Line::Inside => {}
                Line::Field if self.state == State::Fields => {}
                Line::Field | Line::ItemsField | Line::Item(_) => {
                    self.part(position);
                    (position, length) = (0, 0);
                    self.state = match line {
                        Line::Item(indent) => State::Items(indent),
                        Line::ItemsField => State::BeforeItems,
                        _ => State::Fields,
                    };
                }
            }
            position += size;
            if !matches!(line, Line::Stray) && (strays == 0 || !matches!(line, Line::Blank)) {
                (length, strays) = (position, 0);
            }
        }
    }

    fn classify(&mut self, position: usize, size: usize) -> Line {
        let line = &self.window.view()[position..position + size];
        let indent = indent_of(line);
        let content = &line[indent..];
        match (content, self.state) {
            _ if line.is_empty() => return Line::Beyond,
            // A root shell's prompt, too.
            ([] | [b'\n' | b'\r' | b'#', ..], _) => return Line::Blank,
            (_, State::BeforeItems) if is_item(content) && indent >= self.indent => return Line::Item(indent),
            (_, State::Items(dashes)) if indent == dashes && is_item(content) => return Line::Item(indent),
            _ if indent > self.indent || (indent == self.indent && is_item(content)) => return Line::Inside,
            ([b'\t', ..], _) => return Line::Inside,
            _ => {}
        }
        let (seen, line) = match field_of(content).filter(|_| indent == self.indent) {
            // Outputs that were appended to one file have no `---` between them.
            Some((b"apiVersion", _)) => (&mut self.has_api_version, Line::Field),
            Some((b"kind", _)) => (&mut self.has_kind, Line::Field),
            Some((b"items", [] | [b'#', ..])) if self.others.is_none() => return Line::ItemsField,
            Some(_) => return Line::Field,
            None if paste::ends_an_object(content) || indent < self.indent => return Line::Beyond,
            None => return Line::Stray,
        };
        if std::mem::replace(seen, true) { Line::Beyond } else { line }
    }

    /// Takes the next `length` bytes of a list.
    fn part(&mut self, length: usize) {
        if let State::Items(_) = self.state {
            return self.piece(length);
        }
        let (others, text) = (self.others.get_or_insert_default(), &self.window.view()[..length]);
        match self.state {
            State::Fields => others.extend(text),
            _ if text.split(|byte| *byte == b'\n').skip(1).all(|line| matches!(line.trim_ascii(), [] | [b'#', ..])) => {
            }
            _ => self.intake.fault(Fault::new(self.window.line, "`items` is not a list")),
        }
        self.window.pass(length);
    }

    fn end(mut self, length: usize) {
        if self.others.is_none() {
            self.piece(length);
            return self.intake.settle(self.list, None);
        }
        // kubectl writes the kind after the items, so the last item of a list without one may lack anything.
        let is_cut = self.state != State::Fields && self.has_api_version && !self.has_kind;
        let whole = !is_cut && self.window.fault().is_none();
        let line = self.window.line;
        if whole {
            self.part(length);
        } else {
            self.damage(length);
            self.window.pass(length);
        }
        if is_cut && self.window.fault().is_none() {
            let cause = "the list is cut off in the item that starts here: `kind: List` does not follow";
            self.intake.fault(Fault::new(line, cause));
        }
        let others = to_json(&self.others.unwrap_or_default(), line).unwrap_or_else(|fault| {
            self.intake.fault(Fault { line, ..fault });
            Vec::new()
        });
        self.intake.end_list(self.list, &others, whole);
    }

    /// Takes the next `length` bytes as one document or item.
    fn piece(&mut self, length: usize) {
        let text = &self.window.view()[..length];
        if length == 0 || self.window.fault().is_some() {
            // Nothing, or only a part.
        } else if let Some(head) = yaml_skim::head(text) {
            self.intake.object(head, Piece::of(self.window, length, true), &mut self.list);
        } else if self.others.is_some() || paste::claims_objects(text) {
            if let Err(fault) = self.parse(length) {
                self.damage(length);
                self.intake.fault(fault);
            }
        } else if self.intake.is_named_as_data() {
            self.parse(length).unwrap_or_else(|fault| self.intake.doubt(fault));
        }
        self.window.pass(length);
    }

    /// The slow way, for all the YAML that kubectl does not write.
    fn parse(&mut self, length: usize) -> Result<(), Fault> {
        let (text, line) = (&self.window.view()[..length], self.window.line);
        let converted = to_json(text, line).or_else(|fault| match self.anchored.as_slice() {
            [] => Err(fault),
            earlier => to_json(&[earlier, text].concat(), line).map_err(|_| fault),
        })?;
        if paste::holds(text, " &") && self.anchored.len() + length < MOST_CONTEXT {
            self.anchored.extend(text);
        }
        json::value(&mut Window::new(&mut converted.as_slice(), None, line), self.intake, &mut self.list, 0)
    }

    /// Notes that the list lacks the item in view, whose first lines may still say its kind.
    fn damage(&mut self, length: usize) {
        let lines = self.window.view()[..length].split_inclusive(|byte| *byte == b'\n');
        match yaml_skim::head(&lines.take(2).collect::<Vec<_>>().concat()) {
            _ if self.state == State::Fields => {}
            Some(Head { kind, api_version, .. }) if !kind.is_empty() && !api_version.is_empty() => {
                self.intake.damage(&Kind::of(&api_version, &kind), &api_version, self.window.line)
            }
            _ => self.list.damaged = true,
        }
    }
}
