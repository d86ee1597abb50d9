// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/datconf.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define DIGITS		"0123456789"
#define FORM		"write: NAME u2.0 nonthreadsafe default LIBRARY ID.2.0 \"PARAMETERS\" \"\""
#define ONE_LINE	"keep each entry on one line, and " FORM
#define PLAIN_QUOTES	"type plain double quotes (\")"

static bool is_blank(char character)
{
	return character == ' ' || character == '\t';
}

/* Not strncasecmp(), whose idea of case follows the program's locale. */
static bool starts_with_word(const char *text, const char *word)
{
	while (*word && (*text | 0x20) == *word)
		text++, word++;
	return !*word;
}

static bool __printf(4, 5) line_refuse(struct line *line, enum line_kind kind, const char *cure,
				       const char *cause, ...)
{
	va_list arguments;

	line->kind = kind;
	line->cure = cure;
	va_start(arguments, cause);
	vsnprintf(line->cause, sizeof(line->cause), cause, arguments);
	va_end(arguments);
	return false;
}

/* Copies the word at @at, and returns its end, or NULL if its quote is not closed. */
static const char *copy_word(char *to, const char *at, const char *end)
{
	if (*at != '"') {
		while (at < end && !is_blank(*at))
			*to++ = *at++;
		*to = '\0';
		return at;
	}
	for (at++; at < end && *at != '"'; at++) {
		if (*at == '\\' && at + 1 < end)
			at++;
		*to++ = *at;
	}
	*to = '\0';
	return at < end ? at + 1 : NULL;
}

/* Returns the number of words, or -1 if a quote is not closed. */
static int line_split(struct line *line, const char *at, char *room)
{
	const char *end = line->text + line->length;
	int count = 0;

	while (at < end) {
		if (is_blank(*at)) {
			at++;
			continue;
		}
		if (*at == '#') {
			line->comment = at;
			break;
		}
		at = copy_word(room, at, end);
		if (count < FIELDS) {
			line->fields[count] = room;
			room += strlen(room) + 1;
		}
		if (!at)
			return -1;
		count++;
	}
	return count;
}

/* What word processors and web pages put in. A line with one may still have eight words. */
static bool line_check_characters(struct line *line, const char *start)
{
	static const struct {
		const char *bytes, *name, *cure;
	} strays[] = {
		{ "\xe2\x80\x9c", "a curly quote", PLAIN_QUOTES },
		{ "\xe2\x80\x9d", "a curly quote", PLAIN_QUOTES },
		{ "\xe2\x80\x9e", "a curly quote", PLAIN_QUOTES },
		{ "\xe2\x80\x98", "a curly quote", PLAIN_QUOTES },
		{ "\xe2\x80\x99", "a curly quote", PLAIN_QUOTES },
		{ " \x93", "a curly quote", PLAIN_QUOTES },
		{ " '", "a single quote", PLAIN_QUOTES },
		{ "\xc2\xa0", "a no-break space", "type a plain space" },
		{ "\xe2\x80\xaf", "a no-break space", "type a plain space" },
		{ "\xe3\x80\x80", "a wide space", "type a plain space" },
		{ "\xe2\x80\x8b", "a zero-width space", "delete it" },
		{ "\xe2\x80\x91", "a typographic dash", "type a plain hyphen" },
		{ "\xe2\x80\x93", "a typographic dash", "type a plain hyphen" },
		{ "\xe2\x80\x94", "a typographic dash", "type a plain hyphen" },
	};
	const char *end = line->comment ?: line->text + line->length;

	if (memchr(start, '\0', end - start))
		return line_refuse(line, LINE_BROKEN, "delete it", "the line has a NUL byte");
	for (size_t i = 0; i < ARRAY_SIZE(strays); i++)
		if (memmem(start, end - start, strays[i].bytes, strlen(strays[i].bytes)))
			return line_refuse(line, LINE_BROKEN, strays[i].cure, "the line has %s",
					   strays[i].name);
	if (end[-1] == '\\')
		return line_refuse(line, LINE_BROKEN, ONE_LINE,
				   "a backslash does not continue a line");
	return true;
}

