//! What a person is told, in each receiver's format.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use crate::config::NotifyFormat;
use crate::engine::Engine;
use crate::incident::{Incident, Phase};
use crate::object::{ObjectRef, shell_word};
use crate::text::{self, printable};

/// Chat services cut or refuse long messages.
const LONGEST_DETAIL: usize = 1500;

/// As it stands, this is the body of the `json` format.
#[derive(Serialize)]
pub struct Message {
    cluster: String,
    pub incident: String,
    rule: String,
    object: ObjectRef,
    phase: Phase,
    time: Timestamp,
    summary: String,
    detail: String,
    command: String,
    #[serde(skip)]
    headline: &'static str,
}

impl Message {
    /// `None` for a phase that needs nobody's attention.
    pub fn about(incident: &Incident, engine: &Engine) -> Option<Self> {
        let (name, status) = (incident.name(), &incident.status);
        let story = format!("unwedge incidents {name}");
        let (headline, detail, mut command) = match (status.phase?, &status.plan) {
            (Phase::AwaitingApproval, Some(plan)) => {
                let detail = format!("Plan: {}. {}", plan.summary, plan.warnings.join(" "));
                ("needs approval", detail, format!("unwedge approve {name} --plan {}", plan.id))
            }
            (Phase::Healed, _) => ("is healed", status.reason.clone(), story),
            (Phase::Mitigated, _) => ("is mitigated", status.reason.clone(), story),
            (Phase::GaveUp, _) => ("could not be healed", format!("{}. {}", status.reason, status.manual), story),
            _ => return None,
        };
        if engine.namespace != "unwedge" {
            command += &format!(" --daemon-namespace {}", shell_word(&engine.namespace));
        }
        Some(Self {
            cluster: engine.settings.config.cluster_name.clone().unwrap_or_else(|| engine.cluster.api.server.clone()),
            incident: name.into(),
            rule: incident.spec.rule.clone(),
            object: incident.spec.object.clone(),
            phase: status.phase?,
            time: status.changed?,
            summary: status.summary.clone(),
            detail: text::shorten(detail.trim(), LONGEST_DETAIL),
            command,
            headline,
        })
    }

    pub fn body(&self, format: NotifyFormat) -> Value {
        match format {
            NotifyFormat::Json => json!(self),
            NotifyFormat::Slack => {
                let title = format!("[{}] {} {} ({})", self.cluster, self.object, self.headline, self.rule);
                // With no markup, nothing from the cluster can become a link or a mention.
                let escape =
                    |line: &String| printable(line).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
                let lines = [&title, &self.summary, &self.detail, &self.command].map(escape);
                json!({"text": lines.join("\n"), "mrkdwn": false, "parse": "none", "unfurl_links": false, "unfurl_media": false})
            }
        }
    }
}
