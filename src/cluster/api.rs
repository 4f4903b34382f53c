//! Requests to the API server, each with a deadline. A write is never retried here.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bytes::Bytes;
use http::{HeaderMap, Method, Request, Response, header};
use http_body_util::BodyExt;
use kube::client::{ClientBuilder, DynBody};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::Instant;
use tower::util::MapResponseLayer;

use crate::object::Json;
use crate::plan::{Code, Refusal};
use crate::text::{self, duration};

pub const JSON_PATCH: &str = "application/json-patch+json";
pub const MERGE_PATCH: &str = "application/merge-patch+json";
pub const JSON: &str = "application/json";
const LONGEST_QUIET: Duration = Duration::from_secs(300);

type Header<'a> = (header::HeaderName, &'a str);

#[derive(Clone)]
pub struct Api {
    pub client: kube::Client,
    pub timeout: Duration,
    pub server: String,
    /// We run in a pod, with its service account.
    pub in_pod: bool,
    /// The pod's service account, as RBAC names it.
    pub user: Option<String>,
    /// The bytes of all answers so far.
    pub received: Arc<AtomicUsize>,
    /// Until when the server has asked to be left alone. kube's watcher would not tell us.
    pub quiet_until: watch::Receiver<Instant>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// `None` where no answer came.
    pub status: Option<u16>,
    pub message: String,
    retry_after: Option<Duration>,
    /// The answer has the header that the API server puts on its own. A gateway may have removed it.
    has_audit_id: bool,
}

impl Failure {
    pub fn new(status: Option<u16>, message: impl AsRef<str>) -> Self {
        Self { status, message: text::shorten(message.as_ref(), 1000), retry_after: None, has_audit_id: false }
    }

    pub fn is(&self, status: u16) -> bool {
        self.status == Some(status)
    }

    /// Any other 404 is about the kind, or comes from a gateway, and says nothing about the object.
    pub fn is_no_such_object(&self) -> bool {
        self.is(404) && self.message.ends_with("\" not found")
    }

    /// Admission answers 403 too, but no role would change its mind.
    pub fn lacks_permission(&self) -> bool {
        self.is(403) && self.message.contains(" cannot ") && self.message.contains("User \"")
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        match failure.status {
            _ if failure.lacks_permission() => {
                Self::new(Code::Forbidden, format!("{failure}; `unwedge rbac` prints the rights that are needed"))
            }
            Some(401) => Self::unknown(
                "the API server does not accept these credentials; log in again, or choose others with --context",
            ),
            _ => Self::unknown(failure.message),
        }
    }
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).last().map_or_else(String::new, ToString::to_string)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = headers.get(header::RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds).min(LONGEST_QUIET))
}

/// Whom the token in this file stands for.
fn subject_of(token_file: &str) -> Option<String> {
    let claims = URL_SAFE_NO_PAD.decode(std::fs::read_to_string(token_file).ok()?.split('.').nth(1)?).ok()?;
    Some(Json::parse(claims).ok()?.get("sub").text().into())
}

impl Api {
    pub async fn connect(kubeconfig: Option<&Path>, context: Option<&str>, timeout: Duration) -> Result<Self, String> {
        let read = kubeconfig.map_or_else(Kubeconfig::read, Kubeconfig::read_from);
        let nothing_named = kubeconfig.is_none()
            && context.is_none()
            && std::env::var_os("KUBECONFIG").is_none_or(|value| value.is_empty());
        let in_pod = read.is_err() && nothing_named && std::env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        let mut config = match read {
            _ if in_pod => kube::Config::incluster()
                .map_err(|error| format!("cannot use the pod's service account ({error}); mount its token"))?,
            Err(error) => {
                // A parse error may quote the file, and with it a token.
                let cause = error.to_string();
                return Err(format!(
                    "no usable kubeconfig ({}); name one with --kubeconfig or KUBECONFIG",
                    cause.lines().next().unwrap_or_default()
                ));
            }
            Ok(file) => {
                let options = KubeConfigOptions { context: context.map(str::to_owned), ..KubeConfigOptions::default() };
                let config = kube::Config::from_custom_kubeconfig(file, &options).await;
                config
                    .map_err(|error| format!("cannot use the kubeconfig ({error}); choose a context with --context"))?
            }
        };
        // kube would send a write again after a 503 or 504, which may have landed.
        config.default_retry = false;
        config.connect_timeout = Some(timeout);
        config.headers.push((
            header::USER_AGENT,
            header::HeaderValue::from_static(concat!("unwedge/", env!("CARGO_PKG_VERSION"))),
        ));
        let user = config.auth_info.token_file.as_deref().filter(|_| in_pod).and_then(subject_of);
        let server = config.cluster_url.to_string().trim_end_matches('/').to_owned();
        let (asked, quiet_until) = watch::channel(Instant::now());
        let listen = MapResponseLayer::new(move |response: Response<Box<DynBody>>| {
            if let Some(pause) = retry_after(response.headers()) {
                asked.send_modify(|until| *until = (Instant::now() + pause).max(*until));
            }
            response
        });
        let client = ClientBuilder::try_from(config).map_err(|error| format!("cannot use the kubeconfig: {error}"))?;
        let client = client.with_layer(&listen).build();
        Ok(Self { client, timeout, server, in_pod, user, received: Arc::default(), quiet_until })
    }

    /// The namespace of the context, or of the pod.
    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub async fn get(&self, path: &str) -> Result<Json, Failure> {
        self.parse(self.get_text(path, JSON).await?)
    }

