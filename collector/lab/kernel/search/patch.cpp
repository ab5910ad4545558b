#include "collector/lab/kernel/search/patch.h"

#include "collector/lab/kernel/search/unified_diff.h"
#include "collector/lab/kernel/source_origins.h"
#include "collector/lab/kernel/source_parts.h"
#include "collector/lab/kernel/tuning_secrets.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

struct ChangedFile {
    std::string oldText;
    std::string newText;
};

using ChangedFiles = std::map<fs::path, ChangedFile>;

/// A part of the source that stands in one file.
struct Piece {
    fs::path path;
    std::string_view oldText;
    TextRange range; ///< In the source, as far as it has been edited.
};

Piece pieceOf(std::string_view source, const SourceOrigin& origin)
{
    const std::string_view text = textOfOrigin(source, origin);
    const auto at = static_cast<uint32_t>(text.data() - source.data());
    return {origin.path, text, {at, at + static_cast<uint32_t>(text.size())}};
}

/// Moves the pieces as one step's edits do. False if an edit lies outside all of them.
bool followEdits(std::vector<Piece>& pieces, const std::vector<TextEdit>& edits)
{
    for (auto edit = edits.rbegin(); edit != edits.rend(); ++edit) {
        if (edit->file != 0)
            continue;
        const auto holder =
            std::ranges::find_if(pieces, [&](const Piece& piece) { return piece.range.holds(edit->range); });
        if (holder == pieces.end())
            return false;
        // It wraps around where the text gets shorter.
        const uint32_t growth = static_cast<uint32_t>(edit->text.size()) - (edit->range.end - edit->range.begin);
        for (Piece& piece : pieces) {
            if (piece.range.begin > holder->range.begin)
                piece.range = {piece.range.begin + growth, piece.range.end + growth};
        }
        holder->range.end += growth;
    }
    return true;
}

/// Python reads a file without its carriage returns.
std::string withLineBreaksOf(std::string_view file, std::string_view text)
{
    std::string converted;
    const bool hasReturns = contains(file, "\r\n");
    for (const char c : text) {
        if (c == '\n' && hasReturns)
            converted += '\r';
        if (c != '\r')
            converted += c;
    }
    return converted;
}

