#include <ebb/detail/files.hpp>
#include <ebb/detail/report_text.hpp>
#include <ebb/entity_manager.hpp>
#include <ebb/host_snapshot.hpp>
#include <ebb/inspector.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "colors.hpp"
#include "tabs.hpp"

namespace ebb {
namespace {

namespace fs = std::filesystem;

/// Writes a snapshot as JSON and CSV, and the retention graph, under a number that no earlier export has.
Result<std::string> export_all(Host& host, const ObjectPoolManager& pools, const fs::path& folder) {
    const Snapshot snapshot = take_snapshot(host);
    const std::array files{std::pair(".json", to_json(snapshot)), std::pair(".csv", to_csv(snapshot)),
                           std::pair(".dot", pools.retention_graph())};
    std::string stem;
    const auto taken = [&](const auto& file) {
        std::error_code ignored;
        return fs::exists(fs::symlink_status(folder / (stem + file.first), ignored));
    };
    for (int number = 1; stem.empty() || std::ranges::any_of(files, taken); ++number) {
        stem = fmt::format("ebb-snapshot-{}", number);
    }
    for (const auto& [ending, text] : files) {
        if (Result<> written = detail::create_file(folder / (stem + ending), text); !written) return written.error();
    }
    return fmt::format("Wrote {}.json, .csv and .dot", stem);
}

bool button(const char* label, const char* hint) {
    const bool pressed = ImGui::Button(label);
    if (ImGui::IsItemHovered()) ImGui::SetTooltip("%s", hint);
    ImGui::SameLine();
    return pressed;
}

std::string summary_of(const Host& host) {
    std::string text = fmt::format("frame {}", host.frame());
    if (const auto* const entities = host.find<EntityManager>())
        text += fmt::format("   entities {}", entities->count());
    if (const auto* const resources = host.find<ResourceManager>()) {
        const PoolStats assets = resources->asset_pool().stats();
        text += fmt::format("   assets {} ({})   bundles {}   requests {}", assets.total,
                            detail::rounded_bytes(assets.bytes), resources->bundle_pool().size(),
                            resources->pending_requests());
    }
    return text;
}

}  // namespace

struct Inspector::State {
    void draw_toolbar(ObjectPoolManager& pools) {
        if (button("Collect", "Release everything that is unused")) {
            const std::size_t released = pools.collect();
            outcome = fmt::format("Released {} object{}", released, released == 1 ? "" : "s");
            selection.refresh();
        }
        if (button("Export", "Write a snapshot as JSON and CSV, and the retention graph")) {
            outcome = export_all(host, pools, export_folder);
        }
        ImGui::SetNextItemWidth(11 * ImGui::GetFontSize());
        ImGui::InputTextWithHint("##filter", "Filter by name", filter.data(), filter.size());
        ImGui::SameLine();
        ImGui::PushTextWrapPos();
        if (outcome) {
            ImGui::TextUnformatted(outcome->c_str());
        } else {
            ImGui::TextColored(ImColor(inspector::trouble_color), "%s", std::string(outcome.error().message()).c_str());
        }
        ImGui::PopTextWrapPos();
    }

    void draw_contents(ObjectPoolManager& pools) {
        draw_toolbar(pools);
        ImGui::TextDisabled("%s", summary_of(host).c_str());
        if (!ImGui::BeginTabBar("tabs")) return;
        const inspector::View view{host, pools, history, selection, filter.data(), reveal_frames > 0};
        reveal_frames = std::max(reveal_frames - 1, 0);
        const auto tab = [&](const char* label, void (*draw)(const inspector::View&), bool to_front = false) {
            if (!ImGui::BeginTabItem(label, nullptr, to_front ? ImGuiTabItemFlags_SetSelected : 0)) return;
            draw(view);
            ImGui::EndTabItem();
        };
        tab("Pools", inspector::draw_pools, view.reveal);
        tab("Assets", inspector::draw_assets);
        tab("Loads", inspector::draw_loads);
        tab("References", inspector::draw_references);
        ImGui::EndTabBar();
    }

    Host& host;
    inspector::History history;
    inspector::Selection selection;
    fs::path export_folder;
    std::array<char, 128> filter{};
    /// Of the last button.
    Result<std::string> outcome = std::string();
    /// A tab takes a frame to come to the front, and a new table one to learn its height.
    int reveal_frames = 0;
};

Inspector::Inspector(Host& host) : state_(new State{host}) {}

Inspector::~Inspector() = default;

void Inspector::sample() {
    const Duration now = state_->host.real_time();
    if (!state_->history.due(now)) return;
    if (const auto* const pools = state_->host.find<ObjectPoolManager>()) state_->history.record(now, pools->pools());
}

void Inspector::draw(bool* open) {
    if (open != nullptr && !*open) return;
    const float em = ImGui::GetFontSize();
    const ImVec2 screen = ImGui::GetIO().DisplaySize;
    const ImVec2 size{std::min(54 * em, screen.x - 2 * em), std::min(47 * em, screen.y - 2 * em)};
    ImGui::SetNextWindowPos({screen.x - size.x - em, em}, ImGuiCond_FirstUseEver);
    ImGui::SetNextWindowSize(size, ImGuiCond_FirstUseEver);
    if (ImGui::Begin("Ebb inspector", open)) {
        if (auto* const pools = state_->host.find<ObjectPoolManager>()) {
            state_->draw_contents(*pools);
        } else {
            ImGui::TextDisabled("The host has no ObjectPoolManager.");
        }
    }
    ImGui::End();
}

void Inspector::select(ObjectId object) {
    state_->selection.choose(object);
    state_->reveal_frames = 3;
}

void Inspector::set_export_folder(std::filesystem::path folder) { state_->export_folder = std::move(folder); }

}  // namespace ebb
