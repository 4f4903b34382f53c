//! Where notifications go.

use std::path::PathBuf;

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Written")]
pub struct NotifyTarget {
    pub format: NotifyFormat,
    pub url: UrlSource,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NotifyFormat {
    #[default]
    Json,
    Slack,
}

/// Never the config itself, which is no secret.
#[derive(Clone, Debug)]
pub enum UrlSource {
    File(PathBuf),
    Env(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Written {
    #[serde(default)]
    format: NotifyFormat,
    url_file: Option<PathBuf>,
    url_env: Option<String>,
}

impl TryFrom<Written> for NotifyTarget {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let url = match (written.url_file, written.url_env) {
            (Some(path), None) if !path.to_string_lossy().contains("://") => UrlSource::File(path),
            (None, Some(name)) if !name.contains("://") => UrlSource::Env(name),
            _ => {
                return Err(
                    "a receiver needs either urlFile or urlEnv: the name of the file or the variable that holds its URL",
                );
            }
        };
        Ok(Self { format: written.format, url })
    }
}
