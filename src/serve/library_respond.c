#include "serve/library_respond.h"

#include "serve/respond.h"

enum MHD_Result respond_from_library(struct MHD_Connection *connection, library_call *call,
                                     library *library, const incoming *incoming, int idle_seconds) {
    refusal refusal = {404, "there is no library; start the server with --library FOLDER"};
    buffer body = {0};
    set_idle_limit(connection, 0);
    bool is_answered = library && call(library, incoming, &body, &refusal);
    set_idle_limit(connection, idle_seconds);
    if (!is_answered) {
        free(body.bytes);
        return respond_with_json(connection, refusal.status, plain_error(&refusal));
    }
    bool is_picture = call == library_picture;
    return respond_with_bytes(connection, is_picture ? "image/jpeg" : "application/json",
                              body.bytes, body.size, is_picture);
}
