#include "collector/clang/reader.h"

#include "model/base/error.h"
#include "model/base/strings.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Lex/Lexer.h>
#include <clang/Tooling/Tooling.h>
#include <filesystem>
#include <map>

namespace gapline::reader {
namespace {

using Kind = CodeNode::Kind;
using llvm::dyn_cast;
using llvm::isa;

constexpr size_t kMostMembers = 4096;
/// Whatever walks the tree may recurse.
constexpr int kMostDepth = 2000;

/// False unless it consists of numbers alone.
bool addMembers(const clang::ASTContext& context, clang::QualType type, uint64_t offset, ElementType& whole)
{
    const auto addEach = [&](clang::QualType part, uint64_t count) {
        for (uint64_t i = 0; i < count; ++i) {
            if (!addMembers(context, part, offset + i * context.getTypeSize(part) / 8, whole))
                return false;
        }
        return true;
    };
    if (const auto* atomic = type->getAs<clang::AtomicType>())
        return addEach(atomic->getValueType(), 1);
    if (const auto* vector = type->getAs<clang::VectorType>())
        return addEach(vector->getElementType(), vector->getNumElements());
    if (const clang::ConstantArrayType* array = context.getAsConstantArrayType(type))
        return addEach(array->getElementType(), array->getSize().getZExtValue());
    // A union is left out, since nothing tells which member it holds. Its bytes are then compared exactly.
    if (const clang::RecordType* record = type->getAsStructureType()) {
        return llvm::all_of(record->getDecl()->fields(), [&](const clang::FieldDecl* field) {
            return addMembers(context, field->getType(), offset + context.getFieldOffset(field) / 8, whole);
        });
    }
    if (!type->isArithmeticType() || whole.members.size() == kMostMembers)
        return false;
    ElementType::Member member{offset, context.getTypeSize(type) / 8};
    if (type->isFloatingType() && member.bytes >= sizeof(float))
        member.kind = NumberKind::Float;
    else if (type->isSignedIntegerType())
        member.kind = NumberKind::Signed;
    whole.members.push_back(member);
    return true;
}

std::optional<ElementType> elementTypeOf(const clang::ASTContext& context, clang::QualType type)
{
    if (type->isPointerType())
        type = type->getPointeeType();
    ElementType element;
    if (type->isIncompleteType() || !addMembers(context, type, 0, element) || element.members.empty())
        return std::nullopt;
    element.bytes = context.getTypeSize(type) / 8;
    return element;
}

Space spaceOf(clang::QualType type)
{
    switch (type.getAddressSpace()) {
    case clang::LangAS::opencl_global:
        return Space::Global;
    case clang::LangAS::opencl_constant:
        return Space::Constant;
    case clang::LangAS::opencl_local:
        return Space::Local;
    case clang::LangAS::opencl_generic:
        return Space::Generic;
    default:
        return Space::Private;
    }
}

/// As any driver takes it. Some lack the generic address space, and it is the default where they have it.
std::string spellingOf(const clang::ASTContext& context, clang::QualType type)
{
    std::string name = type.getAsString(context.getPrintingPolicy());
    constexpr std::string_view kGeneric = "__generic ";
    for (size_t at = 0; (at = name.find(kGeneric)) != std::string::npos;)
        name.erase(at, kGeneric.size());
    return contains(name, "(unnamed") || contains(name, "(anonymous") ? "" : name;
}

/// Copies the kernel, and all that it calls, out of Clang's tree.
class TreeCopier {
public:
    TreeCopier(clang::ASTContext& context, KernelTree& tree) : m_context(context), m_tree(tree)
    {
        m_tree.types = {CodeType()};
    }

