// A mangled name is a compressed graph, so a short one can stand for endless text or endless work.
// libiberty's callback interface uses no heap and no lock, which makes it safe to jump out of:
// that is how both are cut short. Rust's takes one block, for an identifier that is not ASCII: that
// is lost at worst, as the allocator takes no lock in a process of one thread.
#include "analyzer/elf/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#include "analyzer/base/names.h"

enum {
    // libiberty's own limit, 1,024 bytes, is too low for real templates. Its stack grows with the
    // length, and with the product that fits_the_stack computes: each is held to about 2 MiB.
    MANGLED_LIMIT = 8192,
    SCOPE_PRODUCT_LIMIT = 32768,
    TEXT_LIMIT = 65536,
    TIME_LIMIT_MICROSECONDS = 100000,
    CXX_OPTIONS = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
};

static sigjmp_buf give_up;
static char text[TEXT_LIMIT + 1];
static size_t text_length;

static void append_text(const char *piece, size_t length, void *unused)
{
    (void)unused;
    if (length > TEXT_LIMIT - text_length)
        siglongjmp(give_up, 1);
    memcpy(text + text_length, piece, length);
    text_length += length;
    text[text_length] = '\0';
}

static void on_time_limit(int signal_number)
{
    (void)signal_number;
    siglongjmp(give_up, 1);
}

typedef int demangler(const char *mangled, int options, demangle_callbackref append, void *context);

// Leaves the demangled form of `mangled`, and then `suffix`, in `text`.
static bool run_demangler(demangler *read, const char *mangled, const char *suffix, int options)
{
    static const struct itimerval limit = {.it_value.tv_usec = TIME_LIMIT_MICROSECONDS}, off;
    struct sigaction action = {.sa_handler = on_time_limit, .sa_flags = SA_NODEFER}, previous;
    volatile bool succeeded = false;

    text_length = 0;
    sigaction(SIGVTALRM, &action, &previous);
    if (sigsetjmp(give_up, 0) == 0) {
        setitimer(ITIMER_VIRTUAL, &limit, NULL);
        if (read(mangled, options, append_text, NULL)) {
            append_text(suffix, strlen(suffix), NULL);
            succeeded = true;
        }
    }
    setitimer(ITIMER_VIRTUAL, &off, NULL);
    sigaction(SIGVTALRM, &previous, NULL);
    return succeeded;
}

// libiberty reserves stack for each pair of a template and a reference to a template parameter.
static bool fits_the_stack(const char *mangled)
{
    size_t templates = 0, references = 0;
    for (const char *at = mangled; *at; at++) {
        templates += *at == 'I';
        references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
    }
    return templates * references <= SCOPE_PRODUCT_LIMIT;
}

// libiberty omits only the outermost function's parameters. This removes ABI tags, and the
// parameters of enclosing functions: `f(int)::Local::g` becomes `f::Local::g`.
static void shorten(char *name, bool ends_in_parameters)
{
    char *out = name;
    for (const char *in = name; *in;) {
        const char *tag_end = starts_with(in, "[abi:") ? strchr(in, ']') : NULL;
        if (tag_end) {
            in = tag_end + 1;
            continue;
        }
        if (starts_with(in, "::"))
            out = (char *)start_of_parameters(name, out);
        *out++ = *in++;
    }
    *(ends_in_parameters ? (char *)start_of_parameters(name, out) : out) = '\0';
}

static struct readable_name demangle_cxx(struct arena *arena, const char *symbol)
{
    struct readable_name result = {symbol, symbol};

    // What follows a dot names a piece that the compiler outlined, such as `._omp_fn.0`.
    char mangled[MANGLED_LIMIT + 1];
    size_t length = strcspn(symbol, ".");
    if (length > MANGLED_LIMIT)
        return result;
    memcpy(mangled, symbol, length);
    mangled[length] = '\0';
    if (!fits_the_stack(mangled) ||
        !run_demangler(cplus_demangle_v3_callback, mangled, symbol + length, CXX_OPTIONS))
        return result;

    // In a thunk or a transaction clone, the function is not the outermost part of the name.
    shorten(text, starts_with(symbol, "_ZT") || starts_with(symbol, "_ZGT"));
    result.name = result.signature = arena_copy_string(arena, text);
    if (run_demangler(cplus_demangle_v3_callback, mangled, symbol + length,
                      CXX_OPTIONS | DMGL_PARAMS))
        result.signature = arena_copy_string(arena, text);
    return result;
}

// Rust's first mangling looks like C++, but ends in a hash: `17h`, 16 digits and `E`. Returns its
// length without the suffixes that LLVM adds, or 0.
static size_t legacy_rust_length(const char *symbol)
{
    enum { DIGITS = 16 };
    for (const char *at = starts_with(symbol, "_ZN") ? symbol : ""; (at = strstr(at, "17h"));
         at++) {
        const char *end = at + strlen("17h");
        if (strspn(end, "0123456789abcdef") == DIGITS && end[DIGITS] == 'E' &&
            (end[DIGITS + 1] == '\0' || end[DIGITS + 1] == '.'))
            return (size_t)(end + DIGITS + 1 - symbol);
    }
    return 0;
}

// Without the hash, or the crates' ids. NULL if it is not Rust's.
static const char *demangle_rust(struct arena *arena, const char *symbol)
{
    size_t length = starts_with(symbol, "_R") ? strcspn(symbol, ".") : legacy_rust_length(symbol);
    if (length == 0 || length > MANGLED_LIMIT)
        return NULL;
    char mangled[MANGLED_LIMIT + 1];
    memcpy(mangled, symbol, length);
    mangled[length] = '\0';
    return run_demangler(rust_demangle_callback, mangled, "", 0) && text_length > 0
               ? arena_copy_string(arena, text)
               : NULL;
}

// gfortran writes `__module_MOD_procedure`, with both names in lower case.
static const char *demangle_fortran(struct arena *arena, const char *symbol)
{
    if (!starts_with(symbol, "__") || symbol[2] < 'a' || symbol[2] > 'z')
        return symbol;
    const char *module = symbol + 2;
    const char *separator = strstr(module, "_MOD_");
    if (!separator || separator[5] == '\0')
        return symbol;
    return arena_format(arena, "%.*s::%s", (int)(separator - module), module, separator + 5);
}

struct readable_name demangle(struct arena *arena, const char *symbol)
{
    const char *name = demangle_rust(arena, symbol);
    if (!name && starts_with(symbol, "_Z"))
        return demangle_cxx(arena, symbol);
    name = name ?: demangle_fortran(arena, symbol);
    return (struct readable_name){name, name};
}
