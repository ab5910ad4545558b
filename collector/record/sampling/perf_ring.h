#pragma once

#include "collector/record/sampling/frame_rules.h"
#include "collector/wire/file_descriptor.h"

namespace gapline {

/// The kernel's samples of one thread, at even steps of its CPU time. The thread gets no signal.
class PerfRing {
public:
    struct Sample {
        int64_t timeNs = 0;
        bool isInKernel = false;
        Registers registers; ///< Those of user mode.
        std::string_view stack;
    };

    /// It is closed if the system refuses.
    PerfRing(pid_t tid, int64_t periodNs);
    PerfRing(const PerfRing&) = delete;
    PerfRing& operator=(const PerfRing&) = delete;
    ~PerfRing();

    bool isOpen() const { return m_memory != nullptr; }
    /// An errno value, if it is not open.
    int error() const { return m_error; }
    /// Without privilege, a step that ends in the kernel gives no sample.
    bool seesKernel() const { return m_seesKernel; }
    /// Visits the samples since the last time.
    void drain(const std::function<void(const Sample&)>& visit);

    /// A sentence for the user on an error, with the way out.
    static std::string explain(int error);

private:
    void* m_memory = nullptr;
    size_t m_bytes = 0;
    int m_error = 0;
    bool m_seesKernel = true;
    std::string m_joined; ///< A record that runs over the ring's end.
};

} // namespace gapline
