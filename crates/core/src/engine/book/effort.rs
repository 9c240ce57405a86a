//! The size of the search behind a book entry, which decides whether the entry is played and backed
//! up.

/// The most nodes that a file can record for one position.
pub(super) const MAX_NODES: u32 = (1 << 30) - 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Effort {
    /// The search's node limit. It is 0 for a scan, so that any sound search replaces a scan.
    pub nodes: u32,
    /// Whether the search had enough nodes for its moves to be played. An unsound search is backed
    /// up only into other unsound ones.
    pub is_sound: bool,
    /// Whether the study of a game went through the position. A study has the hindsight of the game,
    /// so what it finds is backed up into any search.
    pub is_studied: bool,
}

impl Effort {
    pub const SCAN: Effort = Effort::study(0);

    pub const fn study(nodes: u64) -> Effort {
        Effort {
            is_studied: true,
            ..Effort::growth(nodes, true)
        }
    }

    pub const fn growth(nodes: u64, is_sound: bool) -> Effort {
        Effort {
            nodes: if nodes < MAX_NODES as u64 {
                nodes as u32
            } else {
                MAX_NODES
            },
            is_sound,
            is_studied: false,
        }
    }

    /// A sort key for searches, the shallowest first.
    pub fn depth(self) -> (bool, u32) {
        (self.is_sound, self.nodes)
    }

    /// Whether this position's value replaces the parent's search score for the move that leads
    /// here.
    pub fn backs_up_into(self, parent: Effort) -> bool {
        self.is_studied || self.depth() >= parent.depth()
    }
}
