#include <ebb/memory_mount.hpp>
#include <ebb/resource_manager.hpp>

#include "support/failing_new.hpp"

#if __cpp_exceptions
namespace ebb::test {
namespace {

using namespace std::chrono_literals;

/// A value is its file's first byte. A file of two bytes has its `decode` add a dependency.
struct DigitLoader {
    int* alive;

    [[nodiscard]] static Result<char> decode(const AssetFile& file) {
        if (file.bytes.size() == 2) {
            if (Result<> added = file.add_dependency("added to it by its decode.d"); !added) return added.error();
        }
        return as_text(file.bytes)[0];
    }
    [[nodiscard]] char finish(char digit, const LoadContext& /*context*/) const { return ++*alive, digit; }
    void unload(char /*digit*/) const { --*alive; }
};

struct Game {
    Game() {
        files.add("top.d", to_bytes("00"), {"A NAME THAT IS SPELLED OTHERWISE.d", "leaf.d"}, "top").value();
        files.add("a name that is spelled otherwise.d", to_bytes("0"), {"leaf.d"}, "middle").value();
        files.add("broken.d", to_bytes("0"), {"leaf.d", "missing.d"}).value();
        files.add("circle.d", to_bytes("0"), {"circle.d"}).value();
        for (const char* name : {"leaf.d", "added to it by its decode.d", "patched.d", "raw.x"}) {
            files.add(name, to_bytes("0")).value();
        }
        resources.mount(std::make_unique<MemoryMount>(files), "base").value();
        resources.add_loader({".d"}, DigitLoader{&alive}).value();
        resources.set_hot_reload(0s);
    }

    LoadTicket request(Name name, const LoadOptions& options) {
        LoadTicket ticket = resources.load_async<char>(name, options, [this](Result<Asset<char>> asset) {
            ++ended;
            if (asset && asset->name() == Name("top.d")) top = *asset;
        });
        ++made;
        return ticket;
    }
    void tick(int times) {
        for (int i = 0; i < times; ++i) host.tick(1s);
    }

    void play() {
        Scope level = resources.open_scope("level");
        const LoadTicket ticket = request("top.d", {.scope = level});
        for (const char* name : {"broken.d", "circle.d", "leaf.d"}) request(name, {.priority = 1, .scope = level});
        request("patched.d", {.mount = "base"}).cancel();
        resources.preload("raw.x");
        tick(1);
        static_cast<void>(ticket.progress() + level.progress().fraction());
        static_cast<void>(resources.load<char>("patched.d"));
        tick(5);
        files.add("leaf.d", to_bytes("1")).value();
        tick(5);
        MemoryMount patch;
        patch.add("patched.d", to_bytes("2")).value();
        static_cast<void>(resources.mount(std::make_unique<MemoryMount>(patch)));
        static_cast<void>(resources.add_loader({".x"}, DigitLoader{&alive}));
        request("broken.d", {.scope = level});
        level.close();
    }

    int alive = 0;
    int made = 0;
    int ended = 0;
    MemoryMount files;
    Host host;
    ResourceManager& resources = host.add<ResourceManager>(ResourceOptions{.workers = 0, .tick_budget = {.count = 4}});
    Asset<char> top;
};

TEST(NoMemory, EveryRequestEndsAndLoadsWorkOnAfterAnyFailedAllocation) {
    std::optional<Game> game;
    fail_each_allocation(
        [&] {
            const long due = countdown.exchange(0);
            game.emplace();
            countdown = due;
            game->play();
        },
        [&] {
            ResourceManager& resources = game->resources;
            game->tick(30);
            EXPECT_EQ(game->ended, game->made);
            EXPECT_EQ(resources.pending_requests() + resources.loads().size(), 0U);
            // No change of a file is lost.
            const char leaf = as_text(game->files.open_bundle("").value()->read({"leaf.d"}).value())[0];
            EXPECT_EQ(*resources.load<char>("leaf.d").value(), leaf);
            EXPECT_TRUE(resources.load<char>("top.d"));
            game->top.reset();
            game->host.add<ObjectPoolManager>().collect();
            EXPECT_EQ(game->alive, 0);
            EXPECT_TRUE(resources.bundles().empty());
            game.reset();
        });
}

}  // namespace
}  // namespace ebb::test
#endif
