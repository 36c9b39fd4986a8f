#include <ebb/profile.hpp>

namespace ebb {
namespace {

struct Sizes {
    std::size_t retained;
    std::size_t soft;
    std::size_t hard;
};

Profile make(Kind kind, Sizes sizes, Overflow overflow, int idle_seconds, int asset_seconds, std::size_t trim_batch,
             std::int32_t priority) {
    return {.kind = kind,
            .min_retained = sizes.retained,
            .soft_capacity = sizes.soft,
            .hard_capacity = sizes.hard,
            .overflow = overflow,
            .idle_trim_delay = std::chrono::seconds(idle_seconds),
            .trim_batch_per_tick = trim_batch,
            .asset_unload_delay = std::chrono::seconds(asset_seconds),
            .warmup_batch_per_frame = 4 * trim_batch,
            .priority = priority};
}

}  // namespace

Profile profiles::preset(Kind kind) {
    using enum Overflow;
    switch (kind) {
        case Kind::bullet:
            return make(kind, {16, 64, 128}, expand, 30, 300, 4, 20);
        case Kind::effect:
            return make(kind, {4, 16, 32}, drop_newest, 20, 120, 2, -10);
        case Kind::enemy:
            return make(kind, {2, 8, 16}, expand, 60, 180, 1, 10);
        case Kind::npc:
            return make(kind, {2, 8, 12}, expand, 60, 180, 1, 5);
        case Kind::pickup:
            return make(kind, {4, 16, 32}, expand, 30, 120, 2, 0);
        case Kind::world_ui:
            return make(kind, {8, 32, 48}, recycle_oldest_active, 15, 60, 4, -5);
        case Kind::audio_proxy:
            return make(kind, {4, 16, 32}, recycle_oldest_active, 15, 60, 4, -5);
        case Kind::scene_prop:
            return make(kind, {2, 16, 24}, one_shot, 45, 240, 1, -20);
        case Kind::general:
            break;
    }
    return make(Kind::general, {2, 16, 32}, expand, 30, 120, 2, 0);
}

}  // namespace ebb
