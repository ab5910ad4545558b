#include "collector/lab/kernel/code/accesses.h"

#include "model/base/strings.h"

namespace gapline {
namespace {

constexpr std::array kWithSecondResult{"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"};

bool isPartOfVector(const KernelCode& code, NodeId object)
{
    const CodeNode& node = code[object];
    const bool selects = node.kind == CodeNode::Kind::Component || node.kind == CodeNode::Kind::Subscript;
    return selects && !code.typeOf(node.children[0]).isPointerOrArray();
}

bool hasVariableIndex(const KernelCode& code, NodeId object)
{
    for (; !code[object].children.empty(); object = code[object].children[0]) {
        const CodeNode& node = code[object];
        if (node.kind == CodeNode::Kind::Subscript && code[node.children[1]].kind != CodeNode::Kind::Constant)
            return true;
    }
    return false;
}

std::optional<Access> accessToObject(const KernelCode& code, NodeId node)
{
    const bool isLoad = code[node].kind == CodeNode::Kind::Load;
    NodeId object = isLoad ? code[node].children[0] : code.changedBy(node);
    if (object == kNoNode)
        return std::nullopt;
    const uint64_t bytes = code.typeOf(object).bytes;
    while (isPartOfVector(code, object))
        object = code[object].children[0];
    return Access{.node = node,
                  .target = object,
                  .space = code.typeOf(object).space,
                  .bytes = bytes,
                  .reads = code[node].text != "=",
                  .writes = !isLoad,
                  .homes = code.homesOfObject(object)};
}

uint64_t lanesOfVectorCall(const std::string& name)
{
    const size_t digits = std::min(name.find_first_of("123456789"), name.size());
    return parseInteger<uint64_t>(before(std::string_view(name).substr(digits), "_")).value_or(1);
}

Access accessThrough(const KernelCode& code, NodeId call, NodeId pointer, Access::Form form)
{
    const CodeType& pointee = code.innerOf(code.typeOf(pointer));
    return {.form = form,
            .node = call,
            .target = pointer,
            .space = pointee.space,
            .bytes = pointee.bytes,
            .homes = code.homesOfPointee(pointer)};
}

std::vector<Access> accessesOfCall(const KernelCode& code, NodeId call)
{
    const std::string& name = code[call].text;
    const std::vector<NodeId>& arguments = code[call].children;
    if (arguments.empty())
        return {};
    if (name.starts_with("vload") || name.starts_with("vstore")) {
        Access access = accessThrough(code, call, arguments.back(), Access::Form::Vector);
        access.bytes *= lanesOfVectorCall(name);
        access.reads = name.starts_with("vload");
        access.writes = !access.reads;
        return {access};
    }
    if (name.starts_with("atom") && code.typeOf(arguments[0]).isPointerOrArray()) {
        Access access = accessThrough(code, call, arguments[0], Access::Form::Atomic);
        access.reads = !contains(name, "store") && !contains(name, "init");
        access.writes = !contains(name, "load");
        return {access};
    }
    if (std::ranges::count(kWithSecondResult, name) > 0) {
        Access access = accessThrough(code, call, arguments.back(), Access::Form::SecondResult);
        access.writes = true;
        return {access};
    }
    if (name.starts_with("read_image") || name.starts_with("write_image")) {
        const bool reads = name.starts_with("read");
        return {{.form = Access::Form::Image,
                 .node = call,
                 .target = arguments[0],
                 .space = Space::Global,
                 .bytes = code.typeOf(reads ? call : arguments.back()).bytes,
                 .reads = reads,
                 .writes = !reads,
                 .homes = code.homesOfPointee(arguments[0])}};
    }
    if (name.starts_with("async_work_group")) {
        std::vector both{accessThrough(code, call, arguments[0], Access::Form::GroupCopy),
                         accessThrough(code, call, arguments[1], Access::Form::GroupCopy)};
        both[0].writes = both[1].reads = true;
        return both;
    }
    return {};
}

/// That of all its homes, if they agree.
Space resolveGeneric(const KernelCode& code, const Access& access)
{
    std::set<Space> spaces;
    for (const NodeId home : access.homes) {
        if (home == kNoNode)
            return Space::Generic;
        const CodeType& type = code.typeOf(home);
        spaces.insert(type.kind == CodeType::Kind::Pointer ? code.innerOf(type).space : type.space);
    }
    return spaces.size() == 1 ? *spaces.begin() : Space::Generic;
}

} // namespace

std::vector<Access> accessesOf(const KernelCode& code)
{
    std::vector<Access> accesses;
    for (const NodeId node : code.nodes()) {
        if (code.isBuiltInCall(node))
            std::ranges::copy(accessesOfCall(code, node), std::back_inserter(accesses));
        else if (std::optional<Access> access = accessToObject(code, node))
            accesses.push_back(std::move(*access));
    }
    for (Access& access : accesses) {
        if (access.space == Space::Generic)
            access.space = resolveGeneric(code, access);
    }
    std::erase_if(accesses, [&](const Access& access) {
        return access.space == Space::Private &&
               (access.form != Access::Form::Object || !hasVariableIndex(code, access.target));
    });
    return accesses;
}

std::string pointerTypeOf(const KernelCode& code, const Access& access)
{
    const bool hasText = !code[access.target].range.isEmpty() && !code[access.node].range.isEmpty();
    if (!hasText || access.form == Access::Form::Image || access.form == Access::Form::GroupCopy)
        return {};
    const CodeType& type = code.typeOf(access.target);
    return access.form == Access::Form::Object ? type.pointerName : code.innerOf(type).pointerName;
}

uint64_t elementsOfLocalRow(const KernelCode& code, NodeId variable)
{
    const CodeType& type = code.typeOf(variable);
    if (code[variable].kind != CodeNode::Kind::Variable || type.kind != CodeType::Kind::Array ||
        type.space != Space::Local)
        return 0;
    // Clang allows arrays without elements, and structs without members.
    if (type.bytes == 0)
        return 0;
    uint64_t length = 0;
    for (const CodeType* row = &code.innerOf(type); row->kind == CodeType::Kind::Array; row = &code.innerOf(*row))
        length = row->bytes / code.innerOf(*row).bytes;
    return length;
}

uint64_t strideOfVectorCall(const std::string& name)
{
    const uint64_t lanes = lanesOfVectorCall(name);
    return lanes == 3 && contains(name, "a_half") ? 4 : lanes;
}

} // namespace gapline
