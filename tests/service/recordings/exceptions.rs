//! Where the sandbox need not answer as the server did.
//!
//! A key is named by the end of its path, which begins with the endpoint or the line's type and
//! skips array indices.

/// Requests that are not made of the sandbox, with the reason. A request is left out if its
/// `METHOD PATH REPLY-TYPE` contains every part of a pattern, the parts being separated by `*`.
pub const REQUESTS_LEFT_OUT: &[(&str, &str)] = &[
    (
        "/api/study/",
        "dropmate writes PGN for studies, and the operator imports it",
    ),
    (
        "/api/challenge/ai",
        "dropmate does not challenge the AI; the game is staged",
    ),
    (
        "GET /api/challenge",
        "dropmate learns of challenges from the event stream",
    ),
    ("/claim-draw", "dropmate claims only victory"),
    (
        "application/x-chess-pgn",
        "dropmate asks for its games as JSON",
    ),
    ("/berserk", "bots cannot berserk"),
    (
        "DELETE /api/token",
        "the operator revokes a token, which is staged",
    ),
];

/// Keys that are not compared, with the reason.
pub const KEYS_LEFT_OUT: &[(&[&str], &str)] = &[
    (
        &[
            "perfs.bullet",
            "perfs.blitz",
            "perfs.rapid",
            "perfs.classical",
            "perfs.correspondence",
        ],
        "dropmate reads only crazyhouse ratings",
    ),
    (
        &[
            "Account.createdAt",
            "Account.seenAt",
            "Account.playTime",
            "Account.url",
            "Account.followable",
            "Account.following",
            "Account.blocking",
            "OnlineBots.createdAt",
            "OnlineBots.seenAt",
            "OnlineBots.playTime",
        ],
        "details of a profile, of which dropmate reads only the biography",
    ),
    (
        &[
            "count.rated",
            "count.win",
            "count.draw",
            "count.loss",
            "count.bookmark",
            "count.playing",
            "count.import",
            "count.me",
        ],
        "dropmate reads only the count of all games",
    ),
    (
        &["challenger.online"],
        "dropmate does not read it, and the other players' streams were not recorded",
    ),
    (
        &[
            "ShowArena.standing",
            "ShowArena.teamStanding",
            "ShowArena.duels",
            "ShowArena.duelTeams",
            "ShowArena.featured",
            "ShowArena.podium",
            "ShowArena.stats",
        ],
        "the other players of an arena, and their games",
    ),
    (
        &[
            "ShowArena.createdBy",
            "ShowArena.quote",
            "ShowArena.berserkable",
            "ShowArena.myUsername",
            "ShowArena.isRecentlyFinished",
        ],
        "only the site's page of an arena needs them",
    ),
    (
        &["fen.halfmoveClock"],
        "a pawn drop resets it in `rules` and not on Lichess, where no rule reads it",
    ),
    (
        &["ExportGame.opening", "ExportGame.division"],
        "dropmate reads neither",
    ),
];

/// Keys whose type is compared, and not their value. All other values must be equal.
pub const VALUES_THAT_VARY: &[&str] = &[
    // Ids and chance
    "fullId",
    "url",
    "finalColor",
    // Times
    "createdAt",
    "lastMoveAt",
    "startsAt",
    "wtime",
    "btime",
    "clocks",
    "idleMillis",
    "secondsLeft",
    "secondsToStart",
    "secondsToFinish",
    "pauseDelay",
    "ratelimit.seconds",
    // Ratings and standings, since the sandbox has Elo's formula in place of Glicko-2
    "rating",
    "ratingDiff",
    "rd",
    "games",
    "me.rank",
    "nbPlayers",
    // Wording
    "declineReason",
    "icon",
    "timeControl.show",
    "Move.error",
    "teams.openteam",
    "teams.keyteam",
];