    void copy(const clang::FunctionDecl& kernel)
    {
        nodeOfFunction(kernel);
        for (size_t done = 0; done < m_reached.size();)
            fillFunction(*m_reached[done++]);
        for (const clang::Decl* declaration : m_context.getTranslationUnitDecl()->decls()) {
            const auto* function = dyn_cast<clang::FunctionDecl>(declaration);
            const bool isDefinition = function && function->doesThisDeclarationHaveABody();
            if (isDefinition && !m_declared.contains(function->getCanonicalDecl()))
                m_tree.otherBodies.push_back(rangeOf(function->getBody()->getSourceRange()));
        }
        for (const clang::ParmVarDecl* parameter : kernel.parameters())
            m_tree.elementTypes.push_back(elementTypeOf(m_context, parameter->getType()));
        m_tree.requiresGroupSize = kernel.hasAttr<clang::ReqdWorkGroupSizeAttr>();
    }

private:
    uint32_t offsetOf(clang::SourceLocation location) const
    {
        const clang::SourceManager& sources = m_context.getSourceManager();
        return location.isValid() ? sources.getFileOffset(sources.getFileLoc(location)) : 0;
    }

    TextRange rangeOf(clang::SourceRange tokens) const
    {
        const clang::SourceManager& sources = m_context.getSourceManager();
        const clang::CharSourceRange range = clang::Lexer::makeFileCharRange(
            clang::CharSourceRange::getTokenRange(tokens), sources, m_context.getLangOpts());
        if (range.isInvalid() || !sources.isWrittenInMainFile(range.getBegin()))
            return {};
        return {offsetOf(range.getBegin()), offsetOf(range.getEnd())};
    }

    uint32_t typeOf(clang::QualType type)
    {
        if (const auto known = m_types.find(type.getAsOpaquePtr()); known != m_types.end())
            return known->second;
        CodeType copied{.space = spaceOf(type),
                        .isVolatile = type.isVolatileQualified(),
                        .name = spellingOf(m_context, type.getUnqualifiedType())};
        if (!type->isIncompleteType() && !type->isPlaceholderType() && !type->isDependentType() &&
            !type->isFunctionType()) {
            copied.bytes = m_context.getTypeSize(type) / 8;
            copied.pointerName = spellingOf(m_context, m_context.getPointerType(type));
        }
        clang::QualType lane = type.getAtomicUnqualifiedType();
        if (const auto* vector = type->getAs<clang::VectorType>()) {
            lane = vector->getElementType();
            copied.lanes = vector->getNumElements();
        }
        if (lane->isArithmeticType()) {
            copied.kind = lane->isFloatingType() ? CodeType::Kind::Float : CodeType::Kind::Integer;
            copied.laneBytes = static_cast<uint32_t>(m_context.getTypeSize(lane) / 8);
        } else if (type->isPointerType()) {
            copied.kind = CodeType::Kind::Pointer;
            copied.inner = typeOf(type->getPointeeType());
        } else if (const clang::ArrayType* array = m_context.getAsArrayType(type)) {
            copied.kind = CodeType::Kind::Array;
            copied.inner = typeOf(array->getElementType());
            copied.space = m_tree.types[copied.inner].space;
        } else if (type->isImageType()) {
            copied.kind = CodeType::Kind::Image;
        }
        m_tree.types.push_back(std::move(copied));
        return m_types[type.getAsOpaquePtr()] = static_cast<uint32_t>(m_tree.types.size() - 1);
    }

    NodeId add(CodeNode node)
    {
        m_tree.nodes.push_back(std::move(node));
        return static_cast<NodeId>(m_tree.nodes.size() - 1);
    }

    NodeId nodeOfFunction(const clang::FunctionDecl& function)
    {
        const auto [entry, isNew] = m_declared.try_emplace(function.getCanonicalDecl());
        if (isNew) {
            entry->second = add({.kind = Kind::Function, .text = function.getNameAsString()});
            m_tree.functions.push_back(entry->second);
            m_reached.push_back(function.getDefinition());
        }
        return entry->second;
    }

    void fillFunction(const clang::FunctionDecl& function)
    {
        const NodeId id = m_declared.at(function.getCanonicalDecl());
        std::vector<NodeId> children;
        for (const clang::ParmVarDecl* parameter : function.parameters())
            children.push_back(nodeOfVariable(*parameter));
        children.push_back(statement(function.getBody(), offsetOf(function.getBody()->getBeginLoc())));
        m_tree.nodes[id].children = std::move(children);
        m_tree.nodes[id].range = rangeOf(function.getSourceRange());
        m_tree.nodes[id].at = offsetOf(function.getLocation());
        for (const clang::FunctionDecl* each : function.redecls()) {
            const clang::FunctionTypeLoc type = each->getFunctionTypeLoc();
            if (type && m_context.getSourceManager().isWrittenInMainFile(type.getLParenLoc()))
                m_tree.signatures.push_back({id,
                                             offsetOf(each->getBeginLoc()),
                                             {offsetOf(type.getLParenLoc()) + 1, offsetOf(type.getRParenLoc())}});
        }
    }

