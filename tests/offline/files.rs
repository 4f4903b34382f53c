//! `scan -f`: its findings and its exit codes.

use std::io::{Read, Write};

use crate::{Desk, EXAMPLE, read, rules_in};

const HEALTHY: &str = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: data\n  namespace: a\n";
const BROKEN: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a: b\n";

#[test]
fn the_example_shows_five_stuck_states_however_it_is_saved() {
    let text = read("examples/dump.yaml");
    let from_powershell = format!("\u{feff}PS C:\\> kubectl get all -o yaml\n{text}").replace('\n', "\r\n");
    let from_powershell: Vec<u8> = from_powershell.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let as_json = serde_saphyr::from_str::<lab::Value>(&text).unwrap().to_string();
    let desk = Desk::new().with("dump.json", as_json);

    let scan = desk.run(&["scan", "-f", EXAMPLE, "-o", "json"]).exits(1);

    let stuck = [
        "crd-conversion-ca-invalid",
        "pvc-resize-deadlock",
        "harbor-cache-status-stale",
        "harbor-database-status-stale",
        "pxc-haproxy-source-ranges",
    ];
    assert_eq!(rules_in("stuck", &scan), stuck);
    assert_eq!(desk.run(&["scan", "-f", ".", "-o", "json"]).json(), scan.json());
    assert_eq!(desk.pipe(&from_powershell, &["scan", "-f", "-", "-o", "json"]).json(), scan.json());
}

#[test]
fn ages_count_to_when_the_dump_was_taken() {
    Desk::new().run(&["scan", "-f", EXAMPLE]).says("STUCK 16h  pvc-resize-deadlock");
    let earlier = Desk::new().run(&["scan", "-f", EXAMPLE, "--now", "2026-03-09T16:01:00Z", "-o", "json"]);
    assert!(rules_in("young", &earlier).contains(&"pvc-resize-deadlock".into()), "{earlier}");
}

#[test]
fn a_broken_file_is_never_an_all_clear() {
    let desk = Desk::new().with("good.yaml", HEALTHY).with("app.log", "started\n");
    desk.run(&["scan", "-f", "."]).exits(0);
    let desk = desk.with("bad.yaml", BROKEN);
    desk.run(&["scan", "-f", "."]).says("bad.yaml:4: bad YAML").exits(2);
    desk.run(&["scan", "-f", ".", "-f", EXAMPLE]).says("bad.yaml:4: bad YAML").says("5 stuck").exits(1);
}

#[test]
fn a_misspelt_namespace_is_never_an_all_clear() {
    let desk = Desk::new().with("good.yaml", HEALTHY);
    desk.run(&["scan", "-f", ".", "-n", "a"]).exits(0);
    desk.run(&["scan", "-f", ".", "-n", "b"]).fails_with(&["nothing in namespace \"b\""]);
}

#[test]
fn input_without_objects_is_an_error_with_the_way_out() {
    let desk = Desk::new().with("describe.txt", "Name:          data\nNamespace:     a\n").with("empty.yaml", "");
    desk.run(&["scan", "-f", "describe.txt"]).fails_with(&["describe.txt:1", "kubectl get", "-o yaml"]);
    desk.run(&["scan", "-f", "empty.yaml"]).fails_with(&["no Kubernetes objects", "kubectl get"]);
    desk.run(&["scan", "-f", "absent.yaml"]).fails_with(&["absent.yaml", "No such file"]);
}

#[test]
fn a_dump_without_pods_cannot_confirm_that_none_exists() {
    let without_pods = read("examples/dump.yaml").replace("kind: Pod\n", "kind: PodTemplate\n");
    let scan = Desk::new().pipe(without_pods.as_bytes(), &["scan", "-f", "-", "-n", "it-apps", "-o", "json"]);
    let scan = scan.says("kubectl get pod -o yaml").exits(2);
    assert!(rules_in("unconfirmed", &scan).contains(&"pvc-resize-deadlock".into()), "{scan}");
}

#[test]
fn an_archive_of_a_format_that_is_not_read_is_named_at_any_level_of_compression() {
    for start in ["BZh11AY&SY", "BZh91AY&SY"] {
        let desk = Desk::new().with("good.yaml", HEALTHY).with("dump.bz2", start);
        desk.run(&["scan", "-f", "."]).exits(2).says("bzip2 is not read");
    }
}

#[test]
fn a_slow_scan_shows_progress_only_on_a_terminal_and_wipes_it() {
    let (desk, (mut screen, terminal)) = (Desk::new(), lab::pseudo_terminal().unwrap());
    let into_a_pipe = desk.command(&["scan", "-f", "-"]).spawn().unwrap();
    let on_a_terminal = desk.command(&["scan", "-f", "-"]).stderr(terminal).spawn().unwrap();

    // Both wait for their input.
    let mut shown = Vec::new();
    while String::from_utf8_lossy(&shown).matches("Reading the files").count() < 5 {
        let mut byte = [0];
        screen.read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
    for mut scan in [into_a_pipe, on_a_terminal] {
        scan.stdin.take().unwrap().write_all(HEALTHY.as_bytes()).unwrap();
        let output = scan.wait_with_output().unwrap();
        assert!(output.stdout.starts_with(b"Nothing is stuck") && output.stderr.is_empty(), "{output:?}");
    }

    // The end of a terminal is an error.
    let _ = screen.read_to_end(&mut shown);
    assert!(shown.ends_with(b"\r\x1b[K"), "{:?}", String::from_utf8_lossy(&shown));
}
