#include "collector/clang/reader.h"

#include "model/base/strings.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>
#include <filesystem>
#include <map>
#include <set>

namespace gapline::reader {
namespace {

constexpr size_t kMostTextBytes = size_t{32} << 20;
/// A macro of so many lines with statements in it is code in its own right, and its lines are shown.
constexpr unsigned kLeastLinesOfLongMacro = 2;

/// Writes the tokens out, each with its place.
class TextWriter {
public:
    TextWriter(clang::Preprocessor& preprocessor, KernelTree& tree)
        : m_preprocessor(preprocessor), m_sources(preprocessor.getSourceManager()), m_tree(tree)
    {
        fileNumberOf(m_sources.getMainFileID());
    }

    void add(const clang::Token& token)
    {
        // A token at the start of a continued line begins at the backslash.
        const auto [file, begin] = m_sources.getDecomposedLoc(clang::Lexer::AdvanceToTokenCharacter(
            writtenAt(token.getLocation(), false), 0, m_sources, m_preprocessor.getLangOpts()));
        const clang::SourceLocation last = writtenAt(token.getLocation(), true);
        const unsigned end = m_sources.getFileOffset(last) +
                             clang::Lexer::MeasureTokenLength(last, m_sources, m_preprocessor.getLangOpts());
        CodeToken added{.file = fileNumberOf(file), .line = m_sources.getLineNumber(file, begin)};
        added.inFile = {begin, m_sources.getFileID(last) == file ? end : begin};
        added.isOfLongMacro = isInLongMacro(m_sources.getSpellingLoc(token.getLocation()));

        added.isFromMacro = token.getLocation().isMacroID();
        const CodeToken previous = m_tree.tokens.empty() ? added : m_tree.tokens.back();
        if (previous.file != added.file || previous.line != added.line)
            m_tree.text += '\n';
        else if (added.isFromMacro || previous.isFromMacro || previous.inFile.end != begin)
            m_tree.text += ' ';
        added.range.begin = static_cast<uint32_t>(m_tree.text.size());
        m_tree.text += m_preprocessor.getSpelling(token);
        added.range.end = static_cast<uint32_t>(m_tree.text.size());
        m_tree.tokens.push_back(added);
    }

    void addLine(const std::string& line) { m_tree.text += '\n' + line + '\n'; }

    void noteMacro(const clang::MacroInfo& macro)
    {
        const clang::SourceLocation begin = macro.getDefinitionLoc();
        const clang::SourceLocation end = macro.getDefinitionEndLoc();
        const auto isOfStatement = [](const clang::Token& t) {
            return t.isOneOf(clang::tok::semi, clang::tok::l_brace);
        };
        const unsigned lines = m_sources.getSpellingLineNumber(end) - m_sources.getSpellingLineNumber(begin) + 1;
        if (lines >= kLeastLinesOfLongMacro && llvm::any_of(macro.tokens(), isOfStatement))
            m_longMacros[end] = begin;
    }

private:
    bool isInLongMacro(clang::SourceLocation location) const
    {
        const auto macro = m_longMacros.lower_bound(location);
        return location.isFileID() && macro != m_longMacros.end() && macro->second <= location;
    }

    clang::SourceLocation writtenAt(clang::SourceLocation location, bool wantsEnd) const
    {
        while (location.isMacroID()) {
            const clang::SourceLocation spelling = m_sources.getImmediateSpellingLoc(location);
            const clang::CharSourceRange use = m_sources.getImmediateExpansionRange(location);
            if (m_sources.isMacroArgExpansion(location) || isInLongMacro(spelling))
                location = spelling;
            else
                location = wantsEnd ? use.getEnd() : use.getBegin();
        }
        return location;
    }

    uint32_t fileNumberOf(clang::FileID file)
    {
        std::string path;
        if (file != m_sources.getMainFileID())
            path = std::filesystem::path(m_sources.getBufferName(m_sources.getLocForStartOfFile(file)).str())
                       .lexically_normal();
        const auto [entry, isNew] = m_files.try_emplace(path, m_tree.files.size());
        if (isNew)
            m_tree.files.push_back({path, m_sources.getBufferData(file).str()});
        return entry->second;
    }

