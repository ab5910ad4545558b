#include "collector/lab/kernel/check/local_bounds.h"

#include "collector/lab/kernel/code/variant_writer.h"

#include <fmt/format.h>

namespace gapline {
namespace {

constexpr const char* kKeepInside = R"(
__local char* gapline_inside(__global char* flag, __local char* base, ulong bytes, uint size, __local char* address)
{
    ulong at = address - base;
    if (at < bytes && size <= bytes - at)
        return address;
    *flag = 1;
    return base;
})";

/// The number of elements that a work-group's copy may move.
constexpr const char* kKeepCopyInside = R"(
size_t gapline_count(__global char* flag, __local char* base, ulong bytes, uint size, __local char* address, size_t count)
{
    ulong at = address - base;
    if (count == 0 || (at <= bytes && count <= (bytes - at) / size))
        return count;
    *flag = 1;
    return 0;
})";

/// An expression. In a replay, a local argument grows in step with the work-group, and never shrinks.
std::string bytesOfLocalArgument(const CapturedLaunch& launch, size_t argument)
{
    const uint64_t bytes = launch.arguments[argument].bytes;
    if (launch.group.empty())
        return std::to_string(bytes);
    return fmt::format("({0}UL * max((ulong)(get_local_size(0) * get_local_size(1) * get_local_size(2)), {1}UL) + "
                       "{1} - 1) / {1}",
                       bytes, itemsOf(launch.group));
}

/// Has the variant keep the place and the size of this array or argument in its state.
void noteLocalMemory(VariantWriter& writer, const KernelCode& code, const CapturedLaunch& launch, NodeId home)
{
    writer.addToState(fmt::format("__local char* base{0}; ulong bytes{0};", home));
    const auto statementsFor = [&](const std::string& address, const std::string& bytes) {
        return fmt::format(" gapline->base{0} = (__local char*){1}; gapline->bytes{0} = {2};", home, address, bytes);
    };
    if (const std::optional<size_t> argument = code.argumentNumberOf(home))
        writer.addAtStart(statementsFor(code[home].text, bytesOfLocalArgument(launch, *argument)));
    else
        writer.wrap(code.parentOf(home), "",
                    statementsFor('&' + code[home].text, std::to_string(code.typeOf(home).bytes)));
}

bool canLeaveItsHome(const KernelCode& code, const Access& access)
{
    const CodeType& home = code.typeOf(access.home());
    return home.isPointerOrArray() || home.bytes > access.bytes;
}

bool canBeChecked(const KernelCode& code, const Access& access)
{
    if (access.form != Access::Form::GroupCopy)
        return !pointerTypeOf(code, access).empty();
    return !code[access.target].range.isEmpty() && !code[code[access.node].children[2]].range.isEmpty();
}

void keepInside(VariantWriter& writer, const KernelCode& code, const Access& access, uint64_t flag)
{
    const std::string arguments = fmt::format("gapline->extra + {0}, gapline->base{1}, gapline->bytes{1}, {2}, "
                                              "(__local char*)",
                                              flag, access.home(), access.bytes);
    if (access.form != Access::Form::GroupCopy) {
        writer.redirect(access, "gapline_inside(" + arguments, ")");
        return;
    }
    const NodeId count = code[access.node].children[2];
    writer.replace(count, fmt::format("gapline_count({}({}), {})", arguments, textFor(access.target), textFor(count)));
}

} // namespace

LocalBounds::LocalBounds(const KernelCode& code, const CapturedLaunch& launch, Replayer& replayer, OutputCheck& check)
    : m_replayer(replayer), m_check(check)
{
    VariantWriter writer(code, launch, {});
    // With more branches in the kernel itself, PoCL 3 gets its loops over work-items wrong around barriers.
    const std::string attribute = replayer.kernel().isCpu ? "__attribute__((noinline))" : "";
    writer.declare(attribute + kKeepInside);
    writer.declare(attribute + kKeepCopyInside);
    std::set<NodeId> homes;
    for (const Access& access : accessesOf(code)) {
        const NodeId home = access.home();
        if (access.space != Space::Local || home == kNoNode)
            continue;
        if (!canLeaveItsHome(code, access) || !canBeChecked(code, access))
            continue;
        if (homes.insert(home).second)
            noteLocalMemory(writer, code, launch, home);
        keepInside(writer, code, access, writer.reserve(1));
        m_accesses.push_back({code[home].text, access.writes});
    }
    m_variant = writer.finish();
    m_variant.returnedBytes = m_accesses.size();
}

/// The flags. Nothing if the driver refuses the variant, as it may since that needs more registers.
std::optional<std::string> LocalBounds::run(const WorkSize& group, int64_t patienceNs)
{
    try {
        const ReplayRequest request{.group = group, .input = m_check.captured().input(), .variant = m_variant};
        return m_replayer.run(request, patienceNs).returned;
    } catch (const HelperError& error) {
        if (error.cause() != HelperError::Cause::Refused)
            throw;
        return std::nullopt;
    }
}

OutputComparison LocalBounds::check(const WorkSize& group, int64_t patienceNs)
{
    if (m_accesses.empty() || group == m_check.group())
        return {};
    if (!m_capturedFlags)
        m_capturedFlags = run(m_check.group(), patienceNs).value_or("");
    const std::string flags = m_capturedFlags->empty() ? "" : run(group, patienceNs).value_or("");
    OutputComparison found;
    for (size_t i = 0; i < flags.size(); ++i) {
        if (flags[i] == 0)
            continue;
        const CheckedAccess& access = m_accesses.at(i);
        if (m_capturedFlags->at(i) == 0)
            return {Match::Differs, fmt::format("it accesses local memory outside {}", access.home)};
        if (access.writes)
            found = {Match::Unchecked,
                     fmt::format("it writes local memory outside {}, as it does at the present size", access.home)};
    }
    return found;
}

} // namespace gapline
