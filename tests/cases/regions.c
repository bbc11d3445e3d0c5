// Regions: nested, out of order, begun and ended in helpers, recursive, and left by a jump.
//
// expect calls request 300
// expect edge serve request 300
// expect edge request parse 300
// expect edge request reply 300
// expect edge reply work 300
// expect edge serve after 300
// expect calls phase 300
// expect edge phase in_phase 300
// expect edge through_helpers after 300
// expect edge first second 300
// expect edge second in_second 300
// expect edge overlap after 300
// expect calls level 3000
// expect edge level descend 2700
// expect edge descend level 3000
// expect edge doomed leap 300
// expect edge jump after 300
// expect edge last work 300
// expect edge ends_with_region last 300
// expect edge main ends_with_region 300
// expect entries request 1
// expect stdout 2700
#include <cprof.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#define CALL static __attribute__((noinline)) void

static volatile int done;
static jmp_buf back;

// clang-format off
CALL parse(void) { done++; }
CALL work(void) { done++; }
CALL after(void) { done++; }
CALL in_phase(void) { done++; }
CALL in_second(void) { done++; }
CALL leap(void) { longjmp(back, 1); }
CALL begin_phase(void) { cprof_region_begin("phase"); done += 0; }
CALL end_phase(void) { cprof_region_end("phase"); }
// clang-format on

CALL serve(void)
{
    char name[16];

    strcpy(name, "request");
    cprof_region_begin(name);
    memset(name, 0, sizeof name);
    parse();
    {
        CPROF_REGION("reply");
        work();
    }
    cprof_region_end("never begun");
    cprof_region_end("request");
    after();
}

CALL through_helpers(void)
{
    begin_phase();
    in_phase();
    end_phase();
    after();
}

CALL overlap(void)
{
    cprof_region_begin("first");
    cprof_region_begin("second");
    cprof_region_end("first");
    in_second();
    cprof_region_end(NULL);
    after();
}

CALL descend(int levels)
{
    CPROF_REGION("level");
    if (levels > 1)
        descend(levels - 1);
}

CALL be_left(void)
{
    cprof_region_begin("doomed");
    leap();
}

CALL jump(void)
{
    if (setjmp(back) == 0)
        be_left();
    cprof_region_end("doomed");
    after();
}

CALL ends_with_region(void)
{
    cprof_region_begin("last");
    work();
    cprof_region_end("last");
}

int main(void)
{
    for (int i = 0; i < 300; i++) {
        serve();
        through_helpers();
        overlap();
        descend(10);
        jump();
        ends_with_region();
    }
    printf("%d\n", done);
}
