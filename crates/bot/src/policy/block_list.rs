//! Block lists that come from a URL.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use dropmate_lichess::UserId;

/// The last good copy of each list, by URL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockLists(pub BTreeMap<String, BlockList>);

impl BlockLists {
    pub fn contains(&self, user: &UserId) -> bool {
        self.0.values().any(|list| list.0.contains(user))
    }
}

/// A set of users. Clones share it, since it may have 100,000.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "BTreeSet<UserId>", into = "BTreeSet<UserId>")]
pub struct BlockList(Arc<BTreeSet<UserId>>);

impl From<BTreeSet<UserId>> for BlockList {
    fn from(users: BTreeSet<UserId>) -> Self {
        Self(Arc::new(users))
    }
}

impl From<BlockList> for BTreeSet<UserId> {
    fn from(list: BlockList) -> Self {
        Arc::unwrap_or_clone(list.0)
    }
}

/// A list as it was just read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParsedBlockList {
    pub list: BlockList,
    /// The numbers of the lines that are not user names.
    skipped: Vec<usize>,
}

impl ParsedBlockList {
    /// Reads one user name a line. `#` begins a comment.
    ///
    /// # Errors
    /// If the text is blank, or unless most lines are names, since a cut reply or an error page must
    /// not replace a good copy.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if text.trim().is_empty() {
            return Err("it is empty; a list that blocks nobody needs a comment, after #");
        }
        let (mut users, mut skipped) = (Vec::new(), Vec::new());
        for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
            let name = line.split('#').next().unwrap_or(line).trim();
            match name.trim_start_matches('@').parse() {
                Ok(user) => users.push(user),
                Err(_) if name.is_empty() => {}
                Err(_) => skipped.push(number),
            }
        }
        if !skipped.is_empty() && skipped.len() >= users.len() {
            return Err("it is not a text with one user name on each line");
        }
        let list = BTreeSet::from_iter(users).into();
        Ok(Self { list, skipped })
    }

    pub fn users(&self) -> usize {
        self.list.0.len()
    }

    /// What to say of the lines that were skipped, if any.
    pub fn warning(&self) -> Option<String> {
        let (first, count) = (self.skipped.first()?, self.skipped.len());
        Some(format!(
            "line {first} is not a user name, and is skipped ({count} in all)"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_may_have_comments_and_any_line_endings_but_may_not_be_a_page() {
        let clean = ParsedBlockList::parse("ann\nbob\n").unwrap();
        assert_eq!((clean.users(), clean.warning()), (2, None));
        for text in ["# Spam\r\n Ann \r\n\r\n@BOB # why", "ann\rbob\rann"] {
            assert_eq!(ParsedBlockList::parse(text).unwrap(), clean);
        }
        let odd = ParsedBlockList::parse("ann\nnot a name\nbob").unwrap();
        assert!(odd.list == clean.list && odd.warning().unwrap().starts_with("line 2 "));
        assert_eq!(ParsedBlockList::parse("# Nobody").unwrap().users(), 0);
        for page in [
            "<html>\n<body>\nSorry\n</body>",
            " \n",
            "404: Not Found",
            r#"["ann"]"#,
        ] {
            assert!(ParsedBlockList::parse(page).is_err(), "{page}");
        }
    }
}
