//! Posts a message to the operator's webhook.

use std::time::Duration;

use reqwest::Url;
use serde_json::{Value, json};

use super::transport::{Transport, transport_error};
use crate::lichess::{Error, printable};
use crate::settings::WebhookUrl;

const TIMEOUT: Duration = Duration::from_secs(10);
/// Discord takes 2,000 characters, and escaping can double their number.
const MAX_CHARS: usize = 1000;
/// Discord's message flag that keeps links from growing previews.
const SUPPRESS_EMBEDS: u32 = 1 << 2;

/// Neither the URL nor the reply's body, which may quote it, reaches the error.
pub async fn post_message(url: &WebhookUrl, text: &str) -> Result<(), Error> {
    let url = Url::parse(url.secret()).map_err(|error| Error::Url(error.to_string()))?;
    let request = Transport::new(&url).pool(0)?.post(url).json(&body(text));
    // Without a template, ntfy would show the whole JSON.
    let request = request
        .header("X-Template", "yes")
        .header("X-Message", "{{.message}}");
    let status = request
        .timeout(TIMEOUT)
        .send()
        .await
        .map_err(transport_error)?
        .status();
    status
        .is_success()
        .then_some(())
        .ok_or(Error::Server(status.as_u16()))
}

/// One body for ntfy, Discord and Slack, each of which ignores the others' fields. Each gets the text
/// escaped in its own way, so that a name formats nothing and mentions nobody.
fn body(text: &str) -> Value {
    let text = printable(text, MAX_CHARS);
    let escape_markdown = |c: char| {
        "\\*_~`|<>[]#@"
            .contains(c)
            .then_some('\\')
            .into_iter()
            .chain([c])
    };
    json!({
        "message": text,
        "content": String::from_iter(text.chars().flat_map(escape_markdown)),
        "allowed_mentions": {"parse": []},
        "flags": SUPPRESS_EMBEDS,
        "text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        "mrkdwn": false,
        "unfurl_links": false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text_for_each_receiver() {
        let body = body("_x_ @everyone <!channel>\n[a](b) &");
        assert_eq!(body["message"], "_x_ @everyone <!channel> [a](b) &");
        assert_eq!(body["content"], r"\_x\_ \@everyone \<!channel\> \[a\](b) &");
        assert_eq!(body["text"], "_x_ @everyone &lt;!channel&gt; [a](b) &amp;");
    }
}
