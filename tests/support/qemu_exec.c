// Lets an arm64 program under qemu-user start another, on a kernel that does not know how to run one.
// tests/other-systems.sh preloads it into the first process, and it passes itself on.
// SYSTEM is the folder of the arm64 packages.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
#define LIBRARY "/usr/lib/qemu-exec.so"

typedef char Path[sizeof SYSTEM + PATH_MAX];

static int execAny(const char* path, char* const* arguments, char* const* variables);

// qemu looks in the system first for a file that is opened, but not for one that is run or only tested for.
static const char* locate(const char* path, Path buffer)
{
    snprintf(buffer, sizeof(Path), "%s%s", SYSTEM, path);
    if (path[0] == '/' && faccessat(AT_FDCWD, buffer, F_OK, 0) == 0)
        return buffer;
    return path;
}

int access(const char* name, int type)
{
    Path buffer;
    return faccessat(AT_FDCWD, locate(name, buffer), type, 0);
}

static size_t countOf(char* const* words)
{
    size_t count = 0;
    while (words && words[count])
        ++count;
    return count;
}

static int execEmulated(const char* path, char* const* arguments, char* const* variables)
{
    const size_t argumentCount = countOf(arguments);
    const size_t variableCount = countOf(variables);
    const char* words[argumentCount + (2 * variableCount) + 10];
    const char* qemuVariables[variableCount + 1];
    const char** word = words;
    const char** qemuVariable = qemuVariables;
    char preload[2 * PATH_MAX] = PRELOAD LIBRARY;

    *word++ = "/usr/bin/qemu-aarch64";
    *word++ = "-L";
    *word++ = SYSTEM;
    *word++ = "-0";
    *word++ = arguments[0];
    for (size_t i = 0; i < variableCount; ++i) {
        // The loader's variables are for the program. qemu's own loader must not act on them.
        if (strncmp(variables[i], PRELOAD, strlen(PRELOAD)) == 0) {
            snprintf(preload, sizeof preload, "%s:%s", variables[i], LIBRARY);
        } else if (strncmp(variables[i], "LD_", 3) == 0) {
            *word++ = "-E";
            *word++ = variables[i];
        } else {
            *qemuVariable++ = variables[i];
        }
    }
    *qemuVariable = NULL;
    *word++ = "-E";
    *word++ = preload;
    *word++ = path;
    memcpy(word, arguments + 1, argumentCount * sizeof *word);
    return (int)syscall(SYS_execve, words[0], words, qemuVariables);
}

// `line` is what follows the script's "#!".
static int execScript(char* line, const char* path, char* const* arguments, char* const* variables)
{
    const size_t argumentCount = countOf(arguments);
    char* words[argumentCount + 3];
    char** word = words;
    char* rest = NULL;

    line[strcspn(line, "\n")] = '\0';
    *word++ = strtok_r(line, " ", &rest);
    if (*rest)
        *word++ = rest;
    *word++ = (char*)path;
    memcpy(word, arguments + 1, argumentCount * sizeof *word);
    return execAny(words[0], words, variables);
}

static int execAny(const char* path, char* const* arguments, char* const* variables)
{
    // To the kernel, this path names qemu.
    char self[PATH_MAX] = "";
    if (strcmp(path, "/proc/self/exe") == 0 && readlink(path, self, sizeof self - 1) > 0)
        path = self;

    Path buffer;
    const char* found = locate(path, buffer);
    if (access(found, X_OK) != 0)
        return -1;

    union {
        Elf64_Ehdr elf;
        char text[256];
    } start = {.text = ""};
    const int file = open(found, O_RDONLY);
    const ssize_t bytes = read(file, start.text, sizeof start.text - 1);
    close(file);

    if (bytes > 2 && strncmp(start.text, "#!", 2) == 0)
        return execScript(start.text + 2, path, arguments, variables);
    if (memcmp(start.elf.e_ident, ELFMAG, SELFMAG) == 0 && start.elf.e_machine == EM_AARCH64)
        return execEmulated(found, arguments, variables);
    return (int)syscall(SYS_execve, found, arguments, variables);
}

// The program sees LD_PRELOAD as its parent set it.
__attribute__((constructor)) static void restorePreload(void)
{
    char* separator = strrchr(getenv("LD_PRELOAD"), ':');
    if (separator)
        *separator = '\0';
    else
        unsetenv("LD_PRELOAD");
}

// posix_spawn, system and all the exec functions end in the C library's execve, by calls that no preloaded library
// can take over. So the first instructions of that function are replaced with a jump.
__attribute__((constructor)) static void redirectExecve(void)
{
    const struct {
        uint32_t load;   // ldr x16, target
        uint32_t branch; // br x16
        uintptr_t target;
    } jump = {0x58000050, 0xd61f0200, (uintptr_t)execAny};

    char* code = dlvsym(RTLD_NEXT, "execve", "GLIBC_2.17");
    char* page = code - ((uintptr_t)code % getpagesize());
    const size_t bytes = code + sizeof jump - page;
    if (mprotect(page, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        abort();
    memcpy(code, &jump, sizeof jump);
    mprotect(page, bytes, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(code, code + sizeof jump);
}
