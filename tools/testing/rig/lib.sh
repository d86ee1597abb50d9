# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Shared by the host-side scripts of the test rig.

rig=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
top=$(cd "$rig/../../.." && pwd)
# shellcheck disable=SC2034 # used by the scripts that source this file
build=$top/build
# shellcheck disable=SC2034
cache=${DAPLT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/daplt}
PATH=$PATH:/usr/sbin:/sbin

say() { echo "$*" >&2; }
die() { say "${0##*/}: $*"; exit 1; }

# logged LOG WHAT COMMAND...: keep COMMAND quiet unless it fails.
logged() {
	local log=$1 what=$2

	mkdir -p "${log%/*}"
	"${@:3}" >"$log" 2>&1 && return
	tail -n 30 "$log" >&2
	die "$what failed; the log is $log"
}
