#include "cli/caption/model_list.h"

#include "cli/common/files.h"
#include "cli/common/flags.h"
#include "platform/files.h"
#include "report/record.h"

#include <string.h>

static const char *kind_of(const caption_model *model) {
    if (!model)
        return "unusable";
    if (caption_model_is_language_model(model))
        return "language";
    return caption_model_can(model, CAPTION_CAN_TRANSLATE) ? "translator" : "captioner";
}

static void add_model(const char *name, const char *path, void *list) {
    file_info info = {0};
    caption_error error;
    caption_model *model = caption_model_open(path, &error);
    SCOPED char *absolute = path_absolute(path);
    inspect_file(path, &info);
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "name", name);
    json_add_text(entry, "kind", kind_of(model));
    cJSON_AddBoolToObject(entry, "default", strcmp(name, caption_default_model()) == 0);
    cJSON_AddNumberToObject(entry, "bytes", (double)info.size);
    json_add_text(entry, "file", absolute);
    if (!model)
        json_add_text(entry, "error", error.message);
    cJSON_AddItemToArray(list, entry);
    caption_model_free(model);
}

static void add_auto(cJSON *list) {
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "name", "auto");
    json_add_text(entry, "kind", "captioner");
    cJSON_AddTrueToObject(entry, "default");
    cJSON_AddNumberToObject(entry, "bytes", 0);
    json_add_text(entry, "file", "");
    cJSON_AddItemToArray(list, entry);
}

/* One that is installed is listed as such. */
static void add_offer(const caption_offer *offer, void *list) {
    cJSON *entry = ((cJSON *)list)->child;
    while (entry && strcmp(json_text(entry, "name"), offer->name) != 0)
        entry = entry->next;
    if (!entry) {
        entry = cJSON_CreateObject();
        json_add_text(entry, "name", offer->name);
        json_add_text(entry, "kind", "pullable");
        cJSON_AddFalseToObject(entry, "default");
        cJSON_AddNumberToObject(entry, "bytes", (double)offer->download_bytes);
        json_add_text(entry, "file", "");
        cJSON_AddItemToArray(list, entry);
    }
    json_add_text(entry, "source", offer->source);
    json_add_text(entry, "licence", offer->licence);
}

static char *place_of(const cJSON *entry) {
    if (*json_text(entry, "file"))
        return format("%s", json_text(entry, "file"));
    if (!json_text(entry, "source"))
        return format("the best captioner, and then the best language model");
    return format("--pull from %s, %s", json_text(entry, "source"), json_text(entry, "licence"));
}

static void print_model(const cJSON *entry) {
    print_escaped(stdout, json_text(entry, "name"));
    printf("\t%s\t%.0f MB\t",
           cJSON_IsTrue(json_member(entry, "default")) ? "default" : json_text(entry, "kind"),
           json_number(entry, "bytes") / 1e6);
    SCOPED char *place = place_of(entry);
    print_escaped(stdout, place);
    putchar('\n');
    if (json_text(entry, "error"))
        complain(json_text(entry, "file"), "%s", json_text(entry, "error"));
}

int list_models(bool as_json) {
    cJSON *list = cJSON_CreateArray();
    caption_list_models(add_model, list);
    if (strcmp(caption_default_model(), "auto") == 0)
        add_auto(list);
    caption_list_offers(add_offer, list);
    if (as_json) {
        json_print(stdout, list);
        putchar('\n');
    }
    for (const cJSON *entry = list->child; entry && !as_json; entry = entry->next)
        print_model(entry);
    cJSON_Delete(list);
    return flush_stream(stdout, "stdout") ? EXIT_SUCCESS : EXIT_SOME_FAILED;
}