    /// `None` where the server says that there is no such object.
    pub async fn find(&self, path: &str) -> Result<Option<Json>, Failure> {
        match self.get(path).await {
            Err(failure) if failure.is_no_such_object() => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// `None` for any 404, so also where the kind is not served.
    pub async fn find_if_served(&self, path: &str) -> Result<Option<Json>, Failure> {
        match self.get(path).await {
            Err(failure) if failure.is(404) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// False also where the server, or a gateway before it, will not say.
    pub async fn is_starting(&self) -> Result<bool, Failure> {
        let ask = || self.exchange(Method::GET, "/readyz", (header::ACCEPT, "*/*"), Vec::new());
        let mut answer = ask().await?;
        if matches!(answer.status().as_u16(), 401 | 403) {
            // A server refuses everyone until it has read its roles; this passes only after that.
            self.check_serves().await?;
            answer = ask().await?;
        }
        if matches!(answer.status().as_u16(), 429 | 502..=504) {
            return Err(failure_of(&answer));
        }
        // Its other checks may fail for hours, and the server can still be believed.
        Ok(String::from_utf8_lossy(answer.body()).contains("[-]poststarthook/"))
    }

    /// A read is tried again when the server says when, and after a 404 that may not be the server's.
    pub async fn get_text(&self, path: &str, accept: &str) -> Result<Bytes, Failure> {
        let (mut tries, mut is_checked) = (0, false);
        loop {
            tries += 1;
            match self.call(Method::GET, path, (header::ACCEPT, accept), Vec::new()).await {
                Err(Failure { retry_after: Some(pause), .. }) if tries < 3 && pause <= self.timeout => {
                    tokio::time::sleep(pause).await
                }
                Err(failure) if failure.is(404) && !failure.has_audit_id && !is_checked => {
                    self.check_serves().await?;
                    is_checked = true;
                }
                answer => return answer,
            }
        }
    }

    /// A gateway that has lost its server answers 404 to everything.
    async fn check_serves(&self) -> Result<(), Failure> {
        match self.call(Method::GET, "/api", (header::ACCEPT, JSON), Vec::new()).await {
            Err(failure) if failure.is(404) => Err(self.not_kubernetes()),
            answer => answer.map(drop),
        }
    }

    pub fn not_kubernetes(&self) -> Failure {
        let server = &self.server;
        Failure::new(
            None,
            format!("{server} does not answer as a Kubernetes API server; check --kubeconfig and --context"),
        )
    }

    pub async fn send(&self, method: Method, path: &str, body: &Value) -> Result<Json, Failure> {
        self.write(method, path, JSON, body).await
    }

    pub async fn patch(&self, path: &str, content_type: &str, body: &Value) -> Result<Json, Failure> {
        self.write(Method::PATCH, path, content_type, body).await
    }

    async fn write(&self, method: Method, path: &str, content_type: &str, body: &Value) -> Result<Json, Failure> {
        // The server gives up when we do, so that a write cannot land much later.
        let mut path =
            format!("{path}{}timeout={}", if path.contains('?') { '&' } else { '?' }, duration::exact(self.timeout));
        if method != Method::DELETE {
            path += "&fieldManager=unwedge";
        }
        self.parse(self.call(method, &path, (header::CONTENT_TYPE, content_type), body.to_string().into_bytes()).await?)
    }

    fn parse(&self, answer: Bytes) -> Result<Json, Failure> {
        Json::parse(answer).map_err(|error| self.unreachable(&format!("its answer is not JSON: {error}")))
    }

    fn unreachable(&self, cause: &str) -> Failure {
        let server = &self.server;
        Failure::new(
            None,
            format!("cannot reach the API server at {server} ({cause}); check the network, --kubeconfig and --context"),
        )
    }

    async fn call(&self, method: Method, path: &str, header: Header<'_>, body: Vec<u8>) -> Result<Bytes, Failure> {
        let answer = self.exchange(method, path, header, body).await?;
        if answer.status().is_success() { Ok(answer.into_body()) } else { Err(failure_of(&answer)) }
    }

    /// Any answer, whatever its status.
    async fn exchange(
        &self,
        method: Method,
        path: &str,
        (name, value): Header<'_>,
        body: Vec<u8>,
    ) -> Result<Response<Bytes>, Failure> {
        let request = Request::builder().method(method).uri(path).header(name, value).body(body.into());
        let request = request.map_err(|error| Failure::new(Some(400), format!("cannot request {path}: {error}")))?;
        let exchange = async {
            let (head, body) = self.client.send(request).await?.into_parts();
            Ok::<_, kube::Error>((head, body.collect().await?.to_bytes()))
        };
        let answer = tokio::time::timeout(self.timeout, exchange).await;
        let (head, body) = answer
            .map_err(|_| self.unreachable(&format!("no answer in {}", duration::exact(self.timeout))))?
            .map_err(|error| self.unreachable(&root_cause(&error)))?;
        self.received.fetch_add(body.len(), Ordering::Relaxed);
        Ok(Response::from_parts(head, body))
    }
}

fn failure_of(answer: &Response<Bytes>) -> Failure {
    let (status, body) = (answer.status(), answer.body());
    let message = match Json::parse(body.clone()).unwrap_or_default().get("message").text() {
        "" => format!("the API server answered {status}: {}", String::from_utf8_lossy(body).trim()),
        message => message.to_owned(),
    };
    let has_audit_id = answer.headers().contains_key("audit-id");
    Failure { retry_after: retry_after(answer.headers()), has_audit_id, ..Failure::new(Some(status.as_u16()), message) }
}

/// For a path segment or a query value.
pub fn escape(text: &str) -> String {
    let escaped = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'.' | b'_' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(escaped).collect()
}
