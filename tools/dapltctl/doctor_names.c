// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* dapltctl doctor: the registry, its files, and which provider each name leads to. */
#include <dlfcn.h>
#include <sys/stat.h>

#include "edit.h"
#include "findings.h"
#include "libdat.h"
#include "registry.h"

/* Open MPI asks the registry for this many names. */
#define FIRST_FEW	8
#define WRITE_CURE	"run dapltctl conf --write"
#define FIRST_CURE	WRITE_CURE " --take-over, or move daplt's entries to the top"

/**
 * struct trial - what a program would meet that opened a name
 * @name: the name
 * @line: its entry, or NULL for a built-in name
 * @found: what it is served from, or NULL if it cannot be opened
 * @fault: why not
 * @unused: that is because its device is absent, down, refused or without an address
 */
struct trial {
	const char *name;
	const struct line *line;
	const char *found;
	struct fault fault;
	bool unused;
};

static const struct registry *registry;
static struct datconf conf;
static struct trial *trials;
static size_t trial_count;

static DAT_PROVIDER_INFO listed_as(const struct line *line)
{
	return registry->ours ? line_offer(line) : line->info;
}

static bool is_registered(const struct line *line)
{
	DAT_PROVIDER_INFO info = listed_as(line);

	return line->kind == LINE_ENTRY && (*registry->trouble || registry_lists(registry, &info));
}

static bool is_named(const char *name, char **names)
{
	for (; *names && name; names++)
		if (!strcmp(*names, name))
			return true;
	return false;
}

static bool is_daplt(const struct trial *trial)
{
	return !trial->line || line_is_daplt(trial->line);
}

static int try_library(const char *name, struct fault *fault)
{
	/* OFA's providers expect to find libdat2 loaded. */
	void *libdat = dlopen(LIBDAT_SONAME, RTLD_NOW | RTLD_GLOBAL);
	void *library = libdat ? dlopen(name, RTLD_NOW) : NULL;

	if (!library)
		return set_fault(fault, ENOENT, "install it and run ldconfig, or give its path",
				 "the library does not load: %s", dlerror());
	if (!dlsym(library, "dat_provider_init"))
		return set_fault(fault, ENOENT, "name " PROVIDER_SONAME,
				 "%s is not a DAT provider", name);
	return 0;
}

/* libdat2 uses the first of several entries whose library loads. */
static int try_shadow(const struct line *line, struct fault *fault)
{
	DAT_PROVIDER_INFO info = listed_as(line), other;

	for (const struct line *earlier = conf.lines; earlier < line; earlier++) {
		other = listed_as(earlier);
		if (earlier->kind == LINE_ENTRY && info_equal(&other, &info) &&
		    !try_library(earlier->fields[FIELD_LIBRARY], fault))
			return set_fault(fault, EEXIST, "remove or rename one of the two",
					 "%s:%u has the same name, and is used instead",
					 earlier->path, earlier->number);
	}
	return 0;
}

static int try_device(const struct line *line, struct fault *fault)
{
	const char *parameters = line->fields[FIELD_PARAMETERS];

	if (may_be_local(parameters))
		return 0;
	return set_fault(fault, ENODEV, "use another entry; dapltctl conf prints daplt's",
			 "no such interface or RDMA device: %.*s", (int)strcspn(parameters, " \t"),
			 parameters);
}

static void try_daplt(struct trial *trial, const char *library, const char *parameters)
{
	struct ia_options options;
	char settings[256];

	if (try_library(library, &trial->fault) ||
	    options_read(parameters, &options, &trial->fault))
		return;
	options_describe(&options, settings, sizeof(settings));
	trial->found = check_path(parameters, &trial->fault);
	if (trial->found)
		trial->found = format("%s%s", trial->found, settings);
	trial->unused = trial->fault.error == ENETDOWN || trial->fault.error == ERROR_SIW ||
			(trial->fault.error == EADDRNOTAVAIL && names_local_device(parameters));
}

static struct trial *trial_add(const char *name, const struct line *line)
{
	trials = checked(reallocarray(trials, trial_count + 1, sizeof(*trials)));
	trials[trial_count] = (struct trial){ .name = name, .line = line };
	return &trials[trial_count++];
}

static void try_entry(const struct line *line, bool named)
{
	struct trial *trial = trial_add(line->fields[FIELD_NAME], line);
	const char *library = line->fields[FIELD_LIBRARY];
	bool inherited = line_is_taken_over(line) && !named;

	if ((inherited || !line_is_daplt(line)) && try_device(line, &trial->fault))
		trial->unused = true;
	else if (try_shadow(line, &trial->fault))
		trial->unused = inherited;
	else if (line_is_daplt(line))
		try_daplt(trial, library, line->fields[FIELD_PARAMETERS]);
	else if (!try_library(library, &trial->fault))
		trial->found = format("served by %s, not tried", library);
}