/* Whether @text is two numbers with a dot between them. */
static bool is_version(const char *text)
{
	size_t major = strspn(text, DIGITS), minor;

	if (!major || major > 9 || text[major] != '.')
		return false;
	minor = strspn(text + major + 1, DIGITS);
	return minor && minor <= 9 && !text[major + 1 + minor];
}

static bool is_keyword(const char *text, const char *word)
{
	return starts_with_word(text + (starts_with_word(text, "non") ? 3 : 0), word);
}

/* Returns what the field should have been, or NULL if it is that. */
static const char *field_wanted(enum field field, const char *text)
{
	const char *dot = strchr(text, '.');

	switch (field) {
	case FIELD_NAME:
		return *text ? NULL : "a name";
	case FIELD_API:
		return *text && strchr("ukUK", *text) && is_version(text + 1) ?
		       NULL : "an API version such as u2.0";
	case FIELD_THREADS:
		return is_keyword(text, "threadsafe") ? NULL : "threadsafe or nonthreadsafe";
	case FIELD_DEFAULT:
		return is_keyword(text, "default") ? NULL : "default or nondefault";
	case FIELD_LIBRARY:
		return *text ? NULL : "a library";
	case FIELD_VERSION:
		return dot && is_version(dot + 1) ? NULL : "a provider version such as daplt.2.0";
	default:
		return NULL;
	}
}

static bool line_check_fields(struct line *line, int count)
{
	if (count < 0)
		return line_refuse(line, LINE_BROKEN, "close it, and keep each entry on one line",
				   "a quote is not closed");
	if (count < FIELDS)
		return line_refuse(line, LINE_BROKEN, ONE_LINE,
				   "an entry has %d fields, but this has %d, as if it were wrapped",
				   FIELDS, count);
	for (enum field field = 0; field < FIELDS; field++) {
		const char *wanted = field_wanted(field, line->fields[field]);

		if (wanted)
			return line_refuse(line, LINE_BROKEN, FORM, "field %d is \"%.64s\", not %s",
					   field + 1, line->fields[field], wanted);
	}
	if (count > FIELDS)
		return line_refuse(line, LINE_BROKEN, FORM,
				   "an entry has %d fields, but this has %d", FIELDS, count);
	if (strlen(line->fields[FIELD_NAME]) >= DAT_NAME_MAX_LENGTH)
		return line_refuse(line, LINE_BROKEN, "shorten it",
				   "the name is longer than %d bytes", DAT_NAME_MAX_LENGTH - 1);
	return true;
}

static void line_interpret(struct line *line)
{
	char *const *fields = line->fields;
	char *dot;

	strcpy(line->info.ia_name, fields[FIELD_NAME]);
	line->info.dapl_version_major = strtoul(fields[FIELD_API] + 1, &dot, 10);
	line->info.dapl_version_minor = strtoul(dot + 1, NULL, 10);
	line->info.is_thread_safe = !starts_with_word(fields[FIELD_THREADS], "non");
	if (starts_with_word(fields[FIELD_API], "k"))
		line_refuse(line, LINE_IGNORED, "write u2.0 to use it",
			    "libdat2 ignores entries for kernel DAT");
	else if (starts_with_word(fields[FIELD_DEFAULT], "non"))
		line_refuse(line, LINE_IGNORED, "write default to use it",
			    "libdat2 ignores nondefault entries");
}

