#include "runtime/os/clock.h"

#include <link.h>
#include <sys/auxv.h>

#include "runtime/os/system.h"
#include "runtime/os/text.h"

enum { FEMTOSECONDS_PER_NS = 1000000, FIRST_WINDOW_NS = 30000 };

struct instant {
    uint64_t ticks, ns;
};

typedef int clock_reader(clockid_t, struct timespec *);

enum trace_clock clock_kind = TRACE_CLOCK_MONOTONIC;
static clock_reader *vdso_clock;
static struct instant origin;
static bool is_counter_steady;
static uint64_t ticks_per_ms = 1000000;

// libc's clock_gettime may have been replaced, even by an instrumented function.
static clock_reader *find_vdso_clock(void)
{
    const char *image = (const char *)getauxval(AT_SYSINFO_EHDR);

    if (image == NULL)
        return NULL;
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)image;
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(image + header->e_shoff);

    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_DYNSYM)
            continue;
        const ElfW(Sym) *symbols = (const ElfW(Sym) *)(image + table->sh_offset);
        const char *names = image + sections[table->sh_link].sh_offset;

        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
            if (string_equals(names + symbols[i].st_name, ARCH_VDSO_CLOCK))
                return (clock_reader *)(image + table->sh_offset - table->sh_addr +
                                        symbols[i].st_value);
        }
    }
    return NULL;
}

uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec time = {0};

    // For a CPU clock the vDSO would make the system call, whatever a seccomp filter says.
    if (vdso_clock != NULL && clock >= 0 && clock != CLOCK_THREAD_CPUTIME_ID &&
        clock != CLOCK_PROCESS_CPUTIME_ID)
        vdso_clock(clock, &time);
    else
        SYSTEM(clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

uint64_t clock_thread_cpu_ns(int tid)
{
    return clock_read_ns(system_thread_clock(tid));
}

// The kernel gives up a counter that differs between processors or drifts.
static bool counter_is_trusted(void)
{
    const char *wanted = ARCH_CLOCK_SOURCE;
    char source[32];

    if (wanted == NULL)
        return true;
    system_read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                     sizeof source);
    const char *rest = string_after(source, wanted);

    return rest != NULL && *rest == '\n' && arch_counter_is_invariant();
}

// Both clocks at once: of a few tries, the one that was least disturbed.
static struct instant read_both(void)
{
    struct instant best = {0};
    uint64_t narrowest = UINT64_MAX;

    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t before = arch_counter();
        uint64_t ns = clock_read_ns(CLOCK_MONOTONIC_RAW);
        uint64_t width = arch_counter() - before;

        if (width < narrowest) {
            narrowest = width;
            best = (struct instant){before + width / 2, ns};
        }
    }
    return best;
}

void clock_choose(enum clock_wish wish)
{
    vdso_clock = find_vdso_clock();
    if (wish == CLOCK_WISH_MONOTONIC || (wish == CLOCK_WISH_AUTO && !counter_is_trusted()))
        return;
    clock_kind = (enum trace_clock)ARCH_CLOCK;
    origin = read_both();
    for (int i = 0; i < FIRST_WINDOW_NS && read_both().ns - origin.ns < FIRST_WINDOW_NS; i++)
        continue;
    ticks_per_ms = UINT64_C(1000000) * FEMTOSECONDS_PER_NS / clock_femtoseconds_per_tick();
}

void steady_clocks_prepare(enum clock_wish wish)
{
    is_counter_steady =
        wish == CLOCK_WISH_COUNTER || (wish == CLOCK_WISH_AUTO && counter_is_trusted());
}

uint64_t steady_clock_set(struct steady_clock *clock)
{
    enum {
        WIDEST_READING = 1000,
        SPAN_NS = 100000,
        SHORTEST_BASE_NS = 1 << 21,
        LONGEST_BASE_NS = 1 << 30
    };

    if (!is_counter_steady)
        return clock_read_ns(CLOCK_MONOTONIC);
    uint64_t before = arch_counter(), ns = clock_read_ns(CLOCK_MONOTONIC);
    uint64_t width = arch_counter() - before, base = ns - clock->origin_ns;

    clock->span = 0;
    if (width > WIDEST_READING) // it was interrupted
        return ns;
    clock->counter = before + width / 2;
    clock->ns = ns;
    if (base >= LONGEST_BASE_NS) {
        clock->origin_counter = clock->counter;
        clock->origin_ns = ns;
    } else if (base >= SHORTEST_BASE_NS && clock->counter > clock->origin_counter) {
        clock->rate = (base << 32) / (clock->counter - clock->origin_counter);
    }
    clock->span = clock->rate != 0 ? ((uint64_t)SPAN_NS << 32) / clock->rate : 0;
    return ns;
}

// In integers: floating point would change the program's exception flags.
uint64_t clock_femtoseconds_per_tick(void)
{
    if (clock_kind == TRACE_CLOCK_MONOTONIC)
        return FEMTOSECONDS_PER_NS;
    struct instant now = read_both();
    uint64_t ns = now.ns - origin.ns, ticks = now.ticks - origin.ticks;

    for (; ns > UINT64_MAX / FEMTOSECONDS_PER_NS; ns /= 2)
        ticks /= 2;
    uint64_t rate = ticks != 0 ? ns * FEMTOSECONDS_PER_NS / ticks : 0;

    return rate != 0 ? rate : FEMTOSECONDS_PER_NS;
}

uint64_t clock_ns_in(uint64_t ticks)
{
    uint64_t rate = clock_femtoseconds_per_tick();

    return ticks / FEMTOSECONDS_PER_NS * rate +
           ticks % FEMTOSECONDS_PER_NS * rate / FEMTOSECONDS_PER_NS;
}

uint64_t clock_ticks_in_ns(uint64_t ns)
{
    uint64_t rate = clock_femtoseconds_per_tick();

    return ns / rate * FEMTOSECONDS_PER_NS + ns % rate * FEMTOSECONDS_PER_NS / rate;
}

uint64_t clock_ticks_at(uint64_t ns)
{
    if (clock_kind == TRACE_CLOCK_MONOTONIC)
        return ns;
    uint64_t now = clock_now(), ago = clock_ticks_in_ns(clock_read_ns(CLOCK_MONOTONIC) - ns);

    return ago < now ? now - ago : 1;
}

uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    for (; whole > UINT32_MAX; whole /= 2)
        part /= 2;
    return amount / whole * part + amount % whole * part / whole;
}

uint64_t clock_ticks_in(uint64_t microseconds)
{
    return ticks_per_ms * microseconds / 1000;
}
