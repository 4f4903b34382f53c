//! A test that a rule carries, as it is written.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::object::Json;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub name: String,
    /// An earlier test whose objects this one starts from.
    pub like: Option<String>,
    /// The first of a subject kind is the subject. With `like`, each is merged into its namesake.
    #[serde(default)]
    pub objects: Vec<Json>,
    /// `kind/name` of objects that `like` brought and this test lacks.
    #[serde(default)]
    pub without: Vec<String>,
    #[serde(default)]
    pub unreadable: Vec<String>,
    #[serde(default)]
    pub params: BTreeMap<String, serde_json::Value>,
    #[serde(default)]
    pub history: Vec<Json>,
    pub now: Option<jiff::Timestamp>,
    pub expect: Expectation,
    pub waits: Option<Vec<String>>,
    /// Every step that applies.
    pub plan: Option<Vec<ExpectedStep>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expectation {
    Stuck,
    Clear,
    Unconfirmed,
    Healed,
    Mitigated,
}

impl Expectation {
    pub fn is_recovery(self) -> bool {
        matches!(self, Self::Healed | Self::Mitigated)
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedStep {
    pub safe: bool,
    #[serde(default)]
    pub refused: bool,
    pub writes: Vec<String>,
}
