// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "edit.h"
#include "rewrite.h"

#define ADDED_MARK	"# added by dapltctl"
/* Found on an entry that was appended to a file with no last newline */
#define OPEN_MARK	ADDED_MARK ", as was the newline before it"
/* The line as it was follows. */
#define TAKEN_MARK	"# taken over by dapltctl from: "
#define FILE_MARK	"# created by dapltctl\n"
#define BACKUP		"%s.daplt-backup"

static char *quoted(const char *text)
{
	char *result = checked(malloc(2 * strlen(text) + 3)), *to = result;

	*to++ = '"';
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			*to++ = '\\';
		*to++ = *text;
	}
	strcpy(to, "\"");
	return result;
}

struct change *changes_add(struct changes *changes, const char *name, const char *parameters,
			   bool thread_safe)
{
	changes->all = checked(reallocarray(changes->all, changes->count + 1,
					    sizeof(*changes->all)));
	changes->all[changes->count] = (struct change){
		.name = name,
		.parameters = parameters,
		.thread_safe = thread_safe,
		.line = format("%s u2.0 %s default " PROVIDER_SONAME " daplt.2.0 %s \"\"",
			       strpbrk(name, " \t\"#") ? quoted(name) : name,
			       thread_safe ? "threadsafe" : "nonthreadsafe", quoted(parameters)),
	};
	return &changes->all[changes->count++];
}

static char *line_text(const struct line *line)
{
	return checked(strndup(line->text, line->length));
}

static bool line_ends_with(const struct line *line, const char *mark)
{
	size_t length = strlen(mark);

	return line->length > length && !memcmp(line->text + line->length - length, mark, length);
}

bool line_is_taken_over(const struct line *line)
{
	return line->comment && !strncmp(line->comment, TAKEN_MARK, strlen(TAKEN_MARK));
}

static bool line_is_added(const struct line *line)
{
	return line_is_daplt(line) && line->fields[FIELD_PARAMETERS] && !line_is_taken_over(line) &&
	       (line_ends_with(line, " " ADDED_MARK) || line_ends_with(line, " " OPEN_MARK));
}

static bool has_marks(const struct datconf *conf)
{
	for (struct line *line = conf->lines; line < datconf_end(conf); line++)
		if (line_is_added(line) || line_is_taken_over(line))
			return true;
	return false;
}

static void edit_set(struct edit *edit, const char *text)
{
	edit->now = (struct datconf){};
	if (datconf_parse(&edit->now, edit->path, text, strlen(text)))
		checked(NULL);
}

/* Returns the text with each line that has one replaced by its element of @texts. */
static char *edit_replace(const struct edit *edit, char *const *texts)
{
	const char *at = edit->now.text;
	char *result;
	size_t size;
	FILE *stream = checked(open_memstream(&result, &size));

	for (size_t i = 0; i < edit->now.count; i++) {
		const struct line *line = &edit->now.lines[i];

		if (!texts[i])
			continue;
		fprintf(stream, "%.*s%s", (int)(line->text - at), at, texts[i]);
		/* An empty text takes the line's ending with it. */
		at = *texts[i] ? line->text + line->length : line->next;
	}
	fputs(at, stream);
	return checked(fclose(stream) ? NULL : result);
}

static char **edit_texts(const struct edit *edit)
{
	return checked(calloc(edit->now.count + 1, sizeof(char *)));
}

/* Takes out the added entries, and a newline that came with them if nothing needs it now. */
static void edit_drop_added(struct edit *edit)
{
	const char *rest = edit->now.text + edit->now.size;
	char **texts = edit_texts(edit), *text;
	bool open_ended = false;

	for (size_t i = edit->now.count; i--;) {
		const struct line *line = &edit->now.lines[i];

		if (!line_is_added(line))
			continue;
		texts[i] = "";
		if (line->next == rest) {
			open_ended |= line_ends_with(line, OPEN_MARK) ||
				      line->next == line->text + line->length;
			rest = line->text;
		}
	}
	text = edit_replace(edit, texts);
	if (open_ended && *text && text[strlen(text) - 1] == '\n' && strcmp(text, FILE_MARK))
		text[strlen(text) - 1] = '\0';
	edit_set(edit, text);
}

void edit_begin(struct edit *edit, const char *path)
{
	int error;

	*edit = (struct edit){ .path = path, .real_path = rewrite_begin(path) };
	error = datconf_read(&edit->before, edit->real_path);
	if (!error && strlen(edit->before.text) < edit->before.size)
		error = EILSEQ;
	if (error && error != ENOENT)
		fail("cannot read %s: %s", path, datconf_strerror(error));
	edit->existed = !error;
	edit_set(edit, edit->before.text);
}

/* Options that have been added to it since do not make it another entry. */
static bool line_has_parameters(const struct line *line, const char *parameters)
{
	const char *own = line->fields[FIELD_PARAMETERS];
	size_t length = strlen(parameters);

	return !strncmp(own, parameters, length) && strchr(" \t", own[length]);
}

/* Returns the line that already is @entry, or NULL. */
static const struct line *edit_find(const struct edit *edit, const struct change *entry)
{
	for (struct line *line = edit->now.lines; line < datconf_end(&edit->now); line++) {
		if (line->kind != LINE_ENTRY || strcmp(line->info.ia_name, entry->name) ||
		    line->info.dapl_version_major != DAT_VERSION_MAJOR ||
		    line->info.dapl_version_minor != DAT_VERSION_MINOR ||
		    line->info.is_thread_safe != entry->thread_safe)
			continue;
		if (!line_is_daplt(line) || !line_has_parameters(line, entry->parameters))
			fail("%s:%u already defines %s otherwise; %s, or use another --file",
			     edit->path, line->number, entry->name,
			     line_is_daplt(line) ? "remove it" : "see --take-over");
		return line;
	}
	return NULL;
}

