/* Shares the inputs among threads, and hands their records to the outputs in order. */
#ifndef RUN_H
#define RUN_H

#include "cli/caption/batch.h"

/* Returns the exit status. After SIGINT, SIGTERM or SIGHUP it tidies up and returns early. */
int run(batch_setup setup, inputs *inputs);

#endif
