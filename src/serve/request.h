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

typedef struct {
    const char *model; /* NULL for the default */
    const uint8_t *picture;
    size_t picture_size;
    settings settings; /* its texts last as long as the request does */
    bool is_streamed;

    /* Of a chat. A captioner ignores the first two. */
    char *instruction;
    int most_tokens;
    char most_words[12]; /* that limit as a setting */
    cJSON *schema;       /* of the JSON to answer with, or NULL for prose */
    bool wants_usage;

    /* Of our own record. */
    record_style record;
    double min_tag;
    bool wants_tags, wants_view;

    cJSON *document;  /* the body, which the texts above point into */
    uint8_t *decoded; /* the picture, where it came as text */
} request;

bool request_parse_json(request *request, const char *body, size_t size, refusal *refusal);
/* Takes base64, bare or in a data: URL. */
bool request_set_picture(request *request, const char *text, refusal *refusal);
/* The options that ask this of the model, or NULL. */
caption_options *request_options(const request *request, const caption_model *model,
                                 caption_error *error);
void request_free(request *request);

#endif
