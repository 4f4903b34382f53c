//! The fault-injecting proxy does to a client what the fault tests take for granted.

use futures::StreamExt;
use lab::proxy::{Call, Proxy};
use lab::{Api, Json, Lab, Value, object, seconds};
use tokio::time::timeout;

async fn behind_a_proxy() -> (Lab, Proxy, Api, String) {
    let lab = crate::lab().await;
    let namespace = lab.namespace("app", "").await;
    let account = lab.account(&namespace, "client").await;
    account.grant_everything().await;
    let proxy = Proxy::start(&lab.plane).await;
    let client = Api::connect(&lab.plane.kubeconfig_for(proxy.url(), &account.token)).await;
    (lab, proxy, client, namespace)
}

#[tokio::test]
async fn caught_write_lands_only_when_it_is_passed_or_delivered() {
    let (lab, proxy, client, namespace) = behind_a_proxy().await;
    let mut trap = proxy.trap(Call::writes);
    for (fate, error, lands) in
        [("passed", None, true), ("answered", Some(429), false), ("cut", Some(0), false), ("delivered", Some(0), true)]
    {
        let map = object("v1", "ConfigMap", &namespace, fate);
        let (answer, ()) = tokio::join!(client.try_create(&map), async {
            let caught = trap.next().await;
            match fate {
                "passed" => caught.pass().await,
                "answered" => caught.answer(429),
                "delivered" => assert_eq!(caught.deliver().await, 201),
                _ => drop(caught),
            }
        });
        assert_eq!(answer.err().map(|it| it.code), error, "{fate}");
        assert_eq!(lab.api.exists(&map).await, lands, "{fate}");
    }
}

#[tokio::test]
async fn muted_watch_misses_an_event_until_it_is_cut_or_expired() {
    let (lab, proxy, client, namespace) = behind_a_proxy().await;
    let secret = |name| object("v1", "Secret", &namespace, name);
    lab.api.apply(secret("listed")).await;
    let mut events = client.watch("v1", "Secret", &namespace).await;
    let mut sees = async |name: &str, limit| {
        let mut named = events.by_ref().filter(|it: &Value| std::future::ready(it.name() == name));
        timeout(limit, named.next()).await.is_ok()
    };
    assert!(sees("listed", lab::PATIENCE).await);
    for (seen, missed) in [("first", "cut"), ("second", "expired")] {
        lab.api.apply(secret(seen)).await;
        assert!(sees(seen, lab::PATIENCE).await);
        proxy.watches().mute();
        lab.api.apply(secret(missed)).await;
        assert!(!sees(missed, seconds(1)).await);
        match missed {
            "cut" => proxy.watches().cut(),
            _ => proxy.watches().expire(),
        }
        assert!(sees(missed, lab::PATIENCE).await);
    }
    let lists = proxy.calls().into_iter().filter(|it| it.is_for("secrets") && !it.is_watch());
    assert_eq!(lists.count(), 2, "only the expired watch lists again");
}
