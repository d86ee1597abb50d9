// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* dapltctl conf: dat.conf entries for the host's RDMA interfaces. */
#include "common/builtin.h"
#include "edit.h"
#include "registry.h"

static struct changes wanted, done;

static void want(const char *name, const char *parameters, bool thread_safe, bool by_argument)
{
	if (!*name || *name == '#' || strlen(name) >= DAT_NAME_MAX_LENGTH ||
	    strpbrk(name, " \t\r\n\"\\"))
		usage_error("\"%s\" cannot be a name in dat.conf", name);
	if (strpbrk(parameters, "\r\n\"\\"))
		usage_error("\"%s\" cannot be a parameter in dat.conf", parameters);
	for (struct change *entry = wanted.all; entry < changes_end(&wanted); entry++) {
		if (strcmp(entry->name, name) || entry->thread_safe != thread_safe)
			continue;
		if (by_argument && strcmp(entry->parameters, parameters))
			usage_error("%s is given two meanings", name);
		return;
	}
	changes_add(&wanted, name, parameters, thread_safe);
}

/* What the parser would take for a pasted character cannot be written either. */
static void check_wanted(void)
{
	for (struct change *entry = wanted.all; entry < changes_end(&wanted); entry++) {
		struct datconf conf = {};

		datconf_parse(&conf, NULL, entry->line, strlen(entry->line));
		if (conf.count && conf.lines->kind != LINE_ENTRY)
			usage_error("\"%s\" cannot be an entry: %s", entry->name,
				    conf.lines->cause);
	}
}

static void want_interface(const char *interface)
{
	want(format(BUILTIN_PREFIX "%s", interface), format("%s 0", interface), false, true);
}

static void want_all_interfaces(void)
{
	struct rdma_interface *interfaces;
	ssize_t count = list_interfaces(&interfaces);

	if (count < 0)
		fail("cannot list the interfaces: %s", strerror(errno));
	if (!count)
		fail("this host has no RDMA interface; dapltctl doctor says why");
	for (ssize_t i = 0; i < count; i++)
		want_interface(interfaces[i].name);
}

static const char *existing_interface(const char *name)
{
	if (!interface_exists(name))
		fail("there is no interface %s; see ip link", name);
	return name;
}

/* @argument is NAME=INTERFACE, or a NAME whose present entries say what it stands for. */
static void want_name(char *argument)
{
	const char *name = strsep(&argument, "=");
	const char *parameters = argument ? format("%s 0", existing_interface(argument)) : NULL;
	struct datconf conf = {};
	bool found = false;

	for (const char **path = system_files(); *path; path++)
		datconf_read(&conf, *path);
	for (struct line *line = conf.lines; line < datconf_end(&conf); line++) {
		struct daplt_address address;
		struct fault fault;

		if (line->kind != LINE_ENTRY || strcmp(line->info.ia_name, name))
			continue;
		if (!parameters && device_locate(line->fields[FIELD_PARAMETERS], &address, &fault))
			fail("%s:%u: %s; use --as %s=INTERFACE", line->path, line->number,
			     fault.cause, name);
		want(name, parameters ?: line->fields[FIELD_PARAMETERS], line->info.is_thread_safe,
		     parameters);
		found = true;
	}
	if (!found && !parameters)
		fail("%s has no entry %s; use --as %s=INTERFACE", system_files()[0], name, name);
	if (!found)
		want(name, parameters, false, true);
}

/* Before any file is changed */
static void check_names_exist(const char **paths, char **names)
{
	struct datconf conf = {};

	for (const char **path = paths; *path; path++)
		datconf_read(&conf, *path);
	for (; *names; names++) {
		bool found = false;

		for (struct line *line = conf.lines; line < datconf_end(&conf); line++)
			found |= line->kind == LINE_ENTRY && !strcmp(line->info.ia_name, *names);
		if (!found)
			fail("%s has no entry %s; use --write --as %s=INTERFACE", *paths, *names,
			     *names);
	}
}

/* New entries go to the first file. @taken is NULL, or the names to take over. */
static void change_files(const char **paths, char **taken)
{
	for (const char **path = paths; *path && (path == paths || taken); path++) {
		struct edit edit;

		edit_begin(&edit, *path);
		if (taken)
			edit_take_over(&edit, taken, &done);
		if (path == paths && wanted.count)
			edit_add(&edit, &wanted);
		edit_finish(&edit);
		for (struct line *line = edit.now.lines; line < datconf_end(&edit.now); line++)
			if (taken && line->kind == LINE_BROKEN)
				say("%s:%u: left as it is: %s", *path, line->number, line->cause);
	}
	if (taken && !done.count)
		say("%s has no entry to take over", *paths);
}

