//! OAuth scopes, and the help that tells an operator how to get a token with them.

/// The only scope that playing needs.
pub const PLAY_SCOPE: &str = "bot:play";
/// What the specification asks for to join an arena. The server also takes [`PLAY_SCOPE`].
pub const ARENA_SCOPE: &str = "tournament:write";
/// What it takes to join a team.
pub const TEAM_SCOPE: &str = "team:write";

/// The environment variable that holds the token.
pub const TOKEN_VARIABLE: &str = "LICHESS_BOT_TOKEN";

/// The page that creates a token with `scopes` already ticked.
pub fn token_link(site: &str, scopes: &[&str]) -> String {
    let scopes: String = scopes
        .iter()
        .map(|scope| format!("scopes[]={scope}&"))
        .collect();
    format!("{site}/account/oauth/token/create?{scopes}description=dropmate")
}

/// The advice to create a token. It is one line, so that it suits a log as well as a terminal.
pub fn how_to_get_a_token(site: &str) -> String {
    let link = token_link(site, &[PLAY_SCOPE]);
    format!(
        "Log in as the bot, create a token at {link} and put it in {TOKEN_VARIABLE}, or in `token` \
         under [lichess] in the settings file (`dropmate init` writes one)."
    )
}
