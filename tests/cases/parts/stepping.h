// With the x86 trap flag, SIGTRAP arrives after every instruction. Elsewhere a fast timer stands
// in.
#include <signal.h>
#include <sys/time.h>

#ifdef __x86_64__
#define STEP_SIGNAL SIGTRAP
// It steps over the red zone.
#define CHANGE_FLAGS(how)                                                                          \
    __asm__ volatile("lea -128(%%rsp), %%rsp; pushfq;" how                                         \
                     ", (%%rsp); popfq; lea 128(%%rsp), %%rsp" ::                                  \
                         : "memory", "cc")
#define START_STEPPING() CHANGE_FLAGS("orq $0x100")
#define STOP_STEPPING() CHANGE_FLAGS("andq $~0x100")
#define STOP_STEPPING_ON_RETURN(context)                                                           \
    (((ucontext_t *)(context))->uc_mcontext.gregs[REG_EFL] &= ~0x100)
#else
#define STEP_SIGNAL SIGALRM
#define START_STEPPING() setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 1}}, 0)
#define STOP_STEPPING() setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, 0)
#define STOP_STEPPING_ON_RETURN(context) ((void)(context), STOP_STEPPING())
#endif
