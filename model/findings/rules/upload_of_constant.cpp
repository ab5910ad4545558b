// Large writes whose data is one value over and over, which the device can produce by itself.

#include "model/analysis/host_moments.h"
#include "model/base/strings.h"
#include "model/findings/host_ranges.h"
#include "model/findings/rule.h"

namespace gapline::rules::upload_of_constant {
namespace {

const Remedy kFill{ChangeKind::LocalEdit,
                   "Fill the buffer with clEnqueueFillBuffer.",
                   Safety::safeIf("the data is one value in every round, and for every input of the program"),
                   LiveRemedy::FillUpload,
                   R"(
- clEnqueueWriteBuffer(q, sums, CL_FALSE,
-     0, size, zeros, ...);
+ clEnqueueFillBuffer(q, sums, &zero,
+     sizeof zero, 0, size, ...);)",
                   R"(
- cl.enqueue_copy(queue, sums, zeros)
+ cl.enqueue_fill_buffer(queue, sums,
+     np.float32(0), 0, sums.size))"};
/// A trial cannot keep the host from filling its array.
const Remedy kFillWithoutArray{kFill.kind,
                               "Fill the buffer with clEnqueueFillBuffer, and do without the host's array.",
                               Safety::safeIf(kFill.safety.reason + ", and nothing else uses that array"),
                               {},
                               R"(
- memset(zeros, 0, size);
- clEnqueueWriteBuffer(q, sums, ...);
+ clEnqueueFillBuffer(q, sums, &zero,
+     sizeof zero, 0, size, ...);)",
                               R"(
- sums = cl.array.to_device(
-     queue, np.full(n, 0, np.float32))
+ sums = cl.array.zeros(
+     queue, n, np.float32))"};

enum Version : uint16_t { Cl12 = 120 };

struct Upload {
    Index command = kNoIndex;
    bool isFromNewArray = false;
    std::optional<ThreadState> filling; ///< The host code that may have filled its array.
};

/// The large writes of one line to one buffer.
struct Uploads {
    std::vector<Upload> all;
    bool areAllPlain = true;
    bool isAnyChecked = false;
};

bool isPlain(const RuleContext& context, const Command& write)
{
    if (write.patternBytes == 0 || write.offset % write.patternBytes != 0)
        return false;
    const int version = context.trace.devices[context.trace.deviceOf(write)].version;
    return version >= Cl12;
}

/// By site, and then by buffer.
std::map<Index, std::map<Index, Uploads>> collectUploads(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::map<Index, std::map<Index, Uploads>> sites;
    HostRanges results(trace);
    HostRanges uploaded(trace);
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.bytes < policy::kStagedBytes)
            continue;
        if (command.does(effect::WritesHost))
            results.add(command);
        if (command.type != CommandType::WRITE_BUFFER || command.call == kNoIndex)
            continue;
        Uploads& uploads = sites[trace.siteOf(command)][command.target];
        uploads.all.push_back({i, !uploaded.overlaps(command)});
        // What came from the device is a result, however plain it looks.
        uploads.areAllPlain &= isPlain(context, command) && !results.overlaps(command);
        uploads.isAnyChecked |= command.isPatternChecked;
        uploaded.add(command);
    }
    return sites;
}

/// Data that is one value at the places looked at can still differ elsewhere. So a buffer needs an upload that was read
/// in full, unless all of its line's uploads look plain and some were.
std::vector<Upload> plainUploadsOf(const std::map<Index, Uploads>& buffers)
{
    bool areAllPlain = true;
    bool isAnyChecked = false;
    for (const auto& [buffer, uploads] : buffers) {
        areAllPlain &= uploads.areAllPlain;
        isAnyChecked |= uploads.isAnyChecked;
    }
    std::vector<Upload> plain;
    for (const auto& [buffer, uploads] : buffers) {
        // Among a line's varied uploads, a single plain one is data like any other.
        const bool isOwnHabit = uploads.areAllPlain && uploads.isAnyChecked && uploads.all.size() > 1;
        if (isOwnHabit || (areAllPlain && isAnyChecked))
            plain.insert(plain.end(), uploads.all.begin(), uploads.all.end());
    }
    return plain;
}

