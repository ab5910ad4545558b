/* `refuse CALLS PROGRAM [ARG...]` runs a program on a system that forbids perf_event_open, and with "all" also
 * process_vm_readv. With "kernel" it drops its capabilities instead, so that perf does not see into the kernel.
 * With "namespaces" it forbids unshare alone, as a container does. */

#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char** arguments)
{
    const int kUnsupported = 77;
    if (count < 3)
        return 2;
    const unsigned refused = strcmp(arguments[1], "namespaces") == 0 ? SYS_unshare : SYS_perf_event_open;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, refused, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_process_vm_readv, strcmp(arguments[1], "all") == 0 ? 2 : 0, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (strcmp(arguments[1], "kernel") == 0) {
        /* A user without them can drop nothing, and need not. */
        prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN, 0, 0, 0);
        prctl(PR_CAPBSET_DROP, CAP_PERFMON, 0, 0, 0);
    } else if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
               prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
        return kUnsupported;
    }
    execv(arguments[2], arguments + 2);
    return 127;
}
