// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* dapltctl conf: dat.conf entries for the host's RDMA interfaces. */
#include <ifaddrs.h>

#include "registry.h"
#include "rewrite.h"

/* --remove takes out only what carries these. */
#define LINE_MARK	" # added by dapltctl"
#define OPEN_MARK	LINE_MARK ", as was the newline before it"
#define FILE_MARK	"# created by dapltctl\n"
#define BACKUP		"%s.daplt-backup"

struct wanted {
	struct line line;
	const char *outcome;
};

static struct wanted *wanted;
static size_t wanted_count;

static void want(const char *name, const char *parameters, bool thread_safe, bool by_argument)
{
	struct line line = {
		.kind = LINE_ENTRY,
		.fields[FIELD_NAME] = checked(strdup(name)),
		.fields[FIELD_PARAMETERS] = checked(strdup(parameters)),
		.api_major = 2,
		.thread_safe = thread_safe,
	};

	if (!*name || *name == '#' || strlen(name) > 255 || strpbrk(name, " \t\r\n\"\\"))
		usage_error("\"%s\" cannot be a name in dat.conf", name);
	if (strpbrk(parameters, "\r\n\"\\"))
		usage_error("\"%s\" cannot be a parameter in dat.conf", parameters);
	for (size_t i = 0; i < wanted_count; i++) {
		if (!lines_collide(&wanted[i].line, &line))
			continue;
		if (by_argument && strcmp(wanted[i].line.fields[FIELD_PARAMETERS], parameters))
			usage_error("%s is given two meanings", name);
		return;
	}
	line.text = format("%s u2.0 %s default " PROVIDER_SONAME " daplt.2.0 \"%s\" \"\"", name,
			   thread_safe ? "threadsafe" : "nonthreadsafe", parameters);
	wanted = checked(reallocarray(wanted, wanted_count + 1, sizeof(*wanted)));
	wanted[wanted_count++] = (struct wanted){ line };
}

static void want_interface(const char *interface)
{
	want(format("daplt-%s", interface), format("%s 0", interface), false, true);
}

/* Ports name their own interfaces. Only the module can tell which others, VLANs say, work too. */
static void want_all_interfaces(void)
{
	struct rdma_port *ports;
	size_t count = list_ports(&ports);
	struct daplt_ia_query answer;
	struct ifaddrs *all;
	struct fault fault;

	for (size_t i = 0; i < count; i++)
		if (ports[i].interface[0])
			want_interface(ports[i].interface);
	if (count && !getifaddrs(&all)) {
		for (struct ifaddrs *one = all; one; one = one->ifa_next)
			if (one->ifa_addr && one->ifa_addr->sa_family == AF_PACKET &&
			    !(one->ifa_flags & IFF_LOOPBACK) &&
			    !probe(one->ifa_name, &answer, &fault))
				want_interface(one->ifa_name);
		freeifaddrs(all);
	}
	if (!wanted_count)
		fail("this host has no RDMA interface; dapltctl doctor says why");
}

static const char *existing_interface(const char *name)
{
	if (!if_nametoindex(name))
		fail("there is no interface %s; see ip link", name);
	return name;
}

/* @argument is NAME=INTERFACE, or a NAME whose present entries say what it stands for. */
static void want_name(char *argument)
{
	const char *name = strsep(&argument, "=");
	const char *parameters = argument ? format("%s 0", existing_interface(argument)) : NULL;
	struct registry registry;
	bool found = false;

	registry_read(&registry, SYSTEM_REGISTRY);
	for (struct line *line = registry.lines; line < registry.lines + registry.count; line++) {
		struct daplt_address address;
		struct fault fault;

		if (line->kind != LINE_ENTRY || strcmp(line->fields[FIELD_NAME], name))
			continue;
		if (!parameters && device_locate(line->fields[FIELD_PARAMETERS], &address, &fault))
			fail("%s:%u: %s; use --as %s=INTERFACE", registry.path, line->number,
			     fault.cause, name);
		want(name, parameters ?: line->fields[FIELD_PARAMETERS], line->thread_safe,
		     parameters);
		found = true;
	}
	if (!found && !parameters)
		fail("%s has no entry %s; use --as %s=INTERFACE", registry.path, name, name);
	if (!found)
		want(name, parameters, false, true);
}

