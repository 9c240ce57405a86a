//! The server and the token.

use crate::lichess::Token;
use crate::settings::error::may_be_secret;
use crate::settings::reader::Reader;
use crate::settings::text;

/// `[lichess]`
#[derive(Clone, Debug)]
pub struct LichessSettings {
    /// Without a trailing slash.
    pub url: String,
    /// From a variable, the file or `token_file`.
    pub token: Option<Token>,
    /// The most requests, of all kinds, in any minute.
    pub requests_per_minute: u32,
    /// Whether `requests_per_minute` is kept to.
    pub pace_moves: bool,
}

impl LichessSettings {
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
        LichessSettings {
            url: r.parsed("lichess.url", server_url),
            token: read_token(r),
            requests_per_minute: r.number("lichess.requests_per_minute", 30..=60_000),
            pace_moves: r.flag("lichess.pace_moves"),
        }
    }
}

fn server_url(text: &str) -> Result<String, String> {
    let url = reqwest::Url::parse(text).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none()
    });
    let url = url.ok_or("must be a plain address such as https://lichess.org")?;
    if url.scheme() == "http" && url.host_str() == Some("lichess.org") {
        return Err("must begin with https://, or the token would travel unencrypted".into());
    }
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

/// A variable beats the file, whichever of the two keys each of them sets.
fn read_token(r: &mut Reader) -> Option<Token> {
    const INLINE: &str = "lichess.token";
    const FILE: &str = "lichess.token_file";
    let inline = r.raw(INLINE);
    let has_file = !r.raw(FILE).is_empty();
    let has_token = has_file || !inline.is_empty();
    r.show(INLINE, if has_token { "<hidden>" } else { "" });
    let path = r.path_or(FILE, None);
    let inline_wins = !inline.is_empty() && (r.is_from_variable(INLINE) || !has_file);
    let (key, text) = if inline_wins {
        (INLINE, Ok(inline))
    } else if !inline.is_empty() && !r.is_from_variable(FILE) {
        (FILE, Err("is set as well as `token`; keep one".to_owned()))
    } else {
        let path = path?;
        let name = match path.file_name().map(|name| name.to_string_lossy()) {
            Some(name) if may_be_secret(&name) => "the file (a token belongs in `token`)".into(),
            _ => path.display().to_string(),
        };
        (FILE, text::read(&path).map_err(|e| format!("{name} {e}")))
    };
    let token = text.and_then(|text| Token::new(text.trim()).map_err(|error| error.to_string()));
    token.map_err(|problem| r.refuse(key, problem)).ok()
}