/* Whether a program that is built with the stock headers gets to @line's library */
static bool stock_programs_find(const struct line *line)
{
	DAT_PROVIDER_INFO asked = line->info;

	asked.dapl_version_major = DAT_VERSION_MAJOR;
	asked.dapl_version_minor = DAT_VERSION_MINOR;
	asked.is_thread_safe = DAT_FALSE;
	if (registry_lists(registry, &asked))
		return true;
	asked.is_thread_safe = DAT_TRUE;
	return registry->ours && registry_lists(registry, &asked);
}

/* Our registry turns to a built-in name when no entry of that name has a library that loads. */
static void try_builtin(const char *name)
{
	const char *interface = registry_builtin(registry, name);
	struct fault fault;
	size_t kept = 0;

	if (!interface)
		return;
	for (struct line *line = conf.lines; line < datconf_end(&conf); line++)
		if (is_registered(line) && !strcmp(line->info.ia_name, name) &&
		    stock_programs_find(line) && !try_library(line->fields[FIELD_LIBRARY], &fault))
			return;
	for (size_t i = 0; i < trial_count; i++)
		if (strcmp(trials[i].name, name))
			trials[kept++] = trials[i];
	trial_count = kept;
	try_daplt(trial_add(name, NULL), PROVIDER_SONAME, interface);
}

static void try_all(char **names)
{
	for (struct line *line = conf.lines; line < datconf_end(&conf); line++)
		if (is_registered(line) && (!*names || is_named(line->info.ia_name, names)))
			try_entry(line, *names);
	for (char **name = names; *name; name++)
		try_builtin(*name);
	for (DAT_COUNT i = 0; !*names && i < registry->count; i++)
		if (!registry_line(registry, &conf, &registry->names[i]))
			try_builtin(registry->names[i].ia_name);
}

static bool some_daplt_works(void)
{
	for (size_t i = 0; i < trial_count; i++)
		if (trials[i].found && is_daplt(&trials[i]))
			return true;
	return false;
}

/* A spare port, or a stock entry for a device that the host lacks, stops no program. */
static enum level failure_level(const struct trial *trial, bool named)
{
	if (named)
		return FAULT;
	if (!is_daplt(trial))
		return NOTE;
	if (trial->unused && (some_daplt_works() || trial->fault.error == ENODEV))
		return NOTE;
	return FAULT;
}

static void report_trial(const struct trial *trial, bool named)
{
	const struct line *line = trial->line;
	char *subject = line ? format("%s:%u: %s", line->path, line->number, trial->name) :
			       format("built in: %s", trial->name);
	const char *check = line ? "entry" : "builtin";

	if (!trial->found)
		finding(failure_level(trial, named), check, subject, line, trial->fault.cause,
			trial->fault.cure);
	else if (line && !*registry->trouble && !stock_programs_find(line))
		finding(named ? FAULT : is_daplt(trial) ? WARNING : NOTE, check, subject, line,
			"programs built with the stock headers do not find it",
			"they ask for u2.0 nonthreadsafe: add a line with those words");
	else if (line && line_is_daplt(line) && strchr(line->fields[FIELD_PLATFORM], '='))
		finding(WARNING, check, subject, line, "the last field has no effect",
			"put options inside the quotes of the field before it");
	else
		finding(OK, check, subject, line, trial->found, NULL);
}

/* Why OFA's libdat2 may lack an entry that ours would have */
static void report_unlisted(const struct line *entry)
{
	const char *cause = "this libdat2 does not list it";
	struct line line = *entry;

	line.kind = LINE_BROKEN;
	line.cure = "write its keywords in lower case, and correct any malformed line before it";
	if (line.text[line.length] == '\r') {
		cause = "this libdat2 drops a line that ends in a carriage return, as in CRLF";
		line.cure = "save the file with Unix line endings, for example with dos2unix";
	} else if (*line.text == '\xef') {
		cause = "this libdat2 takes the byte order mark for part of the name";
		line.cure = "save the file without one";
	}
	finding(FAULT, "entry", format("%s:%u", line.path, line.number), &line, cause, line.cure);
}

static void report_lines(void)
{
	for (struct line *line = conf.lines; line < datconf_end(&conf); line++) {
		if (line->kind != LINE_ENTRY)
			finding(line->kind == LINE_BROKEN ? FAULT : WARNING, "entry",
				format("%s:%u", line->path, line->number), line, line->cause,
				line->cure);
		else if (!is_registered(line))
			report_unlisted(line);
	}
}

static void report_file(enum level level, const char *path, const char *message, const char *cure)
{
	finding(level, "file", path, NULL, message, cure);
}

