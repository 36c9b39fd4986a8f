# What the scripts share: the project's root, its packages, and building. Messages go to standard error, so that
# standard output is the program's alone.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# What the release preset needs.
build_packages=(
    g++ cmake ninja-build pkgconf ccache
    libboost-dev libfmt-dev libzip-dev libdeflate-dev libpcre2-dev libpugixml-dev nlohmann-json3-dev
    libtomlplusplus-dev libcli11-dev
    libsdl2-dev libstb-dev libimgui-dev
    libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev libmimalloc-dev libplf-colony-dev
)

say() { printf 'ebb: %s\n' "$*" >&2; }

fail() {
    say "$@"
    exit 1
}

is_debian_12() { grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release; }

is_installed() {
    # Debian's Boost versions conflict, so installing the default one would remove a newer one.
    [[ $1 == libboost-dev && -f /usr/include/boost/version.hpp ]] && return
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Installs those of the named packages that are missing. On other systems it lists them, and lets the build try.
need_packages() {
    local package missing=() as_root=()
    for package in "$@"; do is_installed "$package" || missing+=("$package"); done
    ((${#missing[@]} > 0)) || return 0

    if ! is_debian_12; then
        say "this is not Debian 12, so nothing is installed; the build needs the equivalents of: ${missing[*]}"
        return 0
    fi
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "packages are missing; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing the missing Debian packages: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2 || say "some package lists could not be updated; trying with the rest"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >&2 ||
        fail "could not install: ${missing[*]}"
}

# want_peer PACKAGE FILE. Installs a package of conda-forge into build/PACKAGE, where CMake looks, unless FILE is there.
want_peer() {
    local folder=$root/build/$1
    [[ ! -e $folder/$2 ]] || return 0
    if ! command -v micromamba >/dev/null; then
        say "micromamba is not installed, so $1 is used only if CMake finds it by itself"
        return 0
    fi
    say "installing $1 from conda-forge into $folder"
    micromamba create -y -q -p "$folder" -c conda-forge "$1" >&2 || say "$1 could not be installed; going on without"
}

# Both are optional. Debian 12 lacks EnTT, a benchmark peer and a second engine for the tests, and has only mimalloc 2.
want_peers() {
    want_peer entt include/entt/entt.hpp
    want_peer mimalloc lib/libmimalloc.so
}

# configure PRESET [cmake arguments]. Quiet unless it fails.
configure() {
    local output
    output=$(cmake -S "$root" --preset "$@" 2>&1) || fail "could not configure the preset $1:"$'\n'"$output"
}

# build PRESET [targets]. All targets by default.
build() {
    local preset=$1
    shift
    cmake --build "$root/build/$preset" --parallel "$jobs" --target "${@:-all}" >&2
}

# run_tests PRESET [ctest arguments]
run_tests() { (cd "$root" && ctest --parallel "$jobs" --no-tests=error --preset "$@"); }
