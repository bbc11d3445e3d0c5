// An interpreter: duktape runs a script of calls, strings, sorting, JSON and exceptions.
// The argument is the number of rounds.
#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>

static const char script[] =
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
    "function round() {"
    "  var sum = fib(17), items = [], index = {};"
    "  for (var i = 0; i < 600; i++)"
    "    items.push({key: 'k' + (i * 7919 % 1009), size: i % 13, tags: [i, i + 1]});"
    "  items.sort(function (a, b) { return a.key < b.key ? -1 : a.key > b.key ? 1 : 0; });"
    "  items.forEach(function (item) { index[item.key.toUpperCase()] = item; });"
    "  var text = JSON.stringify(index);"
    "  sum += Object.keys(JSON.parse(text)).length + text.replace(/[0-9]+/g, '#').length;"
    "  for (i = 0; i < 50; i++) { try { null.field; } catch (error) { sum++; } }"
    "  return sum;"
    "}"
    "var total = 0; while (rounds-- > 0) total += round(); total";

int main(int argc, char **argv)
{
    duk_context *context = duk_create_heap_default();

    duk_push_int(context, argc > 1 ? atoi(argv[1]) : 1);
    duk_put_global_string(context, "rounds");
    int failed = duk_peval_string(context, script);

    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
