#include "cli/common/flags.h"

#include "base/strings.h"
#include "platform/names.h"

#include <getopt.h>
#include <string.h>

enum { FIRST_LONG_ONLY = 256 };

static bool store(const flag *flag, char *value) {
    if (flag->on) {
        *flag->on = true;
    } else if (flag->text || flag->path) {
        if (!*value && !flag->may_be_empty)
            return complain(NULL, "--%s needs a value", flag->name);
        if (flag->path)
            use_slashes(value);
        *(flag->path ? flag->path : flag->text) = value;
    } else if (flag->list) {
        SCOPED char *earlier = *flag->list;
        *flag->list = earlier ? format("%s,%s", earlier, value) : format("%s", value);
    } else {
        char *end;
        long long number = strtoll(value, &end, 10);
        if (end == value || *end || number < flag->low || number > flag->high)
            return complain(NULL, "--%s needs a whole number from %d to %d, not \"%s\"", flag->name,
                            flag->low, flag->high, value);
        *flag->number = (int)number;
    }
    return true;
}

static bool store_all(int argc, char **argv, const flag *flags, int flag_count) {
    SCOPED struct option *options = must(calloc(flag_count + 1, sizeof *options));
    SCOPED char *letters = must(calloc(flag_count + 1, 2));
    char *end = put_text(letters, ":");
    for (int i = 0; i < flag_count; i++) {
        int code = flags[i].letter ? flags[i].letter : FIRST_LONG_ONLY + i;
        options[i] = (struct option){flags[i].name, !flags[i].on, NULL, code};
        if (flags[i].letter)
            end = put_text(end, (char[]){flags[i].letter, flags[i].on ? '\0' : ':', '\0'});
    }
    for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (code == ':')
            return complain(NULL, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_LONG_ONLY && !strchr(letters, optopt))
            return complain(NULL, "-%c is not an option; see %s --help", optopt, program_name);
        if (code == '?')
            return complain(NULL, "%s is not an option; see %s --help", argv[optind - 1],
                            program_name);
        for (int i = 0; i < flag_count; i++)
            if (options[i].val == code && !store(&flags[i], optarg))
                return false;
    }
    return true;
}

int read_flags(int argc, char **argv, const flag *flags, int flag_count, const char *usage,
               int *first_operand) {
    bool help = false, version = false;
    SCOPED flag *all = must(calloc(flag_count + 2, sizeof *all));
    memcpy(all, flags, flag_count * sizeof *all);
    all[flag_count] = (flag){"help", 'h', .on = &help};
    all[flag_count + 1] = (flag){"version", .on = &version};
    if (!store_all(argc, argv, all, flag_count + 2))
        return EXIT_BAD_USAGE;
    *first_operand = optind;
    if (help)
        fputs(usage, stdout);
    else if (version)
        printf("%s " CAPTION_VERSION "\n", program_name);
    return help || version ? EXIT_SUCCESS : KEEP_GOING;
}
