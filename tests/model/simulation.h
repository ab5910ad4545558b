#pragma once

#include "model/profile/verdict_text.h"

#include <functional>
#include <map>

namespace gapline::test {

inline constexpr int64_t kUs = 1000;
inline constexpr int64_t kMs = 1'000'000;

/// Plays a program on a made-up driver with exact times, and gives the trace of it. A rule can so be tried on either
/// side of its limits, and its saving held against the same program with the fix in it.
class Simulation {
public:
    static constexpr int64_t kCallNs = 1 * kUs;
    static constexpr int64_t kLaunchNs = 10 * kUs;
    static constexpr int64_t kChainNs = 2 * kUs;
    static constexpr int64_t kWakeNs = 20 * kUs;

    /// With one thread, and one in-order queue on one GPU.
    Simulation();

    Index addDevice();
    Index addQueue(Index device = 0, bool outOfOrder = false);
    /// Goes on as this thread, which is made if it is new.
    void onThread(Index thread);
    /// Later calls are made from this line.
    Simulation& at(int line);

    void host(int64_t ns) { m_nowNs[m_thread] += ns; }
    /// Returns the call.
    Index call(const std::string& function, int64_t ns = kCallNs, Index object = kNoIndex);
    /// Returns the object.
    Index create(const std::string& function, Object object, int64_t ns = kCallNs);
    Index buffer(int64_t bytes = 1024, uint32_t flags = 0, int64_t ns = kCallNs);
    void release(Index object, int64_t ns = kCallNs);
    /// Returns the program.
    Index build(int64_t sourceHash, int64_t ns, TextId options = {});

    struct Work {
        int64_t runNs = 10 * kUs;
        std::vector<Index> memory;
        std::vector<Index> events;
        Index queue = 0;
        int64_t bytes = 1024;
        int64_t offset = 0;
        uint64_t hostPointer = 0x10000;
        Geometry geometry{{4096}, {64}};
        Index kernel = kNoIndex;
        int64_t callNs = kCallNs;
        int64_t launchNs = kLaunchNs;
        bool blocking = false;
        uint16_t scalarsHash = 0;
    };
    /// Each returns the command.
    Index kernel(const std::string& name, const Work& work);
    Index transfer(const std::string& type, const Work& work);
    Index eventOf(Index command);
    /// A user event, which the thread must complete at exactly this time.
    Index userEvent(int64_t completedInNs);
    void complete(Index userEvent);
    void flush();
    void finish(Index queue = 0);
    void waitFor(Index command);

    Index nameOf(const std::string& text);
    int64_t nowNs() const { return m_nowNs[m_thread]; }
    /// Ends the trace, and analyses it.
    std::unique_ptr<Profile> profile();

    Trace trace;
    bool isLazy = false; ///< The driver submits nothing until a flush or a wait.

private:
    Index enqueue(const std::string& function, const std::string& type, const std::string& name, const Work& work);
    void submit(int64_t ns);

    struct Pending {
        Index command;
        Work work;
    };
    std::vector<int64_t> m_nowNs{0};
    std::vector<int64_t> m_freeAtNs;
    std::vector<Pending> m_unsubmitted;
    std::map<Index, int64_t> m_completedAtNs;
    Index m_thread = 0;
    Index m_site = 0;
};

/// The verdict of a whole run, in words.
std::string verdictTextOf(const Profile& profile);

/// The first finding of a rule, or null.
const Finding* findingOf(const Profile& profile, const std::string& rule);

} // namespace gapline::test
