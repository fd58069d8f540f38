/* The rules of Stanford's PTBTokenizer 3.4.1 that captions meet; not those for URLs or emoticons.
 */
#include "score/tokens.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

static const char ABBREVIATIONS[] =
    " mr mrs ms dr prof st mt ft jr sr vs etc inc ltd co corp bros ave blvd rd dept univ "
    "jan feb mar apr jun jul aug sep sept oct nov dec ";
static const char *const CLITICS[] = {"n't", "'s", "'m", "'d", "'re", "'ve", "'ll"};
static const char FUSED[] =
    " cannot gonna wanna gotta lemme gimme "; /* split after three letters */
static const char SENTENCE_STARTS[] =
    " a about after an as at but he her here however if in it last many more now once one other "
    "our "
    "she since so some such that the their then there these they this we what when while yet you ";
static const char BRACKETS[] = "()[]{}";
/* The scorer means to drop these, but looks for them in upper case. */
static const char *const BRACKET_NAMES[] = {"-lrb-", "-rrb-", "-lsb-", "-rsb-", "-lcb-", "-rcb-"};

typedef struct {
    tokens found;
    char *room;
} token_list;

static void emit(token_list *list, const char *text, size_t length) {
    list->found.words[list->found.count++] = memcpy(list->room, text, length);
    list->room += length + 1;
}

/* Lower case, with typographic quotes made plain and dashes and spaces made blanks. */
static void simplify(const char *text, char *plain) {
    int32_t c;
    for (ptrdiff_t length; *text && (length = utf8proc_iterate((const uint8_t *)text, -1, &c)) > 0;
         text += length) {
        utf8proc_category_t category = utf8proc_category(c);
        if (c == 0x2018 || c == 0x2019)
            c = '\'';
        else if (category >= UTF8PROC_CATEGORY_ZS ||
                 (c > 127 && category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO))
            c = ' ';
        plain += utf8proc_encode_char(utf8proc_tolower(c), (uint8_t *)plain);
    }
}

static bool is_letter(char c) {
    return isalpha((unsigned char)c) || (unsigned char)c > 127;
}

static bool is_digit(char c) {
    return isdigit((unsigned char)c);
}

static bool is_wordy(char c) {
    return is_letter(c) || is_digit(c);
}

static bool is_listed(const char *list, const char *word, size_t length) {
    char key[16];
    return length < sizeof key - 2 && snprintf(key, sizeof key, " %.*s ", (int)length, word) > 0 &&
           strstr(list, key);
}

static size_t clitic_length(const char *at) {
    for (int i = 0; i < COUNT_OF(CLITICS); i++) {
        size_t length = strlen(CLITICS[i]);
        if (strncmp(at, CLITICS[i], length) == 0 && !is_letter(at[length]))
            return length;
    }
    return 0;
}

/* As in "3.5-inch", which is one token where "3.5mm" is two. */
static bool starts_compound(const char *start, const char *at) {
    for (; start < at; start++)
        if (!is_wordy(*start) && !strchr(".,", *start))
            return false;
    while (*at && (is_wordy(*at) || strchr(".,", *at)))
        at++;
    return *at == '-' && is_wordy(at[1]);
}

/* "-5", ".5", "10:30" or "1,000"; 0 if there is none. */
static size_t number_length(const char *start) {
    static const char DIGITS[] = "0123456789";
    const char *digits = start + (*start == '-' || *start == '+');
    const char *end = digits + strspn(digits, DIGITS);
    while (*end && strchr(".:,", *end) && is_digit(end[1]))
        end += 1 + strspn(end + 1, DIGITS);
    return end > digits ? end - start : 0;
}

/* "'90s" or "'90"; 0 if there is none. */
static size_t year_length(const char *at) {
    if (*at != '\'' || !is_digit(at[1]) || !is_digit(at[2]))
        return 0;
    if (at[1] >= '2' && at[2] == '0' && at[3] == 's')
        return 4;
    return at[3] == ' ' || at[3] == '\0' ? 3 : 0;
}

