// Turns the bodies of a pack's sections into a profile's rows. Each cell is checked by itself here;
// how rows fit together is for verify.h.
#ifndef CPROF_PACK_DECODE_H
#define CPROF_PACK_DECODE_H

#include "analyzer/base/error.h"
#include "analyzer/pack/layout.h"

struct decoder {
    struct profile *profile;
    const char *path;
    struct error *error;
    uint64_t budget; // what is left of the cost allowed
    ARRAY(const char *) strings;
    bool has_table[COUNT_OF(schemas)], has_values;
    size_t value_rows;
    ARRAY(const char *) unknown_metrics;
};

// These fail with the decoder's error set.
bool decoder_spend(struct decoder *decoder, uint64_t count, uint64_t cost_of_each);
bool decode_strings(struct decoder *decoder, const char *body, size_t size);
bool decode_table(struct decoder *decoder, const char *body, size_t size, bool is_essential);

// Always false. Each takes the words that end its sentence.
bool fail_damaged(struct decoder *decoder, const char *format, ...) PRINTF_LIKE(2, 3);
bool fail_newer(struct decoder *decoder, const char *what);

#endif
