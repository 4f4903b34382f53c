//! Finds the control plane's programs, and installs them from conda-forge when they are missing.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const DEFAULT_VERSION: &str = "1.34.3";
const SERVERS: [&str; 3] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];

pub type Binaries = HashMap<&'static str, PathBuf>;

/// Without a `version`, any that the user has will do.
pub fn find(version: Option<&str>) -> Result<Binaries, String> {
    let mut folders: Vec<PathBuf> = env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from).into_iter().collect();
    folders.extend(path());
    if let Some(found) = search(&folders, version) {
        return Ok(found);
    }

    let version = version.unwrap_or(DEFAULT_VERSION);
    let prefix = cache()?.join(version);
    let installed = || search(&[prefix.join("bin")], None);
    if let Some(found) = installed() {
        return Ok(found);
    }
    super::announce(&format!("installing Kubernetes {version} from conda-forge into {}", prefix.display()));
    let packages = [&format!("kubernetes-server={version}"), &format!("kubernetes-client={version}"), "etcd"];
    let succeeded = from_conda_forge(&prefix, &packages).ok_or(format!(
        "install micromamba, or put etcd and Kubernetes {version}'s kubectl, {} on PATH or in KUBEBUILDER_ASSETS",
        SERVERS.join(", ")
    ))?;
    if !succeeded {
        return Err(format!("could not install Kubernetes {version}; choose another version with K8S"));
    }
    installed().ok_or(format!("{} is incomplete; remove it and try again", prefix.display()))
}

fn search(folders: &[PathBuf], version: Option<&str>) -> Option<Binaries> {
    let mut found = Binaries::new();
    for server in SERVERS {
        let fits = |program: &PathBuf| version.is_none_or(|version| reports(program, version));
        found.insert(server, candidates(folders, server).find(fits)?);
    }
    // The kubectl and etcd that came with the server suit it best.
    let folders = [&[found["kube-apiserver"].parent()?.to_owned()], folders].concat();
    for tool in ["etcd", "kubectl"] {
        found.insert(tool, candidates(&folders, tool).next()?);
    }
    Some(found)
}

fn candidates(folders: &[PathBuf], name: &str) -> impl Iterator<Item = PathBuf> {
    folders
        .iter()
        .filter_map(move |folder| std::path::absolute(folder.join(name)).ok())
        .filter(|program| program.is_file())
}

fn reports(program: &Path, version: &str) -> bool {
    let output = Command::new(program).arg("--version").output();
    output.is_ok_and(|it| names_version(&String::from_utf8_lossy(&it.stdout), version))
}

fn names_version(banner: &str, version: &str) -> bool {
    let rest = banner.split_once(&format!(" v{version}"));
    rest.is_some_and(|(_, rest)| !rest.starts_with(|next: char| next.is_ascii_digit()))
}

fn path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    candidates(&path(), program).next()
}

pub fn cache() -> Result<PathBuf, String> {
    let chosen = env::var_os("XDG_CACHE_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache"))).ok_or("set HOME or XDG_CACHE_HOME")?;
    Ok(cache.join("k8s-lab"))
}

/// Whether it succeeded; `None` where there is nothing to install with.
pub fn from_conda_forge(prefix: &Path, packages: &[&str]) -> Option<bool> {
    let status = Command::new(["micromamba", "mamba", "conda"].into_iter().find_map(on_path)?)
        .args(["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"])
        .arg(prefix)
        .args(packages)
        .stdout(std::io::stderr())
        .status();
    Some(status.is_ok_and(|it| it.success()))
}

#[cfg(test)]
mod tests {
    use super::names_version;

    #[test]
    fn a_version_is_not_mistaken_for_a_longer_one() {
        assert!(names_version("Kubernetes v1.22.1\n", "1.22.1"));
        assert!(names_version("Kubernetes v1.22.1-dirty\n", "1.22"));
        assert!(!names_version("Kubernetes v1.22.17\n", "1.22.1"));
        assert!(!names_version("Kubernetes v1.34.3\n", "1.22.4"));
    }
}
