//! The API server crashes and comes back in the middle of a fix.

use futures::future::join_all;
use lab::drill::{Drill, Purpose, sprung};
use lab::matrix::pairs;
use lab::stage::widget::Action;
use lab::{Lab, json};

#[tokio::test(flavor = "multi_thread")]
async fn every_kind_of_write_heals_across_a_restart_of_the_api_server() {
    let (_turn, first) = crate::own_plane(None).await;
    let plane = &first.plane;
    let cases = pairs(&Action::ALL, &[false, true]).into_iter().map(async |(action, lands)| {
        let drill =
            Drill::stage(Lab::on(plane.clone(), crate::UNWEDGE).await, action, json!({"requestTimeout": "60s"})).await;
        drill.controller.sleep();
        let mut trap = drill.trap_first(Purpose::Fix);
        let daemon = drill.spawn();
        let write = sprung(&mut trap).await;
        if lands {
            assert!(write.deliver().await < 300);
        }
        ((drill, daemon), write)
    });
    let (drills, writes): (Vec<_>, Vec<_>) = join_all(cases).await.into_iter().unzip();

    plane.stop_api_server();
    drop(writes);
    plane.start_api_server().await;

    join_all(drills.iter().map(async |(drill, daemon)| {
        drill.hand_over_to(daemon).await;
        drill.heals().await;
    }))
    .await;
}
