#include "report/table.h"

#include "report/paths.h"
#include "report/sidecar.h"
#include "report/tags.h"

#include <string.h>

static bool is_array(const table *table) {
    return table->format == FORMAT_JSON || table->format == FORMAT_COCO;
}

void table_begin(table *table) {
    if (is_array(table))
        fputc('[', table->stream);
    else if (table->format == FORMAT_CSV && table->has_verdicts)
        fputs("file,caption,match,doubt,error\r\n", table->stream);
    else if (table->format == FORMAT_CSV)
        fprintf(table->stream, "file,caption,confidence,model,error%s%s\r\n",
                table->has_tags ? ",tags,doubt" : "", table->has_print ? ",text" : "");
}

void table_end(table *table) {
    if (is_array(table))
        fputs(table->rows > 0 ? "\n]\n" : "]\n", table->stream);
}

static void add_json(table *table, const cJSON *row) {
    if (is_array(table))
        fputs(table->rows > 0 ? ",\n" : "\n", table->stream);
    json_print(table->stream, row);
    if (!is_array(table))
        fputc('\n', table->stream);
    table->rows++;
}

static void add_line(const table *table, const char *path, const char *text, const char *more) {
    if (!table->bare) {
        print_escaped(table->stream, path);
        fputc('\t', table->stream);
    }
    print_escaped(table->stream, text);
    if (more) {
        fputc('\t', table->stream);
        print_escaped(table->stream, more);
    }
    fputc('\n', table->stream);
}

static void add_text(const table *table, const cJSON *record, const char *path) {
    const cJSON *candidates = json_member(record, "candidates"), *item;
    SCOPED char *tags = table->has_tags ? tags_joined(record) : NULL;
    if (table->has_verdicts)
        fprintf(table->stream, "%.2f\t", json_number(record, "match"));
    if (!candidates)
        add_line(table, path, json_text(record, "caption"), tags);
    cJSON_ArrayForEach(item, candidates) {
        add_line(table, path, json_text(item, "caption"), tags);
    }
    const cJSON *words = table->list_words ? json_member(record, "words") : NULL;
    cJSON_ArrayForEach(item, words) {
        SCOPED char *probability = format("%g", json_number(item, "probability"));
        add_line(table, path, json_text(item, "word"), probability);
    }
    for (const char *rest = json_text(record, "text"); rest && *rest;) {
        int length = (int)strcspn(rest, "\n");
        SCOPED char *line = format("%.*s", length, rest);
        add_line(table, path, line, NULL);
        rest += length + (rest[length] == '\n');
    }
}

/* A spreadsheet runs a cell that starts like a formula, so `guard` goes in front of one. */
static void add_cell(FILE *stream, const char *text, const char *guard, const char *separator) {
    if (text) {
        fprintf(stream, "\"%s", *text && strchr("=+-@\t\r", *text) && text[1] ? guard : "");
        for (; *text; text++) {
            if (*text == '"')
                fputc('"', stream);
            fputc(*text, stream);
        }
        fputc('"', stream);
    }
    fputs(separator, stream);
}

static void add_csv(const table *table, const cJSON *record) {
    add_cell(table->stream, json_text(record, "file"), "./", ",");
    add_cell(table->stream, json_text(record, "caption"), "'", ",");
    if (json_text(record, "caption"))
        fprintf(table->stream, "%g",
                json_number(record, table->has_verdicts ? "match" : "confidence"));
    fputc(',', table->stream);
    add_cell(table->stream, json_text(record, table->has_verdicts ? "doubt" : "model"), "'", ",");
    add_cell(table->stream, json_text(record, "error"), "'", "");
    if (table->has_tags) {
        SCOPED char *tags = tags_joined(record);
        fputc(',', table->stream);
        add_cell(table->stream, *tags ? tags : NULL, "'", ",");
        add_cell(table->stream, json_text(record, "doubt"), "'", "");
    }
    if (table->has_print) {
        fputc(',', table->stream);
        add_cell(table->stream, json_text(record, "text"), "'", "");
    }
    fputs("\r\n", table->stream);
}

static void add_coco(table *table, const cJSON *record, const char *path, bool number_is_shared) {
    SCOPED char *number = number_is_shared ? NULL : coco_number(path);
    cJSON *row = cJSON_CreateObject();
    if (number)
        cJSON_AddRawToObject(row, "image_id", number);
    else
        json_add_text(row, "image_id", path);
    json_add_text(row, "caption", json_text(record, "caption"));
    json_add_text(row, "file_name", path);
    if (table->has_tags)
        cJSON_AddItemToObject(row, "tags", tags_shown(record));
    add_json(table, row);
    cJSON_Delete(row);
}

static bool add_hugging_face(table *table, const cJSON *record, const char *path,
                             caption_error *error) {
    SCOPED char *name = path_relative(path, table->folder);
    SCOPED char *valid_name = as_utf8(name);
    if (strcmp(name, valid_name) != 0)
        return BAD_INPUT(error, "is left out of the metadata: its name is not UTF-8");
    SCOPED char *text = with_prefix(table->prefix, json_text(record, "caption"));
    cJSON *row = cJSON_CreateObject();
    json_add_text(row, "file_name", name);
    json_add_text(row, "text", text);
    SCOPED char *tags = tags_joined(record);
    if (table->has_tags)
        json_add_text(row, "tags", tags);
    add_json(table, row);
    cJSON_Delete(row);
    return true;
}

static void add_record(table *table, cJSON *record) {
    if (table->has_tags && json_text(record, "caption"))
        cJSON_AddItemToObject(record, "tags", tags_shown(record));
    cJSON *notes = cJSON_DetachItemFromObjectCaseSensitive(record, RECORD_NOTES);
    add_json(table, record);
    if (notes)
        cJSON_AddItemToObject(record, RECORD_NOTES, notes);
}

bool table_add(table *table, cJSON *record, bool number_is_shared, caption_error *error) {
    SCOPED char *path = record_path(record);
    if (table->format == FORMAT_JSON || table->format == FORMAT_JSONL) {
        add_record(table, record);
    } else if (table->format == FORMAT_CSV) {
        add_csv(table, record);
    } else if (!json_text(record, "caption")) {
        return true; /* the other formats hold good rows only */
    } else if (table->format == FORMAT_TEXT) {
        add_text(table, record, path);
    } else if (table->format == FORMAT_COCO) {
        add_coco(table, record, path, number_is_shared);
    } else {
        return add_hugging_face(table, record, path, error);
    }
    return true;
}
