//! The HTTP client for the Lichess API. It makes single requests and reads single streams. When to
//! retry is the caller's decision.

mod endpoints;
mod ndjson;
mod public;
mod server_clock;
mod stream;
mod transport;

pub use endpoints::Client;
pub use ndjson::{LineReader, MAX_LINE_BYTES, NdjsonLine};
pub use public::{FetchError, GameQuery, MAX_FETCHED_GAMES, PublicClient};
pub use stream::Stream;
pub use transport::{certificate_warning, is_unencrypted, proxy_error};
