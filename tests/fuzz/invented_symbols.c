// A symbolizer that makes its answers up from the addresses, so that a fuzzed trace reaches the
// code for names and inlining, and no path in it is ever opened.
#include "analyzer/base/memory.h"
#include "analyzer/symbols/calls.h"
#include "analyzer/symbols/code.h"
#include "analyzer/symbols/inlined.h"
#include "analyzer/symbols/wrappers.h"

#include <stdlib.h>

struct binary {
    struct binary_status status;
};

struct symbolizer {
    struct binary found, missing;
};

static const struct symbol symbols[] = {
    {1, "main", "main", "main", {"/src/app.c", 3}, false},
    {2, "_Z1fIiEvv", "f<int>", "f<int>()", {"/src/app.h", 9}, false},
    {3, "_Z1fIiEvv", "f<int>", "f<int>()", {NULL, 0}, true},
    {4, "atoi", "atoi", "atoi", {NULL, 0}, true},
};

// Each tail of this is a chain of inlined instances.
static const struct inline_frame chain[] = {
    {4, "lex", {"/src/app.c", 0}, 9, NULL},
    {3, NULL, {NULL, 0}, 0, NULL},
    {2, "parse", {"/src/app.c", 20}, 8, NULL},
    {1, "main", {"/src/app.c", 30}, 7, NULL},
};

struct symbolizer *symbolizer_create(const char *const *directories, size_t count)
{
    struct symbolizer *symbolizer = memory_allocate(1, sizeof *symbolizer);

    (void)directories;
    (void)count;
    symbolizer->missing.status.state = BINARY_MISSING;
    symbolizer->found.status.has_symbols = true;
    return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    free(symbolizer);
}

struct binary *symbolizer_open(struct symbolizer *symbolizer,
                               const struct binary_identity *identity)
{
    return identity->path[0] == '/' ? &symbolizer->found : &symbolizer->missing;
}

const struct binary_status *binary_status(const struct binary *binary)
{
    return &binary->status;
}

const struct symbol *binary_function(struct binary *binary, uint64_t address)
{
    return binary->status.state == BINARY_FOUND && address % 8 < COUNT_OF(symbols)
               ? &symbols[address % 8]
               : NULL;
}

const struct symbol *binary_export(struct binary *binary, const char *symbol)
{
    return symbol[0] == '_' ? binary_function(binary, 1) : NULL;
}

size_t binary_frames(struct binary *binary, uint64_t address, const struct inline_frame **frames)
{
    size_t count = binary->status.state == BINARY_FOUND ? address % (COUNT_OF(chain) + 1) : 0;

    *frames = chain + COUNT_OF(chain) - count;
    return count;
}

const char *binary_variable(struct binary *binary, uint64_t address, uint64_t *offset)
{
    *offset = address % 64;
    return binary->status.state == BINARY_FOUND && address % 3 ? "table_lock" : NULL;
}

void binary_visit_calls(struct binary *binary, bool (*is_wanted)(const char *symbol),
                        void (*visit)(void *context, uint64_t return_address), void *context)
{
    if (binary->status.state == BINARY_FOUND && is_wanted("MPI_Barrier"))
        visit(context, 2);
}

bool binary_is_relay(struct binary *binary, uint64_t address)
{
    return binary->status.state == BINARY_FOUND && address % 7 == 0;
}

bool binary_is_system_call_helper(struct binary *binary, uint64_t address)
{
    return binary->status.state == BINARY_FOUND && address % 11 == 0;
}

void binary_visit_unhooked_copies(struct binary *binary,
                                  void (*visit)(void *context, const struct symbol *function),
                                  void *context)
{
    if (binary_function(binary, 1))
        visit(context, binary_function(binary, 1));
}

bool binary_has_code(struct binary *binary)
{
    return binary->status.state == BINARY_FOUND;
}

bool binary_next_routine(struct binary *binary, size_t *position, struct routine *routine)
{
    *routine = (struct routine){.start = 64 * *position, .end = 64 * *position + 64};
    return binary_has_code(binary) && ++*position < 4;
}

bool binary_routine_at(struct binary *binary, uint64_t address, struct routine *routine)
{
    return binary_next_routine(binary, &(size_t){address / 64}, routine);
}

bool binary_decode(struct binary *binary, uint64_t address, struct instruction *instruction)
{
    *instruction = (struct instruction){
        .address = address, .target = address * 7 % 192, .size = 1, .flow = address % 7};
    return binary_has_code(binary);
}

struct destination binary_destination(struct binary *binary, const struct instruction *instruction)
{
    static const char *const names[] = {"__sanitizer_cov_trace_pc", "__fentry__", NULL, "execv"};

    return (struct destination){names[instruction->address % COUNT_OF(names)],
                                binary_has_code(binary) ? instruction->target / 64 * 64 : 0};
}

void binary_visit_lines(struct binary *binary, const struct routine *routine, line_visitor *visit,
                        void *context)
{
    for (uint64_t at = routine->start; binary_has_code(binary) && at < routine->end; at += 5)
        visit(context, &(struct line_start){at, at + 5, {"/src/app.c", at % 40}, at % 3});
}

bool binary_is_optimised(struct binary *binary, uint64_t address)
{
    return binary_has_code(binary) && address > 0;
}

void binary_visit_inlined(struct binary *binary, inlined_visitor *visit, void *context)
{
    if (binary_has_code(binary))
        visit(context, &(struct inlined_copy){4, 9, 8, 8, "lex", {"/src/app.c", 12}});
}

uint64_t binary_origin(struct binary *binary, uint64_t address)
{
    return binary_has_code(binary) ? address : 0;
}

struct symbol binary_name_symbol(struct binary *binary, const char *symbol)
{
    (void)binary;
    return (struct symbol){.symbol = symbol, .name = symbol, .signature = symbol};
}

struct symbol binary_inlined_function(struct binary *binary, const struct inline_frame *frame)
{
    return binary_name_symbol(binary, frame->symbol ?: "[inlined]");
}

bool binary_wrapped_code(struct binary *binary, const struct symbol *function,
                         struct wrapped_code *code)
{
    *code = (struct wrapped_code){"main::{lambda()#1} [std::thread]", {"/src/app.c", 5}};
    return binary_has_code(binary) && function->address == 3;
}

struct entry_hooks binary_entry_hooks(struct binary *binary, uint64_t address)
{
    return (struct entry_hooks){address + 1, binary_has_code(binary) ? address % 3 : 0, true};
}

const struct symbol *binary_hooked_original(struct binary *binary, const struct inline_frame *frame)
{
    return frame->symbol ? binary_function(binary, frame->instance) : NULL;
}

uint64_t binary_code_start(struct binary *binary, uint64_t address)
{
    return binary_has_code(binary) ? address / 16 * 16 : 0;
}

uint64_t binary_plt_entry(struct binary *binary, uint64_t address)
{
    return binary_has_code(binary) && address % 32 == 7 ? address - 4 : 0;
}

const char *binary_import(struct binary *binary, uint64_t address)
{
    return binary_has_code(binary) && address % 8 == 3 ? "atoi" : NULL;
}

const char *binary_called_name(struct binary *binary, uint64_t end)
{
    return binary_has_code(binary) && end % 2 ? "_Z1fIiEvv" : NULL;
}

bool binary_has_export(struct binary *binary, const char *symbol)
{
    return binary_export(binary, symbol) != NULL;
}

void binary_visit_checksums(const struct binary *binary, checksum_visitor *visit, void *context)
{
    (void)binary;
    visit(context, "/src/app.c", "0123456789abcdef0123456789abcdef");
}
