#pragma once

#include "collector/python/python_code.h"
#include "collector/record/symbols/binary_symbols.h"
#include "collector/record/symbols/elf_image.h"
#include "collector/record/symbols/source_keeper.h"
#include "model/store/code_names.h"
#include "model/store/trace_writer.h"

#include <functional>

namespace gapline {

/// A binary as a process has loaded it. Another process of the run may find a newer one at the same path.
struct BinaryFile {
    std::string path;
    bool isExecutable = false;
    std::filesystem::file_time_type writtenAt;

    /// The file that is there now.
    static BinaryFile at(std::string path, bool isExecutable);
};

/// A place in native or Python code.
struct CodeFrame {
    const std::string* module = nullptr; ///< The binary, or the Python file.
    uint64_t offset = 0;
    SourcePlace place;
    FrameKind kind = FrameKind::Native;
    bool isUsers = false;
    FrameId id{};                              ///< None until it has a row.
    std::filesystem::file_time_type writtenAt; ///< Of the binary.

    CodePlace codePlace() const { return {kind, *module, place.function, place.file}; }

    bool isSameFunction(const CodeFrame& other) const
    {
        return module == other.module && !place.function.empty() && place.function == other.place.function;
    }
};

using CodeFrames = std::vector<CodeFrame*>;

/// Resolves each place once, and writes those that a stack uses. Frames live as long as the table.
class FrameTable {
public:
    /// For a program that sees other files than this process: gives the path at which to read one of its binaries.
    void setLocator(std::function<std::string(const std::string&)> locate) { m_locate = std::move(locate); }

    /// Before any frame is made: these packages and libraries are resolved and sampled as fully as the user's own code.
    void setOwnCode(std::vector<std::string> names) { m_ownCode = std::move(names); }

    /// Before the program is launched: the files of its own code are read as they turn up.
    void keepSources() { m_sources.emplace(); }
    /// Null unless they are kept.
    SourceKeeper* sources() { return m_sources ? &*m_sources : nullptr; }
    /// Done for each frame of the user's that gets a row. A site can be in other code too.
    void noteSourceOf(const CodeFrame& frame);

    /// Appends the frames at a link-time address, innermost first.
    void addNative(const BinaryFile& file, uint64_t offset, CodeFrames& frames);
    /// The same for a sample, in which a library's function is one frame, and so is a line of the user's.
    void addSampled(const BinaryFile& file, uint64_t offset, CodeFrames& frames);
    CodeFrame* pythonFrame(const PythonCode& code, int offset);
    /// As Python code names it, such as "cv2.Sobel", for the frame of a Python function or of an extension that the
    /// interpreter called. Empty if it is in no package.
    std::string pythonNameOf(const CodeFrame& frame);

    FrameId idOf(CodeFrame& frame, TraceWriter& writer);
    /// For a new file.
    void forgetRows();

private:
    struct Binary {
        bool isUsers = false;
        bool isNamed = false; ///< As own code, or as a part of a package that is.
        SourceKeeper::Time builtAt;
        std::unique_ptr<BinarySymbols> symbols;
        std::unique_ptr<ElfImage> image;
        std::map<uint64_t, std::vector<CodeFrame>> frames; ///< By offset.
        std::map<std::tuple<std::string, std::string, int>, CodeFrame*> lines;
    };
    using Binaries = std::map<std::pair<std::string, std::filesystem::file_time_type>, Binary>;

    Binaries::value_type& binaryAt(const BinaryFile& file);
    Binary& binaryOf(const CodeFrame& frame) { return m_binaries.at({*frame.module, frame.writtenAt}); }

    std::function<std::string(const std::string&)> m_locate = std::identity();
    std::vector<std::string> m_ownCode;
    std::optional<SourceKeeper> m_sources;
    std::set<std::pair<const CodeFrame*, uint64_t>> m_notedLines; ///< With the keys of their code objects.
    CodeFrames m_written;                                         ///< By id less one.
    Binaries m_binaries;
    std::map<std::string, std::map<std::pair<std::string, int>, CodeFrame>> m_pythonFiles;
};

} // namespace gapline
