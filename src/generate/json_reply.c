#include "generate/json_reply.h"

#include "generate/token_rules.h"

#include <string.h>

/* Unless the caller sets a limit, all is brought to its end after so many tokens. */
enum { USUAL_TOKENS = 600 };

static int likeliest(const json_reply *self, const draft *draft, const float *logits,
                     bool hurries) {
    const chat_spec *chat = draft->chat;
    return json_rules_choose(self->rules, &chat->tokenizer, chat->end_token, logits, hurries);
}

static void take(const json_reply *self, const draft *draft, int token) {
    json_rules_add(self->rules, bpe_text(&draft->chat->tokenizer, token));
}

static int leave_by_exit(json_reply *self, draft *draft) {
    draft_rewind(draft, self->exit.token_count);
    json_rules_restart(self->rules);
    for (int i = 0; i < draft->token_count; i++)
        take(self, draft, draft->tokens[i].id);
    take(self, draft, self->exit.token);
    self->closing = self->exit.part;
    self->exit.part = 0;
    return self->exit.token;
}

/* Keys rightly come again in a list of objects, so only a phrase within a string is a loop. */
static bool is_in_loop(const json_reply *self, const draft *draft) {
    int part = json_rules_open_part(self->rules);
    return part > 0 && draft->text[part] == '"' && repeats_phrase_after(draft, part);
}

int json_reply_choose(json_reply *self, draft *draft, const float *logits) {
    bool is_late = !draft->options->talk.max_tokens && draft->token_count >= USUAL_TOKENS;
    bool loops = is_in_loop(self, draft);
    bool has_run_on = is_late || loops || json_rules_repeats_item(self->rules);
    if (has_run_on && json_rules_is_open(self->rules, self->exit.part))
        return leave_by_exit(self, draft);
    if (loops)
        self->closing = json_rules_open_part(self->rules);
    bool hurries = is_late || json_rules_is_open(self->rules, self->closing);
    int token = likeliest(self, draft, logits, hurries);
    if (token < 0 || token == draft->chat->end_token)
        return token;
    token_text text = bpe_text(&draft->chat->tokenizer, token);
    bool follows_full_stop = draft->length > 0 && draft->text[draft->length - 1] == '.';
    int closer = token;
    if (follows_full_stop || memchr(text.bytes, ',', text.length))
        closer = likeliest(self, draft, logits, true);
    take(self, draft, token);
    if (closer != token && closer >= 0 && closer != draft->chat->end_token)
        self->exit = (json_exit){draft->token_count, closer, json_rules_open_part(self->rules)};
    return token;
}
