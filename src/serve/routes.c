#include "serve/routes.h"

#include <string.h>

static const route ROUTES[] = {
    {"POST", "/caption", .protocol = &OWN_RECORDS},
    {"GET", "/health", .listing = own_health, .needs_no_key = true},
    {"POST", "/v1/chat/completions", .protocol = &OPENAI_CHAT},
    {"POST", "/v1/responses", .protocol = &OPENAI_RESPONSES},
    {"GET", "/v1/models", .listing = openai_models},
    {"GET", "/v1/models/", .listing = openai_model},
    {"POST", "/api/generate", .protocol = &OLLAMA_GENERATE},
    {"POST", "/api/chat", .protocol = &OLLAMA_CHAT},
    {"GET", "/api/tags", .listing = ollama_tags},
    {"GET", "/api/ps", .listing = ollama_running},
    {"POST", "/api/show", .listing = ollama_show},
    {"POST", "/api/pull", .listing = ollama_pull},
    {"GET", "/api/version", .listing = ollama_version},
    {"GET", "/library/status", .of_library = library_status},
    {"GET", "/library/photos", .of_library = library_photos},
    {"GET", "/library/search", .of_library = library_search},
    {"GET", "/library/picture", .of_library = library_picture},
    {"GET", "/library/map", .of_library = library_map},
    {"POST", "/library/rescan", .of_library = library_rescan},
    {"POST", "/library/edit", .of_library = library_edit},
    {"POST", "/library/undo", .of_library = library_undo},
};

/* A route that ends with a slash leads to all below it. */
static bool leads_to(const char *path, const route *route) {
    size_t length = strlen(route->path);
    return strncmp(path, route->path, length + (route->path[length - 1] != '/')) == 0;
}

const route *route_find(const char *method, const char *path, refusal *refusal) {
    for (const route *route = ROUTES; route < ROUTES + COUNT_OF(ROUTES); route++) {
        if (!leads_to(path, route))
            continue;
        if (strcmp(route->method, method) == 0)
            return route;
        refuse(refusal, 405, "%s takes only %s", path, route->method);
        return NULL;
    }
    refuse(refusal, 404, "there is nothing at %.100s", path);
    return NULL;
}

cJSON *route_error(const char *path, const refusal *refusal) {
    return strncmp(path, "/v1/", 4) == 0 ? openai_error(refusal) : plain_error(refusal);
}
