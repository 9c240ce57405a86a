// Which game the board shows when the viewer has not chosen one.

/**
 * A real-time game if one runs. Otherwise the board stays as it is, so that a game which has just
 * ended can be looked at, and a correspondence game never hides the next.
 * @param {string} shown the id of the game on the board, or ""
 * @param {{ id: string, realTime: boolean }[]} live
 * @param {{ id: string }[]} recent
 */
export function follow(shown, live, recent) {
  const quick = live.filter((game) => game.realTime).map((game) => game.id);
  if (quick.includes(shown)) return shown;
  return quick[0] || shown || live[0]?.id || recent[0]?.id || "";
}
