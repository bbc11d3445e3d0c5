#include "runtime/watch/capture.h"

#include "runtime/os/safe_reads.h"

enum {
    WORD = sizeof(uint64_t),
    LARGEST_OBJECT = 3 * WORD,
    ROOM_FOR_NUMBER = sizeof(struct trace_value) + 2 * WORD,
    SP = 4,
    KEPT_BY_CALLEES = 1 << 3 | 1 << SP | 1 << 5 | 0xf << 12,
};

typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));

struct capture {
    const uintptr_t *registers;
    bool sees_all; // or only the registers that a callee keeps
    bool asked_kernel;
    uint8_t *next; // where the next value goes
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
        VECTOR(0) VECTOR(1) VECTOR(2) VECTOR(3) VECTOR(4) VECTOR(5) VECTOR(6) VECTOR(7)
    default:
        break;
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
    *word = place->kind == TRACE_PLACE_VECTOR ? read_vector(place->number) : (uint64_t)place->offset;
    return place->kind == TRACE_PLACE_CONSTANT ||
           (place->kind == TRACE_PLACE_VECTOR && capture->sees_all);
}

// `size` is from 1.
HOT_INLINE uint64_t low_bytes(uint64_t word, size_t size)
{
    return size < WORD ? word & ((UINT64_C(1) << 8 * size) - 1) : word;
}

HOT_INLINE uint8_t *bytes_of_next(const struct capture *capture)
{
    return capture->next + sizeof(struct trace_value);
}

// Once its bytes are in place. This and the functions up to `put_value` return the value's key.
HOT_INLINE uint64_t end_value(struct capture *capture, enum trace_value_form form, size_t size,
                              uint64_t hash)
{
    capture->next[0] = (uint8_t)form;
    capture->next[1] = (uint8_t)size;
    capture->next = bytes_of_next(capture) + size;
    return form == TRACE_VALUE_UNKNOWN ? KEY_OF_UNKNOWN
                                       : trace_hash_word((form + (size << 2)) * TRACE_HASH_SEED, hash);
}

HOT_INLINE uint64_t put_unknown(struct capture *capture)
{
    return end_value(capture, TRACE_VALUE_UNKNOWN, 0, 0);
}

HOT_INLINE uint64_t put_word(struct capture *capture, enum trace_value_form form, uint64_t word,
                             size_t size)
{
    word = low_bytes(word, size);
    *(unaligned_word *)bytes_of_next(capture) = word;
    return end_value(capture, form, size, word);
}

static uint64_t put_wide_number(struct capture *capture, const uint64_t words[2], size_t size)
{
    unaligned_word *bytes = (unaligned_word *)bytes_of_next(capture);

    bytes[0] = words[0];
    bytes[1] = low_bytes(words[1], size - WORD);
    return end_value(capture, TRACE_VALUE_WHOLE, size,
                     trace_hash_word(trace_hash_word(0, bytes[0]), bytes[1]));
}

HOT_INLINE bool has_zero_byte(uint64_t word, size_t *place)
{
    uint64_t marks = (word - UINT64_MAX / 0xff) & ~word & UINT64_MAX / 0xff * 0x80;

    *place = marks != 0 ? (size_t)__builtin_ctzll(marks) / 8 : WORD;
    return marks != 0;
}

// Copies up to `most` bytes, or up to a NUL. `from` must have whole words.
HOT_INLINE size_t copy_text(uint8_t *to, const uint8_t *from, size_t most, bool ends_at_nul,
                            uint64_t *hash)
{
    size_t size = 0, part = WORD;

    for (*hash = 0; size < most && part == WORD; size += part) {
        uint64_t word = *(const unaligned_word *)(from + size);

        if (ends_at_nul)
            has_zero_byte(word, &part);
        part = part < most - size ? part : most - size;
        word = part != 0 ? low_bytes(word, part) : 0;
        *(unaligned_word *)(to + size) = word;
        *hash = trace_hash_word(*hash, word);
    }
    return size;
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
    size_t size = copy_text(bytes_of_next(capture), from, most < readable ? most : readable,
                            is_c_string, &hash);
    bool is_whole = is_c_string ? size < readable && from[size] == '\0' : size == text.length;

    return end_value(capture, is_whole ? TRACE_VALUE_WHOLE : TRACE_VALUE_CUT, size, hash);
}

