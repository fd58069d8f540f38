#include "generate/json_rules.h"

#include "generate/json_number.h"

#include <math.h>
#include <string.h>
#include <utf8proc.h>

/* A shape that has begun and not ended. */
typedef struct {
    const shape *shape;
    int start; /* in the text */
    int count; /* of the characters, parts or items that it has so far */
    int low;   /* a literal's first text that still fits; a string's unfinished character's start */
    int high;  /* one past a literal's last such text */
} frame;

/* One way to read the text. There are several while it could be any of a choice's parts. Each can
 * be completed, so those that there is no room for may be dropped. */
typedef struct {
    int depth;
    frame frames[DEEPEST_SHAPE + 2];
} reading;

struct json_rules {
    const shape *root, *answers;
    char *text;
    int length, end; /* what lies between them is being tried */
    bool hurries;
    reading *readings, *next_readings; /* [MOST_ALTERNATIVES] */
    int count, next_count;
};

/* What the innermost shape makes of the next byte. */
typedef enum { REFUSES, TAKES, TAKES_AND_ENDS, HAS_ENDED, DESCENDS } response;

static frame frame_for(const json_rules *self, const shape *shape, int start) {
    if (shape->question)
        shape = &self->answers[shape->question - 1];
    return (frame){shape, start, .high = shape->count};
}

/* Whether the string is an earlier item of the list, if that list's items must differ. */
static bool is_taken(const json_rules *self, const frame *item, const char *string, size_t length) {
    const frame *list = item - 1;
    if (!list->shape->is_distinct)
        return false;
    const char *earlier = self->text + list->start + strlen("["), *end = self->text + item->start;
    while (earlier < end) {
        size_t own = 1;
        while (earlier[own] != '"')
            own += earlier[own] == '\\' ? 2 : 1;
        if (own == length && memcmp(earlier, string, length) == 0)
            return true;
        earlier += own + strlen("\", ");
    }
    return false;
}

static response offer_to_literal(const json_rules *self, frame *own, int at) {
    const char **texts = own->shape->texts;
    int offset = at - own->start, low = own->high, high = 0;
    for (int i = own->low; i < own->high; i++) {
        if (texts[i][offset] != self->text[at] ||
            is_taken(self, own, texts[i], strlen(texts[i]) - 1))
            continue;
        low = MIN(low, i);
        high = i + 1;
    }
    if (high == 0)
        return texts[own->low][offset] == '\0' ? HAS_ENDED : REFUSES;
    own->low = low;
    own->high = high;
    return TAKES;
}

/* Whether the bytes are a character of a string, or the start of one. */
static bool judge_character(const char *bytes, int length, bool *is_whole) {
    uint8_t first = bytes[0];
    if (first == '\\') {
        *is_whole = length == 2;
        return length == 1 || strchr("\"\\n", bytes[1]);
    }
    *is_whole = true;
    if (first < 128)
        return first >= ' ' && first != 127;
    /* One of these two endings completes any start that is valid. */
    for (int filler = 0x80; filler <= 0xA0; filler += 0x20) {
        uint8_t filled[4] = {filler, filler, filler, filler};
        memcpy(filled, bytes, length);
        int32_t code;
        utf8proc_ssize_t size = utf8proc_iterate(filled, sizeof filled, &code);
        *is_whole = size == length;
        if (size > 0)
            return true;
    }
    return false;
}

static response offer_to_string(const json_rules *self, frame *own, int at) {
    const shape *shape = own->shape;
    const char *string = self->text + own->start;
    if (at == own->start) {
        own->low = at + 1;
        return *string == '"' ? TAKES : REFUSES;
    }
    if (at == own->low) {
        bool may_end = own->count >= shape->least && !is_taken(self, own, string, at - own->start);
        if (self->text[at] == '"')
            return may_end ? TAKES_AND_ENDS : REFUSES;
        if (own->count == shape->most || (may_end && self->hurries))
            return REFUSES;
        bool is_last = own->count + 1 == shape->most;
        if (is_last && self->text[at] == '\\') /* every escape might be taken */
            return REFUSES;
    }
    bool is_whole;
    if (!judge_character(self->text + own->low, at + 1 - own->low, &is_whole))
        return REFUSES;
    if (!is_whole)
        return TAKES;
    own->low = at + 1;
    own->count++;
    bool is_stuck = own->count == shape->most && is_taken(self, own, string, at + 1 - own->start);
    return is_stuck ? REFUSES : TAKES;
}

static response offer_to_number(const json_rules *self, const frame *own, int at) {
    const char *digits = self->text + own->start;
    int length = at - own->start;
    if (number_judge(own->shape, digits, length + 1) != NUMBER_WRONG)
        return TAKES;
    if (length > 0 && number_judge(own->shape, digits, length) == NUMBER_WHOLE)
        return HAS_ENDED;
    return REFUSES;
}

/* No value ends with a bracket that opens, a comma or a space, so the last byte tells the place. */
static response offer_to_list(const json_rules *self, const frame *own, int at) {
    const shape *shape = own->shape;
    char byte = self->text[at], last = self->text[at - 1];
    if (at == own->start)
        return byte == '[' ? TAKES : REFUSES;
    if (last == ',')
        return byte == ' ' ? TAKES : REFUSES;
    if (last == ' ')
        return DESCENDS;
    bool may_end = own->count >= shape->least;
    if (byte == ']')
        return may_end ? TAKES_AND_ENDS : REFUSES;
    if (own->count == shape->most || (may_end && self->hurries))
        return REFUSES;
    if (last == '[')
        return DESCENDS;
    return byte == ',' ? TAKES : REFUSES;
}

