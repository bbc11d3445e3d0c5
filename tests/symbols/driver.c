// Prints what the symbolizer knows of one binary, as a line of JSON for each answer.
//
//     driver PATH BUILD_ID SIZE MODIFIED_NS [DIRECTORY...]
//
// The first line is the status. Then each line of input is a query: 0xADDRESS, an exported name,
// "variable 0xADDRESS", "calls NAME" or "instructions".
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/symbols/code.h"

static void print_string(const char *key, const char *string)
{
    printf("\"%s\":%s", key, string ? "\"" : "null");
    for (const unsigned char *at = (const unsigned char *)string; at && *at; at++)
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            printf("\\u%04x", *at);
        else
            putchar_unlocked(*at);
    printf("%s,", string ? "\"" : "");
}

static void print_source(struct source_line source)
{
    print_string("file", source.file);
    printf("\"line\":%" PRIu32, source.line);
}

static void print_status(const struct binary_status *status)
{
    static const char *const states[] = {"found", "missing", "rebuilt", "unreadable"};
    printf("{");
    print_string("state", states[status->state]);
    print_string("detail", status->detail);
    printf("\"symbols\":%d,\"lines\":%d,\"unverified\":%d}\n", status->has_symbols,
           status->has_lines, status->unverified);
}

static void print_function(const struct symbol *function)
{
    if (!function) {
        printf("null");
        return;
    }
    printf("{\"pointer\":\"%p\",\"address\":%" PRIu64 ",\"imported\":%d,", (const void *)function,
           function->address, function->imported);
    print_string("symbol", function->symbol);
    print_string("name", function->name);
    print_string("signature", function->signature);
    print_source(function->source);
    printf("}");
}

static void answer(struct binary *binary, const char *query)
{
    const struct inline_frame *frames = NULL;
    size_t count = 0;
    printf("{\"function\":");
    if (strncmp(query, "0x", 2) == 0) {
        uint64_t address = strtoull(query, NULL, 16);
        print_function(binary_function(binary, address));
        count = binary_frames(binary, address, &frames);
    } else {
        print_function(binary_export(binary, query));
    }
    printf(",\"frames\":[");
    for (size_t i = 0; i < count; i++) {
        printf("%s{\"instance\":%" PRIu64 ",", i ? "," : "", frames[i].instance);
        print_string("symbol", frames[i].symbol);
        print_source(frames[i].source);
        printf("}");
    }
    printf("]}\n");
}

static void print_variable(struct binary *binary, uint64_t address)
{
    uint64_t offset = 0;
    printf("{");
    print_string("name", binary_variable(binary, address, &offset));
    printf("\"offset\":%" PRIu64 "}\n", offset);
}

static const char *wanted;

static bool is_wanted(const char *symbol)
{
    return strcmp(symbol, wanted) == 0;
}

static void print_call(void *count, uint64_t return_address)
{
    printf("%s%" PRIu64, (*(int *)count)++ ? "," : "", return_address);
}

static void print_calls(struct binary *binary, const char *symbol)
{
    wanted = symbol;
    printf("[");
    binary_visit_calls(binary, is_wanted, print_call, &(int){0});
    printf("]\n");
}

// A flow of -1 is an instruction that was not understood.
static void print_instructions(struct binary *binary)
{
    struct routine routine;
    int count = 0;
    printf("[");
    for (size_t position = 0; binary_next_routine(binary, &position, &routine);) {
        struct instruction each = {0};
        bool known = true;
        for (uint64_t at = routine.start; known && at < routine.end; at += each.size) {
            known = binary_decode(binary, at, &each);
            printf("%s[%" PRIu64 ",%d,%" PRIu64 "]", count++ ? "," : "", at,
                   known ? (int)each.flow : -1, each.target);
        }
    }
    printf("]\n");
}

int main(int count, char **arguments)
{
    if (count < 5)
        return 2;
    uint8_t build_id[64];
    struct binary_identity identity = {
        .path = arguments[1],
        .build_id = build_id,
        .file_size = strtoull(arguments[3], NULL, 10),
        .file_modified_ns = strtoull(arguments[4], NULL, 10),
    };
    for (const char *digits = arguments[2];
         digits[0] && digits[1] && identity.build_id_size < sizeof build_id; digits += 2)
        build_id[identity.build_id_size++] =
            (uint8_t)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);

    struct symbolizer *symbolizer =
        symbolizer_create((const char *const *)arguments + 5, (size_t)count - 5);
    struct binary *binary = symbolizer_open(symbolizer, &identity);
    if (symbolizer_open(symbolizer, &identity) != binary)
        return 1;
    print_status(binary_status(binary));
    for (char query[1024]; fgets(query, sizeof query, stdin);) {
        query[strcspn(query, "\n")] = '\0';
        if (strncmp(query, "variable ", 9) == 0)
            print_variable(binary, strtoull(query + 9, NULL, 16));
        else if (strncmp(query, "calls ", 6) == 0)
            print_calls(binary, query + 6);
        else if (strcmp(query, "instructions") == 0)
            print_instructions(binary);
        else
            answer(binary, query);
    }
    symbolizer_destroy(symbolizer);
    return 0;
}
