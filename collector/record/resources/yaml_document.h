#pragma once

#include <string_view>
#include <vector>
#include <yaml.h>

namespace gapline {

/// A parsed YAML text. A node that is missing is null, and each function takes that too.
class YamlDocument {
public:
    using Node = const yaml_node_t*;

    /// It has no root if the text is not YAML.
    explicit YamlDocument(std::string_view text);
    YamlDocument(const YamlDocument&) = delete;
    YamlDocument& operator=(const YamlDocument&) = delete;
    ~YamlDocument();

    Node root() const { return nodeAt(1); }
    Node member(Node mapping, std::string_view key) const;
    std::vector<Node> items(Node sequence) const;
    /// Of a member that is a scalar, and otherwise empty.
    std::string_view text(Node mapping, std::string_view key) const;

private:
    Node nodeAt(int index) const { return yaml_document_get_node(&m_document, index); }

    mutable yaml_document_t m_document{};
};

} // namespace gapline
