#pragma once

#include <ebb/event_bus.hpp>
#include <ebb/memory_mount.hpp>
#include <ebb/resource_manager.hpp>

#include <deque>

#include "content/folder.hpp"
#include "support/diagnostics_log.hpp"

namespace ebb::test {

using namespace std::chrono_literals;

/// The value of a ".t" asset.
struct Text {
    std::string name;
    std::string text;
    /// Raw, so that a sanitizer sees a dependency that goes too early.
    std::vector<const Text*> uses;

    /// Its text, then that of its direct dependencies.
    [[nodiscard]] std::string joined() const {
        std::string all = text;
        for (const Text* const used : uses) all += "+" + used->text;
        return all;
    }
};

using Hook = std::function<void(const std::string&)>;

/// What the mounts and the loader have done, and what they do besides.
struct Journal {
    std::mutex mutex;
    Names read, finished, unloaded, closed;
    int io_failures = 0;
    Hook on_find, on_decode, on_finish, on_unload;
};

/// Refuses a file that says "malformed".
struct TextLoader {
    Journal* journal;

    [[nodiscard]] Result<Text> decode(const AssetFile& file) const {
        if (journal->on_decode) journal->on_decode(file.name.string());
        if (as_text(file.bytes) == "malformed") return Error(ErrorCode::corrupt, "it is malformed");
        return Text{file.name.string(), std::string(as_text(file.bytes))};
    }
    [[nodiscard]] Text finish(Text value, const LoadContext& context) const {
        for (const Name name : context.dependencies()) {
            if (const auto used = context.dependency<Text>(name.view())) value.uses.push_back(used->get());
        }
        if (journal->on_finish) journal->on_finish(value.name);
        journal->finished.push_back(value.name);
        return value;
    }
    void unload(Text& value) const {
        if (journal->on_unload) journal->on_unload(value.name);
        for (const Text* const used : value.uses) EXPECT_FALSE(used->name.empty()) << value.name << " outlived it";
        journal->unloaded.push_back(std::exchange(value.name, {}));
    }
};

class WatchedMount final : public Mount {
public:
    WatchedMount(MemoryMount files, Journal& journal) : files_(std::move(files)), journal_(journal) {}

    Result<AssetInfo> find(std::string_view name) override {
        if (journal_.on_find) journal_.on_find(std::string(name));
        return files_.find(name);
    }
    Result<std::unique_ptr<Bundle>> open_bundle(std::string_view name) override {
        if (name == "unopenable") return Error(ErrorCode::io, "the bundle does not open");
        return std::make_unique<Reader>(files_.open_bundle(name).value(), name, journal_);
    }
    Names list() override { return files_.list(); }
    Names poll_changes(std::size_t limit) override { return files_.poll_changes(limit); }

private:
    struct Reader final : Bundle {
        Reader(std::unique_ptr<Bundle> bundle, std::string_view bundle_name, Journal& log)
            : inner(std::move(bundle)), name(bundle_name), journal(log) {}
        ~Reader() override { journal.closed.push_back(name); }

        Result<Bytes> read(const AssetInfo& asset) override {
            const std::lock_guard lock(journal.mutex);
            journal.read.push_back(asset.name);
            if (journal.io_failures == 0) return inner->read(asset);
            --journal.io_failures;
            return Error(ErrorCode::io, "the disc skipped");
        }

        std::unique_ptr<Bundle> inner;
        std::string name;
        Journal& journal;
    };

    MemoryMount files_;
    Journal& journal_;
};

/// An executor whose jobs wait for the test.
struct Jobs {
    std::deque<std::function<void()>> waiting;

    ResourceOptions options() {
        return {.executor = [this](std::function<void()> job) { waiting.push_back(std::move(job)); }};
    }
    void run(std::size_t count = unlimited) {
        for (; count != 0 && !waiting.empty(); --count) {
            const std::function<void()> job = std::move(waiting.front());
            waiting.pop_front();
            job();
        }
    }
};

/// A host with one mount in memory and a loader for ".t". By default it has no threads.
struct Rig : Journal {
    explicit Rig(ResourceOptions options = {}) : resources(host->add<ResourceManager>(unthreaded(std::move(options)))) {
        resources.mount(std::make_unique<WatchedMount>(files, *this), "base").value();
        resources.add_loader({".t"}, TextLoader{this}).value();
    }

    static ResourceOptions unthreaded(ResourceOptions options) {
        options.workers = options.workers.value_or(0);
        return options;
    }

    /// Adds a file whose text is its name.
    void add(const std::string& name, Names dependencies = {}, std::string_view bundle = "all") {
        files.add(name, to_bytes(name), std::move(dependencies), bundle).value();
    }
    void write(std::string_view name, std::string_view text, Names dependencies = {}) {
        files.add(name, to_bytes(text), std::move(dependencies), "all").value();
    }

    Asset<Text> load(Name name, const LoadOptions& options = {}) { return resources.load<Text>(name, options).value(); }
    std::string try_load(Name name, const LoadOptions& options = {}) {
        return outcome(resources.load<Text>(name, options));
    }
    /// Its end is noted in `ended`, as the asset's text or as the error; then `next` runs.
    LoadTicket request(Name name, const LoadOptions& options = {}, std::function<void()> next = {}) {
        return resources.load_async<Text>(name, options, [this, next = std::move(next)](Result<Asset<Text>> asset) {
            ended.push_back(asset ? (*asset)->text : outcome(asset));
            if (next) next();
        });
    }

    void tick(Duration elapsed = 0s) { host->tick(elapsed); }
    void settle() {
        while (resources.pending_requests() != 0) tick();
    }
    [[nodiscard]] Names loaded() const {
        Names names;
        for (const AssetStatus& asset : resources.assets()) names.push_back(asset.name.string());
        return names;
    }

    DiagnosticsLog log;
    MemoryMount files;
    Names ended;
    std::optional<Host> host{std::in_place};
    ResourceManager& resources;
    ObjectPoolManager& pools = host->add<ObjectPoolManager>();
    EventBus& events = host->add<EventBus>();
};

inline std::string numbered(std::string_view prefix, int number) {
    return std::string(prefix) + std::to_string(number) + ".t";
}

}  // namespace ebb::test