/* "<unk>" or "</s>"; 0 if there is none. */
static size_t markup_length(const char *at) {
    if (*at != '<')
        return 0;
    const char *end = at + 1 + (at[1] == '/');
    if (!isalpha((unsigned char)*end))
        return 0;
    while (*end && (isalnum((unsigned char)*end) || strchr("_:.-", *end)))
        end++;
    return *end == '>' ? end + 1 - at : 0;
}

/* Whether the mark at `at`, which follows some of the word from `start`, lies inside that word. */
static bool is_inner_mark(const char *start, const char *at) {
    if (strchr("-/_", *at))
        return is_wordy(at[1]);
    if (strchr(".,", *at) && is_digit(at[-1]) && is_digit(at[1]))
        return starts_compound(start, at);
    if (*at == '.' && is_digit(at[-1]))
        return false;
    if (strchr(".!?", *at))
        return is_letter(at[1]);
    if (*at == '&')
        return at - start <= 2 && is_letter(at[1]) && !is_letter(at[2]); /* at&t, b&w */
    bool between_vowels = strchr("aeiouy", at[-1]) && at[1] && strchr("aeiou", at[1]); /* ma'am */
    return *at == '\'' && is_letter(at[1]) &&
           (between_vowels || (at - start == 1 && strchr("dlo", *start)));
}

static bool is_initials(const char *start, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (i % 2 ? start[i] != '.' : !is_letter(start[i]))
            return false;
    return true;
}

/* The scorer reads all captions as one text, in which the next one nearly always opens so. */
static bool ends_sentence(const char *stop) {
    const char *next = stop + 1 + strspn(stop + 1, " ");
    return !*next || (next > stop + 1 && is_listed(SENTENCE_STARTS, next, strcspn(next, " ")));
}

static bool keeps_its_stop(const char *start, size_t length) {
    if (start[length] != '.' || (length == 1 && ends_sentence(start + 1)))
        return false;
    return is_listed(ABBREVIATIONS, start, length) || is_initials(start, length);
}

static const char *take_word(token_list *list, const char *start) {
    const char *end = start + 1;
    while (*end && !clitic_length(end) && (is_wordy(*end) || is_inner_mark(start, end)))
        end++;
    end = MAX(end, start + number_length(start));
    size_t length = end - start;
    if (is_listed(FUSED, start, length)) {
        emit(list, start, 3);
        start += 3;
    } else if (keeps_its_stop(start, length)) {
        end++;
    }
    emit(list, start, end - start);
    return end;
}

static const char *take_mark(token_list *list, const char *at) {
    if (strncmp(at, "--", 2) == 0 || strncmp(at, "...", 3) == 0)
        return at + strspn(at, (char[]){*at, '\0'});
    const char *bracket = strchr(BRACKETS, *at);
    size_t run = strchr("!?", *at) ? strspn(at, "!?") : 1;
    if (strncmp(at, "'n'", 3) == 0)
        run = 3;
    if (bracket)
        emit(list, BRACKET_NAMES[bracket - BRACKETS], strlen(BRACKET_NAMES[0]));
    else if (run > 1 || !strchr(" '`\".?!,:;-", *at))
        emit(list, at, run);
    return at + run;
}

tokens tokenise(const char *text, arena *arena) {
    size_t size = strlen(text) + 1;
    char *plain = arena_alloc(arena, size, 2);
    token_list list = {{0, arena_alloc(arena, size, sizeof(char *))}, arena_alloc(arena, size, 6)};
    if (arena->failed)
        return list.found;
    simplify(text, plain);
    for (const char *at = plain; *at;) {
        size_t length = clitic_length(at) + year_length(at) + markup_length(at); /* one at most */
        if (length == 0 && !is_digit(*at))
            length = number_length(at);
        if (length > 0) {
            emit(&list, at, length);
            at += length;
        } else if (is_wordy(*at) || (*at == '#' && is_letter(at[1]))) {
            at = take_word(&list, at);
        } else {
            at = take_mark(&list, at);
        }
    }
    return list.found;
}
