// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Text and JSON. Both quote other people's files and process names, so both escape them. */
#include <stdarg.h>
#include <wchar.h>
#include <wctype.h>

#include "dapltctl.h"

#define BYTE_ORDER_MARK 0xfeff

bool json;
static unsigned int depth;
static bool needs_comma;

static void put_escaped(FILE *stream, const char *text, bool in_json)
{
	while (*text) {
		mbstate_t state = {};
		wchar_t character;
		ssize_t length = mbrtowc(&character, text, strlen(text), &state);

		if (length <= 0 || !iswprint(character) || character == BYTE_ORDER_MARK) {
			fprintf(stream, in_json ? "\\\\x%02x" : "\\x%02x", (unsigned char)*text++);
			continue;
		}
		if (in_json && (character == '"' || character == '\\'))
			fputc('\\', stream);
		fwrite(text, length, 1, stream);
		text += length;
	}
}

void *checked(void *pointer)
{
	if (!pointer) {
		fputs("dapltctl: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return pointer;
}

static __printf(1, 0) char *format_list(const char *text, va_list arguments)
{
	char *result;

	return checked(vasprintf(&result, text, arguments) < 0 ? NULL : result);
}

char *format(const char *text, ...)
{
	va_list arguments;
	char *result;

	va_start(arguments, text);
	result = format_list(text, arguments);
	va_end(arguments);
	return result;
}

/* Prints a line, unless the output is JSON. */
void say(const char *text, ...)
{
	va_list arguments;
	char *line;

	if (json)
		return;
	va_start(arguments, text);
	line = format_list(text, arguments);
	va_end(arguments);
	put_escaped(stdout, line, false);
	putchar('\n');
	free(line);
}

/* Commands fail before they start their JSON, so the error can take its place. */
void fail(const char *text, ...)
{
	va_list arguments;
	char *line;

	va_start(arguments, text);
	line = format_list(text, arguments);
	va_end(arguments);
	json_open(NULL, '{');
	json_string("error", line);
	json_close('}');
	fflush(stdout);
	fputs("dapltctl: ", stderr);
	put_escaped(stderr, line, false);
	fputc('\n', stderr);
	exit(EXIT_FAILURE);
}

/* The result lasts until the second call after this one. */
const char *address_text(const struct daplt_address *address, bool with_port)
{
	static char texts[2][INET6_ADDRSTRLEN + sizeof("[]:65535")];
	static unsigned int turn;
	char host[INET6_ADDRSTRLEN], *text = texts[turn++ % 2];

	if (!inet_ntop(address->family, address->bytes, host, sizeof(host)))
		return "-";
	if (!with_port)
		snprintf(text, sizeof(texts[0]), "%s", host);
	else
		snprintf(text, sizeof(texts[0]), address->family == AF_INET ? "%s:%u" : "[%s]:%u",
			 host, address_port(address));
	return text;
}

static bool json_key(const char *key)
{
	if (!json)
		return false;
	if (needs_comma)
		putchar(',');
	if (key)
		printf("\"%s\":", key);
	needs_comma = true;
	return true;
}

void json_open(const char *key, char bracket)
{
	if (!json_key(key))
		return;
	putchar(bracket);
	needs_comma = false;
	depth++;
}

void json_close(char bracket)
{
	if (!json)
		return;
	putchar(bracket);
	needs_comma = --depth;
	if (!depth)
		putchar('\n');
}

void json_string(const char *key, const char *value)
{
	if (!json_key(key))
		return;
	if (!value) {
		fputs("null", stdout);
		return;
	}
	putchar('"');
	put_escaped(stdout, value, true);
	putchar('"');
}

void json_number(const char *key, unsigned long long value)
{
	if (json_key(key))
		printf("%llu", value);
}

void json_bool(const char *key, bool value)
{
	if (json_key(key))
		fputs(value ? "true" : "false", stdout);
}
