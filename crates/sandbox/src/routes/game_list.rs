//! Which of a user's games are listed, and in what order: from the database, or from the search
//! index that some filters need.

use super::call::Call;
use super::reply::Reply;
use crate::world::World;
use crate::{GameRecord, Status, wire};

const INDEX_FILTERS: [&str; 4] = ["perfType", "rated", "color", "analysed"];
const INDEX_PAGE: usize = 60;

/// The games to list, newest first unless `sort` is `dateAsc`. Aborted games are never listed.
pub(super) fn select<'a>(world: &'a World, call: &Call) -> Result<Vec<&'a GameRecord>, Reply> {
    let number = |key, default| {
        let invalid = |_| Reply::form_error(key, "Numeric value expected");
        (call.query(key)).map_or(Ok(default), |text| text.parse::<u64>().map_err(invalid))
    };
    let (since, until) = (number("since", 0)?, number("until", u64::MAX)?);
    let mut max = usize::try_from(number("max", u64::MAX)?).unwrap_or(usize::MAX);
    let games = world.record.games.values();
    let mut games: Vec<_> = games.filter(|game| is_wanted(world, call, game)).collect();
    if INDEX_FILTERS.iter().any(|key| call.query(key).is_some()) {
        let now = world.time.epoch_millis(world.now());
        let lag = world.options.index_lag.as_millis() as u64;
        games.retain(|game| {
            game.ended_at.is_some_and(|end| end + lag <= now)
                && (since / 1000..=until / 1000).contains(&(game.last_move_at / 1000))
        });
        games.sort_by_key(|game| game.last_move_at / 1000);
        max = max.div_ceil(INDEX_PAGE).saturating_mul(INDEX_PAGE);
    } else {
        games.retain(|game| (since..until).contains(&game.created_at));
        games.sort_by_key(|game| game.created_at);
    }
    if call.query("sort") != Some("dateAsc") {
        games.reverse();
    }
    games.truncate(max);
    Ok(games)
}

fn is_wanted(world: &World, call: &Call, game: &GameRecord) -> bool {
    let terms = &game.terms;
    let color_of = |name: &str| {
        let id = Some(name.to_lowercase());
        let bot = (world.account().id() == id).then_some(game.bot_color);
        bot.or((terms.player.id() == id).then_some(!game.bot_color))
    };
    let Some(color) = color_of(&call.subject) else {
        return false;
    };
    let has_wanted_status = match game.referee.status() {
        Status::Aborted => false,
        Status::Started => call.query("ongoing") == Some("true"),
        _ => call.query("finished") != Some("false"),
    };
    let has_perf = |perfs: &str| perfs.split(',').any(|perf| perf == wire::perf(terms));
    has_wanted_status
        && call.query("vs").is_none_or(|name| color_of(name).is_some())
        && call.query("perfType").is_none_or(has_perf)
        && (call.query("rated")).is_none_or(|rated| rated == terms.rated.to_string())
        && (call.query("color")).is_none_or(|wanted| wanted == color.to_string())
        && call.query("analysed") != Some("true")
}
