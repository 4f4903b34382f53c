//! `crd`: prints the Incident CRD.

use super::{Context, Exit, Format, Outcome, screen};
use crate::text::yaml;

const CRD: &str = include_str!("../../config/crd.yaml");

pub fn run(context: &Context) -> Outcome {
    context.settings()?;
    match context.output {
        Format::Json => screen::json(&yaml::documents::<serde_json::Value>("crd.yaml", CRD)?.first())?,
        _ => screen::document(CRD),
    }
    Ok(Exit::Yes)
}