    NodeId nodeOfVariable(const clang::VarDecl& variable)
    {
        if (const auto known = m_declared.find(variable.getCanonicalDecl()); known != m_declared.end())
            return known->second;
        const NodeId id = add({.kind = Kind::Variable,
                               .range = rangeOf(variable.getSourceRange()),
                               .at = offsetOf(variable.getLocation()),
                               .type = typeOf(variable.getType()),
                               .text = variable.getNameAsString()});
        m_declared[variable.getCanonicalDecl()] = id;
        // Other variables get their values when the program is built.
        if (variable.hasInit() && variable.hasLocalStorage() && spaceOf(variable.getType()) == Space::Private) {
            const NodeId value = expression(variable.getInit());
            m_tree.nodes[id].children = {value};
        }
        return id;
    }

    /// `begin` is the end of whatever comes before it.
    NodeId statement(const clang::Stmt* code, uint32_t begin)
    {
        if (!code)
            return add({.kind = Kind::Missing, .at = begin});
        if (const auto* attributed = dyn_cast<clang::AttributedStmt>(code))
            return statement(attributed->getSubStmt(), begin);
        const DepthGuard guard(m_depth);
        const clang::SourceManager& sources = m_context.getSourceManager();
        const uint32_t last = offsetOf(sources.getExpansionRange(code->getEndLoc()).getEnd());
        CodeNode node{.at = offsetOf(code->getBeginLoc())};
        node.kind = addPartsOfStatement(*code, node);
        if (node.kind == Kind::Block)
            node.range = {begin, last + 1};
        else if (node.kind != Kind::Do && !node.children.empty() && m_tree.nodes[node.children.back()].isStatement())
            node.range = {begin, endOfLast(node.children)};
        else
            node.range = {begin, static_cast<uint32_t>(m_tree.text.find(';', last) + 1)};
        return add(std::move(node));
    }

    uint32_t endOfLast(const std::vector<NodeId>& nodes) const
    {
        uint32_t end = 0;
        for (const NodeId each : nodes)
            end = std::max(end, m_tree.nodes[each].range.end);
        return end;
    }

