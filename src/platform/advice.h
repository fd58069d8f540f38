/* What a user of this system must install to get something that is missing. */
#ifndef ADVICE_H
#define ADVICE_H

typedef struct {
    char text[120];
} advice;

/* Words such as "Debian package libheif1". The thing is a library, with its version as the detail;
 * or "tessdata", with a language; or "heif-plugin", with a codec; or "ffmpeg". */
advice install_advice(const char *thing, const char *detail);

#endif
