/* Whatever we write into a sidecar can be read again, and taken out. */
#include "fuzz.h"
#include "report/sidecar.h"

#include <string.h>

static const char RECORD[] = "{\"caption\": \"A <dog> & a cat.\", \"notes\": {\"tags\": "
                             "[{\"tag\": \"dog\", \"probability\": 0.5}]}}";

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    SCOPED char *text = memcpy(must(calloc(size + 1, 1)), bytes, size);
    cJSON *record = cJSON_Parse(RECORD);
    xmp_sources sources = {.old = {text, size}, .photo = must(xmp_open(NULL, 0, NULL))};
    sidecar_change change = {0}, undone = {0};
    if (plan_xmp_sidecar(&sources, record, &(sidecar_style){.overwrite = true}, &change, NULL) &&
        change.text) {
        CHECK(plan_xmp_undo((sidecar_content){change.text, strlen(change.text)}, &undone, NULL));
        CHECK(undone.text || undone.is_removal);
    }
    free(change.text);
    free(change.summary);
    free(undone.text);
    free(undone.summary);
    xmp_close(sources.photo);
    cJSON_Delete(record);
    return 0;
}
