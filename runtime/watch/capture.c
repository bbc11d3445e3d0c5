#include "runtime/watch/capture.h"

#include "runtime/os/safe_reads.h"

enum {
    WORD = sizeof(uint64_t),
    LARGEST_OBJECT = 3 * WORD,
    HEAD_BITS = 8 * sizeof(struct trace_value),
    WORDS_FOR_NUMBER = 3,
    SP = 4,
    KEPT_BY_CALLEES = 1 << 3 | 1 << SP | 1 << 5 | 0xf << 12,
};

typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));

struct capture {
    const uintptr_t *registers;
    bool sees_all;   // or only the registers that a callee keeps
    bool is_own_key; // the value is a number of up to 8 bytes
    uint64_t *next;  // where the next value goes
};

HOT_INLINE uint64_t read_vector(unsigned number)
{
    uint64_t word = 0;

#if defined(__x86_64__)
#define VECTOR(number)                                                                             \
    case number:                                                                                   \
        __asm__ volatile("movq %%xmm" #number ", %0" : "=r"(word));                                \
        break;

    switch (number) {
        VECTOR(0)
        VECTOR(1) VECTOR(2) VECTOR(3) VECTOR(4) VECTOR(5) VECTOR(6) VECTOR(7) default : break;
    }
#else
    (void)number;
#endif
    return word;
}

HOT_INLINE bool read_place(const struct capture *capture, const struct trace_place *place,
                           uint64_t *word)
{
    if (place->kind == TRACE_PLACE_REGISTER || place->kind == TRACE_PLACE_STACK) {
        if (!capture->sees_all && !(KEPT_BY_CALLEES >> place->number & 1))
            return false;
        *word = capture->registers[place->number] + place->offset;
        if (place->kind == TRACE_PLACE_STACK)
            *word = *(const unaligned_word *)*word;
        return true;
    }
    *word =
        place->kind == TRACE_PLACE_VECTOR ? read_vector(place->number) : (uint64_t)place->offset;
    return place->kind == TRACE_PLACE_CONSTANT ||
           (place->kind == TRACE_PLACE_VECTOR && capture->sees_all);
}

HOT_INLINE uint64_t low_bytes(uint64_t word, size_t size)
{
    return size < WORD ? word & ((UINT64_C(1) << 8 * size) - 1) : word;
}

// Values are put together in registers, as a load of a word that was stored in pieces is slow. The
// functions whose names start with `put_` return the value's key.

HOT_INLINE uint64_t head_of(enum trace_value_form form, size_t size)
{
    return form | size << 8;
}

HOT_INLINE uint64_t put_unknown(struct capture *capture)
{
    *capture->next++ = head_of(TRACE_VALUE_UNKNOWN, 0);
    return KEY_OF_UNKNOWN;
}

HOT_INLINE uint64_t put_word(struct capture *capture, enum trace_value_form form, uint64_t word,
                             size_t size)
{
    word = low_bytes(word, size);
    capture->next[0] = head_of(form, size) | word << HEAD_BITS;
    capture->next[1] = word >> (64 - HEAD_BITS);
    capture->next += trace_value_room(size) / WORD;
    capture->is_own_key = form == TRACE_VALUE_WHOLE && size != 0;
    return capture->is_own_key ? word : trace_hash_word(KEY_OF_UNKNOWN + form, word);
}

// Copies `size` bytes, or up to a NUL among them. `from` must have whole words. It leaves the head
// 0, and the hash of the bytes in `*key`.
HOT_INLINE size_t copy_bytes(struct capture *capture, const void *from, size_t size,
                             bool ends_at_nul, uint64_t *key)
{
    uint64_t *to = capture->next, carried = 0, hash = 0;
    size_t done = 0, part = WORD;

    for (; done < size && part == WORD; done += part) {
        uint64_t word = *(const unaligned_word *)((const char *)from + done);
        uint64_t nuls =
            ends_at_nul ? (word - UINT64_MAX / 0xff) & ~word & UINT64_MAX / 0xff * 0x80 : 0;

        part = nuls != 0 ? (size_t)__builtin_ctzll(nuls) / 8 : WORD;
        part = part < size - done ? part : size - done;
        word = low_bytes(word, part);
        hash = trace_hash_word(hash, word);
        *to++ = carried | word << HEAD_BITS;
        carried = word >> (64 - HEAD_BITS);
    }
    if (to < capture->next + trace_value_room(done) / WORD)
        *to = carried;
    *key = hash;
    return done;
}

HOT_INLINE uint64_t end_bytes(struct capture *capture, enum trace_value_form form, size_t size,
                              uint64_t hash)
{
    *capture->next |= head_of(form, size);
    capture->next += trace_value_room(size) / WORD;
    return hash + head_of(form, size);
}

HOT_INLINE uint64_t put_wide_number(struct capture *capture, const uint64_t words[2], size_t size)
{
    uint64_t hash;

    copy_bytes(capture, words, size, false, &hash);
    return end_bytes(capture, TRACE_VALUE_WHOLE, size, hash);
}

struct text_at {
    uintptr_t address;
    size_t length; // SIZE_MAX for a C string
    size_t most;   // to keep
};

// `readable` bytes are at `from`, and a word more may be read there.
HOT_INLINE uint64_t put_readable_text(struct capture *capture, struct text_at text,
                                      const uint8_t *from, size_t readable)
{
    size_t most = text.length < text.most ? text.length : text.most;
    bool is_c_string = text.length == SIZE_MAX;
    uint64_t hash;
    size_t size = copy_bytes(capture, from, most < readable ? most : readable, is_c_string, &hash);
    bool is_whole = is_c_string ? size < readable && from[size] == '\0' : size == text.length;

    return end_bytes(capture, is_whole ? TRACE_VALUE_WHOLE : TRACE_VALUE_CUT, size, hash);
}

// Returns as safe_reads_copy does.
static long ask_kernel(void *bytes, uintptr_t address, size_t size)
{
    return address != 0 ? safe_reads_copy(bytes, address, size, (int)hot.live->tid) : 0;
}

HOT_INLINE uint64_t put_unreadable(struct capture *capture, uintptr_t address, long count)
{
    return count < 0 ? put_unknown(capture)
                     : put_word(capture, TRACE_VALUE_BAD_ADDRESS, address, WORD);
}

// Whether a C string ends a word or more before the end of its room.
static bool ends_in_time(const uint8_t *text, size_t room)
{
    for (size_t index = 0; index + WORD <= room; index++) {
        if (text[index] == '\0')
            return true;
    }
    return false;
}

HOT_INLINE uint64_t put_text(struct capture *capture, struct text_at text)
{
    size_t wanted = text.length <= text.most ? text.length : text.most + 1;
    size_t room = safe_reads_room(text.address, capture->registers[SP]);
    uint8_t copy[TRACE_LONGEST_TEXT + 2 * WORD];
    const uint8_t *from = (const uint8_t *)text.address;
    long count = (long)wanted;

    if (wanted == 0)
        return put_word(capture, TRACE_VALUE_WHOLE, 0, 0);
    if (UNLIKELY(room < wanted + WORD) && !(text.length == SIZE_MAX && ends_in_time(from, room))) {
        from = copy;
        if ((count = ask_kernel(copy, text.address, wanted)) <= 0)
            return put_unreadable(capture, text.address, count);
    }
    return put_readable_text(capture, text, from, count);
}

// libc++ keeps a short string in the object, after a byte that holds twice its length.
HOT_INLINE struct text_at text_in(const struct trace_parameter *parameter, uintptr_t object,
                                  const uint64_t *words, size_t most)
{
    switch (parameter->type) {
    case TRACE_TYPE_C_STRING:
        return (struct text_at){words[0], SIZE_MAX, most};
    case TRACE_TYPE_ADDRESS_AND_SIZE:
        return (struct text_at){words[0], words[1] & INT64_MAX, most};
    case TRACE_TYPE_SIZE_AND_ADDRESS:
        return (struct text_at){words[1], words[0] & INT64_MAX, most};
    default:
        return words[0] & 1 ? (struct text_at){words[2], words[1] & INT64_MAX, most}
                            : (struct text_at){object + 1, (uint8_t)words[0] / 2, most};
    }
}

// `first` is the word in its first place.
HOT_INLINE uint64_t put_value(struct capture *capture, const struct trace_parameter *parameter,
                              const struct trace_place *second, uint64_t first, size_t most)
{
    size_t size = parameter->type == TRACE_TYPE_LIBCXX_STRING ? LARGEST_OBJECT
                  : parameter->type == TRACE_TYPE_C_STRING    ? WORD
                  : parameter->type > TRACE_TYPE_C_STRING     ? 2 * WORD
                                                              : parameter->size;
    uint64_t words[3] = {first};

    if (parameter->type == TRACE_TYPE_OTHER || parameter->type > TRACE_TYPE_LIBCXX_STRING)
        return put_unknown(capture);
    if (!(parameter->flags & TRACE_PARAMETER_INDIRECT)) {
        if (size == LARGEST_OBJECT || (size > WORD && !read_place(capture, second, &words[1])))
            return put_unknown(capture);
    } else if (safe_reads_room(first, capture->registers[SP]) >= (size + WORD - 1) / WORD * WORD) {
        for (size_t index = 0; index * WORD < size; index++)
            words[index] = ((const unaligned_word *)first)[index];
    } else {
        long count = ask_kernel(words, first, size);

        if (count != (long)size)
            return put_unreadable(capture, first, count);
    }
    if (parameter->type == TRACE_TYPE_BOOL) // a hook may come before the other bits are cleared
        words[0] &= 1;
    if (parameter->type < TRACE_TYPE_C_STRING)
        return size > WORD ? put_wide_number(capture, words, size)
                           : put_word(capture, TRACE_VALUE_WHOLE, words[0], size);
    return put_text(capture, text_in(parameter, first, words, most));
}

static const struct trace_place *result_places(const struct watch *watch, const struct call *hook,
                                               const struct trace_parameter *result)
{
    const struct trace_exit *exits = trace_exits(watch->signature);

    if (hook->is_fentry)
        return result->places;
    for (unsigned index = 0; index < watch->signature->exit_count; index++) {
        if (exits[index].site == hook->hook_site - watch->module->load_bias)
            return exits[index].places;
    }
    return NULL;
}

// NULL if they are not known. An inlined copy has hooks of its own, at which the signature does not
// hold; and a jump to the exit hook may return to any place.
HOT_INLINE const struct trace_place *places_of(const struct watched_call *call,
                                               const struct watch *watch, unsigned index,
                                               const struct call *hook)
{
    const struct trace_parameter *parameter = &trace_parameters(watch->signature)[index];

    if (call->hook_site != watch->entry_site)
        return NULL;
    if (index < watch->argument_count)
        return parameter->places;
    return hook->hook_site != hook->call_site ? result_places(watch, hook, parameter) : NULL;
}

uint64_t *capture_value(struct watched_call *call, const struct watch *watch, unsigned index,
                        const struct call *hook, const uintptr_t *registers, uint64_t *next)
{
    const struct trace_place *places =
        registers != NULL ? places_of(call, watch, index, hook) : NULL;
    struct capture capture = {registers, hook->is_fentry, false, next};
    // A string must leave room for the later arguments, if those are numbers.
    const uint64_t *end = index == watch->argument_count
                              ? call->result + TRACE_RESULT_ROOM / WORD
                              : call->arguments + TRACE_ARGUMENTS_ROOM / WORD -
                                    (size_t)(watch->argument_count - index - 1) * WORDS_FOR_NUMBER;
    size_t most = (end - next) * WORD - sizeof(struct trace_value);
    uint64_t word;

    call->keys[index] =
        places != NULL && read_place(&capture, &places[0], &word)
            ? put_value(&capture, &trace_parameters(watch->signature)[index], &places[1], word,
                        most < TRACE_LONGEST_TEXT ? most : TRACE_LONGEST_TEXT)
            : put_unknown(&capture);
    call->hashed = (call->hashed & ~(1u << index)) | (uint32_t)!capture.is_own_key << index;
    return capture.next;
}
