/* Shares the inputs among threads, and hands their records to the outputs in order. */
#ifndef RUN_H
#define RUN_H

#include "cli/arguments.h"

/* Returns the exit status. After SIGINT, SIGTERM or SIGHUP it tidies up and dies of that signal. */
int run(const arguments *arguments, const caption_model *model, const caption_options *options);

#endif
