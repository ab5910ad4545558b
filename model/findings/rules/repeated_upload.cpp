// The same host range, sent again and again to a buffer that no other command writes.

#include "model/findings/rule.h"
#include "model/findings/transfer_edits.h"

namespace gapline::rules::repeated_upload {
namespace {

// A host can change a few values in less time than a trace shows, so the advice has to hold for that too.
const Remedy kUploadChanges{
    ChangeKind::Redesign,
    "Upload the data only when it has changed. If it never does, that is once, before the loop.",
    Safety::safeIf("an upload still follows each change that the host makes to the data"),
    LiveRemedy::SkipUpload,
    R"(
  for (...) {
+   if (table_changed)
      clEnqueueWriteBuffer(q, table, ...);
+   table_changed = false;)",
    R"(
  for step in range(n):
-     cl.enqueue_copy(queue, table, data)
+     if changed:
+       cl.enqueue_copy(queue, table, data)
+       changed = False)"};

struct Uploads : Pattern {
    int64_t rewritableCount = 0;
};

/// Follows each buffer's latest upload.
class UploadFinder {
public:
    explicit UploadFinder(const RuleContext& context) : m_context(context), m_trace(context.trace) {}

    /// By site and buffer.
    std::map<std::pair<Index, Index>, Uploads> find()
    {
        for (Index i = 0; i < m_trace.commands.size(); ++i) {
            const Command& command = m_trace.commands[i];
            if (command.does(effect::WritesHost))
                m_lastReadInto[command.hostPointer] = i;
            if (command.does(effect::Launch) && !m_latest.empty())
                markUsed(command);
            // What is read back or copied out is a result, so kernels write it.
            if (command.kind() == CommandKind::Transfer)
                m_latest.erase(command.source);
            if (command.target != kNoIndex)
                takeWrite(i);
        }
        return std::move(m_repeats);
    }

private:
    struct Upload {
        Index command = kNoIndex;
        bool isUsed = false;
    };

    void markUsed(const Command& launch)
    {
        for (const Index memory : m_trace.memoryOf(launch)) {
            if (const auto upload = m_latest.find(memory); upload != m_latest.end())
                upload->second.isUsed = true;
        }
    }

    void takeWrite(Index index)
    {
        const Command& command = m_trace.commands[index];
        const auto earlier = m_latest.extract(command.target);
        const bool isUpload = command.does(effect::ReadsHost) && command.hostPointer != 0 && command.call != kNoIndex;
        if (!isUpload || command.bytes <= policy::kScalarBytes)
            return;
        m_latest[command.target] = {index};
        if (!earlier || !earlier.mapped().isUsed || !m_context.coversCommand(index))
            return;
        const Command& last = m_trace.commands[earlier.mapped().command];
        const bool isSameRange =
            last.hostPointer == command.hostPointer && last.bytes == command.bytes && last.offset == command.offset;
        const auto read = m_lastReadInto.find(command.hostPointer);
        const bool wasReadInto = read != m_lastReadInto.end() && read->second > earlier.mapped().command;
        if (!isSameRange || wasReadInto || command.hasNewData)
            return;
        Uploads& uploads = m_repeats[{m_trace.siteOf(command), command.target}];
        addNeedlessTransfer(m_context, index, uploads);
        uploads.rewritableCount += couldHaveRewritten(m_context, last.call, command.call, command.bytes);
    }

    const RuleContext& m_context;
    const Trace& m_trace;
    std::map<Index, Upload> m_latest;         ///< By buffer.
    std::map<uint64_t, Index> m_lastReadInto; ///< By address.
    std::map<std::pair<Index, Index>, Uploads> m_repeats;
};

void describe(bool isReadOnly, FindingWriter& out)
{
    const int64_t bufferCount = out.claim.joinedCount;
    const std::string times = formatTimes(out.claim.count + bufferCount);
    if (bufferCount == 1) {
        out.setTitle("One host array of {} is uploaded again and again",
                     formatBytes(out.trace.commands[out.worst()].bytes));
        out.explain("One host range is written to one buffer {}, and no other transfer touches that buffer.", times);
    } else {
        out.setTitle("{} host arrays are uploaded again and again", bufferCount);
        out.explain("They are written {}, each from its own host range, and no other transfer touches them.", times);
    }
    if (out.claim.isConclusive) {
        out.explain(
            "Before most of them, the thread spends too little time in its own code to have rewritten all of the data. "
            "It could still change a part, which a trial finds out.");
        out.finding.remedy.step = {NextStep::Try};
    } else {
        out.explain("The trace cannot tell whether the host changes the data in between.");
    }
    if (!isReadOnly)
        out.addCondition("no kernel writes the buffer");
}

} // namespace

Claims find(const RuleContext& context)
{
    Claims claims;
    for (auto& [key, uploads] : UploadFinder(context).find()) {
        const bool isReadOnly = context.trace.objects[key.second].isReadOnly();
        // A host that refills one array in each round looks the same, but needs the time to do it.
        const bool isUnchanged = policy::isMost(uploads.count - uploads.rewritableCount, uploads.count);
        if (uploads.count < policy::kLeastRepeats || (!isReadOnly && !isUnchanged))
            continue;
        Claim& claim = claims.add(std::move(uploads), key.first, kUploadChanges, std::bind_front(describe, isReadOnly));
        claim.isConclusive = isUnchanged;
        claim.subject = {isReadOnly, 0, 0};
    }
    return claims;
}

} // namespace gapline::rules::repeated_upload