/// In a string of the host code, these would escape a character or end the string.
bool suitsString(std::string_view oldText, std::string_view newText)
{
    const auto isAdded = [&](std::string_view mark) { return contains(newText, mark) && !contains(oldText, mark); };
    constexpr std::array kMarks{"\\", R"(""")", "'''"};
    return std::ranges::none_of(kMarks, isAdded);
}

/// False if the file does not have the piece any more, or has it in a string that could not hold several lines.
bool putIntoFile(const Piece& piece, std::string_view newText, ChangedFiles& files)
{
    const std::string onDisk = contentOf(piece.path);
    std::string& text = files.try_emplace(piece.path, ChangedFile{onDisk, onDisk}).first->second.newText;
    if (!contains(piece.oldText, "\n") && trimmed(onDisk) != piece.oldText)
        return false;
    if (trimmed(onDisk).size() > withLineBreaksOf("\r\n", piece.oldText).size() && !suitsString(piece.oldText, newText))
        return false;
    for (const std::string& sought : {std::string(piece.oldText), withLineBreaksOf(onDisk, piece.oldText)}) {
        if (const size_t at = text.find(sought); at != std::string::npos) {
            text.replace(at, sought.size(),
                         sought == piece.oldText ? std::string(newText) : withLineBreaksOf(onDisk, newText));
            return true;
        }
    }
    return false;
}

/// Nothing unless each edit of the source can be put into a file.
std::optional<ChangedFiles> changedOrigins(const Draft& original, const Draft& draft)
{
    std::vector<Piece> pieces;
    pieces.reserve(original.launch.origins.size());
    for (const SourceOrigin& origin : original.launch.origins)
        pieces.push_back(pieceOf(original.code->tree().files[0].text, origin));
    for (const Draft::Step& step : draft.steps) {
        if (!followEdits(pieces, step.rewrite.edits))
            return std::nullopt;
    }
    ChangedFiles files;
    const std::string_view source = draft.code->tree().files[0].text;
    for (const Piece& piece : pieces) {
        const std::string_view newText = source.substr(piece.range.begin, piece.range.end - piece.range.begin);
        if (newText != piece.oldText && !putIntoFile(piece, newText, files))
            return std::nullopt;
    }
    return files;
}

/// The same for the parts of an edited source.
std::optional<ChangedFiles> changedParts(const KernelSource& original, const KernelSource& edited)
{
    ChangedFiles files;
    for (size_t i = 0; i < original.parts.size(); ++i) {
        const SourcePart& part = original.parts[i];
        const std::string_view oldText = trimmed(part.text);
        const std::string_view newText = trimmed(edited.parts[i].text);
        if (part.isHeader || oldText == newText)
            continue;
        if (part.path.empty() || !putIntoFile({part.path, oldText}, newText, files))
            return std::nullopt;
    }
    return files;
}

/// patch refuses a symbolic link, and a path with "..".
fs::path realPathOf(const fs::path& path)
{
    std::error_code error;
    const fs::path real = fs::weakly_canonical(path, error);
    return error ? path : real;
}

/// `files` has the edits of the driver's text, unless those cannot be put into the user's files.
KernelPatch assemblePatch(const CapturedLaunch& launch, const ChangedFile& driversText,
                          std::optional<ChangedFiles> files, const ChangedFiles& headers, const fs::path& folder)
{
    KernelPatch patch;
    fs::path base = realPathOf(files ? folder : fs::current_path());
    for (const SourceOrigin& origin : launch.origins) {
        if (files && files->contains(origin.path) && !origin.copyPath.empty())
            patch.copyPath = origin.copyPath;
        if (!files && !contains(withLineBreaksOf("", contentOf(origin.path)),
                                withLineBreaksOf("", textOfOrigin(driversText.oldText, origin))))
            patch.changedPath = origin.path;
    }
    if (!files) {
        patch.capturedName = launch.kernel + kCapturedTextSuffix;
        patch.capturedText = driversText.oldText;
        patch.capturedPath = base / patch.capturedName;
        files = {{patch.capturedPath, driversText}};
    }
    for (const auto& [path, header] : headers)
        (*files)[path] = header;

    for (const auto& [path, file] : *files) {
        while (*realPathOf(path).lexically_relative(base).begin() == "..")
            base = base.parent_path();
    }
    if (base != realPathOf(fs::current_path()))
        patch.folder = base;
    for (const auto& [path, file] : *files)
        patch.diff += unifiedDiff(realPathOf(path).lexically_relative(base), file.oldText, file.newText);
    patch.exactDiff = patch.diff;
    return patch;
}

} // namespace

KernelPatch patchFor(const Draft& original, const Draft& draft, const fs::path& folder)
{
    const std::vector<SourceFile>& oldFiles = original.code->tree().files;
    const std::vector<SourceFile>& newFiles = draft.code->tree().files;
    ChangedFiles headers;
    for (const SourceFile& header : std::span(oldFiles).subspan(1)) {
        const auto edited = std::ranges::find(newFiles, header.path, &SourceFile::path);
        if (edited != newFiles.end() && edited->text != header.text)
            headers[header.path] = {header.text, edited->text};
    }
    return assemblePatch(original.launch, {oldFiles[0].text, newFiles[0].text}, changedOrigins(original, draft),
                         headers, folder);
}

KernelPatch patchFor(const CapturedLaunch& launch, const KernelSource& edited, const fs::path& folder)
{
    const KernelSource original = sourceOf(launch);
    ChangedFiles headers;
    for (size_t i = 0; i < original.parts.size(); ++i) {
        const SourcePart& part = original.parts[i];
        if (part.isHeader && part.text != edited.parts[i].text)
            headers[part.path] = {part.text, edited.parts[i].text};
    }
    KernelPatch patch = assemblePatch(launch, {original.driversText(), edited.driversText()},
                                      changedParts(original, edited), headers, folder);
    patch.diff = secretsOf(launch).source(patch.diff);
    return patch;
}

} // namespace gapline
