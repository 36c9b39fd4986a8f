#include <ebb/entity_manager.hpp>
#include <ebb/memory_mount.hpp>

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>

#include "replayer.hpp"

namespace replay {
namespace {

enum Change : std::size_t { open, load, create, destroy, unload, close };
constexpr std::array<const char*, 6> change_names{"open", "load", "create", "destroy", "unload", "close"};
constexpr std::string_view extension = ".traced";

/// Notes what the mount, the loader and the entities see, and whether anything went before its users.
struct Observer {
    struct Declared {
        std::string bundle;
        std::vector<std::string> dependencies;
    };

    std::map<std::string, Declared> declared;
    std::map<std::string, int> asset_users;
    std::map<std::string, int> bundle_users;
    /// Each shown entity's children, as the trace attached them.
    std::map<long long, std::set<long long>> children;

    std::array<std::map<std::string, int>, change_names.size()> changes;
    std::set<long long> hidden;
    bool misordered = false;

    void note(Change change, const std::string& name) {
        ++changes[change][name];
        if (change == create || change == destroy) asset_users[name] += change == create ? 1 : -1;
        if (change == load || change == unload) {
            const int step = change == load ? 1 : -1;
            bundle_users[declared[name].bundle] += step;
            for (const std::string& dependency : declared[name].dependencies) asset_users[dependency] += step;
        }
        misordered |= (change == unload && asset_users[name] != 0) || (change == close && bundle_users[name] != 0);
    }

    void note_hide(long long id) {
        for (const long long child : children[id]) misordered |= !hidden.contains(child);
        hidden.insert(id);
    }

    void keep_net_change() {
        for (const Change gain : {open, load, create}) {
            for (auto& [name, gained] : changes[gain]) {
                int& lost = changes[close - gain][name];
                const int both = std::min(gained, lost);
                gained -= both;
                lost -= both;
            }
        }
        hidden.clear();
    }
};

class ObservedMount final : public ebb::Mount {
public:
    ObservedMount(ebb::MemoryMount files, Observer& observer) : files_(std::move(files)), observer_(observer) {}

    ebb::Result<ebb::AssetInfo> find(std::string_view name) override { return files_.find(name); }
    std::vector<std::string> list() override { return files_.list(); }
    ebb::Result<std::unique_ptr<ebb::Bundle>> open_bundle(std::string_view name) override {
        return std::make_unique<Opened>(files_.open_bundle(name).value(), std::string(name), observer_);
    }

private:
    struct Opened final : ebb::Bundle {
        Opened(std::unique_ptr<ebb::Bundle> files, std::string name, Observer& observer)
            : files(std::move(files)), name(std::move(name)), observer(observer) {
            observer.note(open, this->name);
        }
        ~Opened() override { observer.note(close, name); }
        ebb::Result<ebb::Bytes> read(const ebb::AssetInfo& asset) override { return files->read(asset); }

        std::unique_ptr<ebb::Bundle> files;
        std::string name;
        Observer& observer;
    };

    ebb::MemoryMount files_;
    Observer& observer_;
};

/// Each file holds its asset's name.
struct Loaded {
    std::string name;
    Observer* observer;
};

struct ObservedLoader {
    Observer* observer;

    [[nodiscard]] Loaded finish(const ebb::Bytes& bytes, const ebb::LoadContext& /*context*/) const {
        Loaded loaded{std::string(ebb::as_text(bytes)), observer};
        observer->note(load, loaded.name);
        return loaded;
    }
    void unload(Loaded& loaded) const { observer->note(Change::unload, loaded.name); }
};

struct Made : ebb::Entity {
    using Data = long long;
    long long id = 0;

    void on_create() override { asset<Loaded>()->observer->note(create, asset<Loaded>()->name); }
    void on_show(const ebb::SpawnContext& /*context*/, long long shown_as) { id = shown_as; }
    void on_destroy() override { asset<Loaded>()->observer->note(destroy, asset<Loaded>()->name); }
};

struct Unhooked final : Made {};

struct Hiding final : Made {
    void on_hide() override { asset<Loaded>()->observer->note_hide(id); }
};

std::string file_of(const std::string& asset) { return asset + std::string(extension); }

template <class Traced>
class ChainReplayer final : public Replayer {
public:
    ChainReplayer() {
        resources_.mount(std::make_unique<ObservedMount>(files_, observer_)).value();
        resources_.add_loader({std::string(extension)}, ObservedLoader{&observer_}).value();
    }

    ebb::Result<std::string> run(const Words& line) override {
        observer_.changes = {};
        observer_.hidden.clear();
        observer_.misordered = false;
        if (const ebb::Result<> done = perform(line); !done) return done.error();
        settle();
        if (plain) note_hidden();
        if (line[0] == "cancel") {
            pools_.collect();
            observer_.keep_net_change();
        }
        for (const long long id : observer_.hidden) forget_parent(id);
        return describe(line);
    }

private:
    /// It keeps handles instead of giving ids, and asks which entities are gone.
    static constexpr bool plain = std::is_same_v<Traced, Unhooked>;

    void note_hidden() {
        for (const auto& [id, handle] : handles_) {
            if (!entities_.alive(handle)) observer_.hidden.insert(id);
        }
        for (const long long id : observer_.hidden) handles_.erase(id);
    }

    void settle() {
        do {
            host_.tick(ebb::Duration::zero());
        } while (resources_.pending_requests() != 0 || pools_.has_due_work());
    }

