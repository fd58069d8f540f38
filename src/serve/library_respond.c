#include "serve/library_respond.h"

#include "serve/respond.h"

enum MHD_Result respond_from_library(struct MHD_Connection *connection, library_call *call,
                                     library *library, const incoming *incoming, int idle_seconds) {
    refusal refusal = {404, "there is no library; start the server with --library FOLDER"};
    char *bytes = NULL;
    size_t size = 0;
    FILE *body = must(open_memstream(&bytes, &size));
    set_idle_limit(connection, 0);
    bool is_answered = library && call(library, incoming, body, &refusal);
    set_idle_limit(connection, idle_seconds);
    fclose(body);
    if (!is_answered) {
        free(bytes);
        return respond_with_json(connection, refusal.status, plain_error(&refusal));
    }
    bool is_picture = call == library_picture;
    return respond_with_bytes(connection, is_picture ? "image/jpeg" : "application/json", bytes,
                              size, is_picture);
}
