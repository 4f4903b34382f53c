//! A wrong config or rule stops every command with its file, its line and its cause.

use crate::{Desk, EXAMPLE, rules_in};

const RULE: &str = "\
apiVersion: unwedge.io/v1
kind: Rule
name: mine
summary: A claim is lost.
subject: [PersistentVolumeClaim]
suspect: self.?status.phase.orValue('') == 'Lost'
stuck: true
for: 2m
fix:
  - touch: self
";
const USES_RULE: &str = "ruleFiles: [mine.yaml]\n";

#[track_caller]
fn stops(config: &str, rule: &str, words: &[&str]) {
    let desk = Desk::new().with("config.yaml", config).with("mine.yaml", rule);
    desk.run(&["test", "--config", "config.yaml"]).fails_with(words);
}

#[test]
fn every_command_checks_the_config_first() {
    let desk = Desk::new().with("config.yaml", "limit: {}");
    for command in [&["scan", "-f", EXAMPLE][..], &["rbac"], &["rules"], &["fix", "pvc/a"]] {
        desk.run(&[command, &["--config", "config.yaml"]].concat()).fails_with(&["config.yaml:1:", "`limit`"]);
    }
}

#[test]
fn a_wrong_config_names_its_line_and_the_cause() {
    for (wrong, words) in [
        ("limit: {}", &["config.yaml:2:", "unknown field `limit`", "limits"][..]),
        ("rules: {mine: {for: soon}}", &["config.yaml:2:", "\"soon\" is not a duration"]),
        ("rules: {mine: {maxMode: always}}", &["config.yaml:2:", "always", "observe"]),
        ("rules: {nine: {for: 1m}}", &["config.yaml:2:", "\"nine\"", "no such rule"]),
        ("rules: {mine: {params: {a: 1}}}", &["config.yaml:2:", "unknown parameter \"a\""]),
        ("deletableKinds: [Namespace]", &["config.yaml:2:", "forbidden", "never deleted"]),
        ("ruleFiles: []", &["config.yaml:2:", "duplicate", "ruleFiles"]),
        ("limits:\n\u{a0} concurrent: 1", &["config.yaml:3:", "no-break space"]),
        ("```", &["config.yaml:2:", "Markdown"]),
        ("\tlisten: :80", &["config.yaml:2:", "tab"]),
    ] {
        stops(&format!("{USES_RULE}{wrong}\n"), RULE, words);
    }
    stops("ruleFiles: [absent.yaml]", RULE, &["config.yaml", "ruleFiles", "absent.yaml"]);
}

#[test]
fn a_wrong_rule_names_its_line_and_the_cause() {
    for (right, wrong, words) in [
        ("stuck:", "stuk:", &["mine.yaml:7:", "unknown field `stuk`", "stuck"][..]),
        ("summary: A claim is lost.", "summary:", &["mine.yaml:4:", "give the key a value"]),
        ("for: 2m", "for: 2", &["mine.yaml:8:", "\"for\"", "not a duration"]),
        ("stuck: true", "stuck: size(self", &["mine.yaml:7:", "\"stuck\"", "bad CEL at column"]),
        ("stuck: true", "stuck: size(pods) == 0", &["mine.yaml:7:", "\"stuck\"", "unknown name \"pods\""]),
        ("stuck: true", "stuck: self.isStuck()", &["mine.yaml:7:", "unknown function \"isStuck\""]),
        ("stuck: true", "stuck: !self.isReady()", &["mine.yaml:7:", "quotes"]),
        ("stuck: true", "stuck: !self.isDeleting() && true", &["mine.yaml:7:", "quotes"]),
        ("stuck: true", "stuck: true ? false : true", &["mine.yaml:7:", "quotes"]),
        ("[PersistentVolumeClaim]", "[pvc]", &["mine.yaml:5:", "\"subject\"", "write PersistentVolumeClaim"]),
        ("name: mine", "name: pvc-resize-deadlock", &["mine.yaml:3:", "duplicate rule", "built-in"]),
        ("touch: self", "delete: self", &["mine.yaml:10:", "fix[1].delete", "forbidden", "never deleted"]),
        ("touch: self", "patch: {path: metadata.ownerReferences, remove: true}", &["mine.yaml:10:", "forbidden"]),
    ] {
        stops(USES_RULE, &RULE.replace(right, wrong), words);
    }
    stops(USES_RULE, &format!("{RULE}---\n{RULE}"), &["mine.yaml:14:", "duplicate rule \"mine\"", "mine.yaml:3"]);
}

#[test]
fn files_from_windows_load_as_they_are() {
    let wide = |text: &str| -> Vec<u8> {
        format!("\u{feff}{text}").replace('\n', " \r\n").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let desk = Desk::new().with("config.yaml", wide(USES_RULE)).with("mine.yaml", wide(RULE));
    desk.run(&["rules", "--config", "config.yaml"]).says("A claim is lost.").exits(0);
}

#[test]
fn a_runaway_rule_is_stopped_and_the_others_go_on() {
    let endless = format!("{}true{}", "[0,1,2,3,4,5,6,7,8,9].all(x, ".repeat(12), ")".repeat(12));
    let rule = RULE.replace("self.?status.phase.orValue('') == 'Lost'", &format!("\"{endless}\""));
    let desk = Desk::new().with("config.yaml", USES_RULE).with("mine.yaml", rule);

    let scan = desk.run(&["scan", "-f", EXAMPLE, "--config", "config.yaml", "-o", "json"]);

    let scan = scan.says("`suspect` failed: it costs too much, and was stopped").exits(1);
    assert_eq!(rules_in("unconfirmed", &scan), ["mine", "mine"]);
    assert_eq!(rules_in("stuck", &scan).len(), 5);
}

#[test]
fn an_expression_past_the_limits_is_refused_at_once() {
    let stuck = |expression: String| RULE.replace("stuck: true", &format!("stuck: {expression}"));
    stops(USES_RULE, &stuck("true && ".repeat(600) + "true"), &["mine.yaml:7:", "longer than 4096 bytes"]);
    stops(USES_RULE, &stuck("1 + ".repeat(200) + "1 > 0"), &["mine.yaml:7:", "nested too deeply"]);
}
