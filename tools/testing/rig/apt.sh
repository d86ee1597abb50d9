# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154 # cache comes from lib.sh
# Packages of any Debian release, from the mirrors that the host's apt uses. Follows lib.sh.

host_release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)

sources() { # RELEASE: lines for a sources.list
	local signed='deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' lines

	# shellcheck disable=SC2016 # apt expands these
	lines=$(env -u APT_CONFIG apt-get indextargets --format '$(REPO_URI) $(CODENAME)' \
		'Origin: Debian' 'Identifier: Packages' | sort -u | sed -n \
		-e "s|\(.*\) $host_release\$|$signed \1 $1 main\n$signed \1 $1-backports main|p" \
		-e "s|\(.*\) $host_release-security\$|$signed \1 $1-security main|p")
	[[ $1 != bookworm ]] || lines=$(grep -v -- -backports <<<"$lines")
	[[ $lines ]] || die "apt knows no mirror of Debian $host_release; run apt-get update"
	echo "$lines"
}

# From here on apt sees SUITE alone, on a system with nothing installed. That needs no privilege.
use_suite() { # RELEASE[-backports]
	local state=$cache/apt-$1

	mkdir -p "$state/lists/partial"
	exec 8>"$state.lock"
	flock 8
	# Another run may be reading these files.
	sources "${1%-backports}" >"$state/new" && mv "$state/new" "$state/sources.list"
	cat >"$state/new" <<-END
		Dir::Etc { SourceList "$state/sources.list"; SourceParts "/dev/null"; };
		Dir::Etc { Preferences "/dev/null"; PreferencesParts "/dev/null"; };
		Dir::State { Lists "$state/lists"; status "/dev/null"; };
		Dir::Cache "$state";
		Acquire::Languages "none";
	END
	[[ $1 != *-backports ]] || echo "APT::Default-Release \"$1\";" >>"$state/new"
	mv "$state/new" "$state/apt.conf"
	export APT_CONFIG=$state/apt.conf
	logged "$state.log" "apt-get update for $1" apt-get update
	exec 8>&-
}

# What the host has installed, such as a backported kernel, must not steer the answer.
depends() { # PACKAGE PATTERN: the dependencies that match
	apt-cache -o Dir::State::status=/dev/null -o Dir::Cache::pkgcache= depends "$1" |
		awk -v want="$2" '$1 ~ /^\|?Depends:/ && $2 ~ want && !seen[$2]++ { print $2 }' |
		grep . || die "apt knows no $2 for $1; run apt-get update"
}

version() {
	apt-cache show --no-all-versions "$1" | awk '$1 == "Version:" { print $2 }' | grep . ||
		die "apt knows no package $1; run apt-get update"
}

unpack() { # FOLDER PACKAGE...
	local into=$1 deb

	mkdir -p "$into"
	(cd "$into" && apt-get download "${@:2}")
	for deb in "$into"/*.deb; do
		dpkg-deb -x "$deb" "$into"
		rm "$deb"
	done
}
