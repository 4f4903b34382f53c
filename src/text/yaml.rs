//! YAML that users type, with errors that give the file and the line.

use std::fmt;

use serde::de::{self, DeserializeOwned, Deserializer};

/// Every document of `text`; `file` is only for the error.
pub fn documents<T: DeserializeOwned>(file: &str, text: &str) -> Result<Vec<T>, String> {
    // Without strict booleans, the mode `off` would be read as `false`.
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| describe(file, &error))
}

/// "file:line: cause".
pub fn describe(file: &str, error: &serde_saphyr::Error) -> String {
    let cause = cause(error);
    match error.location() {
        Some(place) => format!("{file}:{}: {cause}", place.line()),
        None => format!("{file}: {cause}"),
    }
}

pub fn cause(error: &serde_saphyr::Error) -> String {
    let cause = error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
    super::shorten(cause.rsplit_once(" at line ").map_or(&cause, |(cause, _)| cause), 600)
}

/// Reads any scalar as text and parses it inside the visitor, where an error still gets its line.
pub fn parsed<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, D::Error> {
    struct Scalar<F>(F);
    impl<T, F: FnOnce(&str) -> Result<T, String>> de::Visitor<'_> for Scalar<F> {
        type Value = T;
        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("text")
        }
        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            self.0(text).map_err(E::custom)
        }
    }
    deserializer.deserialize_string(Scalar(parse))
}
