#include "collector/record/symbols/frame_table.h"

#include "collector/record/symbols/user_code.h"

#include <filesystem>

namespace gapline {

BinaryFile BinaryFile::at(std::string path, bool isExecutable)
{
    std::error_code unknown;
    const std::filesystem::file_time_type writtenAt = std::filesystem::last_write_time(path, unknown);
    return {std::move(path), isExecutable, writtenAt};
}

FrameTable::Binaries::value_type& FrameTable::binaryAt(const BinaryFile& file)
{
    const std::string& path = file.path;
    const auto [entry, isNew] = m_binaries.try_emplace({path, file.writtenAt});
    if (Binary& binary = entry->second; isNew) {
        binary.isUsers = isUserBinary(path, file.isExecutable);
        binary.isNamed = std::ranges::any_of(m_ownCode, std::bind_front(isInNamedBinary, path));
        // A file that has been replaced since would give wrong lines, so none is read.
        const bool isReplaced = BinaryFile::at(path, file.isExecutable).writtenAt != file.writtenAt;
        const std::string readable = isReplaced ? "" : m_locate(path);
        // The debug files of system libraries are large, and reading them would take a core from the target.
        binary.symbols = std::make_unique<BinarySymbols>(readable, binary.isUsers || binary.isNamed);
        binary.image = std::make_unique<ElfImage>(readable);
        std::error_code unknown;
        binary.builtAt = std::filesystem::last_write_time(readable, unknown);
    }
    return *entry;
}

void FrameTable::addNative(const BinaryFile& file, uint64_t offset, CodeFrames& frames)
{
    auto& [key, binary] = binaryAt(file);
    std::vector<CodeFrame>& known = binary.frames[offset];
    for (const SourcePlace& place : known.empty() ? binary.symbols->placesAt(offset) : std::vector<SourcePlace>()) {
        CodeFrame& frame = known.emplace_back(
            CodeFrame{.module = &key.first, .offset = offset, .place = place, .writtenAt = file.writtenAt});
        frame.isUsers = (binary.isUsers && isUserSource(place)) || isInNamedCode(frame.codePlace(), m_ownCode);
    }
    for (CodeFrame& frame : known)
        frames.push_back(&frame);
}

void FrameTable::addSampled(const BinaryFile& file, uint64_t offset, CodeFrames& frames)
{
    Binary& binary = binaryAt(file).second;
    const size_t first = frames.size();
    const bool wantsLines = binary.isUsers || binary.isNamed;
    if (wantsLines)
        addNative(file, offset, frames);
    if (!wantsLines || frames.back()->place.file.empty()) {
        frames.resize(first);
        return addNative(file, binary.image->functionAt(offset).value_or(offset), frames);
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
    CodeFrame& frame = entry->second;
    if (m_sources && file.starts_with('/') && m_notedLines.emplace(&frame, code.key).second)
        m_sources->noteLineOfCode(frame.place.file, m_locate(frame.place.file), code.key, line);
    return &frame;
}

std::string FrameTable::pythonNameOf(const CodeFrame& frame)
{
    const std::string module = pythonModuleOf(*frame.module);
    if (module.empty())
        return {};
    if (frame.kind == FrameKind::Python)
        return dottedName(module, frame.place.function);
    ElfImage& image = *binaryOf(frame).image;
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
        m_sources->noteCompiled(file, m_locate(file), binaryOf(frame).builtAt);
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
                        writer.name(isNative ? binaryOf(frame).symbols->buildId() : ""), frame.isUsers});
    return frame.id;
}

} // namespace gapline
