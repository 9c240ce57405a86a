//! The sandbox and the client, held to conversations that were recorded from Lichess's own server.

mod client;
mod comparison;
mod conversation;
mod exceptions;
mod replay;
mod staging;
mod values;

use dropmate::client::Client;
use dropmate::lichess::Token;

use self::comparison::Comparison;
use self::conversation::Conversation;
use crate::harness::sandbox;

#[tokio::test]
#[ignore = "needs the recordings in DROPMATE_TEST_DATA"]
async fn the_sandbox_answers_as_the_server_did() {
    let mut comparison = Comparison::default();
    for conversation in Conversation::all() {
        for account in conversation.accounts_under_test() {
            replay::run(&conversation, &account, &mut comparison).await;
        }
    }
    println!(
        "{} replies and {} lines compared",
        comparison.replies, comparison.lines
    );
    let faults = comparison.finish();
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults.join("\n")
    );
}

#[tokio::test]
#[ignore = "needs the recordings in DROPMATE_TEST_DATA"]
async fn the_client_reads_what_the_server_sent() {
    let sandbox = sandbox().await;
    let client = Client::new(sandbox.url(), Token::new(sandbox.token()).unwrap()).unwrap();
    let (mut replies, mut lines) = (0, 0);
    for conversation in Conversation::all() {
        for (number, exchange) in &conversation.exchanges {
            let place = format!("{}, request {number}", conversation.name);
            let Some(endpoint) = client::endpoint(exchange) else {
                assert!(exchange.lines.is_empty(), "the lines of {place} go unread");
                continue;
            };
            // Shown above a failure, to say where it is.
            println!("{place}");
            client::check(&sandbox, &client, endpoint, exchange).await;
            replies += 1;
            lines += exchange.lines.len();
        }
    }
    println!("{replies} replies and {lines} lines read");
}
