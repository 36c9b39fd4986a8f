#pragma once

#include <ebb/host.hpp>
#include <ebb/loader.hpp>
#include <ebb/object_pool_manager.hpp>
#include <ebb/scope.hpp>

#include <filesystem>

namespace ebb {

/// How assets are loaded and how long they are kept.
struct ResourceOptions {
    /// Threads that read and decode; they start with the first asynchronous load. By default one less than the cores,
    /// from 1 to 4. With 0 the tick does that work, and runs are reproducible.
    std::optional<unsigned> workers;
    /// Replaces the workers. It is given jobs to run on any thread, at any time, even after the host is gone. The
    /// tick does the work of a job that is destroyed without having run.
    std::function<void(std::function<void()>)> executor;
    /// What one tick may do: each asset finished, each callback and each file that hot reload looks at counts once,
    /// and a step of looking up dependencies counts a quarter.
    Budget tick_budget = {.count = 256};
    /// How long an unused asset, or bundle, is kept.
    Duration asset_expiry = std::chrono::seconds(60);
    Duration bundle_expiry = std::chrono::seconds(60);
    /// Above this, ticks unload unused assets, least recently used first.
    std::size_t byte_budget = unlimited;
};

struct LoadOptions {
    /// Higher priorities are read and finished first. It passes to the dependencies.
    std::int32_t priority = 0;
    /// The scope holds the asset until it closes, and cancels the request if it closes first.
    ScopeId scope;
    /// The label of the mount to take the asset from. Its dependencies come from all mounts as usual.
    Name mount;
    /// How many more times a read that fails with `io` is tried. It applies to the reads that this request starts.
    std::uint32_t retries = 0;
};

/// A loaded asset, as reports see it.
struct AssetStatus {
    Name name;
    Name bundle;
    std::string_view type;
    std::size_t bytes = 0;
    std::uint32_t version = 0;
    ObjectId object;
};

/// An asset on its way.
struct LoadStatus {
    enum class Stage : std::uint8_t { queued, reading, waiting_for_dependencies, ready };

    Name name;
    Stage stage = Stage::queued;
    std::int32_t priority = 0;
    /// Requests for this asset itself, as against for something that needs it.
    std::size_t requests = 0;
};

/// Loads assets from mounts, and keeps them and their bundles in two pools. Every call belongs to the host's thread.
/// Callbacks, `finish` and `unload` may call back in; mounts, bundles and `decode` are refused.
class ResourceManager final : public Module {
public:
    using Callback = std::function<void(Result<AnyAsset>)>;

    explicit ResourceManager(Host& host, ResourceOptions options = {});
    ~ResourceManager() override;

    /// Mounts a loose folder or a pack. Later mounts win, but an asset that is in use stays as it is until nothing
    /// holds it. The label, for `LoadOptions::mount`, must be unique if given. O(loaded assets).
    Result<> mount(const std::filesystem::path& folder, Name label = {});
    Result<> mount(std::unique_ptr<Mount> source, Name label = {});

    /// Sets the loader of files with these endings, in any letter case; the longest ending wins. A loader has
    /// `decode(AssetFile)`, which runs on workers, several at once, if it is const; `finish(decoded, const
    /// LoadContext&)`; or both. Each returns a value or a Result. It may also have `unload(T&)` and `size_of(const
    /// T&)`.
    template <class Loader>
    Result<> add_loader(const std::vector<std::string>& extensions, Loader loader) {
        return add_any_loader(extensions, std::make_shared<detail::LoaderOf<Loader>>(std::move(loader)));
    }

    /// Loads an asset and its dependencies before returning, joining any of them in flight. O(1) if it is loaded and
    /// spelled as its mount spells it.
    template <class T>
    EBB_INLINE Result<Asset<T>> load(Name name) {
        if (detail::Slot* const hit = find_loaded(name, detail::TypeId::of<T>())) [[likely]] {
            return detail::AssetAccess::typed<T>(
                detail::AssetAccess::any(assets_.lease_own<detail::AssetObject>(*hit)));
        }
        return load<T>(name, {});
    }
    template <class T>
    Result<Asset<T>> load(Name name, const LoadOptions& options) {
        return detail::typed_asset<T>(load(name, detail::TypeId::of<T>(), options));
    }
    Result<AnyAsset> load_any(Name name, const LoadOptions& options = {}) { return load(name, any_type(), options); }

