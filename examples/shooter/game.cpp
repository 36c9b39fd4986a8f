#include "game.hpp"

#include <ebb/profile_file.hpp>

namespace shooter {
namespace {

using namespace std::chrono_literals;

/// Long enough to read the level's title.
constexpr int least_loading_frames = 75;
constexpr int respawn_frames = 60;
constexpr int victory_frames = 90;

struct ProfileLoader {
    static ebb::Result<ebb::PoolConfig> decode(const ebb::AssetFile& file) {
        return ebb::parse_pool_config(ebb::as_text(file.bytes), file.name.view());
    }
};

ebb::ResourceOptions resource_options(const Options& options) {
    return {.workers = options.headless ? options.workers.value_or(0) : options.workers,
            .tick_budget = {.count = options.no_pooling ? ebb::unlimited : 1}};
}

std::string_view folder_of(ebb::Name asset) { return asset.view().substr(0, asset.view().rfind('/') + 1); }

}  // namespace

Game::Game(Options options, SDL_Renderer* renderer)
    : options_(std::move(options)),
      resources_(host_.add<ebb::ResourceManager>(resource_options(options_))),
      entities_(host_.add<ebb::EntityManager>()),
      scope_(resources_.open_scope("game")) {
    resources_.add_loader({".png"}, SpriteLoader{renderer}).value();
    resources_.add_loader({".toml"}, ProfileLoader{}).value();
    add_tiled_loaders(resources_).value();
    if (options_.no_pooling) host_.add<ebb::ObjectPoolManager>().set_tick_budget({});
    if (!options_.headless) resources_.set_hot_reload(250ms);
}

ebb::Result<> Game::start() {
    if (ebb::Result<> mounted = resources_.mount(options_.content); !mounted) return mounted;
    const ebb::Result<ebb::Name> first = resources_.resolve("reef/level.tmx");
    if (!first) return first.error().within(options_.content);
    arena_.emplace(entities_, scope_, options_.seed.value_or(1), !options_.no_pooling);
    if (ebb::Result<> configured = load_profiles(); !configured) return configured;
    load(*first);
    return {};
}

ebb::Result<> Game::load_profiles() {
    if (options_.no_pooling) return {};
    if (!options_.profiles.empty()) return host_.add<ebb::ProfileWatcher>().watch(options_.profiles);

    // As an asset, the file may lie in a pack, and hot reload covers it.
    const auto profiles = resources_.load<ebb::PoolConfig>("profiles.toml", {.scope = scope_});
    if (!profiles) return profiles.error();
    profile_reloads_ =
        host_.add<ebb::EventBus>().subscribe<ebb::AssetReloaded>([this](const ebb::AssetReloaded& event) {
            // A refusal is reported, and leaves the old profiles in force.
            if (const auto changed = resources_.find<ebb::PoolConfig>(event.name)) (void)entities_.configure(*changed);
        });
    return entities_.configure(**profiles);
}

void Game::load(ebb::Name map) {
    if (stage_) {
        created_in_play_ = created_in_play();
        change_ = {.from = stage_->map(), .to = map, .held = take_census(host_, folder_of(stage_->map()))};
        // These belong to the game's scope, which stays open.
        for (const ebb::Name group : {arena_->groups.lasers, arena_->groups.upgrades, arena_->groups.effects}) {
            entities_.hide_all(group).value();
        }
    }
    loading_ = true;
    loading_frames_ = frames_cleared_ = 0;
    entities_.set_busy(false);
    stage_.emplace(resources_, *arena_, map, !options_.no_pooling);
    arena_->warm_up();
}

ebb::Result<> Game::step(const Controls& controls) {
    arena_->controls = loading_ ? Controls() : controls;
    host_.tick(frame_time);
    if (loading_) return wait_for_level();
    play();
    return {};
}

ebb::Result<> Game::wait_for_level() {
    ++loading_frames_;
    if (stage_->failure()) return *stage_->failure();
    if (!stage_->progress().finished() || !scope_.progress().finished()) return {};
    if (stage_->progress().failed + scope_.progress().failed != 0) {
        return ebb::Error(ebb::ErrorCode::failed, stage_->map().string() + ": not all of its sprites could be loaded");
    }
    if (loading_frames_ < least_loading_frames) return {};

    if (change_) {
        change_->left = take_census(host_, folder_of(change_->from));
        changes_.push_back(*change_);
    }
    loading_ = false;
    frames_without_ship_ = respawn_frames;
    created_before_level_ = instance_totals(entities_).creations;
    entities_.set_busy(true);
    return {};
}

void Game::play() {
    Arena& arena = *arena_;
    if (entities_.alive(arena.ship)) {
        frames_without_ship_ = 0;
    } else if (++frames_without_ship_ > respawn_frames) {
        const Vec3 entrance{screen_width / 2.0F, screen_height - 80.0F};
        arena.ship = arena.ships.show({.position = entrance, .scope = scope_}, {&arena}).value_or({});
    }
    stage_->advance(static_cast<float>(ebb::to_seconds(frame_time)));
    collide(arena);
    if (stage_->cleared() && ++frames_cleared_ > victory_frames) load(stage_->level()->next);
}

Census Game::finish() {
    stage_.reset();
    scope_.close();
    // The level's scope closes gradually.
    do {
        host_.tick(frame_time);
    } while (host_.add<ebb::ObjectPoolManager>().has_due_work());
    const Census alive = take_census(host_, "");
    host_.shutdown();
    return alive;
}

std::uint64_t Game::created_in_play() const {
    return created_in_play_ + (loading_ ? 0 : instance_totals(entities_).creations - created_before_level_);
}

}  // namespace shooter