    Kind addPartsOfStatement(const clang::Stmt& code, CodeNode& node)
    {
        const auto past = [&](clang::SourceLocation token, std::string_view spelling) {
            return offsetOf(token) + static_cast<uint32_t>(spelling.size());
        };
        std::vector<NodeId>& parts = node.children;
        if (const auto* block = dyn_cast<clang::CompoundStmt>(&code)) {
            for (const clang::Stmt* each : block->body())
                parts.push_back(statement(each, parts.empty() ? node.at + 1 : m_tree.nodes[parts.back()].range.end));
            return Kind::Block;
        }
        if (const auto* declaration = dyn_cast<clang::DeclStmt>(&code)) {
            for (const clang::Decl* each : declaration->decls()) {
                if (const auto* variable = dyn_cast<clang::VarDecl>(each))
                    parts.push_back(nodeOfVariable(*variable));
            }
            return Kind::Declaration;
        }
        if (const auto* branch = dyn_cast<clang::IfStmt>(&code)) {
            parts = {expression(branch->getCond()), statement(branch->getThen(), past(branch->getRParenLoc(), ")")),
                     statement(branch->getElse(), past(branch->getElseLoc(), "else"))};
            return Kind::If;
        }
        if (const auto* loop = dyn_cast<clang::ForStmt>(&code)) {
            parts = {statement(loop->getInit(), past(loop->getLParenLoc(), "(")), expression(loop->getCond()),
                     expression(loop->getInc()), statement(loop->getBody(), past(loop->getRParenLoc(), ")"))};
            return Kind::For;
        }
        if (const auto* loop = dyn_cast<clang::WhileStmt>(&code)) {
            parts = {expression(loop->getCond()), statement(loop->getBody(), past(loop->getRParenLoc(), ")"))};
            return Kind::While;
        }
        if (const auto* loop = dyn_cast<clang::DoStmt>(&code)) {
            parts = {statement(loop->getBody(), past(loop->getDoLoc(), "do")), expression(loop->getCond())};
            return Kind::Do;
        }
        if (const auto* choice = dyn_cast<clang::SwitchStmt>(&code)) {
            parts = {expression(choice->getCond()), statement(choice->getBody(), past(choice->getRParenLoc(), ")"))};
            return Kind::Switch;
        }
        if (const auto* label = dyn_cast<clang::SwitchCase>(&code)) {
            node.text = "case";
            parts = {statement(label->getSubStmt(), past(label->getColonLoc(), ":"))};
            return Kind::Label;
        }
        if (const auto* label = dyn_cast<clang::LabelStmt>(&code)) {
            parts = {statement(label->getSubStmt(), static_cast<uint32_t>(m_tree.text.find(':', node.at) + 1))};
            return Kind::Label;
        }
        if (const auto* value = dyn_cast<clang::Expr>(&code)) {
            parts = {expression(value)};
            return Kind::Evaluation;
        }
        addOperands(code, node);
        if (const auto* assembly = dyn_cast<clang::GCCAsmStmt>(&code)) {
            node.text = m_tree.text.substr(node.at, offsetOf(assembly->getRParenLoc()) - node.at);
            return Kind::Assembly;
        }
        if (isa<clang::ReturnStmt>(code))
            return Kind::Return;
        return isa<clang::NullStmt>(code) ? Kind::Missing : Kind::Jump;
    }

    void addOperands(const clang::Stmt& code, CodeNode& node)
    {
        for (const clang::Stmt* child : code.children()) {
            if (const auto* operand = llvm::dyn_cast_or_null<clang::Expr>(child))
                node.children.push_back(expression(operand));
            else if (child)
                node.children.push_back(statement(child, offsetOf(child->getBeginLoc())));
        }
    }

    NodeId expression(const clang::Expr* code)
    {
        if (!code)
            return statement(nullptr, 0);
        const DepthGuard guard(m_depth);
        code = code->IgnoreParens();
        const auto* implicit = dyn_cast<clang::ImplicitCastExpr>(code);
        // Clang puts the definition of a constant sampler in the place of its name.
        if (implicit && implicit->getCastKind() == clang::CK_IntToOCLSampler)
            return statement(nullptr, 0);
        if (implicit && implicit->getCastKind() != clang::CK_LValueToRValue && code->getType()->isPointerType())
            return expression(implicit->getSubExpr());

        CodeNode node{.range = rangeOf(code->getSourceRange()),
                      .at = offsetOf(code->getExprLoc()),
                      .type = typeOf(code->getType())};
        node.kind = addPartsOfExpression(*code, node);
        if (!node.range.isEmpty())
            node.range.end = endOfExpression(*code, node);
        foldIfConstant(*code, node);
        return add(std::move(node));
    }

    /// Clang leaves the last parenthesis out of (float4)(x), and so out of all that ends with it.
    uint32_t endOfExpression(const clang::Expr& code, const CodeNode& node) const
    {
        const uint32_t end = std::max(node.range.end, endOfLast(node.children));
        const auto* cast = dyn_cast<clang::CStyleCastExpr>(&code);
        if (!cast || !cast->getType()->isVectorType() || !cast->getRParenLoc().isFileID())
            return end;
        const size_t open = m_tree.text.find('(', offsetOf(cast->getRParenLoc()));
        const bool hasList = open < offsetOf(cast->getSubExpr()->getBeginLoc());
        return hasList ? static_cast<uint32_t>(m_tree.text.find(')', end) + 1) : end;
    }

