#!/bin/sh
# Usage: unpack_packages.sh ARCHITECTURE FOLDER PACKAGE...
# Unpacks another architecture's Debian packages into a folder. apt keeps its lists there too, so
# this needs no root, and the machine's own packages and architectures stay as they are.
set -eu

architecture=$1
mkdir -p "$2"
folder=$(realpath "$2")
shift 2

work=$folder/apt
rm -rf "$work"
mkdir -p "$work/lists/partial"
cd "$work"
touch status

private_apt() {
  apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" \
    -o "Dir::State::Lists=$work/lists" -o "Dir::State::Status=$work/status" -o "Dir::Cache=$work" \
    -o "APT::Sandbox::User=$(id -un)" "$@"
}

# A source that lacks the architecture may fail. That matters only if the download then does.
private_apt update || true
private_apt download "$@"
for package in *.deb; do
  dpkg-deb --extract "$package" "$folder"
done

# A link such as libz.so names its target from the root, which would be this machine's.
find "$folder" -type l -lname '/*' | while read -r link; do
  ln -sfr "$folder$(readlink "$link")" "$link"
done
rm -rf "$work"
