#include <array>
#include <random>

#include "resource/rig.hpp"
#include "support/references_in_use.hpp"

namespace ebb::test {
namespace {

/// Edits, loads and ticks at random over three mounts, and then lets hot reload come to rest.
class Studio {
public:
    explicit Studio(unsigned seed) : random_(seed), rig_(options()) {
        mounts_[0] = rig_.files;
        rig_.resources.mount(std::make_unique<MemoryMount>(mounts_[1])).value();
        rig_.resources.set_hot_reload(0s);
        for (std::size_t file = 0; file < file_count; ++file) {
            if (pick(4) != 0) edit(0, file, false);
        }
    }

    void play() {
        for (int step = 0; step < 120; ++step) {
            act();
            for (const Asset<Text>& asset : held_) touch(*asset, 3);
        }
        for (std::size_t file = 0; file < file_count; ++file) {
            if (const File* const top = winner(file); top == nullptr || !top->sound) edit(2, file, false);
        }
        mount_last();
        for (int i = 0; i < 400; ++i) {
            jobs_.run();
            rig_.tick();
        }
        ASSERT_EQ(rig_.resources.pending_requests(), 0U);
        for (const Asset<Text>& asset : held_) expect_final(*asset);
        held_.clear();
        rig_.pools.collect();
        EXPECT_EQ(rig_.unloaded.size(), rig_.finished.size());
        EXPECT_TRUE(rig_.resources.bundles().empty());
    }

private:
    static constexpr std::size_t file_count = 8;

    struct File {
        std::string text;
        Names needs;
        /// Well-formed, and it needs only later files, so it is in no cycle of such files.
        bool sound = false;
    };

    static std::string name(std::size_t file) { return numbered("", static_cast<int>(file)); }
    std::size_t pick(std::size_t count) { return random_() % count; }

    ResourceOptions options() {
        ResourceOptions options = pick(2) == 0 ? jobs_.options() : ResourceOptions();
        options.tick_budget.count = std::array<std::size_t, 3>{1, 3, 256}[pick(3)];
        return options;
    }

    [[nodiscard]] const File* winner(std::size_t file) const {
        for (std::size_t mount = files_.size(); mount-- > 0;) {
            if (files_[mount][file]) return &*files_[mount][file];
        }
        return nullptr;
    }

    void edit(std::size_t mount, std::size_t file, bool may_break) {
        File saved{"edit " + std::to_string(++edits_), {}, true};
        for (std::size_t other = file + 1; other < file_count; ++other) {
            if (pick(4) == 0) saved.needs.push_back(name(other));
        }
        if (may_break && pick(4) == 0) {
            saved.sound = false;
            pick(2) == 0 ? void(saved.text = "malformed") : saved.needs.push_back(name(pick(file + 1)));
        }
        mounts_[mount].add(name(file), to_bytes(saved.text), saved.needs, std::to_string(file % 3)).value();
        files_[mount][file] = std::move(saved);
    }

    void mount_last() {
        if (!std::exchange(all_mounted_, true)) rig_.resources.mount(std::make_unique<MemoryMount>(mounts_[2])).value();
    }

    void act() {
        const auto keep = [this](Result<Asset<Text>> asset) {
            if (asset) held_.push_back(std::move(*asset));
        };
        const std::size_t file = pick(file_count);
        switch (pick(12)) {
            case 0:
            case 1:
                return edit(pick(3), file, true);
            case 2:
                return keep(rig_.resources.load<Text>(name(file)));
            case 3:
                return void(rig_.resources.load_async<Text>(name(file), {}, keep));
            case 4:
                if (!held_.empty()) held_.erase(held_.begin() + static_cast<std::ptrdiff_t>(pick(held_.size())));
                return;
            case 5:
                return jobs_.run(pick(3));
            case 6:
                return pick(4) == 0 ? mount_last() : void(rig_.pools.collect());
            case 7:
                rig_.io_failures = static_cast<int>(pick(2));
                return;
            default:
                return rig_.tick(pick(8) == 0 ? 61s : 0s);
        }
    }

    /// The loader empties the name of a value that it unloads.
    static void touch(const Text& value, int depth) {
        ASSERT_FALSE(value.name.empty());
        for (const Text* const used : value.uses) {
            if (depth != 0) touch(*used, depth - 1);
        }
    }

    void expect_final(const Text& value) const {
        const File& file = *winner(static_cast<std::size_t>(value.name[0] - '0'));
        ASSERT_EQ(value.text, file.text) << value.name;
        ASSERT_EQ(value.uses.size(), file.needs.size()) << value.name;
        for (const Text* const used : value.uses) expect_final(*used);
    }

    std::mt19937 random_;
    Jobs jobs_;
    std::vector<Asset<Text>> held_;
    Rig rig_;
    std::array<MemoryMount, 3> mounts_;
    std::array<std::array<std::optional<File>, file_count>, 3> files_;
    bool all_mounted_ = false;
    int edits_ = 0;
};

/// For a longer run: EBB_SEEDS=20000.
TEST(ReloadModel, WhateverIsEditedAndWhenTheAssetsEndAsTheFilesAre) {
    const char* const given = std::getenv("EBB_SEEDS");
    const unsigned seeds = given != nullptr ? static_cast<unsigned>(std::stoul(given)) : 150;
    const std::uint64_t in_use = references_in_use();
    for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        Studio(seed).play();
    }
    EXPECT_EQ(references_in_use(), in_use);
}

}  // namespace
}  // namespace ebb::test
