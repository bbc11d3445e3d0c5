// With the x86 trap flag, SIGTRAP arrives after every instruction. Elsewhere a fast timer stands
// in.
#include <signal.h>
#include <sys/time.h>

#ifdef __x86_64__
#define STEP_SIGNAL SIGTRAP
// These are functions, so that unwind tables can say where the flags are pushed.
#define CHANGE_FLAGS(name, how)                                                                    \
    __asm__(".pushsection .text; " #name ": .cfi_startproc; pushfq; .cfi_adjust_cfa_offset 8;" how \
            ", (%rsp); popfq; .cfi_adjust_cfa_offset -8; ret; .cfi_endproc; .popsection");         \
    void name(void) __asm__(#name)
CHANGE_FLAGS(set_trap_flag, "orq $0x100");
CHANGE_FLAGS(clear_trap_flag, "andq $~0x100");
#define START_STEPPING() set_trap_flag()
#define STOP_STEPPING() clear_trap_flag()
#define STOP_STEPPING_ON_RETURN(context)                                                           \
    (((ucontext_t *)(context))->uc_mcontext.gregs[REG_EFL] &= ~0x100)
#else
#define STEP_SIGNAL SIGALRM
#define START_STEPPING() setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 1}}, 0)
#define STOP_STEPPING() setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, 0)
#define STOP_STEPPING_ON_RETURN(context) ((void)(context), STOP_STEPPING())
#endif
