#include "cli/caption/journal.h"

#include "cli/caption/lines.h"
#include "cli/common/files.h"
#include "platform/files.h"

#include <errno.h>
#include <string.h>

enum { JOURNAL_VERSION = 1 };

/* What holds for the lines that are being read. */
typedef struct {
    const cJSON *settings; /* of this run */
    bool resume;
    cJSON *header;
    bool is_wanted, any_wanted; /* the header's settings are this run's, and it resumes */
    char *folder;               /* the journal's own */
    char *starts[2];            /* where their paths may start from, the likelier first */
} reading;

char *file_stamp(const char *path) {
    file_info info;
    if (!inspect_file(path, &info))
        return NULL;
    return format("%jd %jd.%09d", (intmax_t)info.size, (intmax_t)info.modified,
                  info.modified_nanoseconds);
}

static size_t without_last_zeros(const char *stamp) {
    size_t length = strlen(stamp);
    while (length > 0 && stamp[length - 1] == '0')
        length--;
    return length;
}

/* A copy may keep fewer digits of the time: NTFS has seven, and a tar file none. */
bool stamps_agree(const char *one, const char *other) {
    size_t kept = MIN(without_last_zeros(one), without_last_zeros(other));
    return strlen(one) == strlen(other) && strncmp(one, other, kept) == 0;
}

/* The name of the first setting that the header and this run do not share, or NULL. */
static const char *changed_setting(const cJSON *header, const cJSON *settings) {
    const cJSON *earlier = json_member(header, "settings"), *setting;
    cJSON_ArrayForEach(setting, settings) {
        if (!cJSON_Compare(setting, json_member(earlier, setting->string), true))
            return setting->string;
    }
    cJSON_ArrayForEach(setting, earlier) {
        if (setting->string && !json_member(settings, setting->string))
            return setting->string;
    }
    return NULL;
}

static char *setting_text(const cJSON *settings, const char *name) {
    const cJSON *setting = json_member(settings, name);
    return setting ? must(cJSON_PrintUnformatted(setting)) : format("unset");
}

static bool refuse_settings(const cJSON *header, const cJSON *settings) {
    const char *name = changed_setting(header, settings);
    SCOPED char *then = setting_text(json_member(header, "settings"), name);
    SCOPED char *now = setting_text(settings, name);
    return complain(NULL,
                    "cannot resume: %s was %s and is now %s; to start again, leave out --resume",
                    name, then, now);
}

static bool is_header(const cJSON *line) {
    return json_number(line, "resume_format") == JOURNAL_VERSION;
}

static int compare_paths(const void *one, const void *other) {
    return strcmp(((const journal_entry *)one)->absolute, ((const journal_entry *)other)->absolute);
}

