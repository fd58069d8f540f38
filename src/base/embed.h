#ifndef EMBED_H
#define EMBED_H

/* Builds a file under src/ into the program as `name`, with a NUL after it. */
#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"src/" file "\"\n"                          \
            ".byte 0\n.popsection");                                                               \
    extern const char(name)[] __attribute__((visibility("hidden")))

#endif
