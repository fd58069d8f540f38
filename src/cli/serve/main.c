#include "cli/common/flags.h"
#include "platform/embed.h"
#include "platform/process.h"
#include "platform/sockets.h"
#include "serve/server.h"

#include <string.h>

EMBED(serve_usage, "cli/serve/usage.txt");

typedef struct {
    const char *model;
    int port, threads, most_waiting;
    char *allowed_hosts, *allowed_origins;
    library_settings library;
    server_settings server;
} arguments;

static int parse(int argc, char **argv, arguments *a) {
    const char *key = environment("CAPTION_API_KEY");
    *a = (arguments){
        .port = 8080,
        .threads = caption_available_cores(),
        .most_waiting = 64,
        .server = {.guard = {.host = "127.0.0.1", .api_key = key && *key ? key : NULL},
                   .most_megabytes = 64,
                   .idle_seconds = 30,
                   .wait_seconds = 120},
    };
    const flag flags[] = {
        {"model", 'm', .path = &a->model},
        {"library", .path = &a->library.folder},
        {"index-file", .path = &a->library.index_file},
        {"host", .text = &a->server.guard.host},
        {"port", .number = &a->port, 0, UINT16_MAX},
        {"api-key", .text = &a->server.guard.api_key},
        {"allow-host", .list = &a->allowed_hosts},
        {"allow-origin", .list = &a->allowed_origins},
        {"max-body", .number = &a->server.most_megabytes, 1, 1000},
        {"queue", .number = &a->most_waiting, 0, 200},
        {"wait", .number = &a->server.wait_seconds, 1, 86400},
        {"idle", .number = &a->server.idle_seconds, 1, 86400},
        {"threads", 'j', .number = &a->threads, 1, CAPTION_MAX_THREADS},
    };
    int first_operand;
    int status = read_flags(argc, argv, flags, COUNT_OF(flags), serve_usage, &first_operand);
    a->server.guard.allowed_hosts = a->allowed_hosts;
    a->server.guard.allowed_origins = a->allowed_origins;
    if (status == KEEP_GOING && a->library.index_file && !a->library.folder) {
        complain("--index-file", "needs --library");
        return EXIT_BAD_USAGE;
    }
    if (status != KEEP_GOING || first_operand == argc)
        return status;
    complain(argv[first_operand], "is not an option; see caption-serve --help");
    return EXIT_BAD_USAGE;
}

static server *start_server(arguments *a, catalogue *catalogue, queue *queue) {
    guard *guard = &a->server.guard;
    listener listener;
    const char *cause = listen_on(guard->host, a->port, &listener);
    if (cause) {
        complain(NULL, "cannot listen on %s, port %d: %s", guard->host, a->port, cause);
        return NULL;
    }
    a->server.socket = listener.socket;
    guard->is_loopback = listener.is_loopback;
    server *server = server_start(&a->server, catalogue, queue);
    if (!server) {
        complain(NULL, "the system refuses to start the server");
        return NULL;
    }
    if (!listener.is_loopback && !guard->api_key)
        complain("warning", "anyone who can reach this machine can %s; set --api-key",
                 a->library.folder ? "see the photos and change their captions" : "use it");
    bool is_bracketed = strchr(guard->host, ':') != NULL;
    complain(NULL, "serving %s at http://%s%s%s:%d/", catalogue->models[0].name,
             is_bracketed ? "[" : "", guard->host, is_bracketed ? "]" : "", listener.port);
    return server;
}

static int serve(arguments *a, catalogue *catalogue) {
    caption_error error;
    queue *queue = queue_new(catalogue, a->threads, a->most_waiting, &error);
    if (!queue) {
        complain(NULL, "%s", error.message);
        return error.status == CAPTION_BAD_OPTION ? EXIT_BAD_USAGE : EXIT_SOME_FAILED;
    }
    server *server = start_server(a, catalogue, queue);
    int status = server ? EXIT_SUCCESS : EXIT_SOME_FAILED;
    if (server) {
        wait_for_interruption();
        server_stop(server);
    } else {
        queue_close(queue);
    }
    queue_free(queue);
    return status;
}

static int serve_with_library(arguments *a, catalogue *catalogue) {
    hold_interruptions();
    if (!a->library.folder)
        return serve(a, catalogue);
    caption_error error;
    a->library.model = a->model;
    a->library.threads = a->threads;
    a->server.library = library_open(&a->library, &error);
    if (!a->server.library) {
        complain(a->library.folder, "%s", error.message);
        return EXIT_BAD_USAGE;
    }
    int status = serve(a, catalogue);
    library_free(a->server.library);
    return status;
}

static int serve_models(arguments *a) {
    catalogue catalogue;
    caption_error error;
    int status = EXIT_BAD_USAGE;
    if (catalogue_init(&catalogue, a->model, &error))
        status = serve_with_library(a, &catalogue);
    else
        complain(a->model ? a->model : "the default model", "%s", error.message);
    catalogue_free(&catalogue);
    return status;
}

int main(int argc, char **argv) {
    start_program("caption-serve", _Exit, &argc, &argv);
    arguments a;
    int status = parse(argc, argv, &a);
    if (status == KEEP_GOING)
        status = serve_models(&a);
    free(a.allowed_hosts);
    free(a.allowed_origins);
    return status;
}