    clang::Preprocessor& m_preprocessor;
    const clang::SourceManager& m_sources;
    KernelTree& m_tree;
    std::map<std::string, uint32_t> m_files;
    std::map<clang::SourceLocation, clang::SourceLocation> m_longMacros; ///< Their beginnings, by their ends.
};

/// Keeps the pragmas that are not the preprocessor's own.
class PragmaKeeper : public clang::PragmaHandler {
public:
    PragmaKeeper(TextWriter& writer, std::string lead) : m_writer(writer), m_lead(std::move(lead)) {}

    void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer /*introducer*/,
                      clang::Token& token) override
    {
        // The name of an extension is a macro too.
        const bool expands = token.isNot(clang::tok::eod) && preprocessor.getSpelling(token) != "OPENCL";
        std::string line = m_lead;
        while (token.isNot(clang::tok::eod)) {
            line += ' ' + preprocessor.getSpelling(token);
            if (expands)
                preprocessor.Lex(token);
            else
                preprocessor.LexUnexpandedToken(token);
        }
        m_writer.addLine(line);
    }

private:
    TextWriter& m_writer;
    std::string m_lead;
};

/// Finds the macros that a driver may have an opinion on, in skipped branches too, so that one question is enough.
class MacroWatcher : public clang::PPCallbacks {
public:
    MacroWatcher(const clang::Preprocessor& preprocessor, TextWriter& writer, std::set<std::string>& tested)
        : m_preprocessor(preprocessor), m_writer(writer), m_tested(tested)
    {
    }

    void MacroDefined(const clang::Token& /*name*/, const clang::MacroDirective* macro) override
    {
        m_writer.noteMacro(*macro->getMacroInfo());
    }

    void FileChanged(clang::SourceLocation location, FileChangeReason reason,
                     clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/) override
    {
        if (reason != EnterFile)
            return;
        const clang::SourceManager& sources = m_preprocessor.getSourceManager();
        const clang::FileID file = sources.getFileID(location);
        clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, m_preprocessor.getLangOpts());
        std::string directive;
        clang::Token token{};
        for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
            if (token.isAtStartOfLine())
                directive = token.is(clang::tok::hash) ? "#" : "";
            else if (token.is(clang::tok::raw_identifier) && directive == "#")
                directive = token.getRawIdentifier().str();
            else if (token.is(clang::tok::raw_identifier))
                note(directive, token.getRawIdentifier().str());
        }
    }

private:
    void note(const std::string& directive, const std::string& name)
    {
        const bool isInCondition = directive.starts_with("if") || directive.starts_with("elif");
        // A condition may get to it through the macro that is being defined.
        const bool isReserved = (name.starts_with("__") && name.ends_with("__")) || name.starts_with("CL_VERSION");
        const clang::MacroInfo* macro = m_preprocessor.getMacroInfo(m_preprocessor.getIdentifierInfo(name));
        const bool isOwn = name == "defined" || name.starts_with("__VA_") || name == "__attribute__" ||
                           (macro && macro->isBuiltinMacro());
        if (!isOwn && isIdentifier(name) && (isInCondition || (directive == "define" && isReserved)))
            m_tested.insert(name);
    }

    const clang::Preprocessor& m_preprocessor;
    TextWriter& m_writer;
    std::set<std::string>& m_tested;
};

class FirstError : public clang::DiagnosticConsumer {
public:
    std::string text;

    void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override
    {
        if (level < clang::DiagnosticsEngine::Error || !text.empty())
            return;
        llvm::SmallString<100> message;
        diagnostic.FormatDiagnostic(message);
        text = message.str();
    }
};

