#include "analyzer/cli/own_files.h"

#include "analyzer/base/memory.h"
#include "analyzer/read/decompress.h"

#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <zlib.h>

#define ATTRIBUTE "user.cprof.report"

enum { HEAD_SIZE = 1 << 16, MARK_SIZE = 40 };

// An extended regular expression for a file's head, in which "?" stands for any unprintable byte.
// Rows stay when a format changes, as the reports of earlier releases are cprof's too.
static const struct signature {
    const char *pattern;
    bool is_compressed;
    const char *shared_format; // if other tools' files match too, the format's name
} signatures[] = {
    {.pattern = "^Command   [^\n]*\n(Run |Runs|Span|Time) {6}.*\nCalls     "},
    {.pattern = "^Old {7}[^\n]*\nNew {7}.*\nCalls     "},
    {.pattern = "^<!doctype html>\n.*\n<title>[^\n]* - cprof</title>\n<style>\n"},
    {.pattern = "^<\\?xml [^\n]*\n<svg [^\n]* data-label-padding=[^\n]* data-shortest-label="},
    {.pattern = "^\\{\n  \"version\": [0-9]+,\n  \"complete\": .*\n  \"total_ns\": "},
    {.pattern = "^\\{\n  \"version\": [0-9]+,\n  \"metric\": .*\n  \"old\": \\{\n    \"path\": "},
    {.pattern = "^name,symbol,module,file,line,calls,self_ns,total_ns,"},
    {.pattern = "^name,signature,module,file,line,presence,cause,"},
    {.pattern = "^# callgrind format\nversion: 1\ncreator: cprof "},
    {.pattern = "^\\{\n  \"\\$schema\": [^\n]*\n  \"exporter\": \"cprof "},
    {.pattern = "^digraph calls \\{\n  node \\[shape=box, style=\"rounded,filled\", [^\n]*\n"
                "  edge \\[color=gray45, "},
    {.pattern = "^\\{\"displayTimeUnit\":\"ns\",\n\"traceEvents\":\\[\n"},
    {.pattern = "^2\\?2.{0,200}calls2\\?count\n", .is_compressed = true}, // pprof
    {.pattern = "^[^\n]+ [0-9]+\n", .shared_format = "folded"},
    {.pattern = "^TN:\nSF:", .shared_format = "lcov"},
};

struct head {
    char text[HEAD_SIZE + 1];
    bool is_compressed;
    char mark[MARK_SIZE]; // an attribute stays on a file that is written over, so it says whose
};

// NULL if the file cannot be read. The caller frees it.
static struct head *read_head(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (descriptor < 0)
        return NULL;

    struct head *head = memory_allocate(1, sizeof *head);
    struct decompressor *source = decompressor_create(descriptor);
    size_t size = decompressor_read(source, head->text, HEAD_SIZE);

    head->is_compressed = decompressor_is_unpacking(source);
    snprintf(head->mark, sizeof head->mark, "%lld %08lx",
             fstat(descriptor, &status) == 0 ? (long long)status.st_size : 0,
             crc32_z(0, (const Bytef *)head->text, size));
    for (char *byte = head->text; byte < head->text + size; byte++) {
        if (*byte != '\n' && (*byte < ' ' || *byte > '~'))
            *byte = '?';
    }
    decompressor_destroy(source);
    close(descriptor);
    return head;
}

static bool matches(const struct signature *signature, const struct head *head)
{
    regex_t expression;

    if (signature->is_compressed != head->is_compressed ||
        regcomp(&expression, signature->pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;

    bool is_match = regexec(&expression, head->text, 0, NULL, 0) == 0;

    regfree(&expression);
    return is_match;
}

// Of the signatures that other tools share, only that of `format` counts. It may be NULL.
static bool has_signature(const struct head *head, const char *format)
{
    for (size_t index = 0; index < COUNT_OF(signatures); index++) {
        const char *shared = signatures[index].shared_format;

        if ((!shared || (format && strcmp(shared, format) == 0)) &&
            matches(&signatures[index], head))
            return true;
    }
    return false;
}

bool file_is_own_report(const char *path, const char *format)
{
    char mark[MARK_SIZE] = "";
    bool has_attributes = getxattr(path, ATTRIBUTE, mark, sizeof mark - 1) >= 0 || errno != ENOTSUP;
    struct head *head = read_head(path);
    bool is_own = head && (strcmp(mark, head->mark) == 0 ||
                           has_signature(head, has_attributes ? NULL : format));

    free(head);
    return is_own;
}

void file_mark_as_own(const char *path)
{
    struct head *head = read_head(path);

    if (head && !has_signature(head, NULL))
        setxattr(path, ATTRIBUTE, head->mark, strlen(head->mark), 0);
    free(head);
}
