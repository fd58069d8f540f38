#include "generate/template.h"

#include "platform/embed.h"
#include "text/words.h"

#include <string.h>

enum { MOST_TILE_NAMES_A_ROW = 64 };

/* A file with no template is a SmolVLM, since the format had no other language model then. */
EMBED(smolvlm_template, "generate/smolvlm_template.json");

/* A part is a list of texts and of {"control": NAME}, which names a member of "controls". */
static void read_part(template_part *part, model_reader *reader, const bpe *tokenizer,
                      const cJSON *section, const char *key) {
    const cJSON *controls = member(reader->file->header, "controls");
    const cJSON *items = member(section, key), *item;
    if (!require(reader, cJSON_IsArray(items), "the template's %s must be a list", key))
        return;
    cJSON_ArrayForEach(item, items) {
        const char *text = cJSON_GetStringValue(item);
        size_t most_tokens = text ? strlen(text) : 1;
        if (!require(reader, part->count + most_tokens <= LONGEST_TEMPLATE_PART,
                     "the template's %s is too long", key))
            return;
        if (!text) {
            const char *name = read_string(reader, member(item, "control"), "control");
            part->tokens[part->count++] = read_int(reader, controls, name, 0, tokenizer->size - 1);
        } else if (require(reader, is_utf8(text), "the template's %s must be UTF-8", key)) {
            part->count += bpe_encode(tokenizer, text, part->tokens + part->count);
        }
    }
}

static void read_section(chat_template *template, model_reader *reader, const bpe *tokenizer,
                         const cJSON *section) {
    read_part(&template->start, reader, tokenizer, section, "start");
    read_part(&template->before_message, reader, tokenizer, section, "before_message");
    read_part(&template->after_message, reader, tokenizer, section, "after_message");
    read_part(&template->before_reply, reader, tokenizer, section, "before_reply");
    read_part(&template->before_tile, reader, tokenizer, section, "before_tile");
    read_part(&template->between_tile_rows, reader, tokenizer, section, "between_tile_rows");
    read_part(&template->after_tiles, reader, tokenizer, section, "after_tiles");
    read_part(&template->before_picture, reader, tokenizer, section, "before_picture");
    read_part(&template->after_picture, reader, tokenizer, section, "after_picture");
    template->tile_names_a_row =
        read_int(reader, section, "tile_names_a_row", CAPTION_MAX_TILES, MOST_TILE_NAMES_A_ROW);
    int highest = tokenizer->size - 1 - CAPTION_MAX_TILES * template->tile_names_a_row;
    template->first_tile =
        read_int(reader, member(reader->file->header, "controls"), "first_tile", 0, highest);
}

void template_read(chat_template *template, model_reader *reader, const bpe *tokenizer) {
    const cJSON *own = member(member(reader->file->header, "chat"), "template");
    cJSON *usual = cJSON_Parse(smolvlm_template);
    read_section(template, reader, tokenizer, own ? own : usual);
    read_part(&template->after_reply, reader, tokenizer, member(own, "after_reply") ? own : usual,
              "after_reply");
    cJSON_Delete(usual);
}
