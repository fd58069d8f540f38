#include "generate/talk.h"

#include "generate/schema.h"

#include <string.h>

enum { MOST_TURNS = 1000, LONGEST_CONVERSATION = 1 << 16 };

#define REFUSE(error, ...) (error_set(error, CAPTION_BAD_OPTION, __VA_ARGS__), CAPTION_BAD_OPTION)

caption_status talk_set_context(caption_options *options, const char *text, caption_error *error) {
    options->talk.context = NULL;
    if (!text[strspn(text, " \t\r\n")])
        return CAPTION_OK;
    if (require_language_model(options, "use a context", error))
        return CAPTION_BAD_OPTION;
    caption_status status = options_keep_text(options, &text, error);
    if (status == CAPTION_OK)
        options->talk.context = text;
    return status;
}

caption_status talk_set_schema(caption_options *options, const char *text, caption_error *error) {
    if (require_language_model(options, "keep to a schema", error))
        return CAPTION_BAD_OPTION;
    caption_error failure = {0};
    options->talk.schema = schema_read(text, &options->arena, &failure);
    if (!options->talk.schema && error)
        *error = failure;
    if (options->talk.schema && !options->question) /* JSON is an answer, and never a caption */
        options->question = "Describe this image.";
    return failure.status;
}

caption_status talk_add_stop(caption_options *options, const char *text, caption_error *error) {
    talk *talk = &options->talk;
    if (require_language_model(options, "stop at a text", error))
        return CAPTION_BAD_OPTION;
    if (talk->stop_count == MOST_STOPS || !*text || strlen(text) > LONGEST_STOP)
        return REFUSE(error, "stop takes up to %d texts of 1 to %d bytes", MOST_STOPS,
                      LONGEST_STOP);
    caption_status status = options_keep_text(options, &text, error);
    if (status == CAPTION_OK)
        talk->stops[talk->stop_count++] = text;
    return status;
}

caption_status talk_set_max_tokens(caption_options *options, int count, caption_error *error) {
    if (require_language_model(options, "count tokens", error))
        return CAPTION_BAD_OPTION;
    options->talk.max_tokens = count;
    return CAPTION_OK;
}

static caption_status check_room(const talk *talk, const char *text, int image_count,
                                 caption_error *error) {
    if (image_count < 0 || image_count > CAPTION_MAX_PICTURES - talk->image_count)
        return REFUSE(error, "the conversation is over the limit of %d pictures",
                      CAPTION_MAX_PICTURES);
    if (talk->turn_count == MOST_TURNS || talk->text_bytes + strlen(text) > LONGEST_CONVERSATION)
        return REFUSE(error, "the conversation is over the limit of %d messages or %d bytes",
                      MOST_TURNS, LONGEST_CONVERSATION);
    return CAPTION_OK;
}

caption_status caption_options_add_message(caption_options *options, caption_role role,
                                           const char *text, const caption_image *const *images,
                                           int image_count, caption_error *error) {
    talk *talk = &options->talk;
    if (role != CAPTION_ROLE_USER && role != CAPTION_ROLE_ASSISTANT)
        return REFUSE(error, "there is no such role");
    if (require_language_model(options, "hold a conversation", error))
        return CAPTION_BAD_OPTION;
    if (check_room(talk, text, image_count, error))
        return CAPTION_BAD_OPTION;
    caption_status status = options_keep_text(options, &text, error);
    if (status != CAPTION_OK)
        return status;
    turn *added = arena_alloc(&options->arena, 1, sizeof *added);
    const caption_image **kept = arena_alloc(&options->arena, image_count, sizeof(void *));
    if (!added || !kept) {
        (void)OUT_OF_MEMORY(error);
        return CAPTION_NO_MEMORY;
    }
    for (int i = 0; i < image_count; i++)
        kept[i] = talk->last_image = images[i];
    *added = (turn){role, text, kept, .image_count = image_count};
    if (talk->last_turn)
        talk->last_turn->next = added;
    else
        talk->first_turn = added;
    talk->last_turn = added;
    talk->turn_count++;
    talk->image_count += image_count;
    talk->text_bytes += strlen(text);
    return CAPTION_OK;
}
