#pragma once

// The kinds that each lane's time divides into, so that a zoomed-out lane can show its true mix.

#include "model/profile/profile.h"
#include "model/timeline/mix_index.h"

#include <map>

namespace gapline {

struct Lane;

/// In a lane of calls.
enum class CallKind : uint8_t { Enqueue, Wait, Build, Other, Failed };
CallKind kindOf(const Trace& trace, const Call& call);

/// In a lane of gaps, the kinds are the causes and then untimed time, pauses and the wait for work.
inline constexpr size_t kUntimedKind = kCauses.size();
inline constexpr size_t kGapKindCount = kUntimedKind + 3;

/// In a lane of waiting commands.
enum class WaitKind : uint8_t { Queued, Submitted, Unknown };

/// In a lane of running commands: a number for each kernel, which picks its colour. It follows from the names, so
/// it is the same in the next run. Kernels share one only when there are more than `kCount`.
class KernelSlots {
public:
    static constexpr size_t kHues = 10;
    static constexpr size_t kCount = 3 * kHues;
    /// The kind of a transfer. A kernel's kind is its slot plus one.
    static constexpr size_t kTransferKind = 0;

    KernelSlots() = default;
    /// Kernels that `like` knows keep their slots.
    explicit KernelSlots(const Profile& profile, const KernelSlots* like = nullptr);

    std::optional<size_t> slotOf(const std::string& name) const;
    const std::string& nameOf(size_t slot) const { return m_names[slot]; }
    size_t kindOf(const Command& command) const
    {
        return command.kind() == CommandKind::Kernel ? m_slotOfName[command.name] + 1U : kTransferKind;
    }
    size_t kindCount() const { return m_kindCount; }

private:
    std::map<std::string, uint8_t> m_slots;
    std::vector<uint8_t> m_slotOfName;
    std::array<std::string, kCount> m_names;
    size_t m_kindCount = 2;
};

/// Gives each row of the lane its index. The lane's rows, the profile and the
/// slots must stay where they are.
void indexMixes(Lane& lane, const Profile& profile, const KernelSlots& slots, const Job& job);

} // namespace gapline
