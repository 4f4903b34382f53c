//! Posts messages to a receiver. Its URL is a secret, so no error here holds any part of it.

use std::time::Duration;

use bytes::Bytes;
use http::{Request, StatusCode, Uri, header};
use http_body_util::Full;
use hyper_rustls::{ConfigBuilderExt, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;

use super::message::Message;
use crate::config::{NotifyTarget, UrlSource};

const ANSWER_WITHIN: Duration = Duration::from_secs(10);
const PAUSES: [Duration; 3] = [Duration::from_secs(1), Duration::from_secs(5), Duration::from_secs(25)];

pub struct Receiver {
    target: NotifyTarget,
    client: Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
}

enum Miss {
    /// It surely was not taken, so sending it again cannot double it.
    NotTaken(String),
    Final(String),
}

/// Read for each message, so that a rotated Secret takes effect.
fn url(source: &UrlSource) -> Result<Uri, String> {
    let (place, text) = match source {
        UrlSource::File(path) => (path.display().to_string(), crate::text::file::read(path)),
        UrlSource::Env(name) => (format!("${name}"), std::env::var(name).map_err(|_| format!("${name} is not set"))),
    };
    let url = text.map_err(|cause| format!("notify: {cause}"))?.trim().parse::<Uri>().ok();
    let url = url.filter(|url| matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some());
    url.ok_or_else(|| format!("notify: {place} must hold one URL that starts with https:// or http://"))
}

impl Receiver {
    pub fn new(target: &NotifyTarget) -> Result<Self, String> {
        url(&target.url)?;
        #[allow(deprecated, reason = "it takes the provider that kube uses, so the binary has only one")]
        let tls = rustls::ClientConfig::builder().with_native_roots();
        let tls = tls.map_err(|error| format!("notify: {error}; name a file of CA certificates in SSL_CERT_FILE"))?;
        let tls = HttpsConnectorBuilder::new().with_tls_config(tls.with_no_client_auth());
        let client = Client::builder(TokioExecutor::new())
            .pool_max_idle_per_host(0)
            .build(tls.https_or_http().enable_http1().build());
        Ok(Self { target: target.clone(), client })
    }

    pub async fn send(&self, message: &Message) -> Result<(), String> {
        let body = Bytes::from(message.body(self.target.format).to_string());
        let mut pauses = PAUSES.iter();
        loop {
            match (self.post(body.clone()).await, pauses.next()) {
                (Ok(()), _) => return Ok(()),
                (Err(Miss::NotTaken(_)), Some(pause)) => tokio::time::sleep(*pause).await,
                (Err(Miss::NotTaken(cause) | Miss::Final(cause)), _) => return Err(cause),
            }
        }
    }

    async fn post(&self, body: Bytes) -> Result<(), Miss> {
        let request = Request::post(url(&self.target.url).map_err(Miss::NotTaken)?)
            .header(header::CONTENT_TYPE, "application/json");
        let request = request.body(Full::new(body)).map_err(|_| Miss::Final("the URL cannot be requested".into()))?;
        match tokio::time::timeout(ANSWER_WITHIN, self.client.request(request)).await {
            Err(_) => Err(Miss::Final("the receiver did not answer in time".into())),
            Ok(Err(error)) if error.is_connect() => {
                Err(Miss::NotTaken("cannot connect to the receiver, or its certificate is not trusted".into()))
            }
            Ok(Err(_)) => Err(Miss::Final("the receiver broke the connection".into())),
            Ok(Ok(response)) => match response.status() {
                status if status.is_success() => Ok(()),
                status if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
                    Err(Miss::NotTaken(format!("the receiver answered {status}")))
                }
                status => Err(Miss::Final(format!("the receiver answered {status}"))),
            },
        }
    }
}
