#!/bin/sh
# Unpacks the arm64 packages of our dependencies into the directory given. They come from this
# machine's own apt sources, through lists of our own, so it needs no root and changes nothing else.
set -eu

mkdir -p "$1/apt/lists/partial" "$1/apt/cache"
sysroot=$(cd "$1" && pwd)
cd "$sysroot/apt"
: >status

apt_get() {
    apt-get --quiet --quiet -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$PWD/lists" \
        -o Dir::State::status="$PWD/status" -o Dir::Cache="$PWD/cache" "$@"
}

apt_get update
apt_get download libjansson4 libjansson-dev libxxhash0 libxxhash-dev libsodium23 libsodium-dev \
    libcmocka0 libcmocka-dev libffi8 libffi-dev
for package in *.deb; do
    dpkg-deb --extract "$package" "$sysroot"
done
cd "$sysroot"
rm -r apt
