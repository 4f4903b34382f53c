//! Text files in the encodings that editors and shells save them in.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

pub const NOT_UNICODE: &str = "this is neither UTF-8 nor UTF-16; save the file as UTF-8";

/// UTF-8 or UTF-16, with or without a byte order mark.
pub fn read(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    decode(bytes).map_err(|line| format!("{}:{line}: {NOT_UNICODE}", path.display()))
}

/// The error is the line that cannot be decoded.
fn decode(mut bytes: Vec<u8>) -> Result<String, usize> {
    let last_line = |text: &[u8]| text.split(|byte| *byte == b'\n').count();
    if let Some(unit) = Utf16::unit_of(&bytes) {
        let wide = std::mem::take(&mut bytes);
        Utf16::new(wide.as_slice(), unit).read_to_end(&mut bytes).map_err(|_| last_line(&bytes))?;
    }
    match str::from_utf8(&bytes) {
        Ok(text) => match text.find('\0') {
            Some(position) => Err(last_line(&bytes[..position])),
            None => Ok(text.trim_start_matches('\u{feff}').into()),
        },
        Err(error) => Err(last_line(&bytes[..error.valid_up_to()])),
    }
}

/// Reads UTF-16, which PowerShell's `>` writes, as UTF-8.
pub struct Utf16<R> {
    stream: R,
    unit: Unit,
    decoded: Cursor<Vec<u8>>,
}

type Unit = fn([u8; 2]) -> u16;

impl Utf16<()> {
    /// The byte order of a text that starts so, if it is UTF-16.
    pub fn unit_of(start: &[u8]) -> Option<Unit> {
        match start {
            [0xff, 0xfe, ..] | [1..0x80, 0, 1..0x80, 0, ..] => Some(u16::from_le_bytes),
            [0xfe, 0xff, ..] | [0, 1..0x80, 0, 1..0x80, ..] => Some(u16::from_be_bytes),
            _ => None,
        }
    }
}

impl<R: Read> Utf16<R> {
    pub fn new(stream: R, unit: Unit) -> Self {
        Self { stream, unit, decoded: Cursor::default() }
    }

    fn next_text(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.stream.by_ref().take(16 << 10).read_to_end(&mut bytes)?;
        if bytes.last_chunk().is_some_and(|last| (0xd800..0xdc00).contains(&(self.unit)(*last))) {
            // The other half of a surrogate pair.
            self.stream.by_ref().take(2).read_to_end(&mut bytes)?;
        }
        let (pairs, rest) = bytes.as_chunks::<2>();
        let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(self.unit)).collect();
        text.ok().filter(|_| rest.is_empty()).ok_or_else(|| io::Error::other(NOT_UNICODE))
    }
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.decoded.position() == self.decoded.get_ref().len() as u64 {
            self.decoded = Cursor::new(self.next_text()?.into_bytes());
        }
        self.decoded.read(buffer)
    }
}

pub fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

/// `path` itself if it is a file; else the files below it with one of the `endings`, in order.
pub fn below(path: &Path, endings: &[&str]) -> Result<Vec<PathBuf>, String> {
    let failed = |error| format!("{}: {error}", path.display());
    if !std::fs::metadata(path).map_err(failed)?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries: Result<Vec<_>, _> = std::fs::read_dir(path).map_err(failed)?.collect();
    let mut entries = entries.map_err(failed)?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    let mut files = Vec::new();
    for entry in entries {
        let path = entry.path();
        // A mounted ConfigMap holds every file twice, once under "..data".
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        // A link to a folder is not followed, since it may loop.
        if entry.file_type().map_err(failed)?.is_dir() {
            files.extend(below(&path, endings)?);
        } else if has_ending(&path, endings) {
            files.push(path);
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn windows_encodings_give_the_same_text() {
        let units = || "\u{feff}a: é".encode_utf16();
        let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
        let marked = "\u{feff}a: é".as_bytes().to_vec();
        for bytes in [little[2..].to_vec(), big[2..].to_vec(), little, big, marked] {
            assert_eq!(decode(bytes).unwrap(), "a: é");
        }
    }

    #[test]
    fn another_encoding_is_named_with_its_line() {
        assert_eq!(decode(b"a: 1\nb: \xe9\n".to_vec()), Err(2));
    }

    #[test]
    fn a_letter_of_two_units_survives_wherever_it_falls() {
        let text = format!("\u{feff}{}", "🙂".repeat(10_000));
        assert_eq!(decode(text.encode_utf16().flat_map(u16::to_le_bytes).collect()).unwrap(), text[3..]);
    }
}
