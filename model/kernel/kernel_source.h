#pragma once

// A kernel's source, cut into the files that it came from, as the user edits it.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gapline {

/// A header, or whole lines of the text that the driver got.
struct SourcePart {
    std::string path;      ///< Empty if they stand in no file.
    int64_t firstLine = 1; ///< In that file, or else in the driver's text.
    bool isHeader = false;
    std::string text;
    /// The same lines for a reader: valid UTF-8, with secrets masked and without carriage returns.
    std::string shown;
};

/// A line of a part, from 0.
struct PartLine {
    size_t part = 0;
    int64_t line = 0;
};

struct KernelSource {
    std::vector<SourcePart> parts; ///< Those of the driver's text in their order, and then the headers.

    std::string driversText() const;
    bool hasSameText(const KernelSource& other) const;

    /// Takes an edit of what a part shows. Each line that it leaves alone keeps its very bytes.
    void edit(size_t part, const SourcePart& original, const std::string& shown);
    /// Numbers the parts that are in no file, after their texts have changed.
    void renumber();

    /// Of a line as a KernelLine names it.
    std::optional<PartLine> find(const std::string& file, int64_t number) const;
    /// Of a line of the driver's text, from 1.
    std::optional<PartLine> findInDriversText(int64_t number) const;
    /// Where a kernel's definition seems to start.
    std::optional<PartLine> findKernel(const std::string& name) const;
};

/// With a last one that has no line break.
int64_t countLines(std::string_view text);

/// An error in a build log.
struct BuildError {
    std::optional<PartLine> place;
    std::string message;
};

/// Those of the log of a build of this source. Drivers differ in all but "FILE:LINE:COLUMN" and the word "error".
std::vector<BuildError> errorsInLog(std::string_view log, const KernelSource& source);

} // namespace gapline
