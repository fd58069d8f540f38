#include "serve/server.h"

#include "platform/process.h"
#include "platform/sockets.h"
#include "serve/library_respond.h"
#include "serve/lobby.h"
#include "serve/respond.h"
#include "serve/routes.h"

#include <string.h>

enum {
    MOST_CONNECTIONS = 256, /* as many again are told so, and any more are dropped */
    MOST_PARAMETERS = 32,
    LINGER_SECONDS = 2,
    UPLOAD_IDLE_TIMES = 10, /* or a trickle of bytes would hold a connection for ever */
};
static const size_t MOST_HELD_BYTES = (size_t)1 << 30;

struct server {
    server_settings settings;
    catalogue *catalogue;
    queue *queue;
    struct MHD_Daemon *daemon;
    lobby *lobby;
    atomic_int answering;
    atomic_size_t held_bytes;
};

typedef struct {
    const route *route;
    time_t start;
    char *body;
    size_t size, room, received;
    refusal refusal; /* with a status, once there is one */
    bool is_unread, is_answering;
    parameter query[MOST_PARAMETERS];
    int query_count;
    exchange exchange;
} call;

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static int socket_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static visitor *visitor_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static size_t body_limit(const server *server) {
    return (size_t)server->settings.most_megabytes * 1000 * 1000;
}

static bool fits_limit(const server *server, size_t size, refusal *refusal) {
    if (size > body_limit(server))
        return refuse(refusal, 413, "the body is over the limit of %d MB",
                      server->settings.most_megabytes);
    return true;
}

static bool may_visit(server *server, struct MHD_Connection *connection, refusal *refusal) {
    if (!guard_allows_site(&server->settings.guard, header(connection, "Host"),
                           header(connection, "Origin"), refusal))
        return false;
    if (lobby_is_overfull(server->lobby))
        return refuse(refusal, 503, "there are over %d connections", MOST_CONNECTIONS);
    return true;
}

/* All that the headers can tell, before any of the body is read. */
static bool admit(server *server, struct MHD_Connection *connection, const route *route,
                  refusal *refusal) {
    if (!route->needs_no_key &&
        !guard_allows_key(&server->settings.guard, header(connection, "Authorization"), refusal))
        return false;
    if (MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, NULL, NULL) > MOST_PARAMETERS)
        return refuse(refusal, 400, "the query has over %d parameters", MOST_PARAMETERS);
    const char *length = header(connection, "Content-Length");
    if (length && !fits_limit(server, strtoull(length, NULL, 10), refusal))
        return false;
    return !route->protocol || queue_has_room(server->queue, refusal);
}

static bool make_room(server *server, call *call, size_t needed) {
    if (!fits_limit(server, needed, &call->refusal))
        return false;
    if (needed <= call->room)
        return true;
    size_t room = MIN(2 * needed, body_limit(server));
    char *larger = NULL;
    if (server->held_bytes + room - call->room <= MOST_HELD_BYTES)
        larger = realloc(call->body, room);
    if (!larger)
        return refuse(&call->refusal, 503, "too many large bodies are held; try again shortly");
    server->held_bytes += room - call->room;
    call->body = larger;
    call->room = room;
    return true;
}

/* libmicrohttpd cannot answer in the middle of a body, so the rest of a refused one is dropped. */
static enum MHD_Result receive(server *server, call *call, const char *bytes, size_t size) {
    call->received += size;
    if (!call->refusal.status && make_room(server, call, call->size + size)) {
        memcpy(call->body + call->size, bytes, size);
        call->size += size;
    }
    time_t deadline = call->start + (time_t)UPLOAD_IDLE_TIMES * server->settings.idle_seconds;
    return call->received > 8 * body_limit(server) || time(NULL) > deadline ? MHD_NO : MHD_YES;
}

static enum MHD_Result add_parameter(void *data, enum MHD_ValueKind kind, const char *name,
                                     const char *value) {
    (void)kind;
    call *call = data;
    if (*name)
        call->query[call->query_count++] = (parameter){name, value ? value : ""};
    return call->query_count < MOST_PARAMETERS ? MHD_YES : MHD_NO;
}

static enum MHD_Result turn_away(struct MHD_Connection *connection, const char *path,
                                 const call *call) {
    return respond_with_json(connection, call->refusal.status, route_error(path, &call->refusal));
}