static int compare_entries(const void *one, const void *other) {
    const journal_entry *a = one, *b = other;
    int order = compare_paths(a, b);
    return order ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

static void keep_last_of_each(journal *journal) {
    if (journal->count == 0)
        return;
    journal_entry *entries = journal->entries;
    qsort(entries, journal->count, sizeof *entries, compare_entries);
    size_t kept = 0;
    for (size_t i = 0; i < journal->count; i++)
        if (i + 1 < journal->count && compare_paths(&entries[i], &entries[i + 1]) == 0)
            free(entries[i].absolute);
        else
            entries[kept++] = entries[i];
    journal->count = kept;
}

static void set_starts(reading *reading, char *likelier, char *other) {
    free(reading->starts[0]);
    free(reading->starts[1]);
    reading->starts[0] = likelier;
    reading->starts[1] = other;
}

/* The journal may be from another system. */
static bool is_absolute_anywhere(const char *path) {
    return *path == '/' || (*path >= 'A' && *path <= 'z' && strncmp(path + 1, ":/", 2) == 0);
}

/* One that is no longer there may have moved along with the folder that its run started from. */
static char *locate_absolute(const reading *reading, const char *path) {
    if (file_exists(path))
        return path_absolute(path);
    SCOPED char *way = way_between(reading->starts[1], path);
    SCOPED char *moved = path_join(reading->starts[0], way);
    return path_absolute(!is_absolute_anywhere(way) && file_exists(moved) ? moved : path);
}

/* A library may have moved along with its journal, or the journal may have moved alone. */
static char *locate_photo(const reading *reading, const cJSON *record) {
    SCOPED char *path = record_path(record);
    if (is_absolute_anywhere(path))
        return locate_absolute(reading, path);
    SCOPED char *likelier = path_join(reading->starts[0], path);
    SCOPED char *other = path_join(reading->starts[1], path);
    return path_absolute(!file_exists(likelier) && file_exists(other) ? other : likelier);
}

/* A line that makes no sense is passed over, and its photo is captioned again. */
static void take_line(journal *journal, reading *reading, const cJSON *line, int64_t offset,
                      size_t length) {
    if (is_header(line)) {
        cJSON_Delete(reading->header);
        reading->header = cJSON_Duplicate(line, true);
        reading->is_wanted = reading->resume && !changed_setting(line, reading->settings);
        reading->any_wanted |= reading->is_wanted;
    } else if (json_text(line, "from") && json_text(line, "from_absolute")) {
        set_starts(reading, path_join(reading->folder, json_text(line, "from")),
                   format("%s", json_text(line, "from_absolute")));
    } else if (json_text(line, "output")) {
        free(journal->output_stamp);
        journal->output_stamp = format("%s", json_text(line, "output"));
    } else if (reading->is_wanted && record_is_whole(line)) {
        if ((journal->count & (journal->count + 1)) == 0) /* full at each power of two */
            journal->entries = must(
                realloc(journal->entries, 2 * (journal->count + 1) * sizeof *journal->entries));
        journal->entries[journal->count++] =
            (journal_entry){locate_photo(reading, line), offset, length, false};
    }
}

/* Returns where the last whole line ends, or -1 after a complaint. */
static int64_t load(journal *journal, reading *reading, lines *lines) {
    int64_t offset = 0;
    for (const buffer *text = &lines->line;
         lines_next(lines) && text->bytes[text->size - 1] == '\n'; offset += (int64_t)text->size) {
        cJSON *line = cJSON_ParseWithLength(text->bytes, text->size);
        take_line(journal, reading, line, offset, text->size);
        cJSON_Delete(line);
        if (!reading->header && !reading->resume)
            return 0;
        if (!reading->header) {
            complain(journal->path, "cannot be resumed: it is corrupt, or from a newer caption");
            return -1;
        }
    }
    if (ferror(journal->stream)) {
        complain(journal->path, "cannot be read: %s", failure_text(errno));
        return -1;
    }
    if (reading->resume && reading->header && !reading->any_wanted) {
        refuse_settings(reading->header, reading->settings);
        return -1;
    }
    keep_last_of_each(journal);
    return offset;
}

static bool append_header(journal *journal, const cJSON *settings) {
    cJSON *header = cJSON_CreateObject();
    cJSON_AddNumberToObject(header, "resume_format", JOURNAL_VERSION);
    cJSON_AddItemToObject(header, "settings", cJSON_Duplicate(settings, true));
    bool written = journal_append(journal, header);
    cJSON_Delete(header);
    return written;
}

/* These two keep a path's own bytes, whether or not they are UTF-8. */
static bool append_start(journal *journal, const char *folder) {
    SCOPED char *absolute = path_absolute(".");
    SCOPED char *inside = path_join(absolute, "x");
    SCOPED char *real_folder = real_path(folder);
    SCOPED char *way = path_relative(inside, real_folder ? real_folder : folder);
    SCOPED char *relative = path_folder(way);
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "from", relative);
    cJSON_AddStringToObject(line, "from_absolute", absolute);
    bool written = journal_append(journal, line);
    cJSON_Delete(line);
    return written;
}

static bool open_locked(journal *journal) {
    file_info named;
    if (inspect_file(journal->path, &named) && !named.is_regular)
        return complain(journal->path, "is in the way of the journal: it is not a regular file");
    journal->stream = open_file(journal->path, TO_READ_AND_APPEND);
    if (!journal->stream)
        return write_failed(journal->path);
    /* A run that has just ended may have put another file in the place of the one that we hold. */
    if (try_lock(journal->stream) == LOCK_BUSY || !is_still_at(journal->stream, journal->path))
        return complain(journal->path, "another run is writing the same output");
    rewind(journal->stream);
    return true;
}

