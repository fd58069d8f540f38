/* What a client asks for, whichever protocol it came by. */
#ifndef REQUEST_H
#define REQUEST_H

#include "report/record.h"
#include "report/settings.h"

typedef struct {
    int status; /* HTTP's */
    char message[400];
} refusal;

/* Fills the refusal, and is false. */
PRINTF_LIKE(3) bool refuse(refusal *refusal, int status, const char *pattern, ...);
bool refuse_for(refusal *refusal, const caption_error *error);

enum { MOST_STOP_TEXTS = 16 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
} upload;

typedef struct {
    caption_role role;
    const char *text;
    int picture_count; /* they follow those of the messages before */
} message;

/* A chat as the client sent it. */
typedef struct {
    const char *system; /* "" if there is none */
    message *messages;  /* none is empty */
    int message_count;
    const char **pictures; /* in base64 */
    int picture_count;
    bool wants_json, wants_usage;
    const cJSON *schema; /* or NULL */
    const char *tool;    /* the function that must be called, with JSON of that schema; or NULL */
    int most_tokens;     /* or 0 */
} chat;

typedef struct {
    const char *model; /* NULL for the default */
    upload pictures[CAPTION_MAX_PICTURES];
    int picture_count;
    settings settings; /* its texts last as long as the request does */
    const char *stops[MOST_STOP_TEXTS];
    int stop_count;
    bool is_streamed;
    bool only_loads; /* the model, as Ollama's clients ask before they begin */

    chat chat; /* with no messages, on our own route */
    /* Whether the model reads the chat. If not, it captions each picture. */
    bool is_conversation;
    cJSON *form; /* a schema that the server fills from the model's record, or NULL */

    /* Of our own record. */
    record_style record;
    double min_tag;
    bool wants_tags, wants_view;

    cJSON *document; /* the body, which many of the texts above point into */
    void **kept;     /* what the others point into */
    int kept_count;
} request;

bool request_parse_json(request *request, const char *body, size_t size, refusal *refusal);
/* Gives the allocation back. It is freed with the request. */
void *request_keep(request *request, void *allocation);
/* Takes base64, bare or after a media type. */
bool request_add_picture(request *request, const char *text, refusal *refusal);
bool request_add_stop(request *request, const char *text, refusal *refusal);
/* Whether the server, and not the model, makes the reply's text and keeps it to its limits. */
bool request_is_composed(const request *request);
/* The options that ask this of the model, or NULL. They lack a conversation's messages. */
caption_options *request_options(const request *request, const caption_model *model,
                                 caption_error *error);
void request_free(request *request);

#endif