    Kind addPartsOfExpression(const clang::Expr& code, CodeNode& node)
    {
        if (isa<clang::BlockExpr>(code))
            throw Error("it uses a block");
        if (const auto* call = dyn_cast<clang::CallExpr>(&code)) {
            for (const clang::Expr* argument : call->arguments())
                node.children.push_back(expression(argument));
            noteCallee(call->getDirectCallee(), node);
            return Kind::Call;
        }
        if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(&code)) {
            node.children = {expression(subscript->getBase()), expression(subscript->getIdx())};
            return Kind::Subscript;
        }
        if (const auto* name = dyn_cast<clang::DeclRefExpr>(&code)) {
            if (const auto* variable = dyn_cast<clang::VarDecl>(name->getDecl()))
                node.declared = nodeOfVariable(*variable);
            return Kind::Name;
        }
        // The operand of sizeof or vec_step is not evaluated.
        if (!isa<clang::UnaryExprOrTypeTraitExpr>(code))
            addOperands(code, node);
        if (const auto* cast = dyn_cast<clang::CastExpr>(&code))
            return cast->getCastKind() == clang::CK_LValueToRValue ? Kind::Load : Kind::Cast;
        if (const auto* unary = dyn_cast<clang::UnaryOperator>(&code)) {
            node.text = clang::UnaryOperator::getOpcodeStr(unary->getOpcode()).str();
            return Kind::Unary;
        }
        if (const auto* binary = dyn_cast<clang::BinaryOperator>(&code)) {
            node.text = binary->getOpcodeStr().str();
            if (const auto* compound = dyn_cast<clang::CompoundAssignOperator>(binary))
                node.type = typeOf(compound->getComputationResultType());
            return binary->isAssignmentOp() ? Kind::Assignment : Kind::Binary;
        }
        if (isa<clang::MemberExpr>(code))
            return Kind::Member;
        if (isa<clang::ExtVectorElementExpr>(code))
            return Kind::Component;
        if (isa<clang::AtomicExpr>(code))
            node.text = "__opencl_atomic";
        return isa<clang::ConditionalOperator>(code) ? Kind::Conditional : Kind::Other;
    }

    void noteCallee(const clang::FunctionDecl* callee, CodeNode& node)
    {
        if (!callee)
            return;
        node.text = callee->getNameAsString();
        const bool isUsers =
            !callee->isImplicit() && m_context.getSourceManager().isWrittenInMainFile(callee->getLocation());
        if (isUsers && callee->hasBody())
            node.declared = nodeOfFunction(*callee);
        else if (isUsers && node.text != "printf")
            throw Error("it calls {}, whose body is not in the source", node.text);
    }

    /// Asking only where the operands are constants keeps a long chain of operations from taking quadratic time.
    void foldIfConstant(const clang::Expr& code, CodeNode& node) const
    {
        const auto isConstant = [&](NodeId child) { return m_tree.nodes[child].kind == Kind::Constant; };
        const bool readsName = node.kind == Kind::Load && m_tree.nodes[node.children[0]].kind == Kind::Name;
        if (code.isGLValue() || code.containsErrors() || code.getType()->isPointerType() ||
            (!readsName && !llvm::all_of(node.children, isConstant)))
            return;
        clang::Expr::EvalResult result;
        if (!code.EvaluateAsRValue(result, m_context) || result.HasSideEffects)
            return;
        node.kind = Kind::Constant;
        node.children.clear();
        if (result.Val.isInt()) {
            node.value = result.Val.getInt().roundToDouble(result.Val.getInt().isSigned());
        } else if (result.Val.isFloat()) {
            llvm::APFloat number = result.Val.getFloat();
            bool isRounded = false;
            number.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &isRounded);
            node.value = number.convertToDouble();
        }
    }

    struct DepthGuard {
        int& depth;

        explicit DepthGuard(int& counter) : depth(counter)
        {
            if (++depth > kMostDepth)
                throw Error("its code is nested more than {} deep", kMostDepth);
        }
        ~DepthGuard() { --depth; }
    };

    clang::ASTContext& m_context;
    KernelTree& m_tree;
    std::map<const clang::Decl*, NodeId> m_declared;
    std::map<void*, uint32_t> m_types;
    std::vector<const clang::FunctionDecl*> m_reached;
    int m_depth = 0;
};

class ErrorList : public clang::DiagnosticConsumer {
public:
    std::vector<std::pair<uint32_t, std::string>> errors;

