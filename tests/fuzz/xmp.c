/* Whatever we write into a sidecar can be read again, and taken out. */
#include "fuzz.h"
#include "report/sidecar.h"

#include <string.h>

static const char RECORD[] = "{\"caption\": \"A <dog> & a cat.\", \"notes\": {\"tags\": "
                             "[{\"tag\": \"dog\", \"probability\": 0.5}]}}";

/* As a photo's own packet, or as a sidecar that is there. */
static void write_and_undo(sidecar_content content, bool is_photos) {
    xmp *packet = xmp_open(content.bytes, content.size, NULL);
    if (!packet)
        return;
    xmp *empty = must(xmp_open(NULL, 0, NULL));
    xmp_sources sources = {.count = 1,
                           .photo = {is_photos ? packet : empty, empty, .facts = FACT_BYTES}};
    xmp_file *file = sources.files;
    *file = (xmp_file){is_photos ? (sidecar_content){"", 0} : content, is_photos ? empty : packet,
                       .is_written = true};
    cJSON *record = cJSON_Parse(RECORD);
    sidecar_change undone = {0};
    bool keeps_theirs;
    CHECK(plan_xmp_sidecars(&sources, record, &(sidecar_style){.overwrite = true}, &keeps_theirs,
                            NULL));
    char *text = file->change.text;
    if (text) {
        CHECK(plan_lone_xmp_undo((sidecar_content){text, strlen(text)}, &undone, NULL));
        CHECK(undone.text || undone.is_removal);
    }
    free(text);
    free(file->change.summary);
    free(undone.text);
    free(undone.summary);
    xmp_close(packet);
    xmp_close(empty);
    cJSON_Delete(record);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    SCOPED char *text = memcpy(must(calloc(size + 1, 1)), bytes, size);
    write_and_undo((sidecar_content){text, size}, false);
    write_and_undo((sidecar_content){text, size}, true);
    return 0;
}
