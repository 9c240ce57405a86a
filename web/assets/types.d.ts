// What the server sends. The files of src/http/page and src/http/play write it.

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

/** A move to mark. `from` is a square, or a pocket piece such as `N@`. */
export interface Places {
  from: string;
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
  /** That move, with its number. */
  played: string;
  better: Places;
  text: string;
}

export interface Mistake {
  mark: "inaccuracy" | "mistake" | "blunder";
  /** Such as "Mistake." or "Blunder. Missed mate in 3." */
  headline: string;
  better: Places;
  /** The better move and what follows, with move numbers. */
  line: string;
  /** The opponent's best line after the mistake, with move numbers. It may be empty. */
  refutation: string;
}

export interface Review {
  /** From 0 to 1; null while it waits for its turn. */
  progress: number | null;
  summaries: Record<Color, string> | null;
  /** The ply at which the game turned against the side that was beaten on the board. */
  turnedAt?: number | null;
  /** One for each move, with the evaluation after it; null until the review is done. */
  moves: { eval: Evaluation; mistake: Mistake | null }[] | null;
}

/** How the solver's moves stand, in a puzzle or in a mistake that is tried again. */
export interface Attempt {
  state: "open" | "wrong" | "solved" | "shown";
  comment: string;
  /** From the position to solve, with both sides' moves and any line that follows them. */
  frames: Frame[];
  /** In UCI. */
  legal: string[];
  /** A square, or a pocket piece such as `N@`. */
  hint: string | null;
}

export interface Puzzle {
  id: number;
  /** "win", or such as "mate in 2". */
  goal: string;
  difficulty: string;
  white: string;
  black: string;
  lastMove: Squares | null;
}

export interface Deck {
  /** `nextDue` is in seconds since the epoch. */
  counts: { due: number; later: number; done: number; nextDue: number | null };
  next: Puzzle | null;
}

/** A game from PGN or Lichess, as a list shows it. */
export interface ImportedHeader {
  id: string;
  white: Player;
  black: Player;
  /** `score` is as PGN writes it, and `player` is the side of the person at the page. */
  imported: { score: string | null; date: string | null; player: Color | null };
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
  /** The name of the arena that paired it. */
  arena: string | null;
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
  /** In the history, one line on a game that the bot lost. */
  whyLost?: string | null;
}

/** One page of the finished games that pass the filter, the latest end first. */
export interface HistoryPage {
  games: GameHeader[];
  /** From 1. */
  page: number;
  pages: number;
  /** The bot's against that opponent, over all pages and all results. */
  results: { won: number; drawn: number; lost: number };
  /** Other opponents whose names contain the one that was asked for. */
  similarNames: string[];
  /** How many files or games of the archive could not be read. */
  leftOut: number;
}

export interface RatingPoint {
  /** Milliseconds since the epoch. */
  time: number;
  rating: number;
}

/** What the board needs of any game. */
interface GameContent {
  /** Null in an imported game. */
  level: number | null;
  /** Whether the level follows the person's results. Null in an imported game. */
  autoLevel: boolean | null;
  /** In UCI, the hint that the person at this page has had in the latest position. */
  hint: string | null;
  rules: string;
  /** Whether the server has its review. */
  reviewed: boolean;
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

export interface BotGame extends GameHeader, GameContent {
  imported: null;
  winner: Color | null;
}

export interface ImportedGame extends ImportedHeader, GameContent {
  /** The side of the person's opponent, or else Black. */
  bot: Color;
  result: "imported";
}

export type GameUpdate = BotGame | ImportedGame;

export type Game = GameUpdate & {
  chat: ChatLine[];
  /** When the clocks were read, by `performance.now()`. */
  received: number;
};

/** An arena that the bot is in, or is waiting for. */
export interface Arena {
  name: string;
  /** Its page on Lichess. */
  link: string;
  timeControl: string;
  /** Milliseconds since the epoch. */
  starts: number;
  ends: number;
  /** Whether the server pairs the bot. */
  joined: boolean;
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
  /** The earliest first. */
  arenas: Arena[];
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
