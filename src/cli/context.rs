//! The flags that every command takes, and what they lead to.

use std::path::PathBuf;

use serde::Serialize;

use super::{Error, screen};
use crate::cluster::{Api, Cluster};
use crate::config::{Breadth, Config, Settings};
use crate::object::{Kind, Object, ObjectRef};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[value(alias = "wide")]
    Text,
    Json,
    Yaml,
    Mermaid,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Context {
    /// unwedge's own config file
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The kubeconfig file, in place of $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The namespace to look in, in place of the context's
    #[arg(short, long, global = true, value_name = "NAME")]
    namespace: Option<String>,
    /// Look in every namespace
    #[arg(short = 'A', long, global = true)]
    pub all_namespaces: bool,
    /// The form of the output
    #[arg(short, long, global = true, value_name = "FORMAT", default_value = "text", ignore_case = true)]
    pub output: Format,
    /// Where the daemon keeps its Incidents [default: the config's, else unwedge]
    #[arg(long, global = true, value_name = "NAME")]
    daemon_namespace: Option<String>,
}

impl Context {
    pub fn accept(&self, formats: &[Format]) -> Result<(), Error> {
        if self.output == Format::Text || formats.contains(&self.output) {
            return Ok(());
        }
        let names = [Format::Text].iter().chain(formats).map(|format| format!("{format:?}").to_lowercase());
        Err(format!("this command has no such output; with -o, choose from: {}", crate::text::join(names, ", ")).into())
    }

    pub fn settings(&self) -> Result<Settings, Error> {
        Ok(Settings::load(self.config.as_deref(), Breadth::Findings)?)
    }

    /// For a command that follows waits.
    pub fn settings_with_waits(&self) -> Result<Settings, Error> {
        Ok(Settings::load(self.config.as_deref(), Breadth::Waits)?)
    }

    /// Fails, in one sentence, unless the server answers and accepts the credentials.
    pub async fn connect(&self, config: &Config) -> Result<Cluster, Error> {
        let api = Api::connect(self.kubeconfig.as_deref(), self.context.as_deref(), config.request_timeout).await?;
        let cluster = Cluster::new(api);
        match cluster.resource(&Kind::named("Namespace")).await? {
            Some(_) => Ok(cluster),
            None => Err(format!(
                "{} does not answer as a Kubernetes API server; check --kubeconfig and --context",
                cluster.api.server
            )
            .into()),
        }
    }

    /// The one that `-n` names, unless `-A` overrides it as in kubectl.
    pub fn named_namespace(&self) -> Option<&str> {
        self.namespace.as_deref().filter(|name| !name.is_empty() && !self.all_namespaces)
    }

    /// Empty for every namespace.
    pub fn namespace<'a>(&'a self, api: &'a Api) -> &'a str {
        self.named_namespace().unwrap_or(if self.all_namespaces { "" } else { api.namespace() })
    }

    /// `api` is `None` for a command that needs no cluster.
    pub fn daemon_namespace(&self, config: &Config, api: Option<&Api>) -> String {
        let pods_own = api.filter(|api| api.in_pod).map(Api::namespace);
        self.daemon_namespace.as_deref().or(config.namespace.as_deref()).or(pods_own).unwrap_or("unwedge").into()
    }

    /// The live object that `KIND/NAME` or `KIND NAME` means.
    pub async fn object(&self, cluster: &Cluster, words: &[String]) -> Result<Object, Error> {
        let (word, name) = kind_and_name(words)?;
        let kind = cluster.kind_called(&Kind::spoken(word).to_string()).await?;
        let resource = cluster.resource(&kind).await?.ok_or_else(|| format!("the server has no {kind}"))?;
        let namespace = if resource.namespaced { self.namespace(&cluster.api) } else { "" };
        if resource.namespaced && namespace.is_empty() {
            return Err("one object is named in one namespace; write -n NAMESPACE in place of -A".into());
        }
        let wanted = ObjectRef { api_version: resource.api_version, ..ObjectRef::core(&kind.name, namespace, name) };
        let hint = if resource.namespaced { "check the name and -n" } else { "check the name" };
        Ok(cluster.get(&wanted).await?.ok_or_else(|| format!("there is no {wanted}; {hint}"))?)
    }

    /// Prints `value` if `-o` asks for data. `false` leaves it to the command to print text.
    pub fn print_data(&self, value: &impl Serialize) -> Result<bool, Error> {
        match self.output {
            Format::Json => screen::json(value)?,
            Format::Yaml => screen::yaml(value)?,
            Format::Text | Format::Mermaid => return Ok(false),
        }
        Ok(true)
    }
}

/// Says so if the server is sure that there is no such namespace. A misspelt one would pass for an all-clear.
pub async fn missing_namespace(cluster: &Cluster, namespace: &str) -> Option<String> {
    let found = cluster.get(&ObjectRef::core("Namespace", "", namespace)).await;
    (!namespace.is_empty() && found == Ok(None))
        .then(|| format!("there is no namespace {namespace:?}; name another with -n, or all with -A"))
}

/// The two ways in which kubectl takes an object.
pub fn kind_and_name(words: &[String]) -> Result<(&str, &str), Error> {
    let pair = match words {
        [one] => one.split_once('/'),
        [kind, name] if !kind.contains('/') => Some((kind.as_str(), name.as_str())),
        _ => None,
    };
    let pair = pair.map(|(kind, name)| (kind.trim(), name.trim()));
    let pair = pair.filter(|(kind, name)| !kind.is_empty() && !name.is_empty() && !name.contains('/'));
    Ok(pair.ok_or_else(|| format!("{:?} does not name one object; write it like pvc/data -n shop", words.join(" ")))?)
}
