#include "model/import/text_source.h"

#include "model/base/text.h"

#include <algorithm>
#include <filesystem>
#include <iconv.h>
#include <zlib.h>

namespace gapline {
namespace {

constexpr size_t kBlockBytes = size_t{64} << 10;
constexpr size_t kReadBytes = size_t{4} << 20;

/// Converts UTF-16 that begins with a byte-order mark, and comes in pieces of any size.
class Utf16Decoder {
public:
    Utf16Decoder() : m_handle(iconv_open("UTF-8", "UTF-16"))
    {
        if (reinterpret_cast<intptr_t>(m_handle) == -1)
            throw Error("this system cannot convert from UTF-16");
    }
    Utf16Decoder(const Utf16Decoder&) = delete;
    Utf16Decoder& operator=(const Utf16Decoder&) = delete;
    ~Utf16Decoder() { iconv_close(m_handle); }

    /// Throws an Error that names the file.
    std::string decode(std::string_view piece, const std::string& path)
    {
        m_pending += piece;
        std::string text(2 * m_pending.size(), '\0');
        char* in = m_pending.data();
        char* out = text.data();
        size_t inLeft = m_pending.size();
        size_t outLeft = text.size();
        if (iconv(m_handle, &in, &inLeft, &out, &outLeft) == SIZE_MAX && errno == EILSEQ)
            throw Error("{} is damaged: it is marked as UTF-16, but is not valid UTF-16. "
                        "`iconv -c -f UTF-16 -t UTF-8` converts it without the invalid characters",
                        path);
        m_pending.erase(0, m_pending.size() - inLeft);
        text.resize(text.size() - outLeft);
        return text;
    }

private:
    iconv_t m_handle;
    std::string m_pending; ///< The start of a character that the next piece completes.
};

} // namespace

/// zlib reads a file that is not gzipped as it is.
class TextSource::File {
public:
    File(const std::string& path, const Job& job) : m_path(path), m_job(job), m_handle(gzopen(path.c_str(), "rbe"))
    {
        if (!m_handle)
            throw Error("cannot open {}: {}", path, std::generic_category().message(errno));
        std::error_code ignored;
        m_size = static_cast<double>(std::filesystem::file_size(path, ignored));
        gzbuffer(m_handle, 1U << 17);
    }
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File() { gzclose(m_handle); }

    /// Returns false at the end.
    bool appendTo(std::string& text, size_t bytes)
    {
        m_job.report("Reading", static_cast<double>(gzoffset(m_handle)) / std::max(m_size, 1.0));
        const size_t from = text.size();
        for (bool hasMore = true; hasMore && text.size() < from + bytes;)
            hasMore = appendBlockTo(text);
        const bool hasGrown = text.size() > from;
        if (problem() == Z_ERRNO)
            throw Error("cannot read {}: {}", m_path, std::generic_category().message(errno));
        if (problem() == Z_DATA_ERROR)
            throw Error("{} is damaged: it cannot be decompressed", m_path);

        const bool isFirst = std::exchange(m_isFirst, false);
        if (isFirst && (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")))
            m_decoder.emplace();
        if (m_decoder)
            text.replace(from, text.size(), m_decoder->decode(std::string_view(text).substr(from), m_path));
        if (isFirst && text.starts_with("\xEF\xBB\xBF"))
            text.erase(0, 3);
        return hasGrown;
    }

    int problem() const
    {
        int code = Z_OK;
        gzerror(m_handle, &code);
        return code;
    }

private:
    /// Returns whether it was a whole block. Room is cleared before it is filled, so a small file must get little.
    bool appendBlockTo(std::string& text)
    {
        const size_t from = text.size();
        text.resize(from + kBlockBytes);
        const int count = gzread(m_handle, text.data() + from, kBlockBytes);
        text.resize(from + static_cast<size_t>(std::max(count, 0)));
        return text.size() == from + kBlockBytes;
    }

    std::string m_path;
    const Job& m_job;
    gzFile m_handle;
    double m_size = 0;
    bool m_isFirst = true;
    std::optional<Utf16Decoder> m_decoder;
};

TextSource::TextSource(const std::string& path, const Job& job)
    : m_name(path), m_file(std::make_unique<File>(path, job))
{
}

TextSource::TextSource(std::string name, std::string text) : m_name(std::move(name)), m_text(std::move(text)) {}

TextSource::~TextSource() = default;

void TextSource::readMore(size_t bytes)
{
    m_text.erase(0, std::exchange(m_at, 0));
    const bool hasMore = m_file->appendTo(m_text, std::clamp(4 * bytes, kBlockBytes, kReadBytes));
    m_isCutOff |= m_file->problem() != Z_OK;
    if (!hasMore)
        m_file.reset();
}

std::optional<std::string_view> TextSource::line(size_t maxBytes)
{
    for (size_t searched = 0;;) {
        const std::string_view text = peek(searched + 1);
        const auto* const end = std::find_if(text.begin() + static_cast<ptrdiff_t>(searched), text.end(),
                                             [](char c) { return c == '\n' || c == '\r'; });
        const auto length = static_cast<size_t>(end - text.begin());
        if (length > maxBytes)
            throw Error("{} has a line of over {}, which no trace has", m_name,
                        formatBytes(static_cast<int64_t>(maxBytes)));
        if (text.empty())
            return std::nullopt;
        if (end != text.end() || length == searched) {
            skip(std::min(length + 1, text.size()));
            return text.substr(0, length);
        }
        searched = length;
    }
}

} // namespace gapline
