#include "collector/record/ingest/sample_log.h"

#include "model/base/text.h"

namespace gapline {

ThreadId SampleLog::adopt(int32_t tid)
{
    // The kernel can give the id of a thread that has ended to a new one.
    Thread& thread = m_threads[tid];
    if (std::exchange(thread.hasCalls, true) || thread.id == ThreadId::None)
        thread.id = m_shared.threadIds.next();
    return thread.id;
}

CodeFrames SampleLog::framesOf(const SampledStack& stack, const std::string& interpreter)
{
    FrameTable& table = m_shared.stacks.frames;
    CodeFrames native;
    // The tracer's frames stay, since they show where an OpenCL call begins.
    for (const auto& [module, offset] : stack.native)
        table.addSampled(module->file, offset, native);
    // The linker's stub for a call into a library has no name, and belongs to its caller.
    if (native.size() > 1 && native[0]->module == native[1]->module && native[0]->place.function.empty() &&
        !native[1]->place.file.empty())
        native.erase(native.begin());
    std::vector<InterpretedFrame> python;
    python.reserve(stack.python.size());
    for (const SampledStack::Python& frame : stack.python)
        python.push_back({table.pythonFrame(*frame.code, frame.offset), frame.isEntry});
    return simplifySample(mergeStacks(native, python, interpreter));
}

/// Keeps a trace small even if no two samples have the same stack.
bool SampleLog::affords(Thread& thread, int64_t timeNs, const CodeFrames& stack) const
{
    constexpr int64_t kNsPerByte = 16'000;
    constexpr int64_t kCreditNs = 500'000'000;
    constexpr size_t kRowBytes = 14;
    constexpr size_t kFrameBytes = 40;
    if (m_shared.stacks.hasForSample(stack))
        return true;
    size_t bytes = kRowBytes;
    for (const CodeFrame* frame : stack)
        bytes += kRowBytes + (frame->id == FrameId::None ? kFrameBytes + frame->place.function.size() : 0);
    const int64_t untilNs =
        std::max(thread.spentUntilNs, timeNs - kCreditNs) + static_cast<int64_t>(bytes) * kNsPerByte;
    if (untilNs > timeNs)
        return false;
    thread.spentUntilNs = untilNs;
    return true;
}

void SampleLog::take(const SampleNews& news, const std::string& interpreter)
{
    for (const auto& [code, text] : news.warnings)
        m_shared.warnings.add(code, text);
    for (const auto& [tid, name] : news.otherThreads) {
        if (Thread& thread = m_threads[tid]; thread.id == ThreadId::None)
            m_shared.writer.add(ThreadRow{thread.id = m_shared.threadIds.next(), m_process, tid, validUtf8(name)});
    }
    for (const HostSample& sample : news.samples) {
        Thread& thread = m_threads[sample.tid];
        if (thread.id == ThreadId::None)
            continue;
        CodeFrames stack = framesOf(sample.stack, interpreter);
        // Over its allowance, a stack keeps only the user's frames, or else only the innermost of those.
        if (const size_t site = findSite(stack); !affords(thread, sample.timeNs, stack)) {
            CodeFrame* kept = stack.empty() ? nullptr : stack[site < stack.size() ? site : 0];
            std::erase_if(stack, [&](const CodeFrame* frame) { return !frame->isUsers && frame != kept; });
            stack.resize(affords(thread, sample.timeNs, stack) ? stack.size() : std::min<size_t>(stack.size(), 1));
        }
        m_shared.writer.add(SampleRow{thread.id, sample.timeNs, sample.runningNs, sample.runnableNs, sample.sleepingNs,
                                      m_shared.stacks.addForSample(stack), sample.isInKernel});
    }
}

} // namespace gapline
