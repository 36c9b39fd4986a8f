#!/usr/bin/env bash
# shellcheck source=tests/examples/common.sh
source "$(dirname "$0")/common.sh"

# play NAME ARGUMENTS...
play() { run "$1" 0 --headless "${@:2}"; }

# figure NAME LABEL: a number from a summary.
figure() { sed -n "s/^$2: //p" "$1.out" | grep -Ex '[0-9]+' || fail "$1.out lacks \"$2\""; }

expect_nothing_alive() { expect "$1.out" '^alive at the end: 0 instances, 0 assets, 0 bundles, 0 references$'; }

# Each level held instances, assets and a bundle when it ended, and none when the next began.
expect_nothing_left() {
    local some='0 of [1-9][0-9]*' changes clean
    changes=$(grep -c -- ' -> ' "$1.out") || fail "$1 changed no level"
    clean=$(grep -Ec -- " -> .*: $some instances, $some assets, $some bundles left$" "$1.out") || true
    ((clean == changes)) || fail "$1 left something of a level"
    expect_nothing_alive "$1"
}

EndsWithNothingAliveAndLeavesNothingOfOldLevels() {
    play game --frames 20000 --seed 1
    expect game.out '^reef/level.tmx -> forge/level.tmx'
    expect game.out '^forge/level.tmx -> reef/level.tmx'
    expect_nothing_left game
    [[ ! -s game.err ]] || fail "something was reported"
}

StopsCleanlyWhileLoading() {
    for frames in 0 2 12; do
        play game --frames $frames
        expect_nothing_alive game
        [[ ! -s game.err ]] || fail "something was reported after $frames frames"
    done
}

LooseAndPackedGiveTheSameSummary() {
    "$ebb" pack "$content" -o pack
    play loose --frames 4500 --seed 7
    play packed --frames 4500 --seed 7 --content pack
    expect_nothing_left packed
    diff loose.out packed.out || fail "the summaries differ"
}

SeedsGiveDifferentGames() {
    play first --frames 1200 --seed 1
    play second --frames 1200 --seed 2
    ! cmp -s first.out second.out || fail "the seed changes nothing"
}

TunedProfilesCreateLittleDuringPlayAndWasteLittle() {
    play untuned --frames 20000 --seed 1 --snapshot untuned.json
    "$ebb" tune untuned.json >tuned.toml
    play tuned --frames 20000 --seed 2 --profiles tuned.toml
    before=$(figure untuned 'instances created during play')
    after=$(figure tuned 'instances created during play')
    active=$(figure tuned 'summed peaks of active instances')
    total=$(figure tuned 'summed peaks of instances')
    ((before > 1000 && after * 20 <= before)) || fail "$after instances were created during play, against $before"
    ((total * 2 <= active * 3)) || fail "peaks of $total instances for $active active ones"
    expect_nothing_left tuned
}

WithoutPoolingEveryShowCreatesAndTheGameGoesOn() {
    play game --frames 4500 --no-pooling --frame-times
    shown=$(figure game 'entities shown')
    created=$(figure game 'instances created during play')
    ((shown > 1000 && created == shown)) || fail "$created instances for $shown shows"
    expect_nothing_alive game
    expect game.out '^all +4500( +[0-9.]+){3}$'
    expect game.out '^level change +[0-9]+( +[0-9.]+){3}$'
}

SavesScreenshotsOfTheGameAndTheInspector() {
    play game --frames 400 --screenshot game.png
    play again --frames 400 --screenshot again.png
    play inspected --frames 400 --screenshot inspected.png --inspector
    play loading --frames 40 --screenshot loading.png
    [[ $(head -c 4 game.png | tail -c 3) == PNG ]] || fail "game.png is not a PNG"
    cmp game.png again.png || fail "one frame gave two pictures"
    ! cmp -s game.png inspected.png || fail "the inspector is not drawn"
    ! cmp -s game.png loading.png || fail "the game is not drawn"
}

RunsItsWindowLoopOnTheDummyDriver() {
    SDL_VIDEODRIVER=dummy run window 0 --frames 30 --inspector --workers 0
    expect window.out '^frames: 30$'
    expect_nothing_alive window
    [[ ! -s window.err ]] || fail "something was reported"
}

PlaysItselfWithoutADisplay() {
    [[ $OSTYPE == linux* ]] || exit 77
    DISPLAY='' WAYLAND_DISPLAY='' SDL_VIDEODRIVER='' run bare 0 --frames 600
    expect bare.err 'no display'
    play headless --frames 600
    diff bare.out headless.out || fail "the summaries differ"
}

ReloadsFilesThatChangeWhileItRuns() {
    cp -r "$content" edited
    SDL_VIDEODRIVER=dummy "$program" --content edited --workers 0 >game.out 2>game.err &
    game=$!
    trap 'kill $game 2>/dev/null || true; rm -rf "$scratch"' EXIT
    # A file that changes before it is loaded is not reloaded, so the edits repeat.
    for ((edits = 0; edits < 1000; ++edits)); do
        if grep -q 'reloaded reef/level.tmx' game.err && grep -q 'reloaded profiles.toml' game.err; then break; fi
        kill -0 $game || fail "the game ended"
        echo >>edited/reef/dart.tx
        echo >>edited/profiles.toml
        sleep 0.3
    done
    # A reload in flight holds its assets. The round that sees the second of these began after all other edits.
    for file in reef/manta.tx reef/kraken.tx; do
        echo >>edited/$file
        for ((looks = 0; looks < 3000; ++looks)); do
            if grep -q "reloaded $file" game.err; then break; fi
            kill -0 $game || fail "the game ended"
            sleep 0.1
        done
        expect game.err "^reloaded $file$"
    done
    # SDL turns the signal into a request to quit.
    kill $game
    wait $game || fail "the game exited with $?"
    expect game.err '^reloaded reef/dart.tx$'
    expect game.err '^reloaded reef/level.tmx$'
    expect game.err '^reloaded profiles.toml$'
    expect_nothing_alive game
}

NamesWhatIsWrongWithItsInput() {
    run usage 2 --frames many
    expect usage.err '--frames takes a whole number.*"many"'
    run folder 1 --headless --content nowhere
    expect folder.err 'nowhere'
    printf '[profiles.a]\nsoft_capasity = 3\n' >typo.toml
    run profiles 1 --headless --profiles typo.toml
    expect profiles.err 'typo.toml:2.*soft_capasity'
    run snapshot 1 --headless --frames 1 --snapshot nowhere/snapshot.json
    expect snapshot.err 'nowhere/snapshot.json'

    cp -r "$content" damaged
    echo 'not an image' >damaged/reef/pearl.png
    run sprite 1 --headless --content damaged
    expect sprite.err 'reef/pearl.png.*not a readable PNG'
    sed 's/"weave"/"wobble"/' "$content/reef/dart.tx" >damaged/reef/dart.tx
    run enemy 1 --headless --content damaged
    expect enemy.err 'reef/dart.tx.*"wobble"'
}

"$test_case"
