// Runs gzip or zstd.
#ifndef CPROF_COMMAND_COMPRESSOR_H
#define CPROF_COMMAND_COMPRESSOR_H

#include <stdbool.h>
#include <sys/types.h>

// The compressor that a name's extension implies, or NULL; and the extension of a compressor.
const char *compressor_for(const char *output);
const char *compressor_extension(const char *compressor);

// Starts it writing to `output`. Returns the descriptor to feed it by, or a negative error.
int compressor_start(const char *compressor, int output, pid_t *pid);

// Whether the file is a compressed stream with no named snapshot in it, for struct retirement.
bool compressed_file_is_expendable(const char *path);

#endif
