// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fcntl.h>
#include <regex.h>

#include "registry.h"

#define BOM		"\xef\xbb\xbf"
#define LONGEST_NAME	255
#define LARGEST_FILE	(16 << 20)
#define FORM		"write: NAME u2.0 nonthreadsafe default LIBRARY ID.2.0 \"PARAMETERS\" \"\""
#define USE_LF		"save the file with Unix line endings, for example with dos2unix"

/* A line's words. Only the last can have a quote that is not closed. */
struct words {
	size_t count;
	bool unclosed;
	bool lone_quote;
	bool only_return_extra;
};

const char *registry_path(void)
{
	return getenv("DAT_OVERRIDE") ?: SYSTEM_REGISTRY;
}

/* A quote ends any word, quoted or not, unless a backslash precedes it. */
static const char *word_end(const char *start, const char *end)
{
	bool escaped = false;
	const char *at;

	for (at = start + 1; at < end; at++) {
		if (*start != '"' && (*at == ' ' || *at == '\t'))
			break;
		if (*at == '"' && !escaped)
			return at + 1;
		escaped = *at == '\\' && !escaped;
	}
	return at;
}

static char *word_value(const char *start, const char *end)
{
	char *value = checked(strndup(start, end - start)), *to = value;

	if (*start != '"')
		return value;
	for (const char *at = start + 1; at < end - 1; at++) {
		if (*at == '\\' && ++at == end - 1)
			break;
		*to++ = *at;
	}
	*to = '\0';
	return value;
}

static struct words split(struct line *line)
{
	const char *at = line->text, *end = at + line->length;
	struct words words = {};

	while ((at += strspn(at, " \t")) < end && *at != '#') {
		const char *next = word_end(at, end);

		if (*at == '"' && (next - at < 2 || next[-1] != '"')) {
			words.unclosed = true;
			words.lone_quote = next - at < 2;
			break;
		}
		if (words.count < FIELDS)
			line->fields[words.count] = word_value(at, next);
		words.only_return_extra = words.count == FIELDS && *at == '\r' && at + 1 == end;
		words.count++;
		at = next;
	}
	return words;
}

static bool matches(const char *text, const char *pattern)
{
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB))
		checked(NULL);
	found = !regexec(&compiled, text, 0, NULL, 0);
	regfree(&compiled);
	return found;
}

static void judge(struct line *line, enum line_kind kind, const char *cure, char *cause)
{
	line->kind = kind;
	line->cause = cause;
	line->cure = cure;
}

/* Returns whether one of the first @count fields is malformed. Keywords match by prefix. */
static bool bad_field(struct line *line, size_t count)
{
	static const struct {
		const char *pattern, *wanted;
	} rules[FIELDS] = {
		[FIELD_API] = { "^[uk][0-9]*\\.[0-9]*$", "an API version such as u2.0" },
		[FIELD_THREADS] = { "^(non)?threadsafe", "threadsafe or nonthreadsafe" },
		[FIELD_DEFAULT] = { "^(non)?default", "default or nondefault" },
		[FIELD_VERSION] = { "^[^.]+\\.[0-9]+\\.[0-9]+$",
				    "a provider version such as daplt.2.0" },
	};

	for (size_t i = 0; i < count && i < FIELDS; i++) {
		if (rules[i].pattern && !matches(line->fields[i], rules[i].pattern)) {
			judge(line, LINE_BROKEN, FORM,
			      format("field %zu is \"%s\", not %s", i + 1, line->fields[i],
				     rules[i].wanted));
			return true;
		}
	}
	return false;
}

static void judge_entry(struct line *line)
{
	const char *name = line->fields[FIELD_NAME], *api = line->fields[FIELD_API];

	line->api_major = strtoul(api + 1, NULL, 10);
	line->api_minor = strtoul(strchr(api, '.') + 1, NULL, 10);
	line->thread_safe = *line->fields[FIELD_THREADS] == 't';
	if (*api == 'k')
		judge(line, LINE_IGNORED, "write u2.0 to use it",
		      format("libdat2 ignores entries for kernel DAT"));
	else if (*line->fields[FIELD_DEFAULT] == 'n')
		judge(line, LINE_IGNORED, "write default to use it",
		      format("libdat2 ignores nondefault entries"));
	else if (strlen(name) > LONGEST_NAME)
		judge(line, LINE_BROKEN, "shorten it",
		      format("the name is longer than %d bytes", LONGEST_NAME));
	else if (!strncmp(name, BOM, strlen(BOM)))
		judge(line, LINE_BROKEN, "save the file without one",
		      format("libdat2 takes the byte order mark for part of the name"));
	else
		line->kind = LINE_ENTRY;
}

