//! Resolves a step of a rule's ladder to a fixed list of writes.

use serde::de::DeserializeOwned;

use super::Evidence;
use crate::object::{Json, Kind, Object};
use crate::plan::{Action, Change, Code, Helper, Operation, Plan, Refusal, Write, forbidden};
use crate::rule::cel::Expression;
use crate::rule::{Detail, Edit, EditValue, HelperRule, Step, WriteRule};
use crate::text;

/// A step is one small act, and its journal must fit in one Incident.
const MOST_WRITES: usize = 100;
const LARGEST_VALUE: usize = 64 << 10;

impl Evidence<'_> {
    /// The first step from `first` on that applies. `NoFix` says why none does.
    pub async fn plan_from(&mut self, first: usize, deletable: &[Kind]) -> Result<Plan, Refusal> {
        let mut passed_over = Vec::new();
        for number in first..=self.rule.steps.len() {
            match self.plan(number, deletable).await {
                Err(refusal) if refusal.code == Code::NoFix => passed_over.push(refusal.reason),
                planned => return planned,
            }
        }
        if self.rule.steps.is_empty() {
            passed_over.push("this rule only reports".into());
        }
        Err(Refusal::new(Code::NoFix, passed_over.join("; ")))
    }

    /// The step with this number, from 1. `NoFix` says why it does not apply.
    pub async fn plan(&mut self, number: usize, deletable: &[Kind]) -> Result<Plan, Refusal> {
        let no_fix = |why: &str| Refusal::new(Code::NoFix, format!("step {number} {why}"));
        let step = self.rule.step(number).ok_or_else(|| no_fix("does not exist"))?;
        if let Some(when) = &step.when
            && !self.test(when, None).await?
        {
            return Err(no_fix(&format!("applies only when {}", text::join(when.source.split_whitespace(), " "))));
        }
        let mut writes = Vec::new();
        for rule in &step.writes {
            self.add_writes(rule, &mut writes).await?;
        }
        // Without its hold, say, a step would be another step. Only a touch is a courtesy.
        let has = |action| writes.iter().any(|write| write.action() == action);
        if let Some(lacking) =
            step.writes.iter().find(|rule| !has(rule.action) && (rule.action != Action::Touch || writes.is_empty()))
        {
            return Err(no_fix(&format!("found nothing to {}", lacking.action)));
        }
        if writes.iter().all(Write::changes_nothing) {
            return Err(no_fix("would change nothing"));
        }
        self.assess(number, step, writes, deletable).await
    }

    async fn assess(
        &mut self,
        number: usize,
        step: &Step,
        writes: Vec<Write>,
        deletable: &[Kind],
    ) -> Result<Plan, Refusal> {
        let mut refused = writes.iter().find_map(|write| forbidden::write(write, deletable));
        let mut warnings = Vec::new();
        for write in writes.iter().filter(|write| write.action().is_destructive()) {
            let removal = self.removal(write).await?;
            refused = refused.or(removal.refused);
            warnings.extend(removal.data_loss);
        }
        let safe = match &step.safe {
            Some(safe) if warnings.is_empty() => self.test(safe, None).await.unwrap_or(false),
            _ => false,
        };
        if let Some(warn) = &step.warn {
            warnings.extend(Some(self.render(warn, None).await?).filter(|text| !text.is_empty()));
        }
        let summary = match &step.say {
            Some(say) => self.render(say, None).await?,
            None => summarise(&writes, self.subject.namespace()),
        };
        Ok(Plan {
            id: Plan::id(&self.rule.name, &self.subject, number, &writes, &warnings),
            step: number,
            summary,
            safe,
            warnings,
            writes,
            commit: Some(self.words(&step.commit).await).filter(|text| !text.is_empty()),
            refused: refused.map(|reason| Refusal::new(Code::NeverAllowed, reason)),
        })
    }

    async fn add_writes(&mut self, rule: &WriteRule, writes: &mut Vec<Write>) -> Result<(), Refusal> {
        for it in self.each(&rule.each, None).await? {
            let target = self.target(rule, &it).await?;
            let operation = match (&rule.detail, rule.action) {
                (Detail::Edit(edit), Action::Hold) => Operation::Hold {
                    changes: vec![self.change(edit, &target, &it).await?],
                    until_pods_gone: edit.until_pods_gone,
                },
                (Detail::Edit(edit), _) => Operation::Patch { changes: vec![self.change(edit, &target, &it).await?] },
                (Detail::Annotations(keys), _) => Operation::Touch { annotations: keys.clone() },
                (Detail::Helper(helper), _) => {
                    Operation::MountVolume { helper: self.helper(helper, &target, &it).await? }
                }
                (Detail::None, Action::Restart) => {
                    for pod in self
                        .reader
                        .pods_of(&target)
                        .await?
                        .iter()
                        .filter(|pod| !pod.is_deleting() && !pod.is_finished())
                    {
                        add(
                            writes,
                            Write {
                                target: pod.reference(),
                                operation: Operation::Restart { controller: target.reference() },
                            },
                        )?;
                    }
                    continue;
                }
                // It is on its way out already, and we never force.
                (Detail::None, _) if target.is_deleting() => continue,
                (Detail::None, Action::Evict) => Operation::Evict,
                (Detail::None, _) => Operation::Delete,
            };
            add(writes, Write { target: target.reference(), operation })?;
        }
        Ok(())
    }

    /// The target as it is now; `None` if it is no longer as the plan found it.
    pub async fn fresh_target(&mut self, write: &Write) -> Result<Option<Object>, Refusal> {
        // A lookup may have met a newer copy of the subject than the one that was judged.
        let is_subject = self.subject.answers(&write.target);
        let planned_on = if is_subject { Some(self.subject.clone()) } else { self.reader.fetch(&write.target).await? };
        let now = self.reader.fetch_again(&write.target).await?;
        // A patch of another object cares for its own fields only, or a busy target could never be written.
        let judged_whole = is_subject || write.action().is_destructive();
        let is_as_planned = |now: &Object| match &planned_on {
            Some(then) if judged_whole => then.version() == now.version(),
            _ => write.changes().iter().all(|change| change.fits(now)),
        };
        Ok(now.filter(is_as_planned))
    }

    /// Only an object that was really read: a tenant can put a look-alike of one inside another.
    async fn target(&mut self, rule: &WriteRule, it: &Json) -> Result<Object, Refusal> {
        let value = match &rule.target {
            Some(target) => self.value(target, Some(it)).await?,
            None => it.clone(),
        };
        let was_read = |object: &Object| {
            rule.kinds.contains(&object.kind())
                && self.reader.seen(&object.reference()).is_some_and(|seen| seen.uid() == object.uid())
        };
        let target =
            Object::new(value).filter(was_read).and_then(|object| self.reader.seen(&object.reference()).cloned());
        let field = &rule.target.as_ref().unwrap_or(&rule.each).field;
        target.ok_or_else(|| Refusal::unknown(format!("`{field}` must give `self` or objects from a lookup")))
    }

    async fn change(&mut self, edit: &Edit, target: &Object, it: &Json) -> Result<Change, Refusal> {
        let mut path = edit.path.clone();
        for (text, template) in path.texts_mut().zip(&edit.texts) {
            *text = self.render(template, Some(it)).await?;
        }
        let change = match &edit.value {
            EditValue::Set(value) => Change::set(target, path, Some(self.typed(value, it).await?)),
            EditValue::Append(value) => Change::append(target, path, self.typed(value, it).await?),
            EditValue::Remove => Change::set(target, path, None),
        };
        match change.map_err(Refusal::unknown)? {
            Change { new: Some(serde_json::Value::Null), path, .. } => {
                Err(Refusal::unknown(format!("the value for {path} is null; to remove a field, write `remove: true`")))
            }
            Change { old: Some(old), path, .. } if old.to_string().len() > LARGEST_VALUE => {
                Err(Refusal::unknown(format!("{path} is too large to record, so it could not be restored")))
            }
            change => Ok(change),
        }
    }

    async fn helper(&mut self, rule: &HelperRule, claim: &Object, it: &Json) -> Result<Helper, Refusal> {
        let mut helper = Helper { block: claim.at("spec.volumeMode").text() == "Block", ..Helper::default() };
        if let Some(tolerations) = &rule.tolerations {
            helper.tolerations = self.typed(tolerations, it).await?;
        }
        if let Some(node_selector) = &rule.node_selector {
            helper.node_selector = self.typed(node_selector, it).await?;
        }
        if let Some(fs_groups) = &rule.fs_groups {
            helper.fs_groups = self.typed(fs_groups, it).await?;
        }
        Ok(helper)
    }

    async fn typed<T: DeserializeOwned>(&mut self, expression: &Expression, it: &Json) -> Result<T, Refusal> {
        let value = self.value(expression, Some(it)).await?;
        if value.weight() > LARGEST_VALUE {
            return Err(Refusal::unknown(format!("`{}` gave more than {} KiB", expression.field, LARGEST_VALUE >> 10)));
        }
        serde_json::from_str(&value.to_string())
            .map_err(|error| Refusal::unknown(format!("`{}` gave the wrong type: {error}", expression.field)))
    }
}

