#!/usr/bin/env bash
# Checks formic as an outsider meets it, away from the checkout. It tests the last commit.
#
#   scripts/check-install.sh [git] [packages] [scaffolds] [python]      (default: all)
#
#   git        `cargo install` from a git URL
#   packages   `cargo install` from the crates that `cargo package --workspace` makes
#   scaffolds  `formic new` for each kind, then the new crate's tests and experiment, with their CPU time.
#              The first kind starts from nothing if no other part ran before. KINDS= leaves only `allocation`
#   python     `pip install` from a wheel and from a git URL, each into a fresh environment
#
# Set CARGO_TARGET_DIR to keep the builds, and FORMIC to scaffold with a command that is already built.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$scratch/target}
source="$scratch/formic's source"
git clone --quiet "$checkout" "$source"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Installs with these arguments, and tries the result in an empty folder.
install_and_try() {
    local root
    root=$(mktemp -d "$scratch/installed.XXXX")
    # Cargo would take a kept build of another commit for fresh.
    rm -rf "$CARGO_TARGET_DIR"/release/.fingerprint/formic*
    # A packaged crate has no workspace to take the profile from.
    CARGO_PROFILE_RELEASE_LTO=fat cargo install --quiet --root "$root" "$@"
    FORMIC=$root/bin/formic
    (cd "$root" && "$FORMIC" init && "$FORMIC" run experiment.yaml >/dev/null)
    "$FORMIC" list >"$root/list"
    grep -rhoP '^register!\(\w+, "\K[^"]+' "$source"/strategies/*/src | while read -r name; do
        grep -qE "^ +$name " "$root/list" || fail "the linker dropped \`$name\`"
    done
}

check_git() {
    install_and_try --git "file://$checkout" formic
}

check_packages() {
    local patches=() archive name
    rm -rf "$CARGO_TARGET_DIR/package"
    (cd "$source" && cargo package --quiet --workspace --no-verify)
    mkdir "$scratch/crates"
    for archive in "$CARGO_TARGET_DIR"/package/formic*.crate; do
        name=$(basename "${archive%-[0-9]*}")
        mkdir "$scratch/crates/$name"
        tar -xzf "$archive" --strip-components=1 -C "$scratch/crates/$name"
        [[ $name =~ ^formic(-testkit|-bench)?$ ]] ||
            patches+=(--config "patch.crates-io.$name.path='$scratch/crates/$name'")
    done
    install_and_try --path "$scratch/crates/formic" "${patches[@]}"
}

check_scaffolds() {
    [[ -n ${FORMIC:-} ]] || check_git
    local kind
    for kind in ${KINDS-queue discovery dispatcher} allocation; do
        mkdir "$scratch/$kind"
        cd "$scratch/$kind"
        "$FORMIC" new "$kind" "my-$kind" --from "$source"
        cd "my-$kind"
        cargo fetch --quiet
        TIMEFORMAT="my-$kind: %U s user and %S s system for its tests and its comparison"
        time {
            cargo test --quiet
            cargo run -- run experiment.yaml --out dev 2>log || fail "$(cat log)"
        }
        ! grep Compiling log || fail "the build of the tests did not serve the comparison"
        [[ $(cargo run --quiet -- list) == *"my-$kind"* ]] || fail "\`list\` does not show my-$kind"
    done

    cp src/lib.rs lib.rs.kept
    sed -i 's/\.lowest(/.highest(/' src/lib.rs
    ! cargo test --quiet --test kit decisions >log 2>&1 || fail "the snapshot missed a changed decision"
    grep -q 'snapshot assertion' log || fail "$(cat log)"

    sed -i 's/= best {/= best.filter(|_| round.task(task).cores == 1) {/' src/lib.rs
    ! cargo test --quiet --test kit conformance >log 2>&1 || fail "the check missed a starved task"
    local replay
    replay=$(grep -oP 'run --audit "\K[^"]+' log) || fail "$(cat log)"
    ! cargo run --quiet -- run --audit "$replay" >log 2>&1 || fail "the replay did not break"
    grep -q 'waiting for ever' log || fail "$(cat log)"

    cp lib.rs.kept src/lib.rs
    cargo run --quiet --release -- run experiment.yaml --out release
    cmp {dev,release}/runs.csv || fail "the results depend on the profile"
}

check_python() {
    local package root
    python3 -m pip wheel --quiet --no-deps --wheel-dir "$scratch/wheels" "$source"
    for package in "$scratch"/wheels/*.whl "git+file://$checkout"; do
        root=$(mktemp -d "$scratch/environment.XXXX")
        cd "$root"
        python3 -m venv .
        bin/pip install --quiet "$package"
        bin/formic init
        bin/formic run experiment.yaml >/dev/null
        sed -n '/^```python/,/^```$/{/^```/!p}' "$source/docs/python.md" >guide.py
        bin/python guide.py >/dev/null
    done
}

(($#)) || set -- git packages scaffolds python
for part; do
    [[ $part =~ ^(git|packages|scaffolds|python)$ ]] || fail "there is no part \`$part\`"
    "check_$part"
    echo "ok: $part"
done