static bool follows_other_provider(const struct datconf *conf, const struct line *entry)
{
	for (const struct line *line = conf->lines; line < entry; line++)
		if (!line_is_added(line))
			return true;
	return false;
}

/*
 * Programs look at only the first few entries, or take the first that opens. So all added
 * entries go to the very top, where no fault in the rest keeps OFA's libdat2 from them.
 */
void edit_add(struct edit *edit, struct changes *wanted)
{
	char *block = "";
	size_t head;

	for (struct line *line = edit->now.lines; line < datconf_end(&edit->now); line++)
		if (line_is_added(line))
			block = format("%s%.*s" ADDED_MARK "\n", block,
				       (int)(line->length - strlen(line_ends_with(line, OPEN_MARK) ?
								   OPEN_MARK : ADDED_MARK)),
				       line->text);
	for (struct change *entry = wanted->all; entry < changes_end(wanted); entry++) {
		const struct line *line = edit_find(edit, entry);

		entry->file = edit->path;
		if (!line) {
			block = format("%s%s " ADDED_MARK "\n", block, entry->line);
			entry->outcome = "added";
		} else if (line_is_added(line) && follows_other_provider(&edit->now, line)) {
			entry->outcome = "moved to the top";
		} else {
			entry->outcome = "present";
		}
	}
	edit_drop_added(edit);
	if (!edit->existed)
		edit_set(edit, FILE_MARK);
	head = strncmp(edit->now.text, FILE_MARK, strlen(FILE_MARK)) ? 0 : strlen(FILE_MARK);
	edit_set(edit, format("%.*s%s%s", (int)head, edit->now.text, block, edit->now.text + head));
}

static bool is_named(const struct line *line, char **names)
{
	if (!*names)
		return true;
	while (*names && strcmp(*names, line->info.ia_name))
		names++;
	return *names;
}

/* A 2.0 entry of ours serves DAT 1.2 too, and a second of its name could only hide it. */
static bool has_newer_twin(const struct datconf *conf, const struct line *old)
{
	for (struct line *line = conf->lines; line < datconf_end(conf); line++)
		if (line->kind == LINE_ENTRY && !strcmp(line->info.ia_name, old->info.ia_name) &&
		    line->info.is_thread_safe == old->info.is_thread_safe &&
		    line->info.dapl_version_major > old->info.dapl_version_major)
			return true;
	return false;
}

/* Serves the entries in @names from daplt, or all if that is empty. */
void edit_take_over(struct edit *edit, char **names, struct changes *done)
{
	char **texts = edit_texts(edit);

	for (struct line *line = edit->now.lines; line < datconf_end(&edit->now); line++) {
		struct change *change;

		if (line->kind != LINE_ENTRY || !is_named(line, names) ||
		    has_newer_twin(&edit->now, line) ||
		    (line_is_daplt(line) && !line_is_taken_over(line) && !*names))
			continue;
		change = changes_add(done, line->fields[FIELD_NAME], line->fields[FIELD_PARAMETERS],
				     line->info.is_thread_safe);
		change->file = edit->path;
		change->outcome = line_is_daplt(line) ? "present" : "taken over";
		if (!line_is_daplt(line))
			texts[line - edit->now.lines] = format("%s " TAKEN_MARK "%s", change->line,
							       line_text(line));
	}
	edit_set(edit, edit_replace(edit, texts));
}

void edit_undo(struct edit *edit, struct changes *done)
{
	char **texts = edit_texts(edit);

	for (struct line *line = edit->now.lines; line < datconf_end(&edit->now); line++) {
		bool taken = line_is_taken_over(line);
		struct change *change;

		if (!taken && !line_is_added(line))
			continue;
		change = changes_add(done, line->fields[FIELD_NAME],
				     line->fields[FIELD_PARAMETERS] ?: "", false);
		change->file = edit->path;
		change->line = line_text(line);
		change->outcome = taken ? "restored" : "removed";
		if (taken)
			texts[line - edit->now.lines] =
				line_text(line) + (line->comment - line->text) + strlen(TAKEN_MARK);
	}
	edit_set(edit, edit_replace(edit, texts));
	edit_drop_added(edit);
}

/* The backup is the file as it was before dapltctl's first change. */
void edit_finish(struct edit *edit)
{
	char *backup = format(BACKUP, edit->real_path);
	struct datconf saved = {};

	if (!strcmp(edit->now.text, edit->before.text))
		return;
	if (edit->now.size > DATCONF_LARGEST)
		fail("%s would be larger than 1 MiB", edit->path);
	if (edit->existed && !has_marks(&edit->before)) {
		rewrite(backup, edit->real_path, edit->before.text, edit->before.size);
		say("saved the old file as %s", backup);
	}
	if (strcmp(edit->now.text, FILE_MARK))
		rewrite(edit->real_path, edit->real_path, edit->now.text, edit->now.size);
	else if (unlink(edit->real_path))
		fail("cannot remove %s: %s", edit->path, strerror(errno));
	if (!datconf_read(&saved, backup) && saved.size == edit->now.size &&
	    !strcmp(saved.text, edit->now.text))
		unlink(backup);
}