static void restore_files(const char **paths)
{
	for (const char **path = paths; *path; path++) {
		struct edit edit;

		edit_begin(&edit, *path);
		edit_undo(&edit, &done);
		edit_finish(&edit);
	}
	if (!done.count)
		say("%s has no entry that dapltctl added or took over", *paths);
}

static void report(const struct changes *changes)
{
	for (struct change *change = changes->all; change < changes_end(changes); change++) {
		if (change->file)
			say("%s: %s %s", change->file, change->name, change->outcome);
		else
			say("%s", change->line);
		json_open(NULL, '{');
		json_string("file", change->file);
		json_string("name", change->name);
		json_string("parameters", change->parameters);
		json_string("line", change->line);
		json_string("outcome", change->outcome);
		json_close('}');
	}
}

static bool is_in_use(const char *path)
{
	char *real = realpath(path, NULL), *other;

	for (const char **used = files_in_use(getenv("DAT_OVERRIDE")); *used; used++) {
		other = realpath(*used, NULL);
		if (real && other && !strcmp(real, other))
			return true;
	}
	return false;
}

static int conf(int argc, char **argv)
{
	static const struct option options[] = {
		{ "write", no_argument, NULL, 'w' },
		{ "take-over", no_argument, NULL, 't' },
		{ "remove", no_argument, NULL, 'r' },
		{ "file", required_argument, NULL, 'f' },
		{ "as", required_argument, NULL, 'a' },
		JSON_OPTION, HELP_OPTION, {}
	};
	char **names = checked(calloc(argc, sizeof(*names)));
	bool writing = false, taking = false, removing = false;
	const char *file = NULL, *override, **paths = NULL;
	int letter, named = 0;

	while ((letter = next_option(argc, argv, ":wtrf:a:jh", options)) != -1) {
		writing |= letter == 'w';
		taking |= letter == 't';
		removing |= letter == 'r';
		if (letter == 'f')
			file = optarg;
		if (letter == 'a')
			names[named++] = optarg;
	}
	if (removing && (writing || taking || named || optind < argc))
		usage_error("--remove goes only with --file");
	if (taking && named && !writing)
		usage_error("--as needs --write here");
	if (file && !writing && !taking && !removing)
		usage_error("--file needs --write, --take-over or --remove");
	override = file ?: getenv("DAT_OVERRIDE");
	if (writing || taking || removing)
		paths = removing && !override ? all_system_files() : files_in_use(override);
	if (paths && !**paths)
		usage_error("the file's name is empty");

	for (int i = 0; i < named; i++)
		want_name(names[i]);
	for (int i = optind; i < argc && !taking; i++)
		want_interface(existing_interface(argv[i]));
	if (!wanted.count && (writing || !paths))
		want_all_interfaces();
	check_wanted();
	if (taking)
		check_names_exist(paths, argv + optind);
	if (removing)
		restore_files(paths);
	else if (paths)
		change_files(paths, taking ? argv + optind : NULL);

	json_open(NULL, '{');
	json_string("file", paths ? *paths : NULL);
	json_open("entries", '[');
	report(&wanted);
	report(&done);
	json_close(']');
	json_close('}');
	if (file && !removing && !is_in_use(file))
		say("programs use it when run with DAT_OVERRIDE=%s", realpath(file, NULL) ?: file);
	return EXIT_SUCCESS;
}

const struct command conf_command = {
	.name = "conf",
	.summary = "print, add, take over or remove dat.conf entries",
	.help = "Usage: dapltctl conf [--write] [--file FILE] [--as NAME]... [INTERFACE...]\n"
		"       dapltctl conf --take-over [--write] [--file FILE] [NAME...]\n"
		"       dapltctl conf --remove [--file FILE]\n"
		"Print a dat.conf entry for each INTERFACE, or for every RDMA interface.\n\n"
		"  -w, --write            put the entries first in the file, keeping a backup\n"
		"  -t, --take-over        serve the file's own entries, or the NAMEs, from daplt\n"
		"  -r, --remove           undo every --write and --take-over\n"
		"  -f, --file FILE        in place of $DAT_OVERRIDE or the file that libdat2 reads\n"
		"  -a, --as NAME[=IFACE]  make an entry with another name, such as ofa-v2-ib0\n",
	.run = conf,
};
