#include "cli/flags.h"

#include <cjson/cJSON.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_LONG_ONLY = 256 };

static void *allocate_or_stop(size_t size) {
    return must(malloc(size));
}

/* Or the first files that we open would take their numbers, and get our messages. Each is opened
 * the wrong way round, so that using it still fails. */
static void fill_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

void start_program(const char *name) {
    fill_closed_streams();
    program_name = name;
    setvbuf(stderr, NULL, _IOLBF, 0);
    signal(SIGXFSZ, SIG_IGN);               /* a write past the size limit fails like any other */
    setenv("OPENBLAS_NUM_THREADS", "1", 1); /* or loading it starts threads that only spin */
    cJSON_InitHooks(&(cJSON_Hooks){allocate_or_stop, free});
}

static void store(const flag *flag, const char *value) {
    if (flag->on) {
        *flag->on = true;
    } else if (flag->text) {
        if (!*value && !flag->may_be_empty)
            REFUSE("--%s needs a value", flag->name);
        *flag->text = value;
    } else if (flag->list) {
        SCOPED char *earlier = *flag->list;
        *flag->list = earlier ? format("%s,%s", earlier, value) : format("%s", value);
    } else {
        char *end;
        long number = strtol(value, &end, 10);
        if (end == value || *end || number < flag->low || number > flag->high)
            REFUSE("--%s needs a whole number from %d to %d, not \"%s\"", flag->name, flag->low,
                   flag->high, value);
        *flag->number = (int)number;
    }
}

static void store_all(int count, char **words, const flag *flags, int flag_count) {
    SCOPED struct option *options = must(calloc(flag_count + 1, sizeof *options));
    SCOPED char *letters = must(calloc(flag_count + 1, 2));
    char *end = stpcpy(letters, ":");
    for (int i = 0; i < flag_count; i++) {
        int code = flags[i].letter ? flags[i].letter : FIRST_LONG_ONLY + i;
        options[i] = (struct option){flags[i].name, !flags[i].on, NULL, code};
        if (flags[i].letter)
            end = stpcpy(end, (char[]){flags[i].letter, flags[i].on ? '\0' : ':', '\0'});
    }
    for (int code; (code = getopt_long(count, words, letters, options, NULL)) != -1;) {
        if (code == ':')
            REFUSE("%s needs a value", words[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_LONG_ONLY && !strchr(letters, optopt))
            REFUSE("-%c is not an option; see %s --help", optopt, program_name);
        if (code == '?')
            REFUSE("%s is not an option; see %s --help", words[optind - 1], program_name);
        for (int i = 0; i < flag_count; i++)
            if (options[i].val == code)
                store(&flags[i], optarg);
    }
}

int read_flags(int count, char **words, const flag *flags, int flag_count, const char *usage) {
    bool help = false, version = false;
    SCOPED flag *all = must(calloc(flag_count + 2, sizeof *all));
    memcpy(all, flags, flag_count * sizeof *all);
    all[flag_count] = (flag){"help", 'h', .on = &help};
    all[flag_count + 1] = (flag){"version", .on = &version};
    store_all(count, words, all, flag_count + 2);
    if (help)
        fputs(usage, stdout);
    else if (version)
        printf("%s " CAPTION_VERSION "\n", program_name);
    if (help || version)
        exit(EXIT_SUCCESS);
    return optind;
}
