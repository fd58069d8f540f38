#include "cli/journal.h"

#include "cli/arguments.h"
#include "report/files.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { JOURNAL_VERSION = 1 };

char *file_stamp(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0)
        return NULL;
    return format("%jd %jd.%09ld", (intmax_t)info.st_size, (intmax_t)info.st_mtim.tv_sec,
                  info.st_mtim.tv_nsec);
}

static bool settings_match(const journal *journal, const cJSON *header, const cJSON *settings) {
    if (json_number(header, "resume_format") != JOURNAL_VERSION)
        return complain(journal->path, "cannot be resumed: it is corrupt, or from a newer caption");
    const cJSON *setting;
    cJSON_ArrayForEach(setting, settings) {
        const cJSON *earlier = json_member(json_member(header, "settings"), setting->string);
        if (cJSON_Compare(setting, earlier, true))
            continue;
        SCOPED char *then = earlier ? must(cJSON_PrintUnformatted(earlier)) : format("unset");
        SCOPED char *now = must(cJSON_PrintUnformatted(setting));
        return complain(
            NULL, "cannot resume: %s was %s and is now %s; to start again, leave out --resume",
            setting->string, then, now);
    }
    return true;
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

/* A line that makes no sense is passed over, and its photo is captioned again. */
static void take_line(journal *journal, const cJSON *line, off_t offset, size_t length) {
    if (json_text(line, "output")) {
        free(journal->output_stamp);
        journal->output_stamp = format("%s", json_text(line, "output"));
    } else if (record_is_whole(line)) {
        if ((journal->count & (journal->count + 1)) == 0) /* full at each power of two */
            journal->entries = must(
                realloc(journal->entries, 2 * (journal->count + 1) * sizeof *journal->entries));
        SCOPED char *path = record_path(line);
        journal->entries[journal->count++] =
            (journal_entry){path_absolute(path), offset, length, false};
    }
}

/* Returns where the last whole line ends, or -1 after a complaint. */
static off_t load(journal *journal, const cJSON *settings) {
    SCOPED char *text = NULL;
    size_t room = 0;
    off_t offset = 0;
    for (ssize_t length;
         (length = getline(&text, &room, journal->stream)) > 0 && text[length - 1] == '\n';
         offset += length) {
        cJSON *line = cJSON_ParseWithLength(text, length);
        if (offset == 0)
            journal->had_settings = settings_match(journal, line, settings);
        else
            take_line(journal, line, offset, length);
        cJSON_Delete(line);
        if (!journal->had_settings)
            return -1;
    }
    if (ferror(journal->stream)) {
        complain(journal->path, "cannot be read: %s", strerror(errno));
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

int journal_open(journal *journal, const char *path, const cJSON *settings, bool resume) {
    *journal = (struct journal){.path = format("%s", path), .stream = fopen(path, "a+e")};
    if (!journal->stream)
        return write_failed(path), EXIT_SOME_FAILED;
    if (flock(fileno(journal->stream), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return complain(path, "another run is writing the same output"), EXIT_SOME_FAILED;
    rewind(journal->stream);
    off_t end = resume ? load(journal, settings) : 0;
    if (end < 0)
        return EXIT_BAD_USAGE;
    /* This also drops the half line that a kill or a full disk may have left. */
    if (ftruncate(fileno(journal->stream), end) != 0 || fseeko(journal->stream, 0, SEEK_END) != 0)
        return write_failed(path), EXIT_SOME_FAILED;
    return end > 0 || append_header(journal, settings) ? EXIT_SUCCESS : EXIT_SOME_FAILED;
}

cJSON *journal_header(const char *path) {
    FILE *stream = fopen(path, "re");
    if (!stream)
        return NULL;
    SCOPED char *text = NULL;
    ssize_t length = getline(&text, &(size_t){0}, stream);
    fclose(stream);
    return length > 0 ? cJSON_ParseWithLength(text, length) : NULL;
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
    if (!journal->stream)
        return true;
    if (ferror(journal->stream))
        return false; /* already reported */
    json_print(journal->stream, line);
    fputc('\n', journal->stream);
    return (fflush(journal->stream) == 0 && !ferror(journal->stream)) ||
           write_failed(journal->path);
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
    ssize_t length = pread(fileno(journal->stream), text, entry->length, entry->offset);
    cJSON *record = length > 0 ? cJSON_ParseWithLength(text, length) : NULL;
    if (record_is_whole(record))
        return record;
    cJSON_Delete(record);
    return NULL;
}
