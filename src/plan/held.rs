//! The annotation that a hold leaves on its target, so that anyone can see it and release it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Change;
use crate::object::Object;

pub const ANNOTATION: &str = "unwedge.io/held";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    /// The Incident that holds the target.
    pub holder: String,
    /// Names the one write in the holder's journal.
    pub token: String,
    pub deadline: Timestamp,
    /// A Deployment copies its annotations to its ReplicaSets, which are not held.
    pub uid: String,
    pub changes: Vec<Change>,
}

impl Held {
    pub fn on(object: &Object) -> Option<Self> {
        let held: Self = serde_json::from_str(object.annotation(ANNOTATION)?).ok()?;
        (held.uid == object.uid()).then_some(held)
    }
}
