// Shows waves of entities from the files of a content folder, hides them, and ticks until expiry has freed everything.

#include <ebb/ebb.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace {

using namespace std::chrono_literals;

constexpr ebb::Duration frame_time = 20ms;
/// So that a huge folder is not read into memory whole.
constexpr std::size_t most_files = 200;

struct Prop final : ebb::Entity {};

class Waves {
public:
    Waves()
        : resources_(host_.add<ebb::ResourceManager>(
              ebb::ResourceOptions{.workers = 0, .asset_expiry = 2s, .bundle_expiry = 2s})),
          entities_(host_.add<ebb::EntityManager>()),
          failures_(host_.add<ebb::EventBus>().subscribe<ebb::ShowEnded>([this](const ebb::ShowEnded& show) {
              if (show.error) skip(show.asset, *show.error);
          })) {
        entities_.add_group("props", {.idle_trim_delay = 3s}).value();
    }

    ebb::Result<> run(const std::string& folder) {
        if (ebb::Result<> mounted = resources_.mount(folder); !mounted) return mounted;
        const std::vector<std::string> all = resources_.list();
        if (all.empty()) return ebb::Error(ebb::ErrorCode::not_found, folder + ": there are no files to show");
        const std::size_t used = std::min(all.size(), most_files);
        for (std::size_t i = 0; i < used; ++i) files_.emplace_back(all[i * all.size() / used]);

        fmt::print("{} of {} files in {}\n", used, all.size(), folder);
        fmt::print("Unused instances expire after 3 s, then their assets after 2 s, then their bundles after 2 s.\n\n");
        fmt::print("{:>7}  {:<18}{:>7}{:>7}{:>9}{:>8}{:>7}{:>8}{:>9}\n", "time", "", "shown", "idle", "created",
                   "reused", "freed", "assets", "bundles");
        print_row("start");
        int wave = 0;
        for (const int copies : {4, 8, 8, 2, 2}) {
            show_wave(copies);
            if (entities_.count() == 0) {
                return ebb::Error(ebb::ErrorCode::failed, folder + ": none of the files could be loaded");
            }
            print_row(fmt::format("wave {}: {} of each", ++wave, copies));
            tick_for(1s);
            entities_.hide_all();
            print_row("hide all");
            tick_for(1s);
        }
        while (anything_alive()) {
            tick_for(1s);
            print_row("tick");
        }
        fmt::print("\nExpiry has freed everything. Files skipped: {}.\n", skipped_.size());
        return {};
    }

private:
    void show_wave(int copies) {
        for (const ebb::Name file : files_) {
            if (skipped_.contains(file.id())) continue;
            const ebb::Spawner<Prop> props = entities_.spawner<Prop>("props", file);
            for (int i = 0; i < copies; ++i) {
                if (const ebb::Result<ebb::EntityHandle> shown = props.show(); !shown) skip(file, shown.error());
            }
        }
        while (entities_.loading_count() != 0) host_.tick(frame_time);
    }

    void skip(ebb::Name file, const ebb::Error& error) {
        if (skipped_.insert(file.id()).second) fmt::print(stderr, "skipped {}: {}\n", file.view(), error.message());
    }

    void tick_for(ebb::Duration span) {
        for (; span > 0s; span -= frame_time) host_.tick(frame_time);
    }

    [[nodiscard]] ebb::PoolStats instances() const {
        ebb::PoolStats sum;
        for (const ebb::EntityPoolStatus& status : entities_.pools()) {
            if (skipped_.contains(status.asset.id())) continue;
            const ebb::PoolStats stats = status.pool.stats();
            sum.total += stats.total;
            sum.idle += stats.idle;
            sum.creations += stats.creations;
            sum.hits += stats.hits;
            sum.destructions += stats.destructions;
        }
        return sum;
    }

    [[nodiscard]] bool anything_alive() const {
        return instances().total + resources_.asset_pool().size() + resources_.bundle_pool().size() != 0;
    }

    void print_row(std::string_view step) const {
        const ebb::PoolStats sum = instances();
        fmt::print("{:>5.1f} s  {:<18}{:>7}{:>7}{:>9}{:>8}{:>7}{:>8}{:>9}\n", ebb::to_seconds(host_.real_time()), step,
                   entities_.count(), sum.idle, sum.creations, sum.hits, sum.destructions,
                   resources_.asset_pool().size(), resources_.bundle_pool().size());
    }

    ebb::Host host_;
    ebb::ResourceManager& resources_;
    ebb::EntityManager& entities_;
    std::vector<ebb::Name> files_;
    std::set<std::uint32_t> skipped_;
    ebb::Subscription failures_;
};

}  // namespace

int main(int argc, char** argv) {
    const std::string folder = argc > 1 ? argv[1] : EBB_DEFAULT_CONTENT;
    if (argc > 2 || folder.starts_with('-')) {
        const bool asked = argc == 2 && (folder == "--help" || folder == "-h");
        fmt::print(asked ? stdout : stderr,
                   "Usage: ebb_waves [DIR]\nShows waves of entities from a content folder, loose or packed.\n");
        return asked ? 0 : 2;
    }
    const ebb::Result<> done = Waves().run(folder);
    if (!done) fmt::print(stderr, "error: {}\n", done.error().message());
    return done ? 0 : 1;
}
