#include <ebb/detail/report_text.hpp>

#include <imgui.h>

#include <algorithm>

#include "tabs.hpp"

namespace ebb::inspector {

void Selection::choose(const AnyPool& pool) {
    pool_ = pool;
    object_ = {};
}

void Selection::choose(ObjectId object) {
    object_ = object;
    if (object) pool_ = detail::LayerPool::pool_of(*object_of(object));
    refresh();
}

float Selection::why_height() { return 6 * ImGui::GetTextLineHeightWithSpacing(); }

void Selection::draw_why(const ObjectPoolManager& pools) {
    if (ImGui::BeginChild("why", {0, why_height()}, true)) {
        ImGui::TextDisabled("Why is it alive?");
        if (!object_) {
            ImGui::TextUnformatted(object_ == ObjectId() ? "Select an object." : "It has been released.");
        } else {
            // The question scans every object, so it is not asked each frame.
            if (!asked_ || ImGui::GetTime() - *asked_ >= 0.5) {
                chains_ = pools.why_alive(object_);
                // An instance says little by itself, so its asset follows.
                const ObjectBase* const object = object_of(object_);
                if (const ObjectId held = object != nullptr ? detail::LayerPool::held_by(*object) : ObjectId()) {
                    std::ranges::move(pools.why_alive(held), std::back_inserter(chains_));
                }
                asked_ = ImGui::GetTime();
            }
            ImGui::PushTextWrapPos();
            for (const std::string& chain : chains_) ImGui::TextUnformatted(detail::as_one_line(chain).c_str());
            ImGui::PopTextWrapPos();
        }
    }
    ImGui::EndChild();
}

}  // namespace ebb::inspector
