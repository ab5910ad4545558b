#pragma once

#include "collector/inject/core/support.h"

#include <utility>

namespace gapline::inject::tracer {

/// Nodes that any thread takes and any other gives back, without a lock. Each has a `next`.
template <class Node>
class NodePool {
public:
    /// Null if memory has run out.
    static Node* take()
    {
        if (!t_spare)
            t_spare = g_free.exchange(nullptr, std::memory_order_acquire);
        return t_spare ? new (std::exchange(t_spare, t_spare->next)) Node : makeForever<Node>();
    }

    static void give(Node* node) { pushChain(g_free, node, node); }

    /// For a thread that ends.
    static void giveSpares()
    {
        Node* first = std::exchange(t_spare, nullptr);
        Node* last = first;
        while (last && last->next)
            last = last->next;
        if (first)
            pushChain(g_free, first, last);
    }

private:
    // NOLINTBEGIN(bugprone-dynamic-static-initializers): they are constinit.
    static inline constinit std::atomic<Node*> g_free{nullptr};
    [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Node* t_spare = nullptr;
    // NOLINTEND(bugprone-dynamic-static-initializers)
};

} // namespace gapline::inject::tracer
