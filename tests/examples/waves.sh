#!/usr/bin/env bash
# shellcheck source=tests/examples/common.sh
source "$(dirname "$0")/common.sh"

# The columns are: shown, idle, created, reused, freed, assets, bundles.
FillsReusesAndDrains() {
    mkdir -p files/a files/b
    echo one >files/a/1.txt
    echo two >files/a/2.txt
    echo three >files/b/3.txt
    run waves 0 files
    expect waves.out 'wave 1: 4 of each +12 +0 +12 +0 +0 +3 +2$'
    expect waves.out 'wave 3: 8 of each +24 +0 +24 +36 +0 +3 +2$'
    expect waves.out 'tick +0 +0 +24 +48 +24 +3 +2$'
    expect waves.out 'tick +0 +0 +24 +48 +24 +0 +2$'
    expect waves.out 'tick +0 +0 +24 +48 +24 +0 +0$'
}

LooseAndPackedAgree() {
    "$ebb" pack "$content" -o pack
    run loose 0
    run packed 0 pack
    expect loose.out 'Files skipped: 0'
    diff <(tail -n +2 loose.out) <(tail -n +2 packed.out) || fail "the tables differ"
}

SkipsBrokenFiles() {
    mkdir files
    echo '{"asset":' >files/cut.gltf
    echo 'mtllib gone.mtl' >files/dangling.obj
    run hopeless 1 files
    expect hopeless.err 'none of the files could be loaded'
    echo fine >files/fine.txt
    run waves 0 files
    expect waves.err 'skipped cut.gltf'
    expect waves.err 'skipped dangling.obj.*gone.mtl'
    expect waves.out 'wave 1: 4 of each +4 '
    expect waves.out 'Files skipped: 2'
}

RefusesMissingAndEmptyFolders() {
    run missing 1 nowhere
    expect missing.err 'nowhere'
    mkdir empty
    run empty 1 empty
    expect empty.err 'empty: there are no files'
}

"$test_case"
