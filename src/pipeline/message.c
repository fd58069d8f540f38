#include "pipeline/message.h"

#include "base/strings.h"
#include "generate/generate.h"
#include "generate/schema.h"

#include <string.h>

typedef struct {
    picture *picture;
    prompt_chunk *chunks;
    int count;
    int images_left; /* of the conversation's */
    /* The message in hand. Its texts are read after all its pictures, as the model was trained. */
    caption_role role;
    char *text, *text_end;
} composer;

/* Pictures before the latest are seen whole, with no tiles. */
static const picture_views *encode_earlier(picture *picture, const caption_image *image) {
    caption_grid *grid = caption_encode(picture->language.context, image, picture->error);
    if (!grid)
        return NULL;
    size_t size = sizeof *grid + grid_length(grid->shape) * sizeof *grid->values;
    picture_views *views = arena_alloc(&picture->arena, 1, sizeof *views);
    caption_grid *kept = arena_alloc(&picture->arena, 1, size);
    if (views && kept)
        views->grid = memcpy(kept, grid, size);
    else
        (void)OUT_OF_MEMORY(picture->error);
    caption_grid_free(grid);
    return views;
}

static void add_picture(composer *self, const picture_views *views) {
    self->chunks[self->count++] = (prompt_chunk){.picture = views, .role = self->role};
}

/* A message that starts with words has a space after its speaker's name. */
static void add_text(composer *self, const char *separator, const char *text) {
    if (!text || !*text)
        return;
    bool follows_picture = self->count > 0 && self->chunks[self->count - 1].role == self->role;
    if (self->text_end == self->text)
        separator = follows_picture ? "" : " ";
    self->text_end = put_text(put_text(self->text_end, separator), text);
}

static void end_message(composer *self) {
    self->chunks[self->count++] = (prompt_chunk){self->text, .role = self->role};
    self->text_end++;
    self->text = self->text_end;
}

/* Adds the messages of one role that start here, and gives the one after them. */
static const turn *add_pictures_of_run(composer *self, const turn *turn) {
    picture *picture = self->picture;
    for (; turn && turn->role == self->role; turn = turn->next) {
        for (int i = 0; i < turn->image_count && !has_failed(picture); i++) {
            self->images_left--;
            if (self->images_left == 0 && turn->images[i] == picture->image)
                add_picture(self, &picture->views);
            else
                add_picture(self, encode_earlier(picture, turn->images[i]));
        }
    }
    return turn;
}

/* Leaves the user's last message open. The context opens the first one. */
static void add_conversation(composer *self, const talk *talk) {
    const picture *picture = self->picture;
    const turn *turn = talk->first_turn;
    while (true) {
        const struct turn *next = add_pictures_of_run(self, turn);
        bool is_last = !next && self->role == CAPTION_ROLE_USER;
        if (is_last && picture->views.grid &&
            (!picture->image || picture->image != talk->last_image))
            add_picture(self, &picture->views);
        if (turn == talk->first_turn && self->role == CAPTION_ROLE_USER)
            add_text(self, "", talk->context);
        for (; turn != next; turn = turn->next)
            add_text(self, " ", turn->text); /* as it was joined when it was the question */
        if (is_last)
            return;
        end_message(self);
        self->role = self->role == CAPTION_ROLE_USER ? CAPTION_ROLE_ASSISTANT : CAPTION_ROLE_USER;
    }
}

bool compose_message(picture *picture, const char *note, chat_message *message) {
    caption_context *context = picture->language.context;
    const caption_options *options = picture->language.options;
    const talk *talk = &options->talk;
    const char *request = request_for(context->model->chat, options);
    size_t most_texts = talk->turn_count + 4; /* each may add a separator and a NUL */
    size_t bytes = talk->text_bytes + strlen(note) + strlen(request);
    bytes += 2 * most_texts + (talk->context ? strlen(talk->context) : 0);
    composer self = {picture, .images_left = talk->image_count};
    self.chunks = arena_alloc(&picture->arena, most_texts + talk->image_count, sizeof *self.chunks);
    self.text = self.text_end = arena_alloc(&picture->arena, bytes, 1);
    if (picture->arena.failed)
        return OUT_OF_MEMORY(picture->error);
    add_conversation(&self, talk);
    add_text(&self, " ", note);
    add_text(&self, " ", request);
    add_text(&self, "", talk->schema ? "\n" : "");
    end_message(&self);
    if (talk->schema) /* a chunk of its own, since the questions about members replace it */
        self.chunks[self.count++] = (prompt_chunk){.text = talk->schema->request};
    const picture_views *mapped = picture->views.grid ? &picture->views : NULL;
    *message = (chat_message){self.chunks,    self.count,         mapped,
                              context->cache, model_key(context), context->batcher};
    return !has_failed(picture);
}
