//! The HTTP client for the Lichess API. It makes single requests and reads single streams. When to
//! retry is the caller's decision.

mod block_list;
mod endpoints;
mod ndjson;
mod public;
mod server_clock;
mod stream;
mod transport;
mod webhook;

pub use block_list::fetch_block_list;
pub use endpoints::Client;
pub use ndjson::{LineReader, MAX_LINE_BYTES, NdjsonLine};
pub use public::{FetchError, GameQuery, MAX_FETCHED_GAMES, PublicClient};
pub use stream::Stream;
pub use transport::{certificate_warning, proxy_error};
pub use webhook::post_message;
