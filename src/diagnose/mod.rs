//! A rule, a subject and evidence give a verdict and a plan. All reads go through `Source`.

mod consent;
mod evidence;
mod finding;
mod planning;
mod reader;
mod removal;
pub mod rule_test;
mod snapshot;
mod source;
mod survey;
mod trace;
mod verdict;
mod waits;

pub use consent::{Consent, MODE};
pub use evidence::Evidence;
pub use finding::{Finding, State};
pub use reader::Reader;
pub use source::{Kinds, Query, Reach, Source, Visit};
pub use survey::{Omission, Report, Survey};
pub use verdict::{Recovery, Verdict};
pub use waits::{Edge, Node, Wait, closing_wait};
