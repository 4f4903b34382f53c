//! Archives are read in place.

use std::io::{Cursor, Write};

use super::*;

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn tar<B: AsRef<[u8]>>(files: &[(&str, B)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.as_ref().len() as u64);
        builder.append_data(&mut header, name, bytes.as_ref()).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn zip<B: AsRef<[u8]>>(files: &[(&str, B)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes.as_ref()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn a_broken_member_is_named_and_the_others_are_read() {
    let files = [
        (".b/p.yaml", pod_yaml("p").into_bytes()),
        ("b/bad\u{1b}.yaml", b"kind: Pod\n a: b\n".into()),
        ("b/._p.yaml", b"\0\x05\x16\x07".into()),
        ("b/logs/0.log.gz", gzip(pod_yaml("quoted"))),
        ("b/node.zip", zip(&[("q.json", pod("q").to_string())])),
    ];
    for archive in [tar(&files), gzip(tar(&files)), zip(&files)] {
        let (_folder, from_file) = saved(&[("renamed", &archive)]);
        for dump in [piped("renamed", &archive), from_file.unwrap()] {
            assert_eq!(names(&dump), ["a/pod/p", "a/pod/q"]);
            assert!(
                matches!(&dump.unread[..], [only] if only.contains("renamed/b/bad\\u{1b}.yaml:2: ")),
                "{:?}",
                dump.unread
            );
        }
    }
}

#[test]
fn an_archive_that_is_cut_anywhere_says_so() {
    let files = [("p.yaml", pod_yaml("p")), ("q.yaml", pod_yaml("q"))];
    let plain = tar(&files);
    for archive in [gzip(&plain), zip(&files), gzip(pod_yaml("p")), plain[..plain.len() - 512].to_vec()] {
        let shortest = if archive.len() > 2000 { 512 } else { 4 };
        for length in shortest..archive.len() {
            assert_ne!(piped("x", &archive[..length]).unread, [""; 0], "{length} of {} bytes", archive.len());
        }
    }
}

#[test]
fn unpacking_stops_at_the_limit() {
    let files = |large| [("p.yaml", pod_yaml("p")), (large, "\n".repeat(300_000)), ("q.yaml", pod_yaml("q"))];
    // A member that states its size is refused before its first line; a log is found out as it is passed.
    for (archive, place) in [
        (gzip(tar(&files("a.log"))), "x: "),
        (gzip(tar(&files("a.yaml"))), "x/a.yaml: "),
        (zip(&files("a.yaml")), "x/a.yaml: "),
    ] {
        let mut dump = Dump::default();
        unpack::within(100_000, &mut dump, "x", &mut archive.as_slice(), None);
        let expected = format!("{place}the archive unpacks to more than");
        assert!(matches!(&dump.unread[..], [only] if only.starts_with(&expected)), "{:?}", dump.unread);
        assert_eq!(names(&dump), ["a/pod/p"]);
    }
}

#[test]
fn endless_layers_and_other_formats_are_refused() {
    let layered = (0..7).fold(pod_yaml("p").into_bytes(), |inner, _| gzip(inner));
    assert!(piped("x", layered).unread[0].contains("packed more than 6 times"));
    assert!(piped("x", b"\xfd7zXZ\0..").unread[0].contains("xz is not read"));
}