// Returns as safe_reads_copy does.
static long ask_kernel(struct capture *capture, void *bytes, uintptr_t address, size_t size)
{
    if (address == 0)
        return 0;
    capture->asked_kernel = true;
    return safe_reads_copy(bytes, address, size, (int)hot.live->tid);
}

static uint64_t put_unreadable(struct capture *capture, uintptr_t address, long count)
{
    return count < 0 ? put_unknown(capture)
                     : put_word(capture, TRACE_VALUE_BAD_ADDRESS, address, WORD);
}

__attribute__((noinline)) static uint64_t put_far_text(struct capture *capture, struct text_at text,
                                                       size_t wanted)
{
    uint8_t copy[TRACE_LONGEST_TEXT + 2 * WORD];
    long count = ask_kernel(capture, copy, text.address, wanted);

    return count > 0 ? put_readable_text(capture, text, copy, count)
                     : put_unreadable(capture, text.address, count);
}

static uint64_t put_text(struct capture *capture, struct text_at text)
{
    size_t wanted = text.length <= text.most ? text.length : text.most + 1;
    size_t room = safe_reads_room(text.address, capture->registers[SP]);

    if (wanted == 0)
        return end_value(capture, TRACE_VALUE_WHOLE, 0, 0);
    if (room >= wanted + WORD)
        return put_readable_text(capture, text, (const uint8_t *)text.address, wanted);
    if (room > WORD && text.length == SIZE_MAX) { // it may well end in time
        uint8_t *start = capture->next;
        uint64_t key = put_readable_text(capture, text, (const uint8_t *)text.address, room - WORD);

        if (*start == TRACE_VALUE_WHOLE)
            return key;
        capture->next = start;
    }
    return put_far_text(capture, text, wanted);
}

// libc++ keeps a short string in the object, after a byte that holds twice its length.
static uint64_t put_libcxx_string(struct capture *capture, const uint64_t words[4], size_t most)
{
    size_t length = (uint8_t)words[0] / 2;

    if (words[0] & 1)
        return put_text(capture, (struct text_at){words[2], words[1] & INT64_MAX, most});
    if (length >= LARGEST_OBJECT - 1)
        return put_unknown(capture);
    return put_readable_text(capture, (struct text_at){0, length, most}, (const uint8_t *)words + 1,
                             length);
}

// For all but a number that is one word in its place. `words` has that place's.
__attribute__((noinline)) static uint64_t put_object(struct capture *capture,
                                                     const struct trace_parameter *parameter,
                                                     const struct trace_place *second,
                                                     uint64_t first, size_t most)
{
    size_t size = parameter->type == TRACE_TYPE_LIBCXX_STRING ? LARGEST_OBJECT
                  : parameter->type == TRACE_TYPE_C_STRING    ? WORD
                  : parameter->type > TRACE_TYPE_C_STRING     ? 2 * WORD
                                                              : parameter->size;
    uint64_t words[4] = {first};

    if (!(parameter->flags & TRACE_PARAMETER_INDIRECT)) {
        if (size == LARGEST_OBJECT || (size > WORD && !read_place(capture, second, &words[1])))
            return put_unknown(capture);
    } else if (safe_reads_room(first, capture->registers[SP]) >= (size + WORD - 1) / WORD * WORD) {
        for (size_t index = 0; index * WORD < size; index++)
            words[index] = ((const unaligned_word *)first)[index];
    } else {
        long count = ask_kernel(capture, words, first, size);

        if (count != (long)size)
            return put_unreadable(capture, first, count);
    }
    switch (parameter->type) {
    case TRACE_TYPE_C_STRING:
        return put_text(capture, (struct text_at){words[0], SIZE_MAX, most});
    case TRACE_TYPE_ADDRESS_AND_SIZE:
        return put_text(capture, (struct text_at){words[0], words[1] & INT64_MAX, most});
    case TRACE_TYPE_SIZE_AND_ADDRESS:
        return put_text(capture, (struct text_at){words[1], words[0] & INT64_MAX, most});
    case TRACE_TYPE_LIBCXX_STRING:
        return put_libcxx_string(capture, words, most);
    default:
        return size > WORD ? put_wide_number(capture, words, size)
                           : put_word(capture, TRACE_VALUE_WHOLE, words[0], size);
    }
}

