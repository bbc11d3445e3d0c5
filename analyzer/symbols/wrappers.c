// A library's wrapper erases a type. It is an instance of a template for one of the user's classes,
// and calls that class's operator(); yet its own caller knows nothing of the class, since the
// wrapper is virtual, or has neither `this` nor a parameter that names it. An algorithm, such as
// std::sort or a map's find, always gets its function object in one of those two ways.
#include "analyzer/symbols/wrappers.h"

#include "analyzer/base/names.h"
#include "analyzer/base/system_paths.h"
#include "analyzer/dwarf/regions.h"
#include "analyzer/elf/demangle.h"
#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/code.h"
#include "analyzer/symbols/inlined.h"

enum { MOST_CLASSES = 16, MOST_CALLEES = 64, DEEPEST_ARGUMENT = 32 };

struct class
{
    const char *name; // as the demangler spells it
    const char *key;
};

struct classes {
    struct class items[MOST_CLASSES];
    size_t count;
    bool omits_policies;
};

struct search {
    struct binary *binary;
    struct arena arena;
    struct classes classes; // that may be the wrapped one, in the order of the wrapper's name
    size_t found;           // the first of them whose operator() is called; or MOST_CLASSES
    struct source_line source;
    uint64_t callees[MOST_CALLEES]; // the wrapper, and the functions that it leads to
    size_t callee_count;
};

// What the demangler's and DWARF's spellings of a class agree on: its scopes' names, without
// arguments, parameters, qualifiers, or a lambda's number.
static const char *key_of(struct arena *arena, const char *name)
{
    struct writer bare = {0}, key = {0};
    write_without_template_arguments(&bare, name);
    for (const char *at = writer_text(&bare), *end; at;
         at = (end = end_of_scope(at)) ? end + 2 : NULL) {
        size_t size = 0;
        while (is_word_character(at[size]) || at[size] & 0x80)
            size++;
        if (starts_with(at, "{lambda") || starts_with(at, "$_"))
            write_string(&key, "{lambda}");
        write_bytes(&key, at, size);
        write_character(&key, ' ');
    }
    const char *text = arena_copy_string(arena, writer_text(&key));
    writer_finish(&bare);
    writer_finish(&key);
    return text;
}

static bool may_be_users_class(const char *name)
{
    static const char *const starts[] = {"std::",  "__",      "void ", "bool ",   "char ",
                                         "short ", "int ",    "long ", "signed ", "unsigned ",
                                         "float ", "double ", "true ", "false "};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        size_t size = strcspn(starts[i], " ");
        if (strncmp(name, starts[i], size) == 0 &&
            (starts[i][size] == '\0' || !is_word_character(name[size])))
            return false;
    }
    return *name != '\0' && !isdigit((unsigned char)*name);
}

static size_t find_class(const struct classes *classes, const char *key)
{
    size_t index = 0;
    while (index < classes->count && strcmp(classes->items[index].key, key) != 0)
        index++;
    return index < classes->count ? index : MOST_CLASSES;
}

// Leaves out qualifiers, and the parameters of a function type: std::bind's is `Functor (int)`.
static const char *end_of_class(const char *start, const char *end)
{
    const char *parameters = start_of_parameters(start, end);
    if (ends_with(start, parameters, " "))
        end = parameters;
    while (end > start && strchr(" &*", end[-1]))
        end--;
    return end - (ends_with(start, end, " const") ? strlen(" const") : 0);
}

static void add_argument_classes(struct search *search, struct classes *classes, const char *name,
                                 int depth);

// Adds the classes in a list of arguments or parameters, at any depth.
static void add_classes(struct search *search, struct classes *classes, struct span list, int depth)
{
    for (const char *at = list.start, *end; at < list.end && (at == list.start || *at == ',');
         at = end) {
        at += 1 + (at[1] == ' ');
        end = end_of_argument(at, list.end);

        const char *name = arena_copy(&search->arena, at, end_of_class(at, end) - at);
        if (may_be_users_class(name) && classes->count < MOST_CLASSES) {
            const char *key = key_of(&search->arena, name);
            if (find_class(classes, key) == MOST_CLASSES)
                classes->items[classes->count++] = (struct class){name, key};
        }
        add_argument_classes(search, classes, name, depth + 1);
    }
}

// A container's hash or comparator, or a pointer's deleter, may run as the wrapper passes on an
// argument or a result.
static bool takes_policy(const char *name, const char *arguments)
{
    static const char *const endings[] = {"map", "set", "priority_queue", "unique_ptr"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (ends_with(name, arguments, endings[i]))
            return true;
    }
    return false;
}

static void add_argument_classes(struct search *search, struct classes *classes, const char *name,
                                 int depth)
{
    for (struct span list = next_template_arguments(name, name);
         depth < DEEPEST_ARGUMENT && *list.start; list = next_template_arguments(name, list.end)) {
        if (!classes->omits_policies || !takes_policy(name, list.start))
            add_classes(search, classes, list, depth);
    }
}

static void choose_erased_classes(struct search *search, const struct symbol *function)
{
    struct classes all = {.omits_policies = true}, passed = {0};
    const char *end = strchr(function->signature, '\0');
    add_argument_classes(search, &all, function->name, 0);
    if (all.count > 0)
        add_classes(search, &passed,
                    (struct span){start_of_parameters(function->signature, end), end}, 0);
    for (size_t i = 0; i < all.count; i++) {
        if (find_class(&passed, all.items[i].key) == MOST_CLASSES)
            search->classes.items[search->classes.count++] = all.items[i];
    }
}

