#pragma once

#include "model/base/job.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace gapline {

/// A file as a stream of UTF-8, also if it is gzipped, or its byte-order mark says UTF-16. Its reader sees a window
/// that slides over the text, so memory does not grow with the file.
class TextSource {
public:
    /// Throws Error if the file cannot be read. The job must outlive it.
    TextSource(const std::string& path, const Job& job);
    /// Text that is in memory already.
    TextSource(std::string name, std::string text);
    TextSource(const TextSource&) = delete;
    TextSource& operator=(const TextSource&) = delete;
    ~TextSource();

    const std::string& name() const { return m_name; }

    /// The text from here on: at least this much of it, unless the file ends first. A zero byte follows it. Valid
    /// until the next call of this or of `line`.
    std::string_view peek(size_t bytes)
    {
        while (m_text.size() - m_at < bytes && m_file)
            readMore(bytes);
        return std::string_view(m_text).substr(m_at);
    }

    void skip(size_t bytes) { m_at += bytes; }

    /// The next line, without its end. Throws Error for one that is longer than `maxBytes`.
    std::optional<std::string_view> line(size_t maxBytes);

    /// Whether a compressed file ended too early or was damaged.
    bool isCutOff() const { return m_isCutOff; }

private:
    class File;

    void readMore(size_t bytes);

    std::string m_name;
    std::unique_ptr<File> m_file; ///< Gone at the end.
    std::string m_text;
    size_t m_at = 0;
    bool m_isCutOff = false;
};

} // namespace gapline