// `places` is NULL if they are not known. It may take `room` bytes, which is enough for a number.
HOT_INLINE uint64_t put_value(struct capture *capture, const struct trace_parameter *parameter,
                              const struct trace_place *places, size_t room)
{
    size_t most = room - sizeof(struct trace_value);
    uint64_t word;

    if (places == NULL || parameter->type == TRACE_TYPE_OTHER ||
        parameter->type > TRACE_TYPE_LIBCXX_STRING || !read_place(capture, &places[0], &word))
        return put_unknown(capture);
    if (parameter->type < TRACE_TYPE_C_STRING && parameter->size <= WORD &&
        !(parameter->flags & TRACE_PARAMETER_INDIRECT))
        return put_word(capture, TRACE_VALUE_WHOLE, word, parameter->size);
    return put_object(capture, parameter, &places[1], word,
                      most < TRACE_LONGEST_TEXT ? most : TRACE_LONGEST_TEXT);
}

HOT_INLINE uint16_t end_values(const struct capture *capture, const uint8_t *start)
{
    *(unaligned_word *)capture->next = 0;
    return (uint16_t)((capture->next - start + WORD - 1) / WORD * WORD);
}

bool capture_arguments(struct watched_call *call, const struct watch *watch,
                       const struct call *hook, const uintptr_t *registers)
{
    const struct trace_signature *signature = watch->signature;
    struct capture capture = {registers, hook->is_fentry, false, call->arguments};

    call->arguments_size = call->result_size = 0;
    if (signature == NULL)
        return false;
    // An inlined copy has a hook of its own, at which the signature does not hold.
    bool holds =
        registers != NULL && hook->hook_site - watch->module->load_bias == signature->entry_site;
    unsigned count = signature->argument_count;

    for (unsigned index = 0; index < count; index++) {
        const struct trace_parameter *parameter = &trace_parameters(signature)[index];
        size_t room = call->arguments + TRACE_ARGUMENTS_ROOM - capture.next -
                      (size_t)(count - index - 1) * ROOM_FOR_NUMBER;

        call->keys[index] = put_value(&capture, parameter, holds ? parameter->places : NULL, room);
    }
    call->keys[count] = KEY_OF_UNKNOWN;
    call->result[0] = call->result[1] = 0;
    call->arguments_size = end_values(&capture, call->arguments);
    return capture.asked_kernel;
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

bool capture_result(struct watched_call *call, const struct watch *watch, const struct call *hook,
                    const uintptr_t *registers)
{
    const struct trace_signature *signature = watch->signature;
    struct capture capture = {registers, hook->is_fentry, false, call->result};

    if (signature == NULL || !signature->has_result)
        return false;
    const struct trace_parameter *result = &trace_parameters(signature)[signature->argument_count];
    // The exit of an inlined copy, or a jump to the hook, may return to a place in this function.
    bool holds = registers != NULL && hook->hook_site != hook->call_site &&
                 call->hook_site - watch->module->load_bias == signature->entry_site;

    call->keys[signature->argument_count] = put_value(
        &capture, result, holds ? result_places(watch, hook, result) : NULL, TRACE_RESULT_ROOM);
    call->result_size = end_values(&capture, call->result);
    return capture.asked_kernel;
}
