#include "collector/record/resources/yaml_document.h"

#include <span>

namespace gapline {
namespace {

std::string_view scalarOf(YamlDocument::Node node)
{
    if (!node || node->type != YAML_SCALAR_NODE)
        return {};
    return {reinterpret_cast<const char*>(node->data.scalar.value), node->data.scalar.length};
}

} // namespace

YamlDocument::YamlDocument(std::string_view text)
{
    yaml_parser_t parser{};
    if (text.empty() || !yaml_parser_initialize(&parser))
        return;
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
    if (!yaml_parser_load(&parser, &m_document))
        m_document = {};
    yaml_parser_delete(&parser);
}

YamlDocument::~YamlDocument()
{
    yaml_document_delete(&m_document);
}

YamlDocument::Node YamlDocument::member(Node mapping, std::string_view key) const
{
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return nullptr;
    const auto& pairs = mapping->data.mapping.pairs;
    for (const yaml_node_pair_t& pair : std::span(pairs.start, pairs.top)) {
        if (scalarOf(nodeAt(pair.key)) == key)
            return nodeAt(pair.value);
    }
    return nullptr;
}

std::vector<YamlDocument::Node> YamlDocument::items(Node sequence) const
{
    if (!sequence || sequence->type != YAML_SEQUENCE_NODE)
        return {};
    std::vector<Node> nodes;
    for (const int index : std::span(sequence->data.sequence.items.start, sequence->data.sequence.items.top))
        nodes.push_back(nodeAt(index));
    return nodes;
}

std::string_view YamlDocument::text(Node mapping, std::string_view key) const
{
    return scalarOf(member(mapping, key));
}

} // namespace gapline
