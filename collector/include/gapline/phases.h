/* Names the phases of a program in its Gapline timeline. For C and C++; there is nothing to link.
 * Phases nest, and each thread has its own. Untraced, a phase costs one test of a pointer.
 *
 *     gapline_phase_begin("solve");            gapline::Phase phase("solve");
 *     ...
 *     gapline_phase_end();
 */
#ifndef GAPLINE_PHASES_H
#define GAPLINE_PHASES_H

/* NOLINTBEGIN: this header is C too. */

#if defined(__linux__) && defined(__GNUC__)

#include <dlfcn.h>

static __inline__ void gapline_phase_send_(const char* name)
{
    static void* cached; /* Its own address once the tracer is known to be absent. */
    union {
        void* address;
        void (*call)(const char*);
    } tracer;
    tracer.address = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    if (!tracer.address) {
        tracer.address = dlsym(0 /* RTLD_DEFAULT */, "gapline_phase_v1");
        if (!tracer.address) {
            dlerror();
            tracer.address = &cached;
        }
        __atomic_store_n(&cached, tracer.address, __ATOMIC_RELAXED);
    }
    if (tracer.address != &cached)
        tracer.call(name);
}

#define gapline_phase_begin(name) gapline_phase_send_(name)
#define gapline_phase_end() gapline_phase_send_(0)

#else

#define gapline_phase_begin(name) ((void)(name))
#define gapline_phase_end() ((void)0)

#endif

#ifdef __cplusplus
namespace gapline {

/* A phase that lasts as long as this object. */
class Phase {
public:
    explicit Phase(const char* name) { gapline_phase_begin(name); }
    ~Phase() { gapline_phase_end(); }

private:
    Phase(const Phase&);
    Phase& operator=(const Phase&);
};

} /* namespace gapline */
#endif

/* NOLINTEND */

#endif
