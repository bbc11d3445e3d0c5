// Regions and generated code, with PART_MS of CPU time on each call path that its test lists.
#include <cprof.h>
#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "burn.h"

enum { PART_MS = 60, OFTEN = 100000 };

extern "C" {

static jmp_buf back;
static ucontext_t own, other;
static char stack[1 << 18], bytecode[2][16];

// clang-format off
APART void work(void) { burn(PART_MS); }
APART void after(void) { burn(PART_MS); }
APART void begin_phase(void) { cprof_region_begin("phase"); }
APART void begin_deeper(void) { begin_phase(); }
APART void end_phase(void) { cprof_region_end("phase"); }
APART void leap(void) { longjmp(back, 1); }
APART void be_left(void) { cprof_region_begin("doomed"); leap(); }
APART void be_thrown(void) { cprof_region_begin("doomed"); throw 1; }
// clang-format on

APART void before_any(void)
{
    burn(PART_MS);
}

APART void serve(void)
{
    {
        CPROF_REGION("request");
        burn(PART_MS);
        CPROF_REGION("reply");
        work();
    }
    after();
}

// The jump leaves only what was called after the helpers had returned.
APART void through_helpers(void)
{
    begin_deeper();
    if (setjmp(back) == 0)
        leap();
    work();
    end_phase();
}

APART void overlap(void)
{
    cprof_region_begin("first");
    cprof_region_begin("second");
    cprof_region_end("first");
    work();
    cprof_region_end(NULL);
}

APART void descend(int levels)
{
    CPROF_REGION("level");
    levels > 1 ? descend(levels - 1) : work();
}

APART void jump(void)
{
    if (setjmp(back) == 0)
        be_left();
    try {
        be_thrown();
    } catch (int) {
    }
    after();
}

APART void in_fiber(void)
{
    CPROF_REGION("task");
    swapcontext(&other, &own);
    work();
}

APART void switching(void)
{
    getcontext(&other);
    other.uc_stack.ss_sp = stack;
    other.uc_stack.ss_size = sizeof stack;
    other.uc_link = &own;
    makecontext(&other, in_fiber, 0);
    swapcontext(&own, &other);
    CPROF_REGION("waiting");
    after();
    swapcontext(&own, &other);
}

APART void interpret(void)
{
    cprof_code_add(bytecode[0], sizeof bytecode[0], "script");
    cprof_code_add(bytecode[1], sizeof bytecode[1], "helper");
    cprof_code_enter(bytecode[0]);
    cprof_code_enter(bytecode[1]);
    burn(PART_MS);
    cprof_code_leave(bytecode[0]);
    after();
}

APART __attribute__((no_instrument_function)) void spin(void)
{
    for (int i = 0; i < 200000; i++)
        __asm__ volatile("");
}

// A copy of a function has no unwind tables.
APART void run_machine_code(void)
{
    enum { SIZE = 64 };
    char *code = (char *)mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(code, (const void *)spin, SIZE);
    __builtin___clear_cache(code, code + SIZE);
    cprof_code_add(code, SIZE, "compiled");
    cprof_code_enter(code);
    FOR_CPU_MS(PART_MS)
    {
        ((void (*)(void))code)();
    }
    cprof_code_leave(code);
}

APART void often(void)
{
    for (int i = 0; i < OFTEN; i++) {
        CPROF_REGION("brief");
        cprof_mark("tick");
        cprof_counter("round", i);
    }
    cprof_pause_thread();
    CPROF_REGION("brief");
    cprof_resume_thread();
}
}

int main()
{
    cprof_thread_name("player");
    before_any();
    serve();
    through_helpers();
    overlap();
    descend(100);
    jump();
    switching();
    interpret();
    run_machine_code();
    often();
}