static void report_absent(const char *path, char **names)
{
	bool any_daplt = false;

	for (char **name = names; *name; name++) {
		size_t i = 0;

		while (i < trial_count && strcmp(trials[i].name, *name))
			i++;
		if (i == trial_count)
			report_file(FAULT, path, format("no usable entry is named %s", *name),
				    "use a name that it has, or see dapltctl conf --as");
	}
	for (size_t i = 0; i < trial_count; i++)
		any_daplt |= is_daplt(&trials[i]) && trials[i].fault.error != ENODEV;
	if (!*names && !any_daplt)
		report_file(FAULT, path, "no usable entry is daplt's", WRITE_CURE);
}

static const struct trial *working_trial(const DAT_PROVIDER_INFO *info)
{
	for (const struct trial *trial = trials; trial < trials + trial_count; trial++)
		if (trial->found && !strcmp(trial->name, info->ia_name) &&
		    (!trial->line || stock_programs_find(trial->line)))
			return trial;
	return NULL;
}

static void report_default(void)
{
	const struct trial *first = NULL;
	unsigned int others = 0, position = 0;

	for (DAT_COUNT i = 0; i < registry->count; i++) {
		const struct trial *trial = working_trial(&registry->names[i]);

		others += trial && !is_daplt(trial);
		if (trial && !first) {
			first = trial;
			position = i + 1;
		}
	}
	if (!first)
		return;
	if (!is_daplt(first))
		finding(WARNING, "default", "default", NULL,
			format("a program that takes the first name gets %s from %s, not daplt",
			       first->name, first->line->fields[FIELD_LIBRARY]), FIRST_CURE);
	else if (position > FIRST_FEW)
		finding(WARNING, "default", "default", NULL,
			format("%s is name number %u, and Open MPI looks at only the first %d",
			       first->name, position, FIRST_FEW), FIRST_CURE);
	else
		finding(OK, "default", "default", NULL,
			format("a program that takes the first name gets %s from daplt",
			       first->name), NULL);
	if (others && is_daplt(first))
		finding(OK, "others", "default", NULL,
			format("names that lead to other providers: %u; see conf --take-over",
			       others), NULL);
}

static bool read_file(const char *path, bool required)
{
	int error = datconf_read(&conf, path);
	struct stat status;

	if (error == ENOENT && !required)
		return true;
	if (error)
		report_file(FAULT, path, format("cannot read it: %s", datconf_strerror(error)),
			    error == ENOENT ? WRITE_CURE ", or correct DAT_OVERRIDE" :
					      "make it a text file with mode 0644");
	else if (!stat(path, &status) && S_ISREG(status.st_mode) && !(status.st_mode & 0004))
		report_file(WARNING, path, "not every user can read it", "give it mode 0644");
	return !error;
}

static void report_unread_files(void)
{
	const char **path = all_system_files();

	for (const char **used = system_files(); *used; used++)
		path++;
	for (; *path; path++) {
		struct datconf unread = {};
		bool any = false;

		datconf_read(&unread, *path);
		for (struct line *line = unread.lines; line < datconf_end(&unread); line++)
			any |= line_is_daplt(line);
		if (any)
			report_file(WARNING, *path,
				    "it has daplt's entries, but this libdat2 does not read it",
				    "run dapltctl conf --remove, then dapltctl conf --write");
	}
}

static void report_registry(const char **paths)
{
	const char *files = paths[1] ? format("%s and %s", paths[0], paths[1]) : paths[0];

	if (*registry->trouble)
		finding(FAULT, "registry", "registry", NULL, registry->trouble,
			"install daplt's libdat2 and run ldconfig, or correct the lines below");
	else
		finding(OK, "registry", "registry", NULL,
			format("%s is %s, and reads %s%s", registry->library,
			       registry->ours ? "daplt's" : "another package's", files,
			       access(*paths, F_OK) ? ", which is absent" : ""), NULL);
}

/* With @names, only those are tried, and any trouble with them is a fault. */
void check_names(const char *override, char **names)
{
	const char **paths = files_in_use(override);
	bool readable = true;

	registry = registry_ask(override);
	report_registry(paths);
	for (const char **path = paths; *path; path++)
		readable &= read_file(*path, override || !registry->ours);
	if (!override)
		report_unread_files();
	/* Loading a provider loads libdat2, which must not read the file as well: see libdat.h. */
	setenv("DAT_OVERRIDE", "/dev/null", 1);
	report_lines();
	try_all(names);
	for (size_t i = 0; i < trial_count; i++)
		report_trial(&trials[i], *names);
	if (readable)
		report_absent(*paths, names);
	if (!*names)
		report_default();
}
