//! Finds the API token, in `lichess.token` or in the file that `lichess.token_file` names.

use super::error::may_be_secret;
use super::text;
use super::values::Values;
use dropmate_lichess::Token;
use std::path::PathBuf;

const INLINE: &str = "lichess.token";
const FILE: &str = "lichess.token_file";

/// Where the token came from, and where one is stored.
#[derive(Clone, Debug, Default)]
pub struct TokenOrigin {
    /// The source, worded to follow "the token from": `LICHESS_BOT_TOKEN, which beats the one from
    /// bot.toml`.
    pub description: String,
    /// The settings file, if it holds a token, even one that a variable beats.
    pub settings_file: Option<PathBuf>,
    /// The file that `token_file` names, if the token came from it.
    pub token_file: Option<PathBuf>,
}

/// Takes the token out of `values`, leaving `<hidden>`. A variable beats the settings file,
/// whichever of the two keys each of them sets.
pub(super) fn resolve(values: &mut Values) -> (Option<Token>, TokenOrigin) {
    let has_inline = values.has_text_in_file(INLINE);
    let mut origin = TokenOrigin {
        settings_file: values.sources.file.clone().filter(|_| has_inline),
        ..TokenOrigin::default()
    };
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
        let Some(path) = path else {
            return (None, origin);
        };
        let name = match path.file_name().map(|name| name.to_string_lossy()) {
            Some(name) if may_be_secret(&name) => "the file (a token belongs in `token`)".into(),
            _ => path.display().to_string(),
        };
        let text = text::read(&path).map_err(|e| format!("{name} {e}"));
        origin.token_file = Some(path);
        (FILE, text)
    };
    origin.description = describe(values, key, origin.token_file.as_ref());
    let token = text.and_then(|text| Token::new(&text).map_err(|error| error.to_string()));
    (
        token.map_err(|message| values.reject(key, message)).ok(),
        origin,
    )
}

fn describe(values: &Values, key: &str, token_file: Option<&PathBuf>) -> String {
    let file = values.sources.file_name();
    let giver = values.variable(key).unwrap_or(&file);
    let source = match token_file {
        Some(path) => format!("{} (named by {giver})", path.display()),
        None => giver.to_owned(),
    };
    let is_in_file = values.has_text_in_file(INLINE) || values.has_text_in_file(FILE);
    let beaten = match values.variable(FILE) {
        Some(variable) if key == INLINE => variable,
        _ if is_in_file && values.is_from_variable(key) => &file,
        _ => return source,
    };
    format!("{source}, which beats the one from {beaten}")
}