/// On a CPU a fill is no faster than a copy. Returns what the write takes beyond a fill.
int64_t replaceTransfer(const RuleContext& context, Index index, Edits& edits)
{
    const Command& write = context.trace.commands[index];
    const std::optional<DeviceLimits>& limits = context.trace.devices[context.trace.deviceOf(write)].limits;
    if (context.isOnCpu(write) || !write.hasRun())
        return 0;
    const int64_t fillNs = limits ? scaled(write.bytes, ratio(kNsPerSecond, limits->memoryRate)) : 0;
    const int64_t runNs = std::max<int64_t>(0, write.runNs() - fillNs);
    // The driver copies unpinned memory first, outside the command's own times.
    const UsualLags::Lags& lags = context.evidence.lags.of(write);
    const int64_t mostStagingNs =
        context.evidence.isStaged(index) ? scaled(write.bytes, 1 / policy::kModestBytesPerNs) : 0;
    const int64_t stagingNs = std::clamp<int64_t>(context.delayOf(index) - lags.warmLaunchNs, 0, mostStagingNs);
    edits.speedUp(index, runNs);
    edits.hasten(index, stagingNs);
    if (write.blocking == false)
        edits.shorten(write.call, std::max<int64_t>(0, context.ownNs(write.call) - lags.warmEnqueueNs));
    return runNs + stagingNs;
}

/// The longest stretch of its own code since its last command or wait. A binding makes a few short calls just before
/// the write.
ThreadState longestCodeBefore(const RuleContext& context, const Call& write)
{
    const Trace& trace = context.trace;
    const std::span<const Index> calls = context.evidence.threads.callsOf(write.thread);
    size_t position = context.evidence.threads.callsUntil(write.thread, write.startNs).size();
    ThreadState longest{ThreadState::OwnCode, {0, 0}};
    for (int64_t steps = 0; position > 0 && position < calls.size() && steps < policy::kManyRepeats;
         ++steps, --position) {
        const Call& earlier = trace.calls[calls[position - 1]];
        const TimeRange range{earlier.endNs, trace.calls[calls[position]].startNs};
        if (range.lengthNs() > longest.range.lengthNs())
            longest = {ThreadState::OwnCode, range, calls[position - 1]};
        if (earlier.hasCommand || earlier.blocks)
            break;
    }
    return longest;
}

/// That stretch, if it is about as long as filling a new array takes.
std::optional<ThreadState> fillingBefore(const RuleContext& context, const Command& write)
{
    const Call& call = context.trace.calls[write.call];
    const ThreadState code = longestCodeBefore(context, call);
    const int64_t ns = context.ownCodeNs(call.thread, code.range);
    const int64_t mostNs = policy::kClearFactor * policy::kMostFaultNsPerByte * write.bytes;
    if (ns < write.bytes / policy::kFastestBytesPerNs || ns > mostNs)
        return std::nullopt;
    return code;
}

/// Whether most samples of those stretches are at the write's own line, or in the few lines above it.
bool areFillingsAtWrite(const RuleContext& context, const std::vector<Upload>& uploads)
{
    const Trace& trace = context.trace;
    int64_t sampleCount = 0;
    int64_t nearCount = 0;
    for (const Upload& upload : uploads) {
        const Command& write = trace.commands[upload.command];
        if (!upload.filling)
            continue;
        const std::string& place = trace.sites[trace.siteOf(write)].place;
        const size_t colon = place.rfind(':');
        const int64_t line = parseInteger(place.substr(colon + 1)).value_or(0);
        for (const Sample& sample : samplesIn(trace, trace.calls[write.call].thread, upload.filling->range)) {
            const SampledPath* path = sample.path != kNoIndex ? &trace.samples.paths[sample.path] : nullptr;
            if (!path || path->own == kNoIndex)
                continue;
            const SampledFrame& frame = trace.samples.frames[path->frames[path->own]];
            const bool isJustAbove = frame.line <= line && frame.line > line - policy::kManyRepeats;
            ++sampleCount;
            nearCount += isJustAbove && !sample.isAsleep() && frame.file == place.substr(0, colon);
        }
    }
    return sampleCount >= policy::kFewestSamples && policy::isMost(nearCount, sampleCount);
}

