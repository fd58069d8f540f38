/* How one kind of client asks, and how it wants to be answered. */
#ifndef PROTOCOL_H
#define PROTOCOL_H

#include "report/buffer.h"
#include "serve/job.h"

#include <time.h>

typedef struct {
    const char *name, *value;
} parameter;

typedef struct {
    const char *body;
    size_t size;
    const parameter *query;
    int query_count;
    const char *path;
} incoming;

typedef struct reply {
    const request *request;
    const char *model;
    char id[24];
    time_t created;
    int events; /* that a stream has sent */

    /* Once the work is done. */
    cJSON *record;
    const char *text; /* the caption, or the JSON that was asked for */
    token_counts tokens;
    bool is_cut; /* by a limit, the client's or the model's */
    double seconds;
} reply;

typedef struct {
    bool (*read)(request *request, const incoming *incoming, refusal *refusal);
    cJSON *(*whole)(const reply *reply);
    cJSON *(*error)(const refusal *refusal);

    const char *stream_type;
    void (*begin)(buffer *stream, reply *reply); /* may be NULL */
    void (*piece)(buffer *stream, reply *reply, const char *text);
    void (*end)(buffer *stream, reply *reply);
    void (*fail)(buffer *stream, reply *reply, const refusal *refusal);
} protocol;

extern const protocol OWN_RECORDS, OPENAI_CHAT, OPENAI_RESPONSES, OLLAMA_GENERATE, OLLAMA_CHAT;

/* What is answered at once, with no picture. */
typedef cJSON *listing(catalogue *catalogue, const incoming *incoming, refusal *refusal);
listing own_health, openai_models, openai_model;
listing ollama_tags, ollama_running, ollama_show, ollama_pull, ollama_version;

/* The shape that Ollama's errors and ours share. */
cJSON *plain_error(const refusal *refusal);
cJSON *openai_error(const refusal *refusal);

/* Each prints the value and frees it: as a line, or as a server-sent event, named or not. */
void send_line(buffer *stream, cJSON *value);
void send_event(buffer *stream, const char *name, cJSON *value);
void fail_in_line(buffer *stream, reply *reply, const refusal *refusal);

cJSON *add_item(cJSON *list);

#endif
