//! The files of the page, compiled in.

use axum::Router;
use axum::http::header;
use axum::routing::get;

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../web/assets/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "analysis.js",
    "board.css",
    "board.js",
    "chat.js",
    "dialog.css",
    "dom.js",
    "exercise.js",
    "follow.js",
    "format.js",
    "game-panel.js",
    "game.css",
    "history.css",
    "history.js",
    "icon.svg",
    "imports.js",
    "index.html",
    "main.js",
    "move-input.js",
    "navigation.js",
    "new-game.js",
    "overview.js",
    "page.css",
    "pending-moves.js",
    "pieces.js",
    "play.js",
    "practice.js",
    "preferences.js",
    "premoves.js",
    "rating-graph.js",
    "review.css",
    "review.js",
    "server.js",
    "sounds.js",
];

pub(super) fn routes() -> Router {
    FILES.iter().fold(Router::new(), |routes, &(name, text)| {
        let path = match name {
            "index.html" => "/".to_owned(),
            _ => format!("/assets/{name}"),
        };
        let headers = [(header::CONTENT_TYPE, media_type(name))];
        routes.route(&path, get((headers, text)))
    })
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_compiled_in() {
        let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/web/assets");
        let mut names: Vec<String> = (std::fs::read_dir(directory).unwrap())
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .filter(|name| !name.starts_with('.') && !name.ends_with(".d.ts"))
            .collect();
        names.sort();
        assert_eq!(names, Vec::from_iter(FILES.iter().map(|file| file.0)));
    }
}
