//! Finds the API token, in `lichess.token` or in the file that `lichess.token_file` names.

use super::error::may_be_secret;
use super::text;
use super::values::Values;
use crate::lichess::Token;

const INLINE: &str = "lichess.token";
const FILE: &str = "lichess.token_file";

/// Takes the token out of `values`, leaving `<hidden>`. A variable beats the settings file,
/// whichever of the two keys each of them sets.
pub(super) fn resolve(values: &mut Values) -> Option<Token> {
    let inline = values.text(INLINE);
    let path = values.resolve_path(FILE, None);
    if path.is_some() || !inline.is_empty() {
        values.by_key[INLINE] = "<hidden>".into();
    }
    let (key, text) = if !inline.is_empty() && (path.is_none() || values.is_from_variable(INLINE)) {
        (INLINE, Ok(inline))
    } else if !inline.is_empty() && !values.is_from_variable(FILE) {
        (FILE, Err("is set as well as `token`; keep one".to_owned()))
    } else {
        let path = path?;
        let name = match path.file_name().map(|name| name.to_string_lossy()) {
            Some(name) if may_be_secret(&name) => "the file (a token belongs in `token`)".into(),
            _ => path.display().to_string(),
        };
        (FILE, text::read(&path).map_err(|e| format!("{name} {e}")))
    };
    let token = text.and_then(|text| Token::new(&text).map_err(|error| error.to_string()));
    token.map_err(|message| values.reject(key, message)).ok()
}
