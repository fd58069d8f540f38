#ifndef OPERANDS_H
#define OPERANDS_H

/* The paths among a program's arguments, with "/" between their names. Where the shell has left "*"
 * and "?" to us, each pattern gives way to the paths that match it, if any do. `count` is changed
 * to suit, and the list lasts as long as the program. */
char **path_operands(char **given, int *count);

#endif