/// Only a number is taken over. Anything else may name what only the driver's compiler knows.
std::string definitionOf(const DriverMacro& macro)
{
    const size_t first = macro.text.find_first_not_of("(- ");
    const bool isInteger = first != std::string::npos && isDigit(macro.text[first]) &&
                           macro.text.find_first_not_of("0123456789abcdefABCDEFxXuUlL()+- ") == std::string::npos;
    return "#define " + macro.name + ' ' + (isInteger ? macro.text : macro.name) + '\n';
}

/// The driver's macros stand in for Clang's own. Then come those of the options.
std::string predefinesFor(const ReadKernel& request, const std::string& clangs)
{
    std::string text;
    for (const DriverMacro& macro : request.macros)
        text += macro.isDefined ? definitionOf(macro) : "";
    return text + clangs.substr(clangs.find("# 1 \"<command line>\""));
}

class Flatten : public clang::PreprocessorFrontendAction {
public:
    Flatten(const ReadKernel& request, KernelReading& reading) : m_request(request), m_reading(reading) {}

    void ExecuteAction() override
    {
        clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
        preprocessor.setPredefines(predefinesFor(m_request, preprocessor.getPredefines()));
        m_writer.emplace(preprocessor, m_reading.tree);
        preprocessor.AddPragmaHandler(new PragmaKeeper(*m_writer, "#pragma"));
        preprocessor.AddPragmaHandler("clang", new PragmaKeeper(*m_writer, "#pragma clang"));
        preprocessor.addPPCallbacks(std::make_unique<MacroWatcher>(preprocessor, *m_writer, m_tested));
        preprocessor.EnterMainSourceFile();
        clang::Token token{};
        for (preprocessor.Lex(token); token.isNot(clang::tok::eof); preprocessor.Lex(token)) {
            m_writer->add(token);
            if (m_reading.tree.text.size() > kMostTextBytes) {
                m_reading.problem = "it is longer than 32 MiB with its macros expanded";
                return;
            }
        }
        m_reading.tree.text += '\n';
        for (const DriverMacro& macro : m_request.macros)
            m_tested.erase(macro.name);
        m_reading.unknownMacros.assign(m_tested.begin(), m_tested.end());
    }

private:
    const ReadKernel& m_request;
    KernelReading& m_reading;
    std::optional<TextWriter> m_writer;
    std::set<std::string> m_tested;
};

std::vector<std::string> preprocessorArguments(const ReadKernel& request, const std::filesystem::path& folder)
{
    std::vector<std::string> arguments{"clang",           "-fsyntax-only",         "-xcl",
                                       "--target=spir64", "-cl-no-stdinc",         "-nostdinc",
                                       "-Wno-everything", "-fno-caret-diagnostics"};
    for (const std::string& option : request.options) {
        if (option.starts_with("-I"))
            arguments.push_back("-I" + (folder / option.substr(2)).string());
        else if (option.starts_with("-D") || option.starts_with("-U") || option.starts_with("-include"))
            arguments.push_back(option);
    }
    arguments.push_back("-I" + folder.string());
    return arguments;
}

} // namespace

KernelReading preprocess(const ReadKernel& request)
{
    const std::filesystem::path folder = std::filesystem::current_path() / request.folder;
    const std::string source = folder / "<source>";
    const auto kept = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    const auto all = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
    all->pushOverlay(kept);
    kept->addFile(source, 0, llvm::MemoryBuffer::getMemBufferCopy(request.source));
    for (const CapturedHeader& header : request.headers)
        kept->addFile(header.path, 0, llvm::MemoryBuffer::getMemBufferCopy(header.text, header.path));
    const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), all);

    KernelReading reading;
    std::vector<std::string> arguments = preprocessorArguments(request, folder);
    arguments.push_back(source);
    clang::tooling::ToolInvocation invocation(arguments, std::make_unique<Flatten>(request, reading), files.get());
    FirstError error;
    invocation.setDiagnosticConsumer(&error);
    invocation.run();
    if (reading.problem.empty())
        reading.problem = error.text;
    if (!reading.problem.empty() || !reading.unknownMacros.empty())
        reading.tree = {};
    return reading;
}

} // namespace gapline::reader