/// Changes to one object become one write, so that they land together or not at all.
fn add(writes: &mut Vec<Write>, write: Write) -> Result<(), Refusal> {
    let Some(known) = writes.iter_mut().find(|known| known.target == write.target && known.action() == write.action())
    else {
        if writes.len() == MOST_WRITES {
            return Err(Refusal::new(Code::NeverAllowed, format!("a step makes {MOST_WRITES} writes at most")));
        }
        writes.push(write);
        return Ok(());
    };
    if let Operation::Patch { changes } | Operation::Hold { changes, .. } = &mut known.operation {
        for change in write.changes() {
            match changes
                .iter()
                .find(|other| other.path.segments().iter().zip(change.path.segments()).all(|(one, other)| one == other))
            {
                None => changes.push(change.clone()),
                Some(same) if same == change => {}
                Some(_) => {
                    return Err(Refusal::unknown(format!(
                        "one step changes {} of {} in two ways",
                        change.path, write.target
                    )));
                }
            }
        }
    }
    Ok(())
}

fn summarise(writes: &[Write], namespace: &str) -> String {
    let groups = writes.chunk_by(|one, other| one.action() == other.action()).filter_map(|group| match group {
        [Write { operation: Operation::Restart { controller }, .. }, ..] => {
            Some(format!("restart {}", controller.seen_from(namespace)))
        }
        [only] => Some(only.describe(namespace)),
        _ => Some(format!("{} {} objects", group.first()?.action(), group.len())),
    });
    text::join(groups, ", then ")
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use serde_json::json;

    use super::*;
    use crate::diagnose::Reader;
    use crate::diagnose::snapshot::Snapshot;
    use crate::rule::{Draft, Params};

    #[tokio::test]
    async fn a_subject_that_changed_after_it_was_judged_is_no_target_though_a_lookup_has_met_it() {
        let text = "{apiVersion: unwedge.io/v1, kind: Rule, name: r, summary: s, subject: [Pod],
            let: {all: {list: [Pod]}}, stuck: size(all) == 2}";
        let rule = Draft::read_all("r.yaml", text).unwrap()[0].compile(&Params::new()).unwrap();
        let pod = |name, version| {
            let metadata = json!({"name": name, "namespace": "a", "uid": name, "resourceVersion": version});
            Object::from_value(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}))
        };
        let later = Snapshot { objects: vec![pod("subject", "2"), pod("other", "3")], unreadable: [].into() };
        let mut evidence = Evidence::new(&rule, pod("subject", "1"), Reader::new(&later), Timestamp::UNIX_EPOCH);
        evidence.read_ahead().await;

        let evict = |name| Write { target: pod(name, "").reference(), operation: Operation::Evict };
        assert_eq!(evidence.fresh_target(&evict("subject")).await, Ok(None));
        assert_eq!(evidence.fresh_target(&evict("other")).await, Ok(Some(pod("other", "3"))));
    }
}
