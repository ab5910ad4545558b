#include "collector/record/ingest/stack_log.h"

#include "collector/python/layout.h"

namespace gapline {

std::string StackLog::take(const RecordView& record)
{
    switch (record.header.type) {
    case wire::RecordType::Module:
        takeModule(record);
        break;
    case wire::RecordType::Stack:
        if (Stack& stack = m_stacks[record.as<wire::StackRecord>().id]; stack.frames.empty())
            stack.frames = m_modules.resolve(m_frames, record.tailItems<wire::StackRecord, uint64_t>());
        break;
    case wire::RecordType::Interpreter:
        return takeInterpreter(record);
    case wire::RecordType::PythonCode:
        takeCode(record);
        break;
    default:
        takePythonStack(record);
    }
    return {};
}

void StackLog::takeModule(const RecordView& record)
{
    const auto module = record.as<wire::ModuleRecord>();
    std::string path(record.tail<wire::ModuleRecord>());
    // After an update under a running service, the file at that path would give wrong lines.
    constexpr std::string_view kDeleted = " (deleted)";
    if (m_hasBeenPaused && !path.ends_with(kDeleted) && !path.ends_with(GAPLINE_TRACER_NAME) &&
        mapsDeletedFile(m_pid, module.begin))
        path += kDeleted;
    m_modules.add({module.begin, module.end, module.bias, BinaryFile::at(std::move(path), record.header.code != 0)});
}

std::string StackLog::takeInterpreter(const RecordView& record)
{
    using State = wire::InterpreterRecord::State;
    if (record.code<State>() == State::Damaged)
        return "has a Python interpreter whose frames could not be read, so some stacks have native frames alone.";
    if (record.code<State>() == State::Unknown)
        return fmt::format("runs Python {}, whose frames Gapline cannot read, so its stacks have native frames alone. "
                           "Use CPython 3.{} to 3.{}.",
                           record.tail<wire::InterpreterRecord>(), python::kOldestMinor, python::kNewestMinor);
    const auto interpreter = record.as<wire::InterpreterRecord>();
    m_pythonMinor = static_cast<uint32_t>(interpreter.minor);
    if (const ModuleMap::Module* module = m_modules.at(interpreter.address))
        m_interpreter = module->file.path;
    return {};
}

void StackLog::takeCode(const RecordView& record)
{
    using Record = wire::PythonCodeRecord;
    const auto part = record.code<Record::Part>();
    const auto header = record.as<Record>();
    PythonCode& code = m_codes[header.key];
    code.firstLine = header.firstLine;
    code.minor = m_pythonMinor;
    code.key = header.key;
    if (part == Record::Part::Lines)
        code.lineTable = record.tail<Record>();
    else
        (part == Record::Part::File ? code.file : code.name) = utf8Of({record.tail<Record>(), header.characterBytes});
}

void StackLog::takePythonStack(const RecordView& record)
{
    const auto header = record.as<wire::PythonStackRecord>();
    std::vector<InterpretedFrame> python;
    for (const wire::PythonFrame& frame : record.tailItems<wire::PythonStackRecord, wire::PythonFrame>())
        python.push_back({m_frames.pythonFrame(m_codes[frame.code], frame.offset), frame.isEntry != 0});
    CodeFrames merged = mergeStacks(m_stacks[header.native].frames, python, m_interpreter);
    m_stacks[header.id] = {std::move(merged)};
}

void StackLog::forgetRows()
{
    for (auto& [key, stack] : m_stacks)
        stack.id = StackId::None;
}

StackId StackLog::idOf(wire::StackId stack, StackTable& table)
{
    const auto found = stack != wire::StackId::None ? m_stacks.find(stack) : m_stacks.end();
    if (found == m_stacks.end())
        return StackId::None;
    Stack& known = found->second;
    return known.id != StackId::None ? known.id : known.id = table.addForCall(known.frames);
}

} // namespace gapline
