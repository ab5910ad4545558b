/* Poses as CPython: `fake-python VERSION FAULT`. Its structures have the layout of 3.12, and then one fault. With the
 * fault "no-gil" they are sound, and are those that 3.15 without the GIL publishes. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef uintptr_t Word;

static const char* version;
static Word state[32], cframe[2], frame[9], code[32], file[8], name[8], lines[6];

Word PyCode_Type;
Word _PyRuntime[128];

const char* Py_GetVersion(void)
{
    return version;
}

int Py_IsInitialized(void)
{
    return 1;
}

void* PyGILState_GetThisThreadState(void)
{
    return state;
}

static Word string(Word* object, const char* text)
{
    object[2] = strlen(text);
    object[4] = 0x64; /* Compact ASCII. */
    memcpy(object + 5, text, strlen(text) + 1);
    return (Word)object;
}

/* The offsets are those of that build's headers. The thread runs its own copy of the bytecode, from the shim frame that
 * every thread has. */
static int runWithoutGil(void)
{
    static Word thread[32], inner[11], shim[11], object[32], copies[3], copy[2], path[10], function[10], table[8];
    const Word threadPart[] = {sizeof thread, 0, 8, 16, 72, 80, 88, 96, 176};
    const Word framePart[] = {88, 8, 0, 56, 80, 78, 64, 72};
    const Word codePart[] = {240, 128, 136, 144, 152, 84, 68, 112, 120, 232, 224};
    memcpy(_PyRuntime, "xdebugpy", sizeof(Word));
    _PyRuntime[1] = 0x030F01F0;
    memcpy(_PyRuntime + 22, threadPart, sizeof threadPart);
    memcpy(_PyRuntime + 39, framePart, sizeof framePart);
    memcpy(_PyRuntime + 47, codePart, sizeof codePart);
    _PyRuntime[59] = 24;

    path[4] = strlen(strcpy((char*)(path + 7), "/fake.py"));
    function[4] = strlen(strcpy((char*)(function + 7), "work"));
    path[6] = function[6] = 0x1900; /* Compact ASCII. */
    table[4] = 6;
    table[6] = 0x0000D80000D0; /* One instruction on the first line, and one on the next. */
    object[3] = (Word)&PyCode_Type;
    object[10] = (Word)7 << 32;
    object[16] = (Word)path;
    object[18] = (Word)function;
    object[19] = (Word)table;
    object[28] = (Word)copies;
    copies[2] = (Word)copy;
    inner[0] = (Word)object | 1;
    inner[1] = (Word)shim;
    inner[7] = (Word)copy + 2;
    inner[9] = 1;
    shim[9] = (Word)3 << 48;
    thread[9] = (Word)inner;
    memcpy(state, thread, sizeof state);
    clReleaseSampler(NULL);
    return 0;
}

int main(int count, char** arguments)
{
    const char* fault = count > 2 ? arguments[2] : "";
    const Word forbidden = (Word)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Word* const objects[] = {state + 7, cframe,    frame,    frame + 1, frame + 7, code + 1, code + 14,
                             code + 16, code + 17, file + 2, file + 4,  name + 2,  lines + 2};
    const int isRandom = strcmp(fault, "random") == 0;
    uint64_t random = 1;
    version = arguments[1];
    if (strcmp(fault, "no-gil") == 0)
        return runWithoutGil();

    for (int round = 0; round < (isRandom ? 2000 : 20); ++round) {
        state[7] = (Word)cframe;
        cframe[0] = (Word)frame;
        frame[0] = (Word)code;
        frame[1] = 0;
        frame[7] = (Word)(code + 24);
        code[1] = (Word)&PyCode_Type;
        code[8] = (Word)7 << 32;
        code[11] = (Word)round << 32;
        code[14] = string(file, "/fake.py");
        code[16] = string(name, "work");
        code[17] = (Word)lines;
        lines[2] = 0;

        if (strcmp(fault, "wild") == 0)
            frame[1] = 0x123456789AB0;
        else if (strcmp(fault, "forbidden") == 0)
            frame[0] = forbidden;
        else if (strcmp(fault, "loop") == 0)
            frame[1] = (Word)frame;
        else if (strcmp(fault, "type") == 0)
            code[1] = 0;
        if (isRandom) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            const Word values[] = {0, 8, forbidden - 8, forbidden, (Word)-8, (Word)code, random, random >> 40};
            *objects[(random >> 33) % (sizeof objects / sizeof *objects)] = values[random >> 61];
        }
        clReleaseSampler(NULL);
        usleep(isRandom ? 10 : 1000);
    }
    puts("done");
    return 0;
}
