//! Fetches a block list. The request carries no token.

use std::time::Duration;

use reqwest::Url;
use reqwest::redirect::Policy;

use super::endpoints::read_body;
use super::transport::{Transport, transport_error};
use crate::bot::policy::block_list::ParsedBlockList;
use crate::lichess::Error;
use crate::settings::decode;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;

/// The error is a message for the operator, without the URL.
pub async fn fetch_block_list(url: &str) -> Result<ParsedBlockList, String> {
    let bytes = download(url).await.map_err(|error| error.to_string())?;
    // A long list takes many milliseconds to read, and a move may need this worker.
    let parsed = tokio::task::spawn_blocking(move || ParsedBlockList::parse(&decode(&bytes)));
    Ok(parsed.await.map_err(|error| error.to_string())??)
}

async fn download(url: &str) -> Result<Vec<u8>, Error> {
    let url = Url::parse(url).map_err(|error| Error::Url(error.to_string()))?;
    let client = Transport::new(&url)
        .builder()
        .redirect(Policy::limited(MAX_REDIRECTS));
    let client = client
        .referer(false)
        .timeout(TIMEOUT)
        .build()
        .map_err(transport_error)?;
    let response = client.get(url).send().await.map_err(transport_error)?;
    match response.status().as_u16() {
        200 => read_body(response).await,
        status => Err(Error::Server(status)),
    }
}