void describe(int64_t fillingNs, FindingWriter& out)
{
    int64_t checkedCount = 0;
    bool isAnyBlocking = false;
    for (const auto& [item, costNs] : out.claim.occurrences) {
        checkedCount += out.trace.commands[item.index].isPatternChecked;
        isAnyBlocking |= out.trace.commands[item.index].blocking == true;
    }
    const Command& worst = out.trace.commands[out.worst()];
    out.setTitle("{} of one repeated value is uploaded", formatBytes(worst.bytes));
    if (checkedCount == out.claim.count)
        out.explain("The data of {} is one value over and over.", formatCount(checkedCount, "write"));
    else
        out.explain(
            "Of {}, Gapline read all the data of {}, and it was one value over and over. The others look the same at "
            "some places, but a few other values could hide between those.",
            formatCount(out.claim.count, "write"), formatCount(checkedCount));
    if (fillingNs > 0)
        out.explain("The saving assumes that the host code just before each write is there to fill its array. It is "
                    "about as long as that takes.");
    if (out.context.isOnCpu(worst))
        out.explain("On a CPU, the fill itself is no faster than the write.");
    if (isAnyBlocking)
        out.addCondition("a wait follows the fill wherever another queue or the host relied on the write's blocking");
}

void claimFills(const RuleContext& context, Index site, std::vector<Upload> uploads, Claims& claims)
{
    const Trace& trace = context.trace;
    for (Upload& upload : uploads)
        upload.filling = fillingBefore(context, trace.commands[upload.command]);
    // Before a single upload, the host has mostly set up other things too.
    const bool areMany = std::ssize(uploads) >= policy::kFewestSamples;
    const bool isRefilled = areFillingsAtWrite(context, uploads);
    Pattern pattern;
    int64_t fillingNs = 0;
    for (const auto& [index, isFromNewArray, filling] : uploads) {
        if (!context.coversCommand(index))
            continue;
        pattern.add({Item::Command, index}, replaceTransfer(context, index, pattern.edits));
        if (!filling || !(isFromNewArray || isRefilled) || !areMany)
            continue;
        pattern.edits.shortenCodeAfter(filling->call, filling->range.lengthNs());
        pattern.addToLast(filling->range.lengthNs());
        addTo(fillingNs, filling->range.lengthNs());
    }
    if (pattern.costNs == 0)
        return;
    const Command& worst = trace.commands[pattern.worst().item.index];
    const bool isAboutArray = !policy::isLittle(fillingNs, pattern.costNs);
    Claim& claim = claims.add(std::move(pattern), site, isAboutArray ? kFillWithoutArray : kFill,
                              std::bind_front(describe, isAboutArray ? fillingNs : 0));
    claim.isConclusive = !context.isTransferTest(claim);
    claim.predictsSaving = context.isOnCpu(worst) || trace.devices[trace.deviceOf(worst)].limits;
    claim.mayBeSetUp = !areMany;
}

} // namespace

Claims find(const RuleContext& context)
{
    Claims claims;
    if (std::ranges::none_of(context.trace.commands, &Command::isPatternChecked))
        return claims;
    for (const auto& [site, buffers] : collectUploads(context))
        claimFills(context, site, plainUploadsOf(buffers), claims);
    return claims;
}

} // namespace gapline::rules::upload_of_constant