static bool has_mark(const struct line *line, const char *mark)
{
	size_t length = line->length, mark_length = strlen(mark);

	if (length && line->text[length - 1] == '\r')
		length--;
	return line_is_daplt(line) && length > mark_length &&
	       !memcmp(line->text + length - mark_length, mark, mark_length);
}

static bool is_marked(const struct line *line)
{
	return has_mark(line, LINE_MARK) || has_mark(line, OPEN_MARK);
}

/* Returns whether the file exists. */
static bool read_for_change(struct registry *registry, const char *path)
{
	int error = registry_read(registry, rewrite_begin(path));

	if (error && error != ENOENT)
		fail("cannot read %s: %s", path, strerror(error));
	if (registry->binary)
		fail("%s has NUL bytes, as UTF-16 text does; save it as ASCII or UTF-8", path);
	return !error;
}

static bool is_present(const struct registry *registry, const struct line *entry)
{
	for (size_t i = 0; i < registry->count; i++) {
		const struct line *line = &registry->lines[i];

		if (!lines_collide(line, entry))
			continue;
		if (!line_is_daplt(line) ||
		    strcmp(line->fields[FIELD_PARAMETERS], entry->fields[FIELD_PARAMETERS]))
			fail("%s:%u already defines %s otherwise; remove it, or use another --file",
			     registry->path, line->number, line->fields[FIELD_NAME]);
		return true;
	}
	return false;
}

/* The backup is the file as it was before dapltctl's first entry. */
static void back_up(const struct registry *registry)
{
	char *backup = format(BACKUP, registry->path);

	for (size_t i = 0; i < registry->count; i++)
		if (is_marked(&registry->lines[i]))
			return;
	rewrite(backup, registry->path, registry->text, registry->size);
	say("saved the old file as %s", backup);
}

static void write_entries(const char *path)
{
	struct registry registry;
	bool existed = read_for_change(&registry, path);
	bool open_ended = registry.size && registry.text[registry.size - 1] != '\n';
	char *text = existed ? registry.text : FILE_MARK;
	bool changed = false;

	if (registry.stops_at)
		fail("%s:%u: %s; close it first", path, registry.stops_at,
		     registry.lines[registry.stops_at - 1].cause);
	for (struct wanted *one = wanted; one < wanted + wanted_count; one++) {
		one->outcome = "present";
		if (is_present(&registry, &one->line))
			continue;
		text = format(open_ended ? "%s\n%s" OPEN_MARK "\n" : "%s%s" LINE_MARK "\n", text,
			      one->line.text);
		open_ended = false;
		one->outcome = "added";
		changed = true;
	}
	if (changed && existed)
		back_up(&registry);
	if (changed)
		rewrite(registry.path, registry.path, text, strlen(text));
}

static void drop_needless_backup(const char *path, const char *text)
{
	struct registry backup;

	if (!registry_read(&backup, format(BACKUP, path)) && !backup.binary &&
	    !strcmp(backup.text, text))
		unlink(backup.path);
}

