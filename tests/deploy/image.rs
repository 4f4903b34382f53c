//! The script that packs the image. `make test-node` runs the real image on a real kubelet.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use lab::{Json, Outcome, Value, json};
use sha2::{Digest, Sha256};

/// A static program of about this size, in place of a release build.
fn program(folder: &Path, bytes: usize) -> String {
    let (source, program) = (folder.join("a.c"), folder.join("a"));
    std::fs::write(&source, format!("char room[{bytes}] = {{1}}; void _start(void) {{}}")).unwrap();
    crate::offline(Command::new("cc").args(["-static", "-nostdlib", "-o"]).args([&program, &source])).exits(0);
    program.display().to_string()
}

fn pack(program: &str, archive: &Path) -> Outcome {
    let mut command = Command::new(crate::path("deploy/image"));
    crate::offline(
        command.args(["archive", program, "registry.test:5000/unwedge:1"]).arg(archive).env("CA_BUNDLE", "LICENSE"),
    )
}

/// Each file's mode and content.
fn unpack(archive: &[u8]) -> BTreeMap<String, (u32, Vec<u8>)> {
    let mut files = BTreeMap::new();
    for mut entry in tar::Archive::new(archive).entries().unwrap().map(Result::unwrap) {
        let mut content = Vec::new();
        entry.read_to_end(&mut content).unwrap();
        files.insert(entry.path().unwrap().display().to_string(), (entry.header().mode().unwrap(), content));
    }
    files
}

#[test]
fn the_image_is_reproducible_runs_as_any_user_and_agrees_with_the_dockerfile() {
    let folder = tempfile::tempdir().unwrap();
    let program = program(folder.path(), 1);
    let [first, second] = ["1.tar", "2.tar"].map(|name| {
        pack(&program, &folder.path().join(name)).exits(0);
        std::fs::read(folder.path().join(name)).unwrap()
    });
    assert!(first == second);

    let files = unpack(&first);
    let (config, layer): (Value, _) = (serde_json::from_slice(&files["config.json"].1).unwrap(), &files["layer.tar"].1);
    assert_eq!(config["rootfs"]["diff_ids"], json!([format!("sha256:{:x}", Sha256::digest(layer))]));
    let modes: Vec<String> = unpack(layer).iter().map(|(path, (mode, _))| format!("{mode:o} {path}")).collect();
    let certificates = ["755 etc/", "755 etc/ssl/", "755 etc/ssl/certs/", "644 etc/ssl/certs/ca-certificates.crt"];
    assert_eq!(modes, [&["644 LICENSE"], &certificates[..], &["755 unwedge"]].concat());

    let config = &config["config"];
    let settings =
        format!("USER {}\nENTRYPOINT {}\nCMD {}\n", config["User"].text(), config["Entrypoint"], config["Cmd"]);
    assert!(settings.starts_with("USER 65532") && crate::read("Dockerfile").ends_with(&settings), "{settings}");
}

#[test]
fn a_program_that_is_dynamic_or_too_large_makes_no_image() {
    let folder = tempfile::tempdir().unwrap();
    let archive = folder.path().join("image.tar");
    pack(crate::UNWEDGE, &archive).fails_with(&["shared libraries"]);
    pack(&program(folder.path(), 25_000_000), &archive).fails_with(&["may have 25000000"]);
    assert!(!archive.exists());
}
