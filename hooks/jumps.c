// Tells the runtime of a longjmp before it happens, and of a catch that static/catch.c has seen, so
// that the calls they leave end there.
#include <pthread.h>
#include <setjmp.h>

#include "hooks/export.h"
#include "hooks/next.h"
#include "runtime/code/code.h"
#include "runtime/entry/nonlocal_exits.h"
#include "runtime/os/arch.h"
#include "runtime/os/cpu_timer.h"

typedef void jumper(struct __jmp_buf_tag *buffer, int value);

// All of these are this one function in a static libc, and pthread_exit brings it in.
extern jumper __libc_siglongjmp __attribute__((weak));
__attribute__((used)) static void (*const bring_it_in)(void *) = pthread_exit;

enum { PLAIN, BSD, SIGNAL, FORTIFIED, KINDS };

static struct next nexts[KINDS] = {[PLAIN] = {.name = "longjmp"},
                                   [BSD] = {.name = "_longjmp"},
                                   [SIGNAL] = {.name = "siglongjmp"},
                                   [FORTIFIED] = {.name = "__longjmp_chk"}};

// glibc scrambles the addresses in a jmp_buf with a secret of the process's.
static uintptr_t secret;
static bool knows_secret;

// A buffer that is filled here holds a stack pointer that is known. Its address is the proof.
__attribute__((constructor)) static void prepare(void)
{
    jmp_buf buffer;

    find_next_early(nexts, KINDS);
    if (_setjmp(buffer) != 0)
        return;
    secret = arch_jump_registers((const uintptr_t *)buffer, 0).sp ^ arch_stack_pointer();
    knows_secret = code_is_runtime(arch_jump_registers((const uintptr_t *)buffer, secret).pc);
}

static _Noreturn void jump(struct next *next, struct __jmp_buf_tag *buffer, int value)
{
    jumper *real = find_next(next);

    cpu_timer_unmask();
    if (knows_secret) {
        struct registers target = arch_jump_registers((const uintptr_t *)buffer, secret);

        nonlocal_exit_at_setjmp(&(struct caller){target.pc, target.sp, target.fp});
    }
    (real != NULL ? real : __libc_siglongjmp)(buffer, value);
    __builtin_trap();
}

WEAK_WRAPPER void longjmp(jmp_buf buffer, int value)
{
    jump(&nexts[PLAIN], buffer, value);
}

WEAK_WRAPPER void _longjmp(jmp_buf buffer, int value)
{
    jump(&nexts[BSD], buffer, value);
}

WEAK_WRAPPER void siglongjmp(sigjmp_buf buffer, int value)
{
    jump(&nexts[SIGNAL], buffer, value);
}

WEAK_WRAPPER jumper __longjmp_chk;

void __longjmp_chk(struct __jmp_buf_tag *buffer, int value)
{
    jump(&nexts[FORTIFIED], buffer, value);
}

void cprof_hook_catch(const struct caller *catcher)
{
    nonlocal_exit_at_catch(catcher);
}
