//! The files that derive from others must not drift. `make generate` has this test rewrite them.

use lab::{Json, Value, json, yaml};

use crate::chart::{self, CHART};
use crate::{path, read, tool, unwedge};

const HEADER: &str = "# Written by `make generate`.\n";
/// Users cut install.yaml at this line.
pub const NEWER_SERVERS: &str = "# The rest needs Kubernetes 1.30.";

fn keep_current(file: &str, text: &str) {
    if std::env::var_os("UNWEDGE_GENERATE").is_some() {
        std::fs::write(path(file), format!("{HEADER}{text}")).unwrap();
    }
    // Not by text, since the versions of helm differ in their white space.
    assert!(chart::objects(&read(file)) == chart::objects(text), "{file} is out of date; run: make generate");
}

fn install_yaml() -> String {
    let rendered = chart::template(&json!({}), &["--no-hooks"]).exits(0).stdout;
    let tidy = |document: &str| {
        let lines = document.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("# Source:"));
        lines.fold("---\n".to_owned(), |text, line| text + line.trim_end() + "\n")
    };
    let mut documents: Vec<String> = rendered.trim_start_matches("---\n").split("\n---\n").map(tidy).collect();
    documents.sort_by_cached_key(|document| {
        let object = yaml(document);
        (object["kind"] == "Deployment", object["kind"].text().to_owned(), object.name().to_owned())
    });
    let is_newer = |document: &String| {
        ["PodDisruptionBudget", "ValidatingAdmission"]
            .iter()
            .any(|kind| yaml(document)["kind"].text().starts_with(kind))
    };
    let (newer, rest): (Vec<String>, Vec<String>) = documents.into_iter().partition(is_newer);
    format!(
        "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: unwedge\n  \
         labels: {{pod-security.kubernetes.io/enforce: restricted}}\n{}{NEWER_SERVERS}\n{}",
        rest.concat(),
        newer.concat()
    )
}

#[test]
fn generated_files_are_current() {
    keep_current("deploy/chart/generated/crd.yaml", &unwedge(&["crd"]).exits(0).stdout);
    keep_current("deploy/chart/generated/rights.yaml", &unwedge(&["rbac", "--for-chart"]).exits(0).stdout);
    keep_current("deploy/install.yaml", &install_yaml());
}

#[test]
fn the_chart_has_the_programs_version() {
    let chart: Value = yaml(&read("deploy/chart/Chart.yaml"));
    assert_eq!([&chart["version"], &chart["appVersion"]], [env!("CARGO_PKG_VERSION"); 2]);
}

#[test]
fn the_chart_and_the_workflows_pass_their_linters() {
    tool("helm", &["lint", "--strict", CHART]).exits(0);
    tool("actionlint", &[".github/workflows/ci.yml", ".github/workflows/release.yml"]).exits(0);
}
