//! Text files in the encodings that editors and shells save them in.

use std::path::{Path, PathBuf};

pub fn read(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    decode(bytes).map_err(|cause| format!("{}: {cause}", path.display()))
}

/// UTF-8 or UTF-16, with or without a byte order mark.
pub fn decode(mut bytes: Vec<u8>) -> Result<String, String> {
    match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => return utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => return utf16(rest, u16::from_be_bytes),
        [1..0x80, 0, 1..0x80, 0, ..] => return utf16(&bytes, u16::from_le_bytes),
        [0, 1..0x80, 0, 1..0x80, ..] => return utf16(&bytes, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|byte| *byte == b'\n').count();
        format!("line {line} is neither UTF-8 nor UTF-16; save the file as UTF-8")
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, rest) = bytes.as_chunks::<2>();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok().filter(|_| rest.is_empty()).ok_or_else(|| "its UTF-16 is broken; save the file as UTF-8".into())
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
        let wanted = |ending: &&str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
        // A mounted ConfigMap holds every file twice, once under "..data".
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        // A link to a folder is not followed, since it may loop.
        if entry.file_type().map_err(failed)?.is_dir() {
            files.extend(below(&path, endings)?);
        } else if endings.iter().any(wanted) {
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
        assert!(decode(b"a: 1\nb: \xe9\n".to_vec()).unwrap_err().starts_with("line 2 "));
    }
}
