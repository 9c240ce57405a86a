//! A finished game as the server exports it, turned into a scoresheet.

use std::sync::Arc;

use crate::scoresheet::{GameArena, MoveNote, Participant, Scoresheet};
use dropmate_core::engine::Level;
use dropmate_core::rules::{Color, RuleSet};
use dropmate_lichess::{ExportedGame, ExportedPlayer, Side, UserId, printable};

impl Scoresheet {
    /// `earlier` is what we had noted of the game, if anything.
    ///
    /// # Errors
    /// With the reason, if it is not a crazyhouse game of ours or its moves cannot be replayed.
    pub(crate) fn from_export(
        export: &ExportedGame,
        me: &UserId,
        earlier: Option<&Scoresheet>,
    ) -> Result<Self, String> {
        if !export.variant.is_crazyhouse() {
            return Err(format!("its variant is `{}`", export.variant.key()));
        }
        let [white, black] = export.players();
        let is_me = |side: &ExportedPlayer| side.player().id.as_ref() == Some(me);
        let our_color = match (is_me(white), is_me(black)) {
            (true, _) => Color::White,
            (_, true) => Color::Black,
            _ => return Err("we are neither of its players".to_owned()),
        };
        let rules = earlier.map_or(RuleSet::Lichess, |sheet| sheet.game.position().rules());
        let game = export
            .replay(rules)
            .map_err(|error| printable(&error.to_string(), 200))?;
        let notes = (0..game.moves().len()).map(|ply| MoveNote {
            clock: export.clock_after(ply),
            ..MoveNote::default()
        });
        let player = |side: &ExportedPlayer| Participant {
            rating_diff: side.rating_diff,
            ..Participant::from(&side.player())
        };
        let mut sheet = Scoresheet {
            id: export.id.clone(),
            white: player(white),
            black: player(black),
            our_color,
            rated: export.rated,
            arena: export.arena().map(|(id, name)| GameArena { id, name }),
            time_control: export.time_control(),
            created_at: export.started_at(),
            ended_at: (earlier.and_then(|sheet| sheet.ended_at)).or(export.ended_at()),
            level: earlier.map_or(Level::FULL, |sheet| sheet.level),
            level_since: earlier.map_or(0, |sheet| sheet.level_since),
            lowest_level: Level::FULL,
            is_auto_level: earlier.is_some_and(|sheet| sheet.is_auto_level),
            hints: 0,
            takebacks: 0,
            notes: Arc::new(notes.collect()),
            game: Arc::new(game),
            status: export.status,
            winner: export.winner.map(|side| match side {
                Side::White => Color::White,
                Side::Black => Color::Black,
            }),
            chat: Arc::default(),
            study: None,
        };
        if let Some(earlier) = earlier {
            sheet.fill_from(earlier);
        }
        Ok(sheet)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;
    use crate::scoresheet::GameResult;
    use crate::scoresheet::finished_game;
    use dropmate_lichess::Status;
    use std::time::{Duration, UNIX_EPOCH};

    /// In the shape of the API's `GameJson`. After a fallen flag there is one clock too many.
    fn export() -> Value {
        json!({
            "id": "abcd1234", "rated": true, "variant": "crazyhouse", "status": "outoftime",
            "createdAt": 1_800_000_000_000_u64, "lastMoveAt": 1_800_000_190_000_u64,
            "players": {
                "white": {"user": {"id": "us", "name": "Us", "title": "BOT"}, "rating": 2100, "ratingDiff": -9},
                "black": {"aiLevel": 3},
            },
            "arenaTour": {"id": "arena001", "name": "Drops\nArena"},
            "winner": "black", "moves": "e4 d5 exd5 Nf6 @e6 Nxd5",
            "clocks": [18003, 18003, 17950, 18100, 6021, 17000, 0],
            "clock": {"initial": 180, "increment": 2, "totalTime": 260},
        })
    }

    fn sheet(export: Value, earlier: Option<&Scoresheet>) -> Result<Scoresheet, String> {
        Scoresheet::from_export(
            &from_value(export).unwrap(),
            &"us".parse().unwrap(),
            earlier,
        )
    }

    #[test]
    fn an_export_gives_the_result_and_clocks_and_our_notes_give_the_evaluations() {
        let earlier = Scoresheet {
            ended_at: None,
            ..finished_game()
        };
        let game = sheet(export(), Some(&earlier)).unwrap();
        assert_eq!(game.result(), Some(GameResult::Lost));
        assert!(game.is_complete());
        let arena = game.arena.as_ref().unwrap();
        assert_eq!(arena.id.as_str(), "arena001");
        assert_eq!(arena.name.as_deref(), Some("Drops Arena"));
        assert_eq!(game.black.name, "Lichess AI level 3");
        assert_eq!(
            (game.white.rating, game.white.rating_diff),
            (Some(2100), Some(-9))
        );
        assert_eq!(game.time_control.to_string(), "3+2");
        assert_eq!(game.status, Status::OutOfTime);
        let flag_fell = UNIX_EPOCH + Duration::from_millis(1_800_000_250_210);
        assert_eq!(game.ended_at, Some(flag_fell));
        let (capture, last) = (&game.notes[2], &game.notes[5]);
        assert_eq!(
            (capture.eval, capture.depth),
            (earlier.notes[2].eval, Some(14))
        );
        assert_eq!(capture.clock, Some(Duration::from_millis(179_500)));
        assert_eq!(
            (last.clock, last.eval),
            (Some(Duration::from_secs(170)), None)
        );
    }

    #[test]
    fn a_game_that_is_not_ours_to_keep_is_refused_with_its_cause() {
        for (key, value, cause) in [
            ("variant", json!("atomic"), "atomic"),
            ("players", json!({}), "neither"),
            ("moves", json!("e4 e4"), "e4"),
            ("moves", json!("Nf3 Nf6 Ng1 Ng8 ".repeat(501)), "2000 plies"),
        ] {
            let mut export = export();
            export[key] = value;
            let error = sheet(export, None).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
