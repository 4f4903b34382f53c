//! A user's own rule for their own CRD, loaded through `ruleFiles`.

use lab::stand_in::StandIn;
use lab::{Json, Lab, Unwedge, Value, crds, json, object, quick_rules, seconds, stays, until};

const RULE: &str = "widget-stale";
const RULE_FILE: &str = r#"
apiVersion: unwedge.io/v1
kind: Rule
name: widget-stale
summary: The widget still says Creating although its parts are there.
subject: [Widget.GROUP]
suspect: self.?status.?phase.orValue('') == 'Creating'
stuck: self.spec.parts > 0
for: 2m
fix:
  - {touch: self, within: 1m}
healed: self.?status.?phase.orValue('') == 'Ready'
"#;

/// Widgets of an API group that belongs to this test alone, in a namespace in mode `fix`.
struct Widgets {
    lab: Lab,
    namespace: String,
    api_version: String,
    unwedge: Unwedge,
}

impl Widgets {
    async fn new() -> Self {
        let lab = crate::lab().await;
        let group = format!("{}widgets.test", lab.prefix);
        let file = lab.file("widget-stale.yaml", &RULE_FILE.replace("GROUP", &group));
        Self {
            namespace: lab.namespace("app", "fix").await,
            api_version: format!("{group}/v1"),
            unwedge: lab.install(quick_rules(&[RULE]).with(json!({"ruleFiles": [file]}))).await,
            lab,
        }
    }

    /// Installs the CRD and a stand-in operator that notices only a touch.
    async fn install_operator(&self) -> StandIn {
        self.lab.api.install_crd(crds::small(&self.api_version, "Widget", "widgets")).await;
        StandIn::on_change(&self.lab.api, &[(&self.api_version, "Widget")], &self.namespace, |api, widget| async move {
            if widget["metadata"]["annotations"]["unwedge.io/touched"].is_string() {
                api.try_patch_status(&widget, json!({"phase": "Ready"})).await?;
            }
            Ok(())
        })
        .await
    }

    async fn creating(&self, name: &str, spec: Value) -> Value {
        let widget = object(&self.api_version, "Widget", &self.namespace, name).with(json!({"spec": spec}));
        self.lab.api.patch_status(&self.lab.api.apply(widget).await, json!({"phase": "Creating"})).await
    }

    async fn heals(&self, widget: &Value) {
        self.unwedge.reaches(RULE, widget, "Healed").await;
        assert_eq!(self.lab.api.get(widget).await["status"]["phase"], "Ready");
    }

    fn changed(&self) -> Vec<String> {
        self.unwedge.audit().changes_in(&self.namespace).into_iter().map(|it| it.name).collect()
    }
}

#[tokio::test]
async fn own_rule_heals_its_subject_and_no_other() {
    let widgets = Widgets::new().await;
    let _operator = widgets.install_operator().await;
    widgets.creating("empty", json!({"parts": 0})).await;
    let _daemon = widgets.unwedge.run().await;

    widgets.heals(&widgets.creating("stale", json!({"parts": 2})).await).await;

    assert_eq!(widgets.changed(), ["stale"]);
}

#[tokio::test]
async fn rule_sleeps_until_its_crd_is_installed() {
    let widgets = Widgets::new().await;
    let daemon = widgets.unwedge.run().await;
    until("the daemon leads", async || daemon.leads().await).await;
    stays(seconds(2), "it is ready", async || daemon.http("/readyz").await.unwrap().0 == 200).await;

    let _operator = widgets.install_operator().await;

    widgets.heals(&widgets.creating("stale", json!({"parts": 2})).await).await;
}

#[tokio::test]
async fn expression_that_fails_on_one_object_blocks_only_that_one() {
    let widgets = Widgets::new().await;
    let _operator = widgets.install_operator().await;
    let odd = widgets.creating("odd", json!({"pieces": 2})).await;
    let daemon = widgets.unwedge.run().await;

    daemon.logs(&[RULE, "odd", "stuck", "parts"]).await;
    until("the error is counted", async || {
        daemon.metric("unwedge_rule_errors_total", &[("rule", RULE)]).await >= Some(1.0)
    })
    .await;
    widgets.heals(&widgets.creating("plain", json!({"parts": 2})).await).await;
    assert_eq!(widgets.changed(), ["plain"]);

    let scan = widgets.unwedge.cli(&["scan", "-n", &widgets.namespace, "-o", "json"]).await.exits(2).json();
    assert_eq!(scan["findings"][0]["object"]["name"], "odd", "{scan:#}");
    assert_eq!(scan["findings"][0]["state"], "unconfirmed", "{scan:#}");

    widgets.lab.api.patch(&odd, json!({"spec": {"parts": 2}})).await;
    widgets.heals(&odd).await;
}
