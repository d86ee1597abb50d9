# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Case selection and result lines for suites written in shell:
#
#	. "$TOP/tools/testing/rig/suite.sh"
#	check NAME COMMAND...	runs COMMAND in a subshell; shows its output if it fails
#	xfail NAME CAUSE COMMAND...	the same, for a COMMAND that must fail because of CAUSE
#	skip NAME REASON
#	summary			the last command of the suite

wanted=("$@") passed=0 failed=0 skipped=0 xfailed=0
declare -A matched

chosen() { # NAME
	local glob found=$((${#wanted[@]} == 0))

	for glob in "${wanted[@]}"; do
		# shellcheck disable=SC2053 # it is a pattern
		[[ $1 != $glob ]] || found=1 matched[$glob]=1
	done
	((found))
}

check() {
	local output

	chosen "$1" || return 0
	if output=$("${@:2}" 2>&1); then
		echo "ok $1"
		((++passed))
	else
		echo "FAIL $1"
		echo "    ${output//$'\n'/$'\n'    }"
		((++failed))
	fi
}

xfail() {
	chosen "$1" || return 0
	if ("${@:3}") >/dev/null 2>&1; then
		echo "FAIL $1"
		echo "    it passes, so this is no longer so: $2"
		((++failed))
	else
		echo "xfail $1: $2"
		((++xfailed))
	fi
}

skip() {
	chosen "$1" || return 0
	echo "skip $1: $2"
	((++skipped))
}

summary() {
	local glob others=

	for glob in "${wanted[@]}"; do
		[[ ${matched[$glob]:-} ]] || { echo "FAIL $glob (no such case)"; ((++failed)); }
	done
	((skipped == 0)) || others+=", $skipped skipped"
	((xfailed == 0)) || others+=", $xfailed failed as expected"
	echo "$passed passed, $failed failed$others"
	((failed == 0))
}
