//! Reads what the gate must know about each object that a step concerns.

use jiff::Timestamp;

use super::Engine;
use crate::diagnose::{Consent, Reader};
use crate::incident::Switches;
use crate::incident::gate::Party;
use crate::object::{Object, ObjectRef};
use crate::plan::held::Held;
use crate::plan::{Code, Refusal, Write};
use crate::rule::markers::Meaning;

/// Everything that the gate decides on, freshly read.
pub struct Facts {
    pub switches: Switches,
    pub subject: Party,
    pub targets: Vec<Party>,
}

impl Engine {
    pub async fn consent(&self, reader: &mut Reader<'_>, object: &Object) -> Result<Consent, Refusal> {
        match reader.consent(object, &self.settings.config).await {
            // A team often may not read its own Namespace; `fix` says so before it asks.
            Err(cause) if cause.code == Code::Forbidden && self.is_person() => {
                Ok(Consent::unstated(object.namespace()).lowered_by(object))
            }
            consent => consent,
        }
    }

    pub async fn party(&self, reader: &mut Reader<'_>, reference: &ObjectRef) -> Result<Party, Refusal> {
        // Of an object that is gone, only its place is left to consent.
        let bare = || {
            Object::view((&serde_json::json!({"apiVersion": reference.api_version, "kind": reference.kind, "metadata": reference})).into())
        };
        let object = reader.fetch(reference).await?.unwrap_or_else(bare);
        let (markers, now) = (&self.settings.markers, Timestamp::now());
        let marked =
            |meaning| markers.find(meaning, &object, now).map(|name| name.map(str::to_owned)).map_err(Refusal::unknown);
        Ok(Party {
            object: reference.clone(),
            consent: self.consent(reader, &object).await?,
            paused: reader.paused(&object, markers, now).await?,
            git_ops: marked(Meaning::GitOps)?,
            packaged: marked(Meaning::Packaged)?,
            do_not_evict: marked(Meaning::DoNotEvict)?,
            held: Held::on(&object),
        })
    }

    pub async fn facts(
        &self,
        reader: &mut Reader<'_>,
        subject: &ObjectRef,
        writes: &[&Write],
        switches: Result<Switches, Refusal>,
    ) -> Result<Facts, Refusal> {
        let mut targets: Vec<Party> = Vec::new();
        for object in writes.iter().flat_map(|write| write.parties()) {
            if !targets.iter().any(|known| known.object == *object) {
                targets.push(self.party(reader, object).await?);
            }
        }
        Ok(Facts { subject: self.party(reader, subject).await?, targets, switches: switches? })
    }
}
