#include "collector/inject/tracer/python_stacks.h"

#include "collector/inject/core/interpreter.h"
#include "collector/inject/core/own_memory.h"
#include "collector/inject/core/support.h"
#include "collector/inject/tracer/stream.h"
#include "collector/inject/tracer/thread_board.h"
#include "collector/python/stack_hash.h"

namespace gapline::inject::tracer {
namespace {

using State = wire::InterpreterRecord::State;
using Walker = python::Walker<OwnMemory>;

/// The stacks and code objects that were recorded. One that it forgets is recorded again.
class RecordedSet {
public:
    bool holds(uint64_t key)
    {
        const Bucket& bucket = bucketOf(key);
        return std::any_of(bucket.begin(), bucket.end(),
                           [&](const auto& slot) { return slot.load(std::memory_order_acquire) == key; });
    }

    void add(uint64_t key)
    {
        Bucket& bucket = bucketOf(key);
        const auto empty = std::find(bucket.begin(), bucket.end(), 0);
        t_thread.random = mix(t_thread.random, key);
        (empty != bucket.end() ? *empty : bucket[t_thread.random % bucket.size()])
            .store(key, std::memory_order_release);
    }

private:
    using Bucket = std::array<std::atomic<uint64_t>, 4>;

    Bucket& bucketOf(uint64_t key) { return m_buckets[(key >> 8) % m_buckets.size()]; }

    alignas(sizeof(Bucket)) std::array<Bucket, 8192> m_buckets{};
};

constinit Interpreter g_interpreter;
constinit std::atomic<bool> g_hasFoundPython{false};
constinit std::atomic<bool> g_hasSeenDamage{false};
constinit OwnMemory g_ownMemory;
constinit RecordedSet g_recorded;
constinit uint64_t g_pythonSalt = 1;

void emitCode(uint64_t key, const python::CodeTexts& texts)
{
    using Record = wire::PythonCodeRecord;
    emit(Record{key, texts.firstLine, texts.file.characterBytes}, Record::Part::File, texts.file.bytes);
    emit(Record{key, texts.firstLine, texts.name.characterBytes}, Record::Part::Name, texts.name.bytes);
    emit(Record{key, texts.firstLine, 1}, Record::Part::Lines, texts.lines.bytes);
}

[[gnu::cold, gnu::noinline]] void emitDamage()
{
    if (!g_hasSeenDamage.exchange(true))
        emit(wire::InterpreterRecord{0, g_interpreter.layout.minor}, State::Damaged);
}

/// Returns the stack's id, which is `native` if the frames make no sense.
[[gnu::noinline]] wire::StackId emitPythonStack(uint64_t state, wire::StackId native, uint64_t id)
{
    const Walker walker(g_interpreter.layout, g_ownMemory);
    const KeepErrno keep;
    const int64_t startNs = wire::nowNs();
    std::array<wire::PythonFrame, python::kMaxFrames> frames;
    size_t count = 0;
    const bool makesSense = walker.walk(state, [&](const wire::PythonFrame& frame, const char* code) {
        frames[count++] = frame;
        if (const uint64_t key = mix(g_pythonSalt, frame.code); !g_recorded.holds(key)) {
            emitCode(frame.code, walker.textsOf(code));
            g_recorded.add(key);
        }
    });
    if (!makesSense) {
        emitDamage();
        return native;
    }
    emit(wire::PythonStackRecord{wire::StackId{id}, wire::nowNs(), native}, 0, bytesOf(frames.data(), count));
    g_recorded.add(id);
    emitTracerSpan(wire::TracerWork::Unwind, startNs);
    return wire::StackId{id};
}

} // namespace

void findPython()
{
    if (g_hasFoundPython.load())
        return;
    const Interpreter found = Interpreter::find();
    if (!found.getVersion || g_hasFoundPython.exchange(true))
        return;
    g_interpreter = found;
    const char* version = found.getVersion();
    const auto address = reinterpret_cast<uint64_t>(found.getVersion);
    emit(wire::InterpreterRecord{address, found.minor}, found.isKnown ? State::Known : State::Unknown,
         {version, strcspn(version, " ")});
    if (found.isKnown) {
        postInterpreter(found.layout, address);
        g_hasPython.store(true, std::memory_order_release);
    }
}

[[gnu::noinline, gnu::flatten]] wire::StackId addPythonFrames(wire::StackId native)
{
    const uint64_t state = g_interpreter.stateOfThisThread();
    postPythonState(state);
    if (state == 0)
        return native;

    const uint64_t seed = static_cast<uint64_t>(native) + g_pythonSalt;
    const std::optional<uint64_t> hash = python::hashStack<mix>(g_interpreter.layout, g_ownMemory, state, seed);
    if (!hash) [[unlikely]] {
        emitDamage();
        return native;
    }
    if (*hash == seed)
        return native;
    const uint64_t id = *hash | wire::kRealStackBit;
    if (!g_recorded.holds(id)) [[unlikely]]
        return emitPythonStack(state, native, id);
    return wire::StackId{id};
}

void forgetPython()
{
    ++g_pythonSalt;
    g_hasPython.store(false);
    g_hasFoundPython.store(false);
    g_hasSeenDamage.store(false);
}

} // namespace gapline::inject::tracer
