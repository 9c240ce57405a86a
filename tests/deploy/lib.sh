# shellcheck shell=bash
# What the checks in this folder share. They run as root, at the top of the repository.
set -euo pipefail

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
# Kept between runs, for what is slow to make.
cache=$target/deploy-tests
scratch=$(mktemp -d -p /var/tmp)
finish() {
    for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
    wait
    rm -rf --one-file-system "$scratch"
}
trap finish EXIT
trap 'echo "FAILED: line $LINENO: $BASH_COMMAND" >&2' ERR

step() { printf -- '-- %s\n' "$*"; }

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

expect() { [ "$1" = "$2" ] || fail "line ${BASH_LINENO[0]}: expected '$1', got '$2'"; }

# Repeats a command until it succeeds, for five minutes at most.
await() {
    local deadline=$((SECONDS + 300))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "waited in vain for: $*"
        sleep 0.3
    done
}

# Prints the first code span of the manual's table row that begins with these words.
documented() {
    grep -m1 "^| $1" docs/deployment.md | cut -d'|' -f3 | cut -d'`' -f2 | grep . ||
        fail "the manual has no row '$1'"
}

# Prints the first block of commands under this heading of the manual.
documented_block() {
    awk -v heading="$1" '$0 == heading { found = 1 } found && /^```$/ { exit }
        inside { print } found && /^```sh$/ { inside = 1 }' docs/deployment.md | grep . ||
        fail "the manual has no commands under '$1'"
}

# debian NAME SUITE OPTION...: prints the folder of a Debian system that mmdebstrap has made.
debian() {
    local root
    root=$cache/$1-$(cksum <<<"$*" | cut -d' ' -f1)
    if [ ! -d "$root" ]; then
        mkdir -p "$cache"
        rm -rf --one-file-system "$root.new"
        mmdebstrap --quiet "${@:3}" "$2" "$root.new" >&2 || fail "cannot make the system '$1'"
        mv "$root.new" "$root"
    fi
    echo "$root"
}

# unpack ARCH FOLDER: the release archive's files.
unpack() {
    mkdir -p "$2"
    tar -xzf "$target"/dist/dropmate-*-"$1"-linux.tar.gz -C "$2" --strip-components=1
}

# Starts this program's sandbox, and sets `url` and `token`.
start_sandbox() {
    "$1" sandbox --challenges 0 >"$scratch/sandbox" 2>&1 &
    await grep LICHESS_BOT_TOKEN= "$scratch/sandbox"
    # shellcheck disable=SC2034
    url=$(sed -n 's/^export DROPMATE_LICHESS__URL=//p' "$scratch/sandbox") \
        token=$(sed -n 's/^export LICHESS_BOT_TOKEN=//p' "$scratch/sandbox")
}

games_over() { [ "$(grep -c ' is over: ' "$scratch/sandbox")" = "$1" ]; }

# expect_mates COUNT STATE: the archive holds so many games, each played to the mate.
expect_mates() {
    expect "$1" "$(grep -lE '[1-8QRBN]#' "$2"/*@*/games/*/*.pgn | wc -l)"
}

# shellcheck disable=SC2034
nspawn=(systemd-nspawn --quiet --register=no --keep-unit --console=pipe --machine="dropmate-$$")
