// Contexts or queues that are created and released in a loop, where one would do.

#include "model/findings/remade_objects.h"
#include "model/findings/rule.h"

namespace gapline::rules::queue_churn {
namespace {

const Remedy kKeepOne{
    ChangeKind::LocalEdit,
    "Create the {0} once before the loop, and keep it.",
    Safety::safeIf("all rounds use the same device and properties, and none relies on the release to flush"),
    {},
    R"(
+ set_up(&context, &queue);
  for (...) {
-   set_up(&context, &queue);
    run(queue);)"};

void describe(ObjectKind kind, FindingWriter& out)
{
    out.setTitle("A {} is created and released in a loop", nounOf(kind));
    out.explain("A {} was created {} after an earlier one from the same place had been released.", nounOf(kind),
                out.times());
    out.explain("With its release that takes {} each, and {} in all.", out.each(), out.total());
    out.nameInRemedy(nounOf(kind));
}

} // namespace

Claims find(const RuleContext& context)
{
    const auto keyOf = [&](const Object& object) {
        const Call& creation = context.trace.calls[object.createdBy];
        return ObjectKey{creation.thread, creation.site, 0};
    };
    Claims claims;
    for (const ObjectKind kind : {ObjectKind::Context, ObjectKind::Queue}) {
        for (const auto& [site, objects] : findRemade(context, kind, keyOf)) {
            Pattern pattern;
            for (const Index object : objects)
                addLifeOf(context, context.trace.objects[object], pattern);
            claims.add(std::move(pattern), site, kKeepOne, std::bind_front(describe, kind)).subject = {
                static_cast<Index>(kind), 0, 0};
        }
    }
    return claims;
}

} // namespace gapline::rules::queue_churn
