#include "import/sha256.h"

#include "base/optional.h"
#include "platform/files.h"

#include <errno.h>
#include <openssl/evp.h>
#include <string.h>

#define CRYPTO_FUNCTIONS(F)                                                                        \
    F(EVP_MD_CTX_new)                                                                              \
    F(EVP_MD_CTX_free)                                                                             \
    F(EVP_sha256)                                                                                  \
    F(EVP_DigestInit)                                                                              \
    F(EVP_DigestUpdate)                                                                            \
    F(EVP_DigestFinal)

static struct { CRYPTO_FUNCTIONS(OPTIONAL_POINTER) } crypto;

static optional_library library = {.name = "crypto",
                                   .version = "3",
                                   .purpose = "checking published weights",
                                   .names = (const char *[]){CRYPTO_FUNCTIONS(OPTIONAL_NAME) NULL},
                                   .pointers = &crypto};

bool sha256_load(caption_error *error) {
    return optional_load(&library, error);
}

bool sha256_of(FILE *stream, char digits[SHA256_DIGITS + 1], caption_error *error) {
    if (!sha256_load(error))
        return false;
    EVP_MD_CTX *hash = crypto.EVP_MD_CTX_new();
    if (!hash || !crypto.EVP_DigestInit(hash, crypto.EVP_sha256())) {
        crypto.EVP_MD_CTX_free(hash);
        return OUT_OF_MEMORY(error);
    }
    uint8_t block[1 << 15], digest[EVP_MAX_MD_SIZE];
    rewind(stream);
    for (size_t size; (size = fread(block, 1, sizeof block, stream)) > 0;)
        crypto.EVP_DigestUpdate(hash, block, size);
    int cause = errno;
    crypto.EVP_DigestFinal(hash, digest, NULL);
    crypto.EVP_MD_CTX_free(hash);
    for (size_t i = 0; i < SHA256_DIGITS / 2; i++)
        snprintf(digits + 2 * i, 3, "%02x", digest[i]);
    if (ferror(stream))
        return BAD_INPUT(error, "the weights cannot be read: %s", failure_text(cause));
    return true;
}
