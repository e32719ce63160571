#!/bin/sh
# Installs what is missing for `make demo`, `make test`, `make test-apps`, `make bench` or `make lint`.
# System packages come from apt on Debian and Ubuntu; elsewhere it names them.
# All else goes into .tools/ and node_modules/ in this checkout.
set -eu
cd "$(dirname "$0")/.."
mkdir -p .tools/bin
tools=$(cd .tools && pwd -P)
PATH=$tools/bin:$PATH

GOLANGCI_LINT=v2.15.0

have() { command -v "$1" >/dev/null 2>&1; }

apt_updated=
# system WHAT PACKAGE...
system() {
	what=$1
	shift
	if ! have apt-get; then
		echo "Please install $what, and run this again. (On Debian: $*.)" >&2
		exit 1
	fi
	sudo=
	[ "$(id -u)" = 0 ] || sudo=sudo
	echo "Installing $what: $sudo apt-get install $*"
	[ -n "$apt_updated" ] || $sudo apt-get update -qq
	apt_updated=yes
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

browser() {
	[ -n "${CDP_NODE_CHROME_PATH:-}" ] && return
	for name in google-chrome google-chrome-stable chromium chromium-browser microsoft-edge; do
		have "$name" && return
	done
	for app in "Google Chrome" Chromium "Microsoft Edge"; do
		[ -d "/Applications/$app.app" ] && return
	done
	echo "No Chrome, Chromium or Edge was found."
	if grep -qs '^ID=ubuntu' /etc/os-release; then
		system Chromium chromium-browser fonts-liberation
	else
		system Chromium chromium chromium-sandbox fonts-liberation
	fi
}

# packages DIR installs a folder's npm packages if its lock file has changed.
packages() {
	have npm || system "Node.js and npm" nodejs npm
	cmp -s "$1/package-lock.json" "$1/node_modules/.installed" && return
	echo "Installing the npm packages of $1"
	(cd "$1" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
	mkdir -p "$1/node_modules"
	cp "$1/package-lock.json" "$1/node_modules/.installed"
}

# forge FOLDER WHAT PACKAGE... installs from conda-forge. The folder stays off PATH,
# where its Python or Node.js would replace the machine's in every test.
forge() {
	folder=$tools/$1
	what=$2
	shift 2
	if ! have micromamba; then
		echo "Please put $what on PATH, or install micromamba, and run this again." >&2
		exit 1
	fi
	echo "Installing $what from conda-forge"
	micromamba create -y -q -p "$folder" --override-channels -c conda-forge "$@" >/dev/null
}

python_linters() {
	for name in ruff mypy; do
		"$name" --version >/dev/null 2>&1 && continue
		[ -x "$tools/lint/bin/$name" ] || forge lint "ruff and mypy" ruff=0.16.9 mypy=2.3.0
		ln -sf "$tools/lint/bin/$name" "$tools/bin/"
	done
}

# The real DSH, in .tools/dsh, with a Node.js of its own beside its commands.
dsh_host() {
	host=$tools/dsh
	node=$(command -v node)
	if ! "$node" -e 'process.exit(parseInt(process.versions.node) >= 24 ? 0 : 1)'; then
		node=$tools/node24/bin/node
		[ -x "$node" ] || forge node24 "Node.js 24 or later" nodejs=24.16.0
	fi
	if ! cmp -s deploy/testdata/host/pnpm-lock.yaml "$host/.installed"; then
		echo "Installing DSH"
		mkdir -p "$host"
		cp deploy/testdata/host/* "$host"
		pnpm=$(node -p 'require("./deploy/testdata/host/package.json").dependencies.pnpm')
		(cd "$host" && CI=true PATH=${node%/*}:$PATH npx --yes "pnpm@$pnpm" install --frozen-lockfile --ignore-scripts --loglevel=error)
		cp "$host/pnpm-lock.yaml" "$host/.installed"
	fi
	ln -sf "$node" "$host/node_modules/.bin/node"
}

case ${1:-} in
demo)
	browser
	have python3 || system "Python 3" python3
	;;
test | test-apps | bench)
	browser
	have python3 || system "Python 3" python3
	have cc || system "a C compiler, for the race detector" gcc libc6-dev
	have Xvfb || system "Xvfb, for the tests of a visible Chrome" xvfb
	[ -d /usr/share/developers-reference ] && [ -d /usr/share/doc/debian/FAQ ] ||
		system "two of Debian's HTML manuals, as test pages" debian-faq developers-reference
	have git || system Git git
	have ip || system "iproute2, for the tests of a farm across networks" iproute2
	have mkfs.ext4 || system "e2fsprogs, for the power cuts of the fault run" e2fsprogs
	have ps || system ps procps
	packages internal/testing/npm
	dsh_host
	case $1 in
	test-apps) packages internal/testing/apps/npm ;;
	bench) packages bench/peers ;;
	esac
	;;
lint)
	packages internal/testing/npm
	python_linters
	if ! "$tools/bin/golangci-lint" version 2>/dev/null | grep -qF "version ${GOLANGCI_LINT#v} "; then
		echo "Installing golangci-lint $GOLANGCI_LINT"
		GOBIN=$tools/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$GOLANGCI_LINT"
	fi
	;;
*)
	echo "usage: $0 demo|test|test-apps|bench|lint" >&2
	exit 2
	;;
esac
