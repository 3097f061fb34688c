#!/bin/sh
# Installs those of the named Debian packages that are missing, and says which.
set -eu

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  echo "This system has no apt. Make sure that it has its own equivalents of: $*"
  exit 0
fi

missing=
for package; do
  case $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) in
    installed*) ;;
    *) missing="$missing $package" ;;
  esac
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing"
as_root=
if [ "$(id -u)" -ne 0 ]; then
  if ! command -v sudo >/dev/null; then
    echo "That needs root, and there is no sudo. Ask for: apt-get install$missing" >&2
    exit 1
  fi
  as_root=sudo
fi
$as_root apt-get update -qq
# shellcheck disable=SC2086 # The list is meant to be split into words.
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove $missing
