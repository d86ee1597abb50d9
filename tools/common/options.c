// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/options.h"

#define BLANKS		" \t"
#define DIGITS		"0123456789"
#define FIX_VALUE	"correct the entry in dat.conf; daplt(7) explains the options"
#define FIX_FORM	"write \"INTERFACE 0 OPTION=NUMBER ...\" with options from tos, " \
			"ack_timer, ack_retry, rnr_timer, rnr_retry, max_inline and keepalive"
#define FIELD(name)	offsetof(struct ia_options, name)

const struct ia_options default_options = {
	.tos = OPTION_UNSET,
	.ack_timer = OPTION_UNSET,
	.ack_retry = OPTION_UNSET,
	/* 0.64 ms. rdma_cm's default makes a send that beats its receive wait 655 ms. */
	.rnr_timer = 12,
	.rnr_retry = OPTION_UNSET,
	.max_inline = DEFAULT_MAX_INLINE,
};

static const struct setting {
	const char *name;
	const char *variable;
	size_t offset;
	int highest;
} settings[] = {
	{ "tos", "DAPL_CM_TOS", FIELD(tos), 255 },
	{ "ack_timer", "DAPL_ACK_TIMER", FIELD(ack_timer), 31 },
	{ "ack_retry", "DAPL_ACK_RETRY", FIELD(ack_retry), 7 },
	{ "rnr_timer", "DAPL_RNR_TIMER", FIELD(rnr_timer), 31 },
	{ "rnr_retry", "DAPL_RNR_RETRY", FIELD(rnr_retry), 7 },
	{ "max_inline", "DAPL_MAX_INLINE", FIELD(max_inline), 4096 },
	{ "keepalive", NULL, FIELD(keepalive), 86400 },
};

static int *setting_field(const struct setting *setting, const struct ia_options *options)
{
	return (int *)((char *)options + setting->offset);
}

/* @text need not end after @length. Returns -1 unless it is a number in range. */
static int setting_parse(const struct setting *setting, const char *text, size_t length, int base)
{
	char *end;
	unsigned long value = strtoul(text, &end, base);

	return strspn(text, DIGITS) && end == text + length && value <= setting->highest ?
	       (int)value : -1;
}

static const struct setting *setting_find(const char *word)
{
	size_t length = strcspn(word, "=" BLANKS);

	for (const struct setting *one = settings; one < settings + ARRAY_SIZE(settings); one++)
		if (word[length] == '=' && !strncmp(one->name, word, length) && !one->name[length])
			return one;
	return NULL;
}

/* @seen has a bit for each setting that the entry has given. */
static int options_read_word(const char *word, struct ia_options *options, unsigned int *seen,
			     struct fault *fault)
{
	const struct setting *setting = setting_find(word);
	int length = strcspn(word, BLANKS), value;

	if (!setting)
		return set_fault(fault, EINVAL, FIX_FORM, "\"%.*s\" is not an option", length,
				 word);
	if (*seen & 1U << (setting - settings))
		return set_fault(fault, EINVAL, FIX_VALUE, "%s is given twice", setting->name);
	*seen |= 1U << (setting - settings);
	word += strlen(setting->name) + 1;
	length = strcspn(word, BLANKS);
	value = setting_parse(setting, word, length, strncasecmp(word, "0x", 2) ? 10 : 16);
	if (value < 0)
		return set_fault(fault, EINVAL, FIX_VALUE,
				 "%s is \"%.*s\", not a number from 0 to %d", setting->name, length,
				 word, setting->highest);
	*setting_field(setting, options) = value;
	return 0;
}

/* As for OFA's provider, a leading zero means octal, and a type of service of 0 means none. */
static int options_read_variable(const struct setting *setting, struct ia_options *options,
				 struct fault *fault)
{
	const char *text = setting->variable ? secure_getenv(setting->variable) : NULL;
	int value;

	if (!text || !*text)
		return 0;
	value = setting_parse(setting, text, strlen(text), 0);
	if (value < 0)
		return set_fault(fault, EINVAL, "correct or unset that variable",
				 "%s is \"%.64s\", not a number from 0 to %d", setting->variable,
				 text, setting->highest);
	if (value || setting->offset != FIELD(tos))
		*setting_field(setting, options) = value;
	return 0;
}

static const char *next_word(const char *text)
{
	text += strcspn(text, BLANKS);
	return text + strspn(text, BLANKS);
}

/* @parameters are "NAME [PORT] [OPTION=NUMBER]...". A variable overrides its option. */
int options_read(const char *parameters, struct ia_options *options, struct fault *fault)
{
	const char *word = next_word(parameters + strspn(parameters, BLANKS));
	unsigned int seen = 0;

	*options = default_options;
	if (strspn(word, DIGITS) == strcspn(word, BLANKS))
		word = next_word(word);
	for (; *word; word = next_word(word))
		if (options_read_word(word, options, &seen, fault))
			return -1;
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (options_read_variable(&settings[i], options, fault))
			return -1;
	return 0;
}

/* Writes ", OPTION=NUMBER" for each that is not at its default. */
void options_describe(const struct ia_options *options, char *text, size_t size)
{
	size_t used = 0;

	*text = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(settings) && used < size; i++) {
		int value = *setting_field(&settings[i], options);

		if (value != *setting_field(&settings[i], &default_options))
			used += snprintf(text + used, size - used, ", %s=%d", settings[i].name,
					 value);
	}
}

bool options_use_variable(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (settings[i].variable && !strcmp(settings[i].variable, name))
			return true;
	return false;
}
