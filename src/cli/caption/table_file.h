/* Where a run's table goes: stdout, a device or a pipe, or a file that is replaced when whole. */
#ifndef TABLE_FILE_H
#define TABLE_FILE_H

#include "cli/caption/arguments.h"
#include "cli/common/files.h"

typedef struct {
    const char *name; /* for messages */
    FILE *stream;
    replacement file; /* its stream is NULL unless a file is replaced */
} table_file;

bool table_file_open(table_file *output, const arguments *arguments);
/* A file takes the place of the earlier one only with `replaces`. Says whether the table is out. */
bool table_file_close(table_file *output, bool replaces);

#endif