static response offer(const json_rules *self, frame *own, int at) {
    switch (own->shape->kind) {
    case SHAPE_LITERAL:
        return offer_to_literal(self, own, at);
    case SHAPE_STRING:
        return offer_to_string(self, own, at);
    case SHAPE_NUMBER:
        return offer_to_number(self, own, at);
    case SHAPE_LIST:
        return offer_to_list(self, own, at);
    default:
        return own->count < own->shape->count ? DESCENDS : HAS_ENDED;
    }
}

static void copy_reading(reading *to, const reading *from) {
    to->depth = from->depth;
    memcpy(to->frames, from->frames, from->depth * sizeof *from->frames);
}

/* Reads on from `at` to the end of what is being tried, and lists the readings that get there. */
// NOLINTNEXTLINE(misc-no-recursion)
static void read_on(json_rules *self, reading *way, int at) {
    while (at < self->end) {
        if (way->depth == 0)
            return;
        frame *own = &way->frames[way->depth - 1];
        const shape *shape = own->shape;
        if (shape->kind == SHAPE_CHOICE) {
            for (int i = 0; i < shape->count && self->next_count < MOST_ALTERNATIVES; i++) {
                reading branch;
                copy_reading(&branch, way);
                branch.frames[way->depth - 1] = frame_for(self, shape->parts[i], at);
                read_on(self, &branch, at);
            }
            return;
        }
        response response = offer(self, own, at);
        if (response == REFUSES)
            return;
        if (response == DESCENDS) {
            int part = shape->kind == SHAPE_LIST ? 0 : own->count;
            own->count++;
            way->frames[way->depth++] = frame_for(self, shape->parts[part], at);
        }
        at += response == TAKES || response == TAKES_AND_ENDS;
        way->depth -= response == TAKES_AND_ENDS || response == HAS_ENDED;
    }
    copy_reading(&self->next_readings[self->next_count++], way);
}

static bool allows(json_rules *self, token_text token) {
    if (memchr(token.bytes, '\0', token.length))
        return false;
    memcpy(self->text + self->length, token.bytes, token.length);
    self->end = self->length + token.length;
    self->next_count = 0;
    for (int i = 0; i < self->count && self->next_count < MOST_ALTERNATIVES; i++) {
        reading way;
        copy_reading(&way, &self->readings[i]);
        read_on(self, &way, self->length);
    }
    return self->next_count > 0;
}

json_rules *json_rules_new(const shape *root, const shape *answers, int most_tokens, arena *arena) {
    json_rules *self = arena_alloc(arena, 1, sizeof *self);
    char *text = arena_alloc(arena, most_tokens + 1, LONGEST_TOKEN);
    reading *readings = arena_alloc(arena, (size_t)2 * MOST_ALTERNATIVES, sizeof *readings);
    if (arena->failed)
        return NULL;
    *self = (json_rules){root, answers, text, .readings = readings, readings + MOST_ALTERNATIVES};
    json_rules_restart(self);
    return self;
}

void json_rules_restart(json_rules *self) {
    self->readings[0] = (reading){1, {frame_for(self, self->root, 0)}};
    self->count = 1;
    self->length = 0;
}

bool json_rules_is_whole(json_rules *self) {
    return allows(self, (token_text){"\n", 1});
}

int json_rules_choose(json_rules *self, const bpe *tokenizer, int end_token, const float *logits,
                      bool hurries) {
    self->hurries = hurries;
    bool may_start[256]; /* spares trying most of the vocabulary */
    for (int byte = 0; byte < 256; byte++)
        may_start[byte] = allows(self, (token_text){&(char){(char)byte}, 1});
    int best = may_start['\n'] ? end_token : -1;
    for (int token = 0; token < tokenizer->size; token++) {
        if (best >= 0 && !(logits[token] > logits[best]))
            continue;
        token_text text = bpe_text(tokenizer, token);
        if (text.length == 0 || !may_start[(uint8_t)text.bytes[0]])
            continue;
        if (!memchr(text.bytes, '\n', text.length) && allows(self, text))
            best = token;
    }
    return best;
}

void json_rules_add(json_rules *self, token_text token) {
    self->hurries = false;
    allows(self, token);
    reading *spare = self->readings;
    self->readings = self->next_readings;
    self->next_readings = spare;
    self->count = self->next_count;
    self->length = self->end;
}

int json_rules_open_part(const json_rules *self) {
    const reading *way = &self->readings[0];
    for (int i = way->depth - 1; i > 0; i--)
        if (way->frames[i].shape->kind == SHAPE_STRING || way->frames[i].shape->kind == SHAPE_LIST)
            return way->frames[i].start;
    return 0;
}

bool json_rules_is_open(const json_rules *self, int start) {
    const reading *way = &self->readings[0];
    for (int i = 1; i < way->depth; i++)
        if (way->frames[i].start == start)
            return true;
    return false;
}

bool json_rules_repeats_item(const json_rules *self) {
    const frame *own = &self->readings[0].frames[self->readings[0].depth - 1];
    if (own->shape->kind != SHAPE_STRING)
        return false;
    return is_taken(self, own, self->text + own->start, self->length - own->start);
}