/* Any line may start with a byte order mark, since files get joined. */
static int datconf_add(struct datconf *conf, const struct line *found)
{
	const char *start = found->text;
	struct line *line;
	char *room;
	int count;

	if (!strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		start += strlen(BYTE_ORDER_MARK);
	start += strspn(start, " \t");
	if (start == found->text + found->length || *start == '#')
		return 0;

	/* The array is full whenever the count is zero or a power of two. */
	if (!(conf->count & (conf->count - 1))) {
		line = reallocarray(conf->lines, 2 * conf->count ?: 1, sizeof(*line));
		if (!line)
			return ENOMEM;
		conf->lines = line;
	}
	room = malloc(found->length + FIELDS + 1);
	if (!room)
		return ENOMEM;
	line = &conf->lines[conf->count++];
	*line = *found;
	count = line_split(line, start, room);
	if (line_check_characters(line, start) && line_check_fields(line, count))
		line_interpret(line);
	return 0;
}

/* Adds the lines of @text, which ends in a zero and must last. Returns 0 or an errno. */
int datconf_parse(struct datconf *conf, const char *path, const char *text, size_t size)
{
	struct line line = { .path = path, .next = text };
	const char *end = text + size;
	int error = 0;

	conf->text = text;
	conf->size = size;
	if (size >= 4 && (!text[3] || !text[2]) && (!text[0] || !text[1] || text[0] & 0x80))
		return EILSEQ;
	while (!error && line.next < end) {
		const char *at = line.next;

		line.text = at;
		line.number++;
		while (at < end && *at != '\n' && *at != '\r')
			at++;
		line.length = at - line.text;
		at += *at == '\r';
		line.next = at + (*at == '\n');
		error = datconf_add(conf, &line);
	}
	return error;
}

/* Adds the lines of a file. Returns 0 or an errno, which datconf_strerror() explains. */
int datconf_read(struct datconf *conf, const char *path)
{
	FILE *file = fopen(path, "re");
	size_t size = 0;
	char *text;
	int error;

	conf->text = "";
	conf->size = 0;
	if (!file)
		return errno;
	text = malloc(DATCONF_LARGEST + 1);
	if (text)
		size = fread(text, 1, DATCONF_LARGEST + 1, file);
	error = !text || ferror(file) ? errno : size > DATCONF_LARGEST ? EFBIG : 0;
	fclose(file);
	if (error) {
		free(text);
		return error;
	}
	text[size] = '\0';
	return datconf_parse(conf, path, realloc(text, size + 1) ?: text, size);
}

const char *datconf_strerror(int error)
{
	if (error == EILSEQ)
		return "it is UTF-16 or binary; save it as ASCII or UTF-8";
	return error == EFBIG ? "it is larger than 1 MiB" : strerror(error);
}

/* Those of the two usual files that exist. One may be a link to the other. */
size_t datconf_system_paths(const char *paths[DATCONF_FILES])
{
	struct stat first, second;
	size_t count = 0;

	if (!stat(DATCONF_PATH, &first))
		paths[count++] = DATCONF_PATH;
	if (!stat(DATCONF_RDMA_PATH, &second) &&
	    !(count && first.st_dev == second.st_dev && first.st_ino == second.st_ino))
		paths[count++] = DATCONF_RDMA_PATH;
	return count;
}

bool line_is_daplt(const struct line *line)
{
	const char *library = line->fields[FIELD_LIBRARY];

	return library && !strncmp(basename(library), "libdaplt.so", strlen("libdaplt.so"));
}

/* How our registry lists an entry. The provider speaks 2.0 whatever its line says. */
DAT_PROVIDER_INFO line_offer(const struct line *line)
{
	DAT_PROVIDER_INFO info = line->info;

	if (line_is_daplt(line)) {
		info.dapl_version_major = DAT_VERSION_MAJOR;
		info.dapl_version_minor = DAT_VERSION_MINOR;
	}
	return info;
}

bool info_equal(const DAT_PROVIDER_INFO *one, const DAT_PROVIDER_INFO *other)
{
	return !strcmp(one->ia_name, other->ia_name) &&
	       one->dapl_version_major == other->dapl_version_major &&
	       one->dapl_version_minor == other->dapl_version_minor &&
	       one->is_thread_safe == other->is_thread_safe;
}