    /// The asset if it is loaded and is a T; otherwise empty. It loads nothing.
    template <class T>
    [[nodiscard]] Asset<T> find(Name name) {
        AnyAsset asset = find_any(name);
        return asset.get_if<T>() != nullptr ? detail::AssetAccess::typed<T>(std::move(asset)) : Asset<T>();
    }
    [[nodiscard]] AnyAsset find_any(Name name, Name mount = {});

    /// Starts a load, and does a few of its look-ups. `on_done(Result<Asset<T>>)` runs once, in a later tick or inside
    /// a cancellation. On another thread or after shutdown the call is refused: the ticket is not pending, and the
    /// callback never runs.
    template <class T, class OnDone>
    LoadTicket load_async(Name name, const LoadOptions& options, OnDone on_done) {
        if constexpr (std::is_copy_constructible_v<OnDone>) {
            return request(name, detail::TypeId::of<T>(), options,
                           [on_done = std::move(on_done)](Result<AnyAsset> asset) mutable {
                               on_done(detail::typed_asset<T>(std::move(asset)));
                           });
        } else {
            auto shared = std::make_shared<OnDone>(std::move(on_done));
            return load_async<T>(name, options, [shared](Result<Asset<T>> asset) { (*shared)(std::move(asset)); });
        }
    }
    LoadTicket load_any_async(Name name, const LoadOptions& options, Callback on_done) {
        return request(name, any_type(), options, std::move(on_done));
    }
    /// Loads an asset for later. Without a scope it stays until it expires. A failure goes to the diagnostics handler.
    LoadTicket preload(Name name, const LoadOptions& options = {}) { return request(name, any_type(), options, {}); }

    /// The name is for messages.
    Scope open_scope(Name name = {});
    /// Loads an asset in a scope of its own, and returns that scope.
    template <class T, class OnDone>
    Scope load_scene(Name name, OnDone on_done, std::int32_t priority = 0) {
        Scope scope = open_scope(name);
        load_async<T>(name, {.priority = priority, .scope = scope}, std::move(on_done));
        return scope;
    }

    /// Looks for changed files this often, in real time, and reloads them during a tick. `never`, the default, is off.
    void set_hot_reload(Duration poll_interval);

    /// The name as its mount spells it, or why there is no such asset.
    Result<Name> resolve(Name name, Name mount = {});
    /// The names of all assets in all mounts, sorted.
    [[nodiscard]] std::vector<std::string> list();
    /// Requests whose callbacks are yet to run.
    [[nodiscard]] std::size_t pending_requests() const noexcept;
    [[nodiscard]] std::vector<AssetStatus> assets() const;
    /// The open bundles, sorted.
    [[nodiscard]] std::vector<Name> bundles() const;
    [[nodiscard]] std::vector<LoadStatus> loads() const;

    /// For statistics, and to lock an asset or change a priority, expiry or budget.
    [[nodiscard]] const AnyPool& asset_pool() const noexcept;
    [[nodiscard]] const AnyPool& bundle_pool() const noexcept;

private:
    friend class Host;
    friend class detail::ResourceSeam;

    Result<> take_options(ResourceOptions options);
    [[nodiscard]] int priority() const override { return 2000; }
    void update(const Tick& tick) override;
    /// Cancels every request, closes every scope, waits for reads in progress, and unloads everything.
    void shutdown() override;

    static constexpr detail::TypeId any_type() noexcept { return detail::TypeId::of<void>(); }

    [[nodiscard]] EBB_INLINE detail::Slot* find_loaded(Name name, detail::TypeId type) const noexcept {
        if (!assets_.fast() || loaded_.noting) return nullptr;
        detail::Slot* const slot = loaded_.by_key.find(name);
        if (slot == nullptr) return nullptr;
        const auto& asset = detail::LayerPool::object_in<detail::AssetObject>(*slot);
        return asset.type.identical(type) && !asset.overridden ? slot : nullptr;
    }
    Result<> add_any_loader(const std::vector<std::string>& extensions,
                            const std::shared_ptr<detail::AnyLoader>& loader);
    Result<AnyAsset> load(Name name, detail::TypeId type, const LoadOptions& options);
    LoadTicket request(Name name, detail::TypeId type, const LoadOptions& options, Callback on_done);

    detail::LoadedAssets loaded_;
    std::shared_ptr<detail::Runtime> runtime_;
    detail::LayerPool assets_;
};

}  // namespace ebb
