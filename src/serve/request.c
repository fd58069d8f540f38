#include "serve/request.h"

#include <openssl/evp.h>
#include <string.h>

/* cJSON takes 64 bytes for a value that a body can spell in two. */
enum { MOST_JSON_VALUES = 100000 };

bool refuse(refusal *refusal, int status, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    SCOPED char *message = format_list(pattern, arguments);
    va_end(arguments);
    refusal->status = status;
    snprintf(refusal->message, sizeof refusal->message, "%s", message);
    return false;
}

bool refuse_for(refusal *refusal, const caption_error *error) {
    int status = 500;
    if (error->status == CAPTION_BAD_INPUT || error->status == CAPTION_BAD_OPTION)
        status = 400;
    else if (error->status == CAPTION_MISSING_LIBRARY)
        status = 415;
    else if (error->status == CAPTION_NO_MEMORY)
        status = 503;
    return refuse(refusal, status, "%s", error->message);
}

bool request_parse_json(request *request, const char *body, size_t size, refusal *refusal) {
    size_t values = 0;
    for (size_t at = 0; at < size; at++)
        values += (body[at] == ',') | (body[at] == '[') | (body[at] == '{');
    if (values > MOST_JSON_VALUES)
        return refuse(refusal, 413, "the JSON has over %d values", MOST_JSON_VALUES);
    request->document = cJSON_ParseWithLength(body, size);
    if (!cJSON_IsObject(request->document))
        return refuse(refusal, 400, "the body is not a JSON object");
    const cJSON *model = json_member(request->document, "model");
    if (model && !cJSON_IsString(model) && !cJSON_IsNull(model))
        return refuse(refusal, 400, "\"model\" is not a name");
    request->model = cJSON_GetStringValue(model);
    return true;
}

static bool decode_base64(const char *text, uint8_t *bytes, size_t *size) {
    EVP_ENCODE_CTX *decoder = must(EVP_ENCODE_CTX_new());
    int most = 0, rest = 0;
    EVP_DecodeInit(decoder);
    bool is_whole =
        EVP_DecodeUpdate(decoder, bytes, &most, (const uint8_t *)text, (int)strlen(text)) >= 0 &&
        EVP_DecodeFinal(decoder, bytes + most, &rest) >= 0;
    EVP_ENCODE_CTX_free(decoder);
    *size = (size_t)most + rest;
    return is_whole;
}

void *request_keep(request *request, void *allocation) {
    request->kept = must(realloc(request->kept, (request->kept_count + 1) * sizeof(void *)));
    return request->kept[request->kept_count++] = allocation;
}

bool request_add_picture(request *request, const char *text, refusal *refusal) {
    static const char MARK[] = ";base64,";
    if (request->picture_count == CAPTION_MAX_PICTURES)
        return refuse(refusal, 400, "the request is over the limit of %d pictures",
                      CAPTION_MAX_PICTURES);
    const char *mark = strstr(text, MARK);
    if (mark)
        text = mark + strlen(MARK);
    if (strpbrk(text, ":."))
        return refuse(refusal, 400,
                      "send the picture itself, in base64: no URL is fetched, and no path opened");
    uint8_t *bytes = request_keep(request, malloc(strlen(text) + 3));
    if (!bytes)
        return refuse(refusal, 503, "there is not enough memory");
    upload *picture = &request->pictures[request->picture_count++];
    picture->bytes = bytes;
    if (!decode_base64(text, bytes, &picture->size))
        return refuse(refusal, 400, "the picture is not valid base64");
    return true;
}

bool request_add_stop(request *request, const char *text, refusal *refusal) {
    if (!text || request->stop_count == MOST_STOP_TEXTS)
        return refuse(refusal, 400, "\"stop\" takes up to %d texts", MOST_STOP_TEXTS);
    if (*text)
        request->stops[request->stop_count++] = text;
    return true;
}

bool request_is_composed(const request *request) {
    return request->form || (request->chat.message_count > 0 && !request->is_conversation);
}

static bool set_options(const request *request, caption_options *options, caption_error *error) {
    if (!settings_apply(&request->settings, options, error))
        return false;
    for (int i = 0; !request_is_composed(request) && i < request->stop_count; i++)
        if (caption_options_set(options, "stop", request->stops[i], error) != CAPTION_OK)
            return false;
    return true;
}

caption_options *request_options(const request *request, const caption_model *model,
                                 caption_error *error) {
    caption_options *options = caption_options_new(model, error);
    if (!options || set_options(request, options, error))
        return options;
    caption_options_free(options);
    return NULL;
}

void request_free(request *request) {
    cJSON_Delete(request->document);
    cJSON_Delete(request->form);
    for (int i = 0; i < request->kept_count; i++)
        free(request->kept[i]);
    free(request->kept);
    free(request->chat.pictures);
}
