//! How much unwedge may do in a place.

use std::fmt;

use serde::{Deserialize, Deserializer};

/// From the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Off,
    #[default]
    Observe,
    Ask,
    Fix,
}

impl Mode {
    pub fn parse(text: &str) -> Result<Self, String> {
        let known = [Self::Off, Self::Observe, Self::Ask, Self::Fix]
            .into_iter()
            .find(|mode| mode.to_string().eq_ignore_ascii_case(text.trim()));
        known.ok_or_else(|| {
            format!("unknown mode {:?}; the modes are off, observe, ask and fix", crate::text::shorten(text, 40))
        })
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl<'de> Deserialize<'de> for Mode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::text::yaml::parsed(deserializer, Self::parse)
    }
}