    ebb::EntityHandle entity(const Words& line, std::size_t index) {
        if (!plain) return entities_.find(number(line, index));
        const auto found = handles_.find(number(line, index));
        return found != handles_.end() ? found->second : ebb::EntityHandle();
    }

    void forget_parent(long long child) {
        if (const auto old = parents_.extract(child)) observer_.children[old.mapped()].erase(child);
    }

    ebb::Result<> declare(const Words& line) {
        const Observer::Declared& asset =
            observer_.declared[word(line, 1)] = {word(line, 2), {line.begin() + 3, line.end()}};
        std::vector<std::string> dependencies;
        dependencies.reserve(asset.dependencies.size());
        for (const std::string& dependency : asset.dependencies) dependencies.push_back(file_of(dependency));
        return files_.add(file_of(line[1]), ebb::to_bytes(line[1]), dependencies, asset.bundle);
    }

    ebb::Result<> show(const Words& line) {
        const long long id = number(line, 1);
        const auto shown = entities_.template spawner<Traced>(word(line, 3), file_of(word(line, 2)))
                               .show({.id = plain ? 0 : static_cast<std::uint64_t>(id)}, id);
        if (!shown) return shown.error();
        handles_[id] = *shown;
        return line[0] == "cancel" ? entities_.hide(*shown) : ebb::Result<>();
    }

    ebb::Result<> perform(const Words& line) {
        using std::chrono::seconds;
        const std::string& operation = line[0];
        if (operation == "asset") return declare(line);
        if (operation == "group") return entities_.add_group(word(line, 1), {.idle_trim_delay = instance_expiry_});
        if (operation == "show" || operation == "cancel") return show(line);
        if (operation == "hide") return entities_.hide(entity(line, 1));
        if (operation == "lock" || operation == "unlock")
            return entities_.set_locked(entity(line, 1), operation == "lock");
        if (operation == "expiry") {
            instance_expiry_ = seconds(number(line, 1));
            const ebb::Result<> set = resources_.asset_pool().set_expire_after(seconds(number(line, 2)));
            return set ? resources_.bundle_pool().set_expire_after(seconds(number(line, 3))) : set;
        }
        if (operation == "attach") {
            forget_parent(number(line, 1));
            observer_.children[parents_[number(line, 1)] = number(line, 2)].insert(number(line, 1));
            return entities_.attach(entity(line, 1), entity(line, 2));
        }
        if (operation == "detach") {
            forget_parent(number(line, 1));
            return entities_.detach(entity(line, 1));
        }
        if (operation == "load") {
            resources_.load_async<Loaded>(file_of(word(line, 1)), {}, [this, name = line[1]](auto asset) {
                holds_.emplace(name, std::move(asset).value());
            });
        } else if (operation == "unload") {
            if (!holds_.extract(word(line, 1))) reject(line, "it is not held");
        } else if (operation == "hideall") {
            entities_.hide_all();
        } else if (operation == "collect") {
            pools_.collect();
        } else if (operation == "wait") {
            host_.tick(seconds(number(line, 1)));
        } else if (operation != "parent" && operation != "census") {
            reject(line, "unknown operation");
        }
        return {};
    }

    std::string describe(const Words& line) {
        const std::string& operation = line[0];
        std::string text = observer_.misordered ? "misordered" : "ok";
        if (std::set<std::string>{"show", "hide", "hideall", "cancel", "census"}.contains(operation)) {
            text += fmt::format(" n={}", entities_.count());
        }
        if (operation == "attach" || operation == "detach" || operation == "parent") {
            const Traced* const parent = entities_.template get<Traced>(entities_.parent(entity(line, 1)));
            text += " parent=" + (parent != nullptr ? std::to_string(parent->id) : "-");
        }
        if (operation == "census") {
            std::size_t instances = 0;
            for (const ebb::EntityPoolStatus& status : entities_.pools()) instances += status.pool.size();
            text += fmt::format(" instances={} assets={} bundles={}", instances, resources_.asset_pool().size(),
                                resources_.bundle_pool().size());
        }
        std::vector<std::string> items;
        items.reserve(observer_.hidden.size());
        for (const long long id : observer_.hidden) items.push_back(std::to_string(id));
        if (!items.empty()) text += " hid=" + joined(items);
        for (std::size_t change = 0; change < change_names.size(); ++change) {
            items.clear();
            for (const auto& [name, times] : observer_.changes[change]) {
                if (times != 0) items.push_back(times == 1 ? name : fmt::format("{}*{}", name, times));
            }
            if (!items.empty()) text += fmt::format(" {}={}", change_names[change], joined(items));
        }
        return text;
    }

    Observer observer_;
    std::map<long long, long long> parents_;
    std::map<long long, ebb::EntityHandle> handles_;
    ebb::MemoryMount files_;
    ebb::Duration instance_expiry_ = ebb::never;
    ebb::Host host_;
    ebb::ObjectPoolManager& pools_ = host_.add<ebb::ObjectPoolManager>();
    ebb::ResourceManager& resources_ = host_.add<ebb::ResourceManager>(
        ebb::ResourceOptions{.workers = 0, .asset_expiry = ebb::never, .bundle_expiry = ebb::never});
    ebb::EntityManager& entities_ = host_.add<ebb::EntityManager>();
    std::multimap<std::string, ebb::Asset<Loaded>> holds_;
};

}  // namespace

std::unique_ptr<Replayer> make_chain_replayer(bool plain) {
    if (plain) return std::make_unique<ChainReplayer<Unhooked>>();
    return std::make_unique<ChainReplayer<Hiding>>();
}

}  // namespace replay
