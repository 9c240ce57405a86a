// What the server sends. src/http/page/json.rs, history.rs and src/http/play/review.rs write it.

export type Color = "white" | "black";

export interface Player {
  name: string;
  title: string | null;
  rating: number | null;
}

/** From White's side. A mate counts as 100 pawns. */
export interface Evaluation {
  text: string;
  pawns: number;
}

export interface Squares {
  /** Null for a drop. */
  from: string | null;
  to: string;
}

export interface Move extends Squares {
  san: string;
  number: number;
  /** The mover's milliseconds after the move. */
  clock: number | null;
  eval: Evaluation | null;
  depth: number | null;
}

/** A position, with the move that led to it. */
export interface Frame {
  /** By square, the piece's letter as in FEN: upper case for White, then `~` if promoted. */
  pieces: Record<string, string>;
  /** Counts by upper-case letter. */
  pockets: Record<Color, Record<string, number>>;
  turn: Color;
  /** The square of a king in check. */
  check: string | null;
  /** Null if no game can start from this position. */
  fen: string | null;
  move: Move | null;
}

/** Where a game that a person lost turned. */
export interface Advice {
  /** The position in which the losing move was made. */
  ply: number;
  better: Squares;
  text: string;
}

export interface Mistake {
  mark: "inaccuracy" | "mistake" | "blunder";
  better: Squares;
  /** The better move and what follows, with move numbers. */
  line: string;
}

export interface Review {
  /** From 0 to 1. */
  progress: number;
  /** One for each move, with the evaluation after it; null until the review is done. */
  moves: { eval: Evaluation; mistake: Mistake | null }[] | null;
}

export interface Thinking {
  eval: Evaluation;
  depth: number;
  nps: number;
  line: string;
  pondering: boolean;
}

export interface ChatLine {
  room: "player" | "spectator";
  username: string;
  text: string;
}

/** A game as a list shows it. */
export interface GameHeader {
  id: string;
  white: Player;
  black: Player;
  bot: Color;
  rated: boolean;
  timeControl: string;
  /** False for correspondence and unlimited games. */
  realTime: boolean;
  /** Milliseconds since the epoch. */
  started: number;
  ended: number | null;
  /** For the bot; null while the game runs. */
  result: "won" | "lost" | "drawn" | "aborted" | null;
  /** What the game changed the bot's rating by. */
  ratingDiff: number | null;
  ending: string;
}

/** One page of the finished games that pass the filter, the latest end first. */
export interface HistoryPage {
  games: GameHeader[];
  /** From 1. */
  page: number;
  pages: number;
  /** The bot's, over all pages. */
  results: { won: number; drawn: number; lost: number };
  /** How many files or games of the archive could not be read. */
  leftOut: number;
}

export interface RatingPoint {
  /** Milliseconds since the epoch. */
  time: number;
  rating: number;
}

export interface GameUpdate extends GameHeader {
  level: number;
  rules: string;
  winner: Color | null;
  /** The game's page on Lichess. */
  link: string | null;
  clocks: { white: number; black: number; running: Color | null } | null;
  /** When the server was last heard in a running game, if it has been lost since. */
  lastSeen: number | null;
  /** Whose time ran out. */
  flagged: Color | null;
  thinking: Thinking | null;
  /** It comes some seconds after the end, if at all. */
  advice: Advice | null;
  /** In UCI, the moves that the person at this page may play. */
  legal: string[];
  /** How many of the frames sent earlier still hold; `frames` follows them. */
  kept: number;
  frames: Frame[];
  /** Null if it has not changed. */
  chat: ChatLine[] | null;
}

export interface Game extends GameUpdate {
  chat: ChatLine[];
  /** When the clocks were read, by `performance.now()`. */
  received: number;
}

export interface Overview {
  account: string | null;
  connected: boolean;
  /** Since when the bot has had no event stream, in milliseconds since the epoch. */
  offlineSince: number | null;
  stopping: boolean;
  paused: boolean;
  /** Why the last write to the archive failed. */
  archiveError: string | null;
  /** Until the account has a biography: where to write one, and a text to paste. */
  unlisted: { link: string; biography: string } | null;
  rating: number | null;
  slots: { used: number; limit: number; correspondence: number };
  queue: { challenger: Player; timeControl: string; rated: boolean }[];
  lag: number | null;
  /** The ids of the running games. */
  live: string[];
  /** The ids of the recently finished games that have advice. */
  advised: string[];
  /** Since the bot started. */
  results: { won: number; drawn: number; lost: number; aborted: number };
  /** How many games that ended while the bot was off it has fetched since. */
  caughtUp: number;
  /** Set when a person can play here: the rule set to offer first. */
  play: string | null;
}

/** One event of the stream: whatever has changed. */
export interface Update {
  overview?: Overview | null;
  games?: GameUpdate[];
}
