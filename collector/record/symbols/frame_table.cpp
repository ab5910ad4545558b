#include "collector/record/symbols/frame_table.h"

#include "collector/record/symbols/user_code.h"

#include <filesystem>

namespace gapline {

FrameTable::Binaries::value_type& FrameTable::binaryAt(const std::string& path, bool isExecutable)
{
    const auto [entry, isNew] = m_binaries.try_emplace(path);
    if (Binary& binary = entry->second; isNew) {
        binary.isUsers = isUserBinary(path, isExecutable);
        binary.isNamed = std::ranges::any_of(m_ownCode, std::bind_front(isInNamedBinary, path));
        const std::string file = m_locate(path);
        // The debug files of system libraries are large, and reading them would take a core from the target.
        binary.symbols = std::make_unique<BinarySymbols>(file, binary.isUsers || binary.isNamed);
        binary.image = std::make_unique<ElfImage>(file);
        std::error_code unknown;
        binary.builtAt = std::filesystem::last_write_time(file, unknown);
    }
    return *entry;
}

void FrameTable::addNative(const std::string& path, bool isExecutable, uint64_t offset, CodeFrames& frames)
{
    auto& [module, binary] = binaryAt(path, isExecutable);
    std::vector<CodeFrame>& known = binary.frames[offset];
    for (const SourcePlace& place : known.empty() ? binary.symbols->placesAt(offset) : std::vector<SourcePlace>()) {
        CodeFrame& frame = known.emplace_back(CodeFrame{&module, offset, place, FrameKind::Native});
        frame.isUsers = (binary.isUsers && isUserSource(place)) || isInNamedCode(frame.codePlace(), m_ownCode);
    }
    for (CodeFrame& frame : known)
        frames.push_back(&frame);
}

void FrameTable::addSampled(const std::string& path, bool isExecutable, uint64_t offset, CodeFrames& frames)
{
    Binary& binary = binaryAt(path, isExecutable).second;
    const size_t first = frames.size();
    const bool wantsLines = binary.isUsers || binary.isNamed;
    if (wantsLines)
        addNative(path, isExecutable, offset, frames);
    if (!wantsLines || frames.back()->place.file.empty()) {
        frames.resize(first);
        return addNative(path, isExecutable, binary.image->functionAt(offset).value_or(offset), frames);
    }
    for (CodeFrame*& frame : std::span(frames).subspan(first)) {
        const SourcePlace& place = frame->place;
        frame = binary.lines.try_emplace({place.function, place.file, place.line}, frame).first->second;
    }
}

CodeFrame* FrameTable::pythonFrame(const PythonCode& code, int offset)
{
    auto& [file, frames] = *m_pythonFiles.try_emplace(code.file).first;
    const int line = code.lineAt(offset);
    const auto [entry, isNew] = frames.try_emplace({code.name, line});
    if (isNew) {
        const std::string path = file.starts_with('/') ? std::filesystem::path(file).lexically_normal().string() : file;
        const bool isUsers = isUserScript(path) || isInNamedCode({FrameKind::Python, path}, m_ownCode);
        entry->second = {&file, 0, {code.name, path, line}, FrameKind::Python, isUsers};
    }
    return &entry->second;
}

std::string FrameTable::pythonNameOf(const CodeFrame& frame)
{
    const std::string module = pythonModuleOf(*frame.module);
    if (module.empty())
        return {};
    if (frame.kind == FrameKind::Python)
        return dottedName(module, frame.place.function);
    ElfImage& image = *m_binaries.at(*frame.module).image;
    const std::string name = image.pythonNameOf(image.functionAt(frame.offset).value_or(0));
    return std::string(before(module, ".")) + (name.empty() ? "" : ".") + name;
}

void FrameTable::forgetRows()
{
    for (CodeFrame* frame : m_written)
        frame->id = FrameId::None;
    m_written.clear();
}

void FrameTable::noteSourceOf(const CodeFrame& frame)
{
    const std::string& file = frame.place.file;
    if (!m_sources || file.empty())
        return;
    if (frame.kind == FrameKind::Python)
        m_sources->noteInterpreted(file, m_locate(file));
    else
        m_sources->noteCompiled(file, m_locate(file), m_binaries.at(*frame.module).builtAt);
}

FrameId FrameTable::idOf(CodeFrame& frame, TraceWriter& writer)
{
    if (frame.id != FrameId::None)
        return frame.id;
    const SourcePlace& place = frame.place;
    const bool hasLine = !place.file.empty() && place.line > 0;
    const bool isNative = frame.kind == FrameKind::Native;
    if (frame.isUsers)
        noteSourceOf(frame);
    m_written.push_back(&frame);
    frame.id = FrameId{std::ssize(m_written)};
    writer.add(FrameRow{frame.id, writer.name(isNative ? *frame.module : place.file),
                        static_cast<int64_t>(frame.offset), writer.name(place.function),
                        hasLine ? writer.name(place.file) : NameId::None,
                        hasLine ? std::optional<int64_t>(place.line) : std::nullopt, frame.kind,
                        writer.name(isNative ? m_binaries.at(*frame.module).symbols->buildId() : ""), frame.isUsers});
    return frame.id;
}

} // namespace gapline
