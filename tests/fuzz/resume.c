/* Whatever the journal accepts is also written in every format, as a resumed run would. */
#include "cli/caption/journal.h"
#include "cli/common/program.h"
#include "fuzz.h"
#include "report/table.h"
#include "report/viewer.h"

static void write_everywhere(cJSON *record, FILE *sink) {
    SCOPED char *path = record_path(record);
    record_set_path(record, path);
    for (table_format format = FORMAT_TEXT; format <= FORMAT_HF; format++)
        table_add(&(table){format, sink, .list_words = true, .has_tags = true, .folder = "."},
                  record, false, NULL);
    viewer_add(sink, record, "viewer");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cJSON *settings = cJSON_Parse("{\"--beam\": 3}");
    FILE *sink = fopen(NULL_DEVICE, "wb");
    journal journal;
    if (journal_open(&journal, as_file(bytes, size), settings, true) == EXIT_SUCCESS)
        for (size_t i = 0; i < journal.count; i++) {
            CHECK(journal_find(&journal, journal.entries[i].absolute) == &journal.entries[i]);
            cJSON *record = journal_read(&journal, &journal.entries[i]);
            CHECK(record);
            write_everywhere(record, sink);
            cJSON_Delete(record);
        }
    journal_close(&journal);
    fclose(sink);
    cJSON_Delete(settings);
    return 0;
}
