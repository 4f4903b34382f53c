//! Lists the files in `config/rules`, so that every rule there is compiled into the binary.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=config/rules");
    let mut files = Vec::new();
    for pack in fs::read_dir("config/rules")? {
        let pack = pack?;
        if !pack.file_type()?.is_dir() {
            continue;
        }
        for file in fs::read_dir(pack.path())? {
            let name = file?.file_name();
            files.push(format!("{}/{}", pack.file_name().display(), name.display()));
        }
    }
    files.retain(|file| file.ends_with(".yaml"));
    files.sort();
    let mut list = String::from("&[\n");
    for file in files {
        let path = format!("config/rules/{file}");
        writeln!(list, r#"({path:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#)?;
    }
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("rules.rs"), list + "]")?;
    Ok(())
}
