#include "collector/record/sampling/python_reader.h"

#include "collector/python/layout.h"
#include "collector/wire/bytes.h"

namespace gapline {

/// The inner frames, called from the others. Those may hold the same generator already.
static std::vector<SampledStack::Python> joined(std::vector<SampledStack::Python> inner,
                                                const std::vector<SampledStack::Python>& others)
{
    const auto same = std::find_if(others.begin(), others.end(), [&](const auto& frame) {
        return !inner.empty() && frame.code == inner.back().code;
    });
    inner.insert(inner.end(), same != others.end() ? same + 1 : others.begin(), others.end());
    return inner;
}

std::vector<SampledStack::Python> PythonReader::framesOf(const Thread& thread)
{
    constexpr int kTries = 6;
    constexpr uint32_t kResumableFlags = 0x20 | 0x80 | 0x200; // A generator, a coroutine or both.
    constexpr size_t kMostCodes = 20'000;
    if (m_codes.size() + m_lastWhole.size() > kMostCodes) {
        m_codes.clear();
        m_lastWhole.clear();
    }
    const python::Walker walker(m_layout, m_memory);
    // A generator that yields while it is read loses the link to its caller. Another reading then supplies that.
    std::vector<SampledStack::Python> cutOff;
    for (int i = 0; i < kTries; ++i) {
        m_memory.forget();
        if (m_memory.wordAt(thread.state + m_layout.threadHandle) != thread.handle)
            break;
        // The frames come first, since they change, and the strings do not.
        std::vector<std::pair<wire::PythonFrame, const char*>> walked;
        if (!walker.walk(thread.state, [&](const auto& frame, const char* code) { walked.emplace_back(frame, code); }))
            continue;
        std::vector<SampledStack::Python> frames;
        for (const auto& [frame, code] : walked) {
            std::shared_ptr<const PythonCode>& known = m_codes[frame.code];
            if (!known) {
                const python::CodeTexts texts = walker.textsOf(code);
                known = std::make_shared<PythonCode>(PythonCode{utf8Of(texts.file), utf8Of(texts.name),
                                                                std::string(texts.lines.bytes), texts.firstLine,
                                                                m_layout.minor, frame.code});
            }
            frames.push_back({known, frame.offset, frame.isEntry != 0});
        }
        uint32_t flags = 0;
        if (!walked.empty())
            flags = valueIn<uint32_t>({walked.back().second, m_layout.codeBytes}, python::codeFlagsOf(m_layout));
        if (!(flags & kResumableFlags)) {
            m_lastWhole[thread.state] = std::move(frames);
            return joined(std::move(cutOff), m_lastWhole[thread.state]);
        }
        if (cutOff.empty())
            cutOff = std::move(frames);
    }
    return cutOff.empty() ? cutOff : joined(std::move(cutOff), m_lastWhole[thread.state]);
}

std::map<int32_t, PythonReader::Thread> PythonReader::threadsBeside(const Thread& known, int32_t tid)
{
    constexpr uint64_t kSearchedBytes = 1024;
    constexpr int kMostThreads = 256;
    m_memory.forget();
    // A pthread_t points to a structure that holds the id. The known thread shows where.
    const auto idAt = [&](uint64_t address) { return static_cast<int32_t>(m_memory.wordAt(address).value_or(0)); };
    uint64_t idOffset = 0;
    while (idOffset < kSearchedBytes && idAt(known.handle + idOffset) != tid)
        idOffset += sizeof tid;

    std::map<int32_t, Thread> threads;
    if (idOffset == kSearchedBytes || m_memory.wordAt(known.state + m_layout.threadHandle) != known.handle)
        return threads;
    for (const uint16_t link : {m_layout.threadPrevious, m_layout.threadNext}) {
        uint64_t state = known.state;
        for (int i = 0; i < kMostThreads && (state = m_memory.wordAt(state + link).value_or(0)) != 0; ++i) {
            const uint64_t handle = m_memory.wordAt(state + m_layout.threadHandle).value_or(0);
            threads[idAt(handle + idOffset)] = {state, handle};
        }
    }
    return threads;
}

} // namespace gapline