static void remove_entries(const char *path)
{
	struct registry registry;
	bool open_ended;
	char *text, *end, *added_newline = NULL;

	read_for_change(&registry, path);
	open_ended = registry.size && registry.text[registry.size - 1] != '\n';
	text = checked(calloc(1, registry.size + 2));
	end = text;
	for (struct line *line = registry.lines; line < registry.lines + registry.count; line++) {
		if (!is_marked(line) || !line->fields[FIELD_PARAMETERS]) {
			end = stpcpy(mempcpy(end, line->text, line->length), "\n");
			continue;
		}
		if (has_mark(line, OPEN_MARK))
			added_newline = end;
		wanted = checked(reallocarray(wanted, wanted_count + 1, sizeof(*wanted)));
		wanted[wanted_count] = (struct wanted){ *line, "removed" };
		wanted[wanted_count++].line.text = checked(strndup(line->text, line->length));
	}
	if (!wanted_count) {
		say("%s has no entry that dapltctl added", path);
		return;
	}
	if ((open_ended || end == added_newline) && end > text)
		*--end = '\0';
	if (strcmp(text, FILE_MARK))
		rewrite(registry.path, registry.path, text, end - text);
	else if (unlink(registry.path))
		fail("cannot remove %s: %s", path, strerror(errno));
	drop_needless_backup(registry.path, text);
}

static void report(const char *path)
{
	json_open(NULL, '{');
	json_string("file", path);
	json_open("entries", '[');
	for (struct wanted *one = wanted; one < wanted + wanted_count; one++) {
		if (path)
			say("%s: %s %s", path, one->line.fields[FIELD_NAME], one->outcome);
		else
			say("%s", one->line.text);
		json_open(NULL, '{');
		json_string("name", one->line.fields[FIELD_NAME]);
		json_string("parameters", one->line.fields[FIELD_PARAMETERS]);
		json_string("line", one->line.text);
		json_string("outcome", one->outcome);
		json_close('}');
	}
	json_close(']');
	json_close('}');
}

static int conf(int argc, char **argv)
{
	static const struct option options[] = {
		{ "write", no_argument, NULL, 'w' },
		{ "remove", no_argument, NULL, 'r' },
		{ "file", required_argument, NULL, 'f' },
		{ "as", required_argument, NULL, 'a' },
		JSON_OPTION, HELP_OPTION, {}
	};
	char **names = checked(calloc(argc, sizeof(*names)));
	bool writing = false, removing = false;
	const char *path = NULL;
	int letter, named = 0;

	while ((letter = next_option(argc, argv, ":wrf:a:jh", options)) != -1) {
		writing |= letter == 'w';
		removing |= letter == 'r';
		if (letter == 'f')
			path = optarg;
		if (letter == 'a')
			names[named++] = optarg;
	}
	if (removing && (writing || named || optind < argc))
		usage_error("--remove goes only with --file");
	if (path && !writing && !removing)
		usage_error("--file needs --write or --remove");
	if (writing || removing)
		path = path ?: registry_path();
	if (path && !*path)
		usage_error("the file's name is empty");

	for (int i = 0; i < named; i++)
		want_name(names[i]);
	for (int i = optind; i < argc; i++)
		want_interface(existing_interface(argv[i]));
	if (removing)
		remove_entries(path);
	else if (!wanted_count)
		want_all_interfaces();
	if (writing)
		write_entries(path);
	report(path);
	if (writing && strcmp(path, registry_path()))
		say("programs use it when run with DAT_OVERRIDE=%s", realpath(path, NULL) ?: path);
	return EXIT_SUCCESS;
}

const struct command conf_command = {
	.name = "conf",
	.summary = "print, add or remove dat.conf entries",
	.help = "Usage: dapltctl conf [--write] [--file FILE] [--as NAME]... [INTERFACE...]\n"
		"       dapltctl conf --remove [--file FILE]\n"
		"Print a dat.conf entry for each INTERFACE, or for every RDMA interface.\n\n"
		"  -w, --write            add the entries that the file lacks, keeping a backup\n"
		"  -r, --remove           take out every entry that --write added\n"
		"  -f, --file FILE        in place of $DAT_OVERRIDE or " SYSTEM_REGISTRY "\n"
		"  -a, --as NAME[=IFACE]  serve an existing name, such as ofa-v2-ib0, from daplt\n",
	.run = conf,
};
