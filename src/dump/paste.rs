//! The lines that stand between objects when a terminal is pasted or redirected into a file.

use memchr::memmem;

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// `kubectl cluster-info dump` puts these around each container's log.
pub const LOG_START: &[u8] = b"==== START logs";
pub const LOG_END: &[u8] = b"==== END logs";

pub fn holds(text: &[u8], word: impl AsRef<[u8]>) -> bool {
    memmem::find(text, word.as_ref()).is_some()
}

/// Whether text that cannot be parsed was meant to hold objects.
pub fn claims_objects(text: &[u8]) -> bool {
    ["apiVersion", "kind", "metadata"]
        .iter()
        .any(|key| holds(text, format!("{key}:")) || holds(text, format!("{key}\"")))
}

/// Whether the line cannot be a wrapped part of the object before it.
pub fn ends_an_object(line: &[u8]) -> bool {
    let starts: [&[u8]; 7] = [b"---", b"```", b"~~~", b"$ ", b"{", LOG_START, BYTE_ORDER_MARK];
    starts.iter().any(|start| line.starts_with(start)) || holds(line, "kubectl ") || refusal(line).is_some()
}

/// Why the line shows that objects were meant, and are not here.
pub fn refusal(line: &[u8]) -> Option<&'static str> {
    let is_heading = || {
        (line.starts_with(b"NAME ") || line.starts_with(b"NAMESPACE "))
            && !line.iter().any(u8::is_ascii_lowercase)
            && (holds(line, " AGE") || holds(line, " CREATED AT"))
    };
    if line.starts_with(b"Name:  ") {
        Some("this is the output of `kubectl describe`, not objects; use `kubectl get KINDS -o yaml`")
    } else if is_heading() {
        Some("this is a table, not objects; use `kubectl get KINDS -o yaml`")
    } else if line.starts_with(b"Error from server (Forbidden)") {
        Some("kubectl was not allowed to read some objects; save them with more rights")
    } else if line.starts_with("\u{a0}".as_bytes()) && holds(line, "name:") {
        Some("this is indented with no-break spaces, as web pages do it; replace them with spaces")
    } else if line.starts_with(b"\x1b[") && holds(line, "apiVersion") {
        Some("this holds a terminal's colour codes; save it again without colours")
    } else {
        None
    }
}
