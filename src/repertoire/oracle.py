"""Writes a Polyglot book for positions of random crazyhouse games, and prints what python-chess reads from it.

Each line of output is a game's moves, a bar, and the moves found as `uci:weight`.
"""

import random
import struct
import sys

import chess
import chess.polyglot
import chess.variant

rng = random.Random(1)
# A pinned pawn stands beside the double step, so the key has a file for an illegal capture.
games = ["e2e4 e7e5 d2d4 e5d4 e4e5 d8e7 a2a3 d7d5".split()]
for _ in range(60):
    board = chess.variant.CrazyhouseBoard()
    while board.ply() < 70 and any(board.legal_moves):
        moves = list(board.legal_moves)
        # Favouring pawns and sparing kings and rooks brings promotions, en passant and castling.
        weights = {chess.PAWN: 6, chess.KING: 0.1, chess.ROOK: 0.1}
        weight = lambda move: weights.get(board.piece_type_at(move.from_square), 3) if not move.drop else 0.3
        board.push(rng.choices(moves, [weight(move) for move in moves])[0])
    games.append([move.uci() for move in board.move_stack])


def positions():
    for game in games:
        board = chess.variant.CrazyhouseBoard()
        for move in game:
            board.push_uci(move)
            yield board


entries = []
for board in positions():
    moves = list(board.legal_moves)
    special = [move for move in moves if move.promotion or board.is_en_passant(move)]
    # Every spelling of castling, then legal moves, then arbitrary ones.
    codes = [0o0400, 0o0402, 0o0406, 0o0407, 0o7470, 0o7472, 0o7476, 0o7477] if board.ply() > 6 else []
    for move in special + rng.sample(moves, min(4, len(moves))):
        codes.append(((move.promotion or move.drop or 1) - 1) << 12 | move.from_square << 6 | move.to_square)
    codes += [rng.randrange(5 << 12), rng.randrange(5) << 12 | rng.randrange(64) * 65]
    key = chess.polyglot.zobrist_hash(board)
    entries += [(key, code | rng.choice([0, 0, 1 << 15]), rng.choice([0, 1, 7, 65535])) for code in codes]

with open(sys.argv[1], "wb") as file:
    for entry in sorted(entries, key=lambda entry: entry[0]):
        file.write(struct.pack(">QHHI", *entry, rng.getrandbits(32)))

with chess.polyglot.open_reader(sys.argv[1]) as reader:
    for board in positions():
        found = (f"{entry.move.uci()}:{entry.weight}" for entry in reader.find_all(board))
        print(" ".join(move.uci() for move in board.move_stack), "|", " ".join(found))
