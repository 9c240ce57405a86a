//! Keeps the lists of `challenge.block_list_urls` fresh. A list that cannot be fetched keeps its last
//! good copy, which is stored across restarts.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tracing::{info, warn};

use crate::context::SessionContext;
use crate::messages::Action;
use crate::policy::block_list::{BlockLists, ParsedBlockList};

const REFRESH: Duration = Duration::from_secs(3600);
const FIRST_RETRY: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(super) struct BlockListFetcher {
    pub copies: BlockLists,
    fetches: BTreeMap<String, Fetch>,
}

#[derive(Debug)]
struct Fetch {
    /// `None` while the request is in flight.
    at: Option<Instant>,
    failures: u32,
}

impl BlockListFetcher {
    /// Whether every list has either a copy or a failed fetch, so that play need not wait.
    pub fn is_settled(&self) -> bool {
        (self.fetches.iter())
            .all(|(url, fetch)| fetch.failures > 0 || self.copies.0.contains_key(url))
    }

    /// Follows the settings, and fetches every list anew.
    pub fn reload(&mut self, cx: &SessionContext) {
        let urls = &cx.settings.challenge.block_list_urls;
        self.copies.0.retain(|url, _| urls.contains(url));
        self.fetches.retain(|url, _| urls.contains(url));
        for url in urls {
            let at = Some(cx.now());
            let fetch = self
                .fetches
                .entry(url.clone())
                .or_insert(Fetch { at, failures: 0 });
            fetch.at = fetch.at.and(at);
        }
    }

    /// Takes the stored copies of the lists that have not been fetched yet.
    pub fn restore(&mut self, stored: &BlockLists) {
        for (url, list) in stored
            .0
            .iter()
            .filter(|(url, _)| self.fetches.contains_key(*url))
        {
            self.copies
                .0
                .entry(url.clone())
                .or_insert_with(|| list.clone());
        }
    }

    pub fn advance(&mut self, cx: &mut SessionContext) {
        for (url, fetch) in &mut self.fetches {
            if fetch.at.take_if(|at| cx.due(*at)).is_some() {
                cx.act(Action::FetchBlockList(url.clone()));
            }
        }
    }

    /// Returns whether the copies have changed.
    pub fn fetched(
        &mut self,
        url: String,
        outcome: Result<ParsedBlockList, String>,
        cx: &SessionContext,
    ) -> bool {
        let urls = &cx.settings.challenge.block_list_urls;
        let (Some(fetch), Some(index)) = (
            self.fetches.get_mut(&url),
            urls.iter().position(|it| *it == url),
        ) else {
            return false;
        };
        // The URL of a private list holds a secret, so the log names a list by its number.
        let name = format!("list {} of challenge.block_list_urls", index + 1);
        let parsed = match outcome {
            Ok(parsed) => parsed,
            Err(error) => {
                if fetch.failures == 0 {
                    let has_copy = self.copies.0.contains_key(&url);
                    let rest = if has_copy {
                        "; its last good copy stays"
                    } else {
                        ""
                    };
                    warn!("cannot read {name}: {error}{rest}");
                }
                fetch.at =
                    Some(cx.now() + (FIRST_RETRY * (1 << fetch.failures.min(10))).min(REFRESH));
                fetch.failures += 1;
                return false;
            }
        };
        fetch.at = Some(cx.now() + REFRESH);
        fetch.failures = 0;
        let is_new = self.copies.0.get(&url) != Some(&parsed.list);
        if is_new {
            info!("users on {name}: {}", parsed.users());
            if let Some(warning) = parsed.warning() {
                warn!("{name}: {warning}");
            }
            self.copies.0.insert(url, parsed.list);
        }
        is_new
    }
}