    void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override
    {
        if (level < clang::DiagnosticsEngine::Error)
            return;
        llvm::SmallString<100> message;
        diagnostic.FormatDiagnostic(message);
        uint32_t offset = 0;
        if (diagnostic.hasSourceManager() && diagnostic.getLocation().isValid())
            offset = diagnostic.getSourceManager().getDecomposedExpansionLoc(diagnostic.getLocation()).second;
        errors.emplace_back(offset, message.str());
    }
};

std::string describePlace(const KernelTree& tree, uint32_t offset)
{
    const auto token =
        std::ranges::upper_bound(tree.tokens, offset, {}, [](const CodeToken& t) { return t.range.end; });
    if (token == tree.tokens.end())
        return "at the end";
    const std::string& path = tree.files[token->file].path;
    return fmt::format("in line {} of {}", token->line, path.empty() ? "the source" : path);
}

/// Throws Error.
KernelTree parseWith(const std::vector<std::string>& arguments, const std::string& name, KernelTree tree)
{
    ErrorList list;
    const std::unique_ptr<clang::ASTUnit> unit = clang::tooling::buildASTFromCodeWithArgs(
        tree.text, arguments, "kernel.cl", "clang", std::make_shared<clang::PCHContainerOperations>(),
        clang::tooling::getClangSyntaxOnlyAdjuster(), {}, &list);
    const clang::FunctionDecl* kernel = nullptr;
    if (unit) {
        for (const clang::Decl* declaration : unit->getASTContext().getTranslationUnitDecl()->decls()) {
            const auto* function = dyn_cast<clang::FunctionDecl>(declaration);
            if (function && function->doesThisDeclarationHaveABody() && function->getNameAsString() == name)
                kernel = function;
        }
    }
    if (kernel)
        TreeCopier(unit->getASTContext(), tree).copy(*kernel);
    // What is wrong in a function that the kernel does not call is of no concern.
    for (const auto& [offset, message] : list.errors) {
        const TextRange place{offset, offset};
        if (std::ranges::none_of(tree.otherBodies, [&](const TextRange& body) { return body.holds(place); }))
            throw Error("{}, {}", message, describePlace(tree, offset));
    }
    if (!kernel)
        throw Error("the source does not define {}", name);
    return tree;
}

} // namespace

std::string parse(const ReadKernel& request, KernelTree& tree)
{
    const std::filesystem::path headers = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "clang";
    std::vector<std::string> common{"-xcl",
                                    "--target=spir64",
                                    "-cl-std=CL1.2",
                                    "-cl-no-stdinc",
                                    "-nostdinc",
                                    "-isystem" + headers.string(),
                                    "-Wno-everything",
                                    "-ferror-limit=0",
                                    "-fgnu-keywords",
                                    "-fbracket-depth=1000",
                                    "-D__OPENCL_VERSION__=__OPENCL_C_VERSION__"};
    for (const std::string& option : request.options) {
        if (option.starts_with("-cl-std=") && contains(option, "++"))
            return "it is C++ for OpenCL";
        if (option.starts_with("-cl-std=") || option == "-cl-single-precision-constant")
            common.push_back(option);
    }
    // The first is quick and nearly always enough. Drivers also take vendors' functions, and newer ones than they
    // claim.
    const std::vector<std::vector<std::string>> dialects{
        {"-includeopencl-c-base.h", "-Xclang", "-fdeclare-opencl-builtins"},
        {"-includeopencl-c.h"},
        {"-includeopencl-c.h", "-cl-std=CL2.0"},
        {"-includeopencl-c.h", "--target=nvptx64-nvidia-nvcl", "-Xclang", "-cl-ext=+all"},
        {"-includeopencl-c.h", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-Xclang", "-cl-ext=+all"}};
    std::string firstProblem;
    for (const std::vector<std::string>& dialect : dialects) {
        std::vector<std::string> arguments = common;
        arguments.insert(arguments.end(), dialect.begin(), dialect.end());
        try {
            tree = parseWith(arguments, request.kernel, tree);
            return {};
        } catch (const Error& error) {
            if (firstProblem.empty())
                firstProblem = error.what();
        }
    }
    return firstProblem;
}

} // namespace gapline::reader
