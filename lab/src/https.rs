//! An HTTPS server on a free loopback port, with a certificate that the plane's CA signed.

use std::io;

use bytes::Bytes;
use http::{Request, Response, header};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::Plane;
use crate::stand_in::StandIn;

pub type Body = UnsyncBoxBody<Bytes, io::Error>;
pub type Reply = Response<Body>;

/// Stops, and closes its connections, when dropped.
pub struct Https {
    pub url: String,
    _accepting: StandIn,
}

impl Https {
    /// An error from `handle` closes the connection with no answer.
    pub async fn serve<Handling>(
        plane: &Plane,
        handle: impl Fn(Request<Bytes>) -> Handling + Clone + Send + 'static,
    ) -> Self
    where
        Handling: Future<Output = io::Result<Reply>> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("no free port");
        let url = format!("https://{}", listener.local_addr().expect("no address"));
        let tls = TlsAcceptor::from(plane.server_tls());
        let service = service_fn(move |request: Request<Incoming>| {
            let handle = handle.clone();
            async move {
                let (head, body) = request.into_parts();
                let body = body.collect().await.map_err(io::Error::other)?;
                handle(Request::from_parts(head, body.to_bytes())).await
            }
        });
        let accepting = StandIn::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let _ = stream.set_nodelay(true);
                let (handshake, service) = (tls.accept(stream), service.clone());
                connections.spawn(async move {
                    let stream = TokioIo::new(handshake.await.ok()?);
                    http1::Builder::new().serve_connection(stream, service).await.ok()
                });
                while connections.try_join_next().is_some() {}
            }
        });
        Self { url, _accepting: accepting }
    }
}

pub fn whole(bytes: Bytes) -> Body {
    Full::new(bytes).map_err(|never| match never {}).boxed_unsync()
}

pub fn json_reply(code: u16, body: &Value) -> io::Result<Reply> {
    Response::builder()
        .status(code)
        .header(header::CONTENT_TYPE, "application/json")
        .body(whole(body.to_string().into()))
        .map_err(io::Error::other)
}
