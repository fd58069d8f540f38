#include "serve/composed.h"

#include "serve/form.h"

#include <string.h>

static const char SPACES[] = " \n";
/* Clients test a connection with a bare greeting. */
static const char NO_PICTURE[] = "This model captions pictures. Send one to have it described.";

static void cut_at_stop(char *text, const request *request) {
    size_t end = strlen(text);
    for (int i = 0; i < request->stop_count; i++) {
        const char *stop = strstr(text, request->stops[i]);
        if (stop)
            end = MIN(end, (size_t)(stop - text));
    }
    text[end] = '\0';
}

/* Each word counts as a token. */
static void cut_at_limit(char *text, int most_tokens, reply *reply) {
    reply->tokens.written = 0;
    for (char *end = text; end[strspn(end, SPACES)]; reply->tokens.written++) {
        if (most_tokens > 0 && reply->tokens.written == most_tokens) {
            *end = '\0';
            reply->is_cut = true;
            return;
        }
        end += strspn(end, SPACES);
        end += strcspn(end, SPACES);
    }
}

bool compose_reply(reply *reply, request *request, refusal *refusal) {
    char *text;
    if (!reply->record)
        text = format("%s", NO_PICTURE);
    else if (request->form)
        text = form_fill(request->form, reply->record, refusal);
    else
        text = format("%s", json_text(reply->record, "caption"));
    if (!text)
        return false;
    reply->text = request_keep(request, text);
    cut_at_stop(text, request);
    cut_at_limit(text, request->chat.most_tokens, reply);
    return true;
}
