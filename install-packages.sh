#!/bin/sh
# Installs whichever Debian or Homebrew packages of the named groups are missing, and says so first.
set -eu

wanted=""
for group in "$@"; do
    case $group in
    build) wanted="$wanted gcc libc6-dev libstb-dev libopenblas-dev libcjson-dev libjpeg-dev
        libwebp-dev libheif-dev libtiff-dev libutf8proc-dev libxxhash-dev libcurl4-openssl-dev
        libssl-dev ca-certificates pkg-config liblcms2-dev libraw-dev libxml2-dev
        libvips42 libtesseract5 tesseract-ocr-eng libmicrohttpd-dev libisal-dev libsqlite3-dev" ;;
    python) wanted="$wanted python3 python3-venv ca-certificates" ;;
    test) wanted="$wanted time libimage-exiftool-perl exiv2 libjpeg-turbo-progs libjxl-tools
        libheif-examples libavif-bin ffmpeg tesseract-ocr tesseract-ocr-rus fonts-dejavu-core" ;;
    test-all) wanted="$wanted git pkg-config chromium default-jre-headless qemu-user
        gcc-aarch64-linux-gnu libc6-dev-arm64-cross iproute2 wordnet-base" ;;
    managers) wanted="$wanted digikam libqt5sql5-sqlite darktable xvfb xauth xdotool" ;;
    bench) wanted="$wanted time default-jre-headless" ;;
    lint) wanted="$wanted clang-format clang-tidy mingw-w64-x86-64-dev" ;;
    fuzz) wanted="$wanted clang libclang-rt-dev" ;;
    release) wanted="$wanted gcc libc6-dev binutils dpkg-dev nasm debian-archive-keyring" ;;
    aarch64) wanted="$wanted gcc-aarch64-linux-gnu" ;;
    windows) wanted="$wanted gcc-mingw-w64-x86-64-posix" ;;
    wine) wanted="$wanted wine64" ;;
    test-release) wanted="$wanted debootstrap qemu-user openssl" ;;
    *) echo "$0: there is no group called $group" >&2; exit 2 ;;
    esac
done

# The system has curl, SQLite and libxml2, and the Makefile fetches stb.
if [ "$(uname)" = Darwin ]; then
    formulae=""
    for group in "$@"; do
        case $group in
        build) formulae="$formulae pkgconf cjson jpeg-turbo webp utf8proc isa-l xxhash libmicrohttpd
            openssl@3 libtiff little-cms2 libheif libraw openblas vips tesseract" ;;
        python) formulae="$formulae python" ;;
        test) formulae="$formulae exiftool exiv2 jpeg-xl libavif ffmpeg tesseract-lang" ;;
        esac
    done
    [ -z "$formulae" ] || brew list $formulae >/dev/null 2>&1 || brew install $formulae
    exit
fi

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so check that you have the equivalents of:" $wanted
    exit 0
fi

missing=""
for package in $wanted; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q ' installed$' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "These packages are missing, and will now be installed with apt-get:$missing"
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=600 $missing
