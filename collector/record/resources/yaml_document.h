#pragma once

#include <span>
#include <string_view>
#include <vector>
#include <yaml.h>

namespace gapline {

/// A place in a document, which has to outlive it. One that is missing has no text, members or items.
struct YamlNode {
    yaml_document_t* document = nullptr;
    const yaml_node_t* node = nullptr;

    std::string_view text() const
    {
        if (!is(YAML_SCALAR_NODE))
            return {};
        return {reinterpret_cast<const char*>(node->data.scalar.value), node->data.scalar.length};
    }

    YamlNode operator[](std::string_view key) const
    {
        if (!is(YAML_MAPPING_NODE))
            return {};
        const auto& pairs = node->data.mapping.pairs;
        for (const yaml_node_pair_t& pair : std::span(pairs.start, pairs.top)) {
            if (at(pair.key).text() == key)
                return at(pair.value);
        }
        return {};
    }

    std::vector<YamlNode> items() const
    {
        if (!is(YAML_SEQUENCE_NODE))
            return {};
        std::vector<YamlNode> nodes;
        for (const int index : std::span(node->data.sequence.items.start, node->data.sequence.items.top))
            nodes.push_back(at(index));
        return nodes;
    }

private:
    bool is(yaml_node_type_t type) const { return node && node->type == type; }
    YamlNode at(int index) const { return {document, yaml_document_get_node(document, index)}; }
};

/// A parsed YAML text. Its root is missing if the text is not YAML.
class YamlDocument {
public:
    explicit YamlDocument(std::string_view text)
    {
        yaml_parser_t parser{};
        if (text.empty() || !yaml_parser_initialize(&parser))
            return;
        yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
        if (!yaml_parser_load(&parser, &m_document))
            m_document = {};
        yaml_parser_delete(&parser);
    }
    YamlDocument(const YamlDocument&) = delete;
    YamlDocument& operator=(const YamlDocument&) = delete;
    ~YamlDocument() { yaml_document_delete(&m_document); }

    YamlNode root() { return {&m_document, yaml_document_get_root_node(&m_document)}; }

private:
    yaml_document_t m_document{};
};

} // namespace gapline