/* Returns what `load` does. */
static int64_t load_from_start(journal *journal, reading *reading) {
    /* The first release did not say where its paths start. */
    set_starts(reading, format("."), format("%s", reading->folder));
    lines lines = {.stream = journal->stream};
    int64_t end = load(journal, reading, &lines);
    free(lines.line.bytes);
    set_starts(reading, NULL, NULL);
    cJSON_Delete(reading->header);
    return end;
}

int journal_open_to_read(journal *journal, const char *path, const cJSON *settings) {
    *journal = (struct journal){format("%s", path), open_regular(path), .is_read_only = true};
    SCOPED char *folder = path_folder(path);
    reading reading = {settings, .resume = true, .folder = folder};
    if (journal->stream && load_from_start(journal, &reading) < 0)
        return EXIT_BAD_USAGE;
    return EXIT_SUCCESS;
}

int journal_open(journal *journal, const char *path, const cJSON *settings, bool resume) {
    *journal = (struct journal){.path = format("%s", path)};
    if (!open_locked(journal))
        return EXIT_SOME_FAILED;
    SCOPED char *folder = path_folder(path);
    reading reading = {settings, resume, .folder = folder};
    int64_t end = load_from_start(journal, &reading);
    if (end < 0)
        return EXIT_BAD_USAGE;
    journal->fresh_start = resume ? 0 : end;
    /* This also drops the half line that a kill or a full disk may have left. */
    if (!truncate_stream(journal->stream, end) || fseeko(journal->stream, 0, SEEK_END) != 0) {
        write_failed(path);
        return EXIT_SOME_FAILED;
    }
    if (!reading.is_wanted && !append_header(journal, settings))
        return EXIT_SOME_FAILED;
    return append_start(journal, folder) ? EXIT_SUCCESS : EXIT_SOME_FAILED;
}

bool journal_drop_earlier(journal *journal) {
    replacement shorter;
    if (journal->fresh_start == 0)
        return true;
    if (!replacement_open(&shorter, journal->path))
        return false;
    char block[1 << 14];
    fseeko(journal->stream, journal->fresh_start, SEEK_SET);
    for (size_t size; (size = fread(block, 1, sizeof block, journal->stream)) > 0;)
        fwrite(block, 1, size, shorter.stream);
    if (!ferror(journal->stream))
        return replacement_commit(&shorter, true);
    replacement_discard(&shorter);
    return complain(journal->path, "cannot be read: %s", failure_text(errno));
}

cJSON *journal_header(const char *path) {
    FILE *stream = open_regular(path);
    if (!stream)
        return NULL;
    static const char START[] = "{\"resume_format\"";
    lines lines = {.stream = stream};
    cJSON *header = NULL;
    while (lines_next(&lines)) {
        const char *text = lines.line.bytes;
        cJSON *line = strncmp(text, START, strlen(START)) == 0 ? cJSON_Parse(text) : NULL;
        if (line) {
            cJSON_Delete(header);
            header = line;
        }
    }
    free(lines.line.bytes);
    fclose(stream);
    return header;
}

void journal_close(journal *journal) {
    if (journal->stream)
        fclose(journal->stream);
    for (size_t i = 0; i < journal->count; i++)
        free(journal->entries[i].absolute);
    free(journal->entries);
    free(journal->output_stamp);
    free(journal->path);
}

bool journal_append(journal *journal, const cJSON *line) {
    if (!journal->stream || journal->is_read_only)
        return true;
    if (ferror(journal->stream))
        return false; /* already reported */
    json_print(journal->stream, line);
    fputc('\n', journal->stream);
    return flush_stream(journal->stream, journal->path);
}

bool journal_note_output(journal *journal, const char *output) {
    SCOPED char *stamp = file_stamp(output);
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "output", stamp ? stamp : "");
    bool written = journal_append(journal, line);
    cJSON_Delete(line);
    return written;
}

journal_entry *journal_find(const journal *journal, const char *absolute) {
    journal_entry key = {.absolute = (char *)absolute};
    return journal->count
               ? bsearch(&key, journal->entries, journal->count, sizeof key, compare_paths)
               : NULL;
}

cJSON *journal_read(const journal *journal, const journal_entry *entry) {
    SCOPED char *text = must(malloc(entry->length));
    size_t length = read_at(journal->stream, text, entry->length, entry->offset);
    cJSON *record = length > 0 ? cJSON_ParseWithLength(text, length) : NULL;
    if (record_is_whole(record))
        return record;
    cJSON_Delete(record);
    return NULL;
}