/* A line that an editor shows as blank or as a comment. */
static bool judge_invisible(struct line *line)
{
	bool marked = !strncmp(line->text, BOM, strlen(BOM));
	const char *at = line->text + (marked ? strlen(BOM) : 0);

	at += strspn(at, " \t\r");
	if (at < line->text + line->length && *at != '#')
		return false;
	if (marked)
		judge(line, LINE_NOISE, "save the file without one",
		      format("libdat2 takes the byte order mark for a malformed entry"));
	else
		judge(line, LINE_NOISE, USE_LF,
		      format("libdat2 takes the carriage return for a malformed entry"));
	return true;
}

/* Returns whether libdat2 stops reading here: it does at a second error in one line. */
static bool parse(struct line *line)
{
	const char *stray_return = memchr(line->text, '\r', line->length);
	struct words words = split(line);
	bool bad = bad_field(line, words.count);

	if (words.unclosed) {
		bool stops = bad || words.count > FIELDS || words.lone_quote;

		judge(line, LINE_BROKEN, "close it",
		      format("a quote is not closed%s",
			     stops ? ", and libdat2 reads no further" : ""));
		return stops;
	}
	if (!bad && words.count == FIELDS)
		judge_entry(line);
	else if (stray_return && stray_return + 1 < line->text + line->length)
		judge(line, LINE_BROKEN, USE_LF,
		      format("libdat2 does not take a carriage return for the end of a line"));
	else if (!words.count || judge_invisible(line) || bad)
		return false;
	else if (words.only_return_extra)
		judge(line, LINE_BROKEN, USE_LF,
		      format("libdat2 takes the carriage return of CRLF for a ninth field"));
	else
		judge(line, LINE_BROKEN, FORM,
		      format("an entry has %d fields, but this has %zu", FIELDS, words.count));
	return false;
}

static void parse_all(struct registry *registry)
{
	const char *at = registry->text, *end = at + registry->size;

	for (; at < end; at++) {
		struct line *line;

		registry->lines = checked(reallocarray(registry->lines, registry->count + 1,
						       sizeof(*line)));
		line = &registry->lines[registry->count++];
		*line = (struct line){
			.text = at,
			.length = strcspn(at, "\n"),
			.number = registry->count,
		};
		at += line->length;
		if (parse(line) && !registry->stops_at)
			registry->stops_at = line->number;
		else if (registry->stops_at && line->kind == LINE_ENTRY)
			judge(line, LINE_BROKEN, "correct that line",
			      format("libdat2 stops reading at line %u", registry->stops_at));
	}
}

/* Returns 0 or an errno. The registry is valid, and empty, after a failure. */
int registry_read(struct registry *registry, const char *path)
{
	FILE *file = fopen(path, "re");
	int error = errno;

	*registry = (struct registry){ .path = path, .text = checked(calloc(1, LARGEST_FILE + 1)) };
	if (!file)
		return error;
	registry->size = fread(registry->text, 1, LARGEST_FILE, file);
	error = ferror(file) ? errno : feof(file) ? 0 : EFBIG;
	fclose(file);
	registry->binary = memchr(registry->text, '\0', registry->size);
	if (!error && !registry->binary)
		parse_all(registry);
	return error;
}

bool line_is_daplt(const struct line *line)
{
	const char *library = line->fields[FIELD_LIBRARY];

	return library && !strncmp(basename(library), "libdaplt.so", strlen("libdaplt.so"));
}

/* Whether both are entries that answer the same dat_ia_open(). */
bool lines_collide(const struct line *one, const struct line *other)
{
	return one->kind == LINE_ENTRY && other->kind == LINE_ENTRY &&
	       !strcmp(one->fields[FIELD_NAME], other->fields[FIELD_NAME]) &&
	       one->api_major == other->api_major && one->api_minor == other->api_minor &&
	       one->thread_safe == other->thread_safe;
}