static enum MHD_Result answer(server *server, struct MHD_Connection *connection, const char *path,
                              call *call) {
    const route *route = call->route;
    if (call->refusal.status)
        return turn_away(connection, route->path, call);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, call);
    incoming incoming = {call->body, call->size, call->query, call->query_count, path};
    if (route->of_library)
        return respond_from_library(connection, route->of_library, server->settings.library,
                                    &incoming, server->settings.idle_seconds);
    if (route->listing) {
        cJSON *list = route->listing(server->catalogue, &incoming, &call->refusal);
        if (!list)
            return turn_away(connection, route->path, call);
        return respond_with_json(connection, MHD_HTTP_OK, list);
    }
    call->is_answering = true;
    server->answering++;
    exchange *exchange = &call->exchange;
    exchange->protocol = route->protocol;
    exchange->queue = server->queue;
    exchange->socket = socket_of(connection);
    exchange->most_wait = server->settings.wait_seconds;
    set_idle_limit(connection, 0);
    bool has_started = exchange_start(exchange, server->catalogue, &incoming, &call->refusal);
    set_idle_limit(connection, server->settings.idle_seconds);
    if (!has_started)
        return turn_away(connection, route->path, call);
    if (exchange->request.is_streamed)
        return respond_with_stream(connection, exchange, server->settings.idle_seconds);
    return respond_with_json(connection, MHD_HTTP_OK, route->protocol->whole(&exchange->reply));
}

static enum MHD_Result begin_call(server *server, struct MHD_Connection *connection,
                                  const char *method, const char *path, call *call) {
    call->start = time(NULL);
    if (strcmp(method, "HEAD") == 0)
        method = "GET";
    if (may_visit(server, connection, &call->refusal)) {
        if (strcmp(method, "OPTIONS") == 0)
            return respond_to_preflight(connection);
        page_file file;
        if (strcmp(method, "GET") == 0 && page_find(path, server->settings.library != NULL, &file))
            return respond_with_file(connection, &file);
        call->route = route_find(method, path, &call->refusal);
    }
    if (call->route && admit(server, connection, call->route, &call->refusal)) {
        if (!call->route->needs_no_key) /* or anyone could hold a place by dripping a body */
            lobby_set_served(server->lobby, visitor_of(connection), true);
        return MHD_YES;
    }
    call->is_unread = strcmp(method, "GET") != 0;
    return turn_away(connection, path, call);
}

/* Called once with the headers, then with each part of the body, and once more at its end. */
static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *bytes,
                              size_t *size, void **state) {
    (void)version;
    if (!*state) {
        *state = must(calloc(1, sizeof(call)));
        return begin_call(server, connection, method, path, *state);
    }
    if (*size == 0)
        return answer(server, connection, path, *state);
    size_t received = *size;
    *size = 0;
    return receive(server, *state, bytes, received);
}

static void end_call(void *data, struct MHD_Connection *connection, void **state,
                     enum MHD_RequestTerminationCode reason) {
    server *server = data;
    call *call = *state;
    if (!call)
        return;
    if (call->is_unread && reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        discard_input(socket_of(connection), LINGER_SECONDS);
    exchange_free(&call->exchange);
    lobby_set_served(server->lobby, visitor_of(connection), false);
    server->held_bytes -= call->room;
    server->answering -= call->is_answering;
    free(call->body);
    free(call);
    *state = NULL;
}

static void note_connection(void *data, struct MHD_Connection *connection, void **visitor,
                            enum MHD_ConnectionNotificationCode event) {
    server *server = data;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *visitor = lobby_enter(server->lobby, socket_of(connection));
    else
        lobby_leave(server->lobby, *visitor);
}

server *server_start(const server_settings *settings, catalogue *catalogue, queue *queue) {
    lobby *lobby = lobby_new(MOST_CONNECTIONS, settings->idle_seconds);
    if (!lobby)
        return NULL;
    server *server = must(malloc(sizeof *server));
    *server = (struct server){*settings, catalogue, queue, .lobby = lobby};
    // clang-format off
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC,
        0, NULL, NULL, handle, server,
        MHD_OPTION_LISTEN_SOCKET, (MHD_socket)settings->socket,
        MHD_OPTION_CONNECTION_LIMIT, 2U * MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)settings->idle_seconds,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)1 << 17,
        MHD_OPTION_NOTIFY_COMPLETED, end_call, server,
        MHD_OPTION_NOTIFY_CONNECTION, note_connection, server,
        MHD_OPTION_END);
    // clang-format on
    if (server->daemon)
        return server;
    lobby_free(lobby);
    free(server);
    return NULL;
}

void server_stop(server *server) {
    queue_close(server->queue);
    while (server->answering > 0)
        pause_for(10);
    MHD_stop_daemon(server->daemon);
    lobby_free(server->lobby);
    free(server);
}