// Called for a machine function, with its address, and for each function that is inlined into it.
static void consider(void *context, const struct declaration *function, uint64_t address)
{
    struct search *search = context;
    (void)address;
    if (!function || !function->name || !starts_with(function->name, "operator()"))
        return;
    struct source_line source = declaration_source(debug_info_of(search->binary), function);
    if (!source.file || is_system_header(source.file))
        return;
    const char *name = declared_name(search->binary, function), *own = last_scope(name);
    if (own == name)
        return;
    size_t index = find_class(
        &search->classes,
        key_of(&search->arena, arena_copy(&search->arena, name, own - strlen("::") - name)));
    if (index < search->found) {
        search->found = index;
        search->source = source;
    }
}

// Only a function that has one of the classes in its name can lead to its operator(). A name that
// the demangler cannot read, as with some of clang 19's, may have one.
static void add_callee(struct search *search, uint64_t address)
{
    const struct table_entry *entry = symbol_table_at(&search->binary->table, address);
    if (!entry || entry->imported || !starts_with(entry->name, "_Z") ||
        search->callee_count == MOST_CALLEES)
        return;
    for (size_t i = 0; i < search->callee_count; i++) {
        if (search->callees[i] == entry->address)
            return;
    }
    const char *name = demangle(&search->arena, entry->name).name;
    for (size_t i = 0; i < search->classes.count; i++) {
        if (starts_with(name, "_Z") || strstr(name, search->classes.items[i].name)) {
            search->callees[search->callee_count++] = entry->address;
            return;
        }
    }
}

static void search_function(struct search *search, uint64_t address)
{
    struct binary *binary = search->binary;
    consider(search, debug_info_function(debug_info_of(binary), address), address);
    debug_info_visit_inlined_at(debug_info_of(binary), address, consider, search);

    struct routine routine;
    struct instruction each;
    if (!binary_routine_at(binary, address, &routine))
        return;
    for (uint64_t at = routine.start;
         search->found > 0 && at < routine.end && binary_decode(binary, at, &each);
         at += each.size) {
        if (!each.slot &&
            (!each.target || (each.target >= routine.start && each.target < routine.end)))
            continue;
        // A shared library calls its own templates through the PLT.
        struct destination callee = binary_destination(binary, &each);
        const struct table_entry *entry =
            callee.address || !callee.symbol
                ? NULL
                : symbol_table_named(&binary->table, callee.symbol, strlen(callee.symbol), NULL);
        if (callee.address || entry)
            add_callee(search, callee.address ?: entry->address);
    }
}

// What the user wrote, for the standard library's own classes; else the library's namespace.
static const char *kind_of_wrapper(struct arena *arena, const char *name)
{
    static const struct {
        const char *part, *kind;
    } kinds[] = {
        {"::_Task_state<", "std::packaged_task"},
        {"::__packaged_task_func<", "std::packaged_task"},
        {"::_Task_setter<", "std::async"},
        {"_assoc_state<", "std::async"},
        {"std::once_flag::", "std::call_once"},
        {"::__call_once_proxy<", "std::call_once"},
        {"std::_Function_handler<", "std::function"},
        {"::__function::", "std::function"},
        {"std::thread::_State_impl<", "std::thread"},
        {"::__thread_proxy<", "std::thread"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strstr(name, kinds[i].part))
            return kinds[i].kind;
    }
    return arena_copy(arena, name, strcspn(name, ":<"));
}

// With only line tables (-g1), no function seems to have `this`, and none is in a class.
static bool may_erase_type(struct debug_info *info, const struct declaration *function)
{
    return (function->is_virtual || !function->has_this) && declaration_container(info, function) &&
           is_system_header(declaration_source(info, function).file);
}

static bool find_callable(struct binary *binary, const struct symbol *function,
                          const struct declaration *declaration, struct wrapped_code *code)
{
    // A destructor may call a deleter. Folded functions may wrap different code.
    if (!declaration || !may_erase_type(debug_info_of(binary), declaration) ||
        *last_scope(function->name) == '~' || strstr(function->name, FOLDED_SEPARATOR))
        return false;

    struct search search = {binary, .found = MOST_CLASSES, .callees = {function->address},
                            .callee_count = 1};
    choose_erased_classes(&search, function);
    for (size_t i = 0; search.classes.count > 0 && search.found > 0 && i < search.callee_count; i++)
        search_function(&search, search.callees[i]);
    if (search.found < MOST_CLASSES)
        *code = (struct wrapped_code){arena_format(binary->arena, "%s [%s]",
                                                   search.classes.items[search.found].name,
                                                   kind_of_wrapper(&search.arena, function->name)),
                                      search.source};
    arena_free(&search.arena);
    return search.found < MOST_CLASSES;
}

bool binary_wrapped_code(struct binary *binary, const struct symbol *function,
                         struct wrapped_code *code)
{
    bool is_region = region_suffix(function->symbol);
    if (!is_region && !(starts_with(function->symbol, "_Z") && strchr(function->name, '<')))
        return false;
    const struct declaration *declaration =
        debug_info_function(debug_info_of(binary), function->address);
    if (!is_region)
        return find_callable(binary, function, declaration, code);
    *code =
        (struct wrapped_code){region_name(binary, function->name, declaration), function->source};
    return code->name;
}
