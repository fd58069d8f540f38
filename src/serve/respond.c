#include "serve/respond.h"

#include <string.h>

enum { STREAM_BLOCK = 1 << 14 };

/* The guard has answered every Origin that it does not admit with 403. */
static void let_origin_read(struct MHD_Connection *connection, int status,
                            struct MHD_Response *response) {
    const char *origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    MHD_add_response_header(response, "Vary", "Origin");
    if (origin && status != MHD_HTTP_FORBIDDEN)
        MHD_add_response_header(response, "Access-Control-Allow-Origin", origin);
}

static enum MHD_Result respond(struct MHD_Connection *connection, int status, const char *type,
                               struct MHD_Response *response) {
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    if (!MHD_get_response_header(response, "Cache-Control"))
        MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(
        response, "Content-Security-Policy",
        "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'");
    let_origin_read(connection, status, response);
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(response, "Retry-After", "1");
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

enum MHD_Result respond_with_json(struct MHD_Connection *connection, int status, cJSON *value) {
    buffer text = {0};
    send_line(&text, value);
    return respond(connection, status, "application/json",
                   MHD_create_response_from_buffer(text.size, text.bytes, MHD_RESPMEM_MUST_FREE));
}

enum MHD_Result respond_with_bytes(struct MHD_Connection *connection, const char *type, char *bytes,
                                   size_t size, bool are_lasting) {
    struct MHD_Response *response =
        must(MHD_create_response_from_buffer(size, bytes, MHD_RESPMEM_MUST_FREE));
    /* Another site's <img> sends no Origin for the guard to see. */
    MHD_add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
    if (are_lasting)
        MHD_add_response_header(response, "Cache-Control", "private, max-age=604800");
    return respond(connection, MHD_HTTP_OK, type, response);
}

enum MHD_Result respond_with_file(struct MHD_Connection *connection, const page_file *file) {
    return respond(connection, MHD_HTTP_OK, file->type,
                   MHD_create_response_from_buffer(strlen(file->text), (void *)file->text,
                                                   MHD_RESPMEM_PERSISTENT));
}

enum MHD_Result respond_to_preflight(struct MHD_Connection *connection) {
    struct MHD_Response *response =
        must(MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
    const char *headers =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Access-Control-Request-Headers");
    if (headers)
        MHD_add_response_header(response, "Access-Control-Allow-Headers", headers);
    MHD_add_response_header(response, "Access-Control-Allow-Methods", "GET, POST");
    MHD_add_response_header(response, "Access-Control-Max-Age", "600");
    return respond(connection, MHD_HTTP_NO_CONTENT, "text/plain", response);
}

void set_idle_limit(struct MHD_Connection *connection, int seconds) {
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)seconds);
}

typedef struct {
    struct MHD_Connection *connection;
    exchange *exchange;
    int idle_seconds;
    buffer part;
    size_t sent;
} outflow;

static bool fetch_part(outflow *flow) {
    flow->part.size = flow->sent = 0;
    set_idle_limit(flow->connection, 0);
    bool has_part = exchange_stream(flow->exchange, &flow->part);
    set_idle_limit(flow->connection, flow->idle_seconds);
    return has_part;
}

static ssize_t read_stream_bytes(void *data, uint64_t position, char *bytes, size_t room) {
    (void)position;
    outflow *flow = data;
    if (flow->sent == flow->part.size && !fetch_part(flow))
        return MHD_CONTENT_READER_END_OF_STREAM;
    size_t count = MIN(room, flow->part.size - flow->sent);
    memcpy(bytes, buffer_text(&flow->part) + flow->sent, count);
    flow->sent += count;
    return (ssize_t)count;
}

static void free_outflow(void *flow) {
    free(((outflow *)flow)->part.bytes);
    free(flow);
}

enum MHD_Result respond_with_stream(struct MHD_Connection *connection, exchange *exchange,
                                    int idle_seconds) {
    outflow *flow = must(malloc(sizeof *flow));
    *flow = (outflow){connection, exchange, .idle_seconds = idle_seconds};
    return respond(connection, MHD_HTTP_OK, exchange->protocol->stream_type,
                   MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK,
                                                     read_stream_bytes, flow, free_outflow));
}
