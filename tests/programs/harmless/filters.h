// Short ways to write a seccomp filter and to install it.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ALWAYS(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), ALWAYS(action)
#define ALLOW(call) ON(call, SECCOMP_RET_ALLOW)

#define INSTALL(installer, ...)                                                                    \
    do {                                                                                           \
        struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), __VA_ARGS__};          \
        if (installer(&(struct sock_fprog){sizeof code / sizeof *code, code}) != 0)                \
            exit(9);                                                                               \
    } while (0)

__attribute__((no_instrument_function)) static inline long by_prctl(struct sock_fprog *filter)
{
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter);
}

__attribute__((no_instrument_function)) static inline long
for_all_threads(struct sock_fprog *filter)
{
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, filter);
}
