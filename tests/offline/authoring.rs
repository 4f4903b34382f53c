//! From a stuck object to a rule that passes its tests.

use lab::{Json, Value, json};

use crate::{Desk, EXAMPLE, blocks, read, rules_in};

fn widget(rest: Value) -> Desk {
    let widget = json!({"apiVersion": "example.com/v1", "kind": "Widget",
        "metadata": {"name": "w", "namespace": "a", "annotations": {"applied": "hunter2"}},
        "spec": {"login": "hunter2"}});
    Desk::new().with("w.json", widget.with(rest).to_string()).with("config.yaml", "ruleFiles: [mine.yaml]")
}

const NEW: &[&str] = &["rules", "new", "--from", "widget/w", "-f", "w.json"];

#[test]
fn a_new_rule_passes_its_tests_and_finds_its_object() {
    let conditions =
        json!([{"type": "Failed", "status": "False"}, {"type": "Ready", "status": "False", "reason": "It's: #1"}]);
    for (rest, symptom) in [
        (json!({"status": {"conditions": conditions}}), r"self.condition('Ready').reason == 'It\'s: #1'"),
        (json!({"status": {"conditions": [{"type": "Stalled", "status": "True"}]}}), "('Stalled').status == 'True'"),
        (json!({"metadata": {"deletionTimestamp": "2020-01-01T00:00:00Z"}}), "  self.isDeleting()\n"),
        (json!({"metadata": {"generation": 3}, "status": {"observedGeneration": 2}}), "observedGeneration <"),
        (json!({"status": {"phase": "Creating: 1 of 2"}}), "phase.orValue('') == 'Creating: 1 of 2'"),
        (json!({"status": {"phase": "\u{1b}[2J\nfix: []"}}), "self.metadata.name == 'w'"),
    ] {
        let desk = widget(rest);
        let rule = desk.run(NEW).says(symptom).exits(0).stdout;
        assert!(!rule.contains("hunter2") && !rule.contains('\u{1b}'), "{rule}");

        let desk = desk.with("mine.yaml", rule);
        desk.run(&["test", "mine.yaml"]).says("2 passed").exits(0);
        let scan = ["scan", "-f", "w.json", "--config", "config.yaml", "--now", "2030-01-01T00:00:00Z", "-o", "json"];
        assert_eq!(rules_in("stuck", &desk.run(&scan)), ["widget-stuck"]);
    }
}

#[test]
fn no_rule_starts_from_an_object_that_is_paused_on_purpose() {
    widget(json!({"spec": {"suspend": true}})).run(NEW).fails_with(&["widget/w", "paused on purpose", "spec.suspend"]);
}

#[test]
fn the_guide_leads_to_a_passing_rule() {
    let guide = read("docs/own-rule.md");
    let [started, finished] = blocks(&guide, "yaml")[..] else { panic!("the guide has other blocks") };
    let desk = Desk::new();
    let rule = desk.run(&["rules", "new", "--from", "harborcluster/main", "-f", EXAMPLE]).exits(0).stdout;
    assert!(started.lines().all(|line| rule.contains(line)), "{rule}");

    let desk = desk.with("mine.yaml", finished);
    desk.run(&["test", "mine.yaml"]).says("3 passed").exits(0);

    let desk = desk.with("mine.yaml", finished.replace("== 'Running'", "== 'running'"));
    let failure = desk.run(&["test", "mine.yaml"]).exits(1).stdout;
    assert!(failure.starts_with(blocks(&guide, "text")[0]), "{failure}");
}
