# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Completion for dapltctl(8).

_dapltctl_names() {
	local files=(/etc/dat.conf /etc/rdma/dat.conf)

	[[ ! ${DAT_OVERRIDE:-} ]] || files=("$DAT_OVERRIDE")
	{ cat -- "${files[@]}"; echo; dapltctl conf; } 2>/dev/null | awk 'NF > 1 && $1 !~ /^#/ { print $1 }'
}

_dapltctl() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local command='' choices='' each

	for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ $each == -* || $command ]] || command=$each
	done
	COMPREPLY=()
	case $previous in
	-f | --file)
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -f -- "$word")
		return
		;;
	-a | --as | -i | --ia) choices=$(_dapltctl_names) ;;
	-p | --pid | --port | -c | --count | -s | --size | -t | --timeout) ;;
	*)
		case $command/$word in
		/-*) choices='--version --json --help' ;;
		/*) choices='conf doctor show ping' ;;
		conf/-*) choices='--write --take-over --remove --file --as --json --help' ;;
		conf/*)
			choices=$(ls /sys/class/net)
			[[ " ${COMP_WORDS[*]} " != *' --take-over '* ]] || choices=$(_dapltctl_names)
			;;
		doctor/-*) choices='--file --verbose --json --help' ;;
		doctor/*) choices=$(_dapltctl_names) ;;
		show/*) choices='--pid --json --help' ;;
		ping/-*) choices='--listen --once --ia --port --count --size --timeout --json --help' ;;
		ping/*) choices=$(compgen -A hostname) ;;
		esac
		;;
	esac
	# Not compgen -W, which would expand what it finds in a file.
	while read -r each; do
		[[ -z $each || $each != "$word"* ]] || COMPREPLY+=("$each")
	done <<<"${choices// /$'\n'}"
}

complete -F _dapltctl dapltctl
