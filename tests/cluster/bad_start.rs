//! A command that cannot reach or use the cluster says so in one sentence, with the way out.

use lab::{Process, json};

const COMMANDS: [&[&str]; 3] = [&["run"], &["scan", "-A"], &["incidents"]];

#[tokio::test]
async fn no_kubeconfig_is_explained() {
    let lab = crate::lab().await;
    let config = lab.configure(json!({})).await.config;
    for command in COMMANDS {
        let outcome = Process::spawn(lab.command().args(command).arg("--config").arg(&config)).finish().await;
        outcome.fails_with(&["kubeconfig", "--kubeconfig"]);
    }
}

#[tokio::test]
async fn unreachable_server_is_named() {
    let lab = crate::lab().await;
    let unwedge = lab.configure(json!({})).await;
    // Bound but not listening: the port stays ours, and refuses connections.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    let kubeconfig = lab.plane.kubeconfig_for(&format!("https://{address}"), &unwedge.account.token);

    for command in COMMANDS {
        unwedge.cli_as(&kubeconfig, command).await.fails_with(&[&address, "reach", "context"]);
    }
}

#[tokio::test]
async fn rejected_credentials_are_explained() {
    let lab = crate::lab().await;
    let unwedge = lab.configure(json!({})).await;
    let kubeconfig = lab.plane.kubeconfig_for(&lab.plane.url(), "expired");

    for command in COMMANDS {
        unwedge.cli_as(&kubeconfig, command).await.fails_with(&["credentials"]);
    }
}

#[tokio::test]
async fn missing_permissions_point_to_the_rbac_command() {
    let unwedge = crate::lab().await.configure(json!({})).await;
    unwedge.install_crd().await;

    unwedge.cli_as(&unwedge.account.kubeconfig, &["run"]).await.fails_with(&["unwedge rbac"]);
    unwedge.cli_as(&unwedge.account.kubeconfig, &["incidents"]).await.fails_with(&["incidents", &unwedge.namespace]);
}
