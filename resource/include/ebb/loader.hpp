#pragma once

#include <ebb/asset.hpp>
#include <ebb/detail/finally.hpp>
#include <ebb/mount.hpp>

#include <span>

namespace ebb {

namespace detail {
class AssetStore;
}

/// What a loader's `decode` is given. It may keep the bytes.
struct AssetFile {
    Name name;
    Bytes bytes;

    /// The asset name that a path written in this file stands for. Any thread.
    [[nodiscard]] Result<std::string> resolve(std::string_view path) const;
    /// Has the asset at such a path loaded before `finish`, as one more dependency. Only during this file's `decode`.
    Result<> add_dependency(std::string_view path) const;
};

/// What a loader's `finish` may ask. The dependencies are loaded, and outlive the asset.
class LoadContext {
public:
    [[nodiscard]] Name name() const noexcept { return name_; }
    /// The asset names of the direct dependencies.
    [[nodiscard]] std::span<const Name> dependencies() const noexcept { return dependencies_; }

    /// A direct dependency, by the path that the file has for it, or else by its asset name. O(log dependencies).
    template <class T>
    Result<Asset<T>> dependency(std::string_view path) const {
        return detail::typed_asset<T>(dependency(path, detail::TypeId::of<T>()));
    }

private:
    friend class detail::AssetStore;

    LoadContext(Name name, std::span<const Name> dependencies, std::span<detail::AssetObject* const> assets) noexcept
        : name_(name), dependencies_(dependencies), assets_(assets) {}
    Result<AnyAsset> dependency(std::string_view path, detail::TypeId type) const;

    Name name_;
    std::span<const Name> dependencies_;
    std::span<detail::AssetObject* const> assets_;
    /// Sorted by the name in lower case; made on first need.
    mutable std::vector<std::pair<std::string, detail::AssetObject*>> index_;
};

namespace detail {

/// A loader without its types.
class AnyLoader {
public:
    virtual ~AnyLoader() = default;

    [[nodiscard]] virtual TypeId type() const noexcept = 0;
    /// Whether `decode` leaves the loader as it is, and so may run on workers.
    [[nodiscard]] virtual bool decodes_anywhere() const noexcept = 0;
    virtual Result<std::unique_ptr<Payload>> decode(AssetFile file) = 0;
    virtual Result<std::unique_ptr<Payload>> finish(std::unique_ptr<Payload> decoded, const LoadContext& context) = 0;

    /// Set when it is added.
    std::shared_ptr<HostCore> host;
};

template <class T>
struct Unwrapped {
    using Type = T;
};
template <class T>
struct Unwrapped<Result<T>> {
    using Type = T;
};

template <class Loader>
auto run_decode(Loader& loader, AssetFile file) {
    if constexpr (requires { loader.decode(std::move(file)); }) {
        return loader.decode(std::move(file));
    } else {
        static_assert(
            !requires { &Loader::decode; }, "a loader's decode takes an ebb::AssetFile");
        return std::move(file.bytes);
    }
}

template <class Loader, class Decoded>
auto run_finish(Loader& loader, Decoded decoded, const LoadContext& context) {
    if constexpr (requires { loader.finish(std::move(decoded), context); }) {
        return loader.finish(std::move(decoded), context);
    } else {
        static_assert(
            !requires { &Loader::finish; }, "a loader's finish takes what decode gave, and a LoadContext");
        return decoded;
    }
}

template <class Loader>
concept DecodesAsConst = requires(const Loader& loader) { loader.decode(AssetFile()); };

template <class Loader>
class LoaderOf final : public AnyLoader, public std::enable_shared_from_this<LoaderOf<Loader>> {
    /// Of two overloads of `decode`, the const one is the one that workers may share.
    using Decoder = std::conditional_t<DecodesAsConst<Loader>, const Loader, Loader>;
    using Decoded = typename Unwrapped<decltype(run_decode(std::declval<Decoder&>(), {}))>::Type;
    using Value = typename Unwrapped<decltype(run_finish(std::declval<Loader&>(), std::declval<Decoded>(),
                                                         std::declval<const LoadContext&>()))>::Type;

    template <class T>
    struct Holder : Payload {
        explicit Holder(T&& initial) : value(std::move(initial)) { address = reinterpret_cast<std::byte*>(&value); }
        T value;
    };

    struct Finished final : Holder<Value> {
        using Holder<Value>::Holder;
        ~Finished() override { owner->unload(this->value); }
        std::shared_ptr<LoaderOf> owner;
    };

public:
    explicit LoaderOf(Loader loader) : loader_(std::move(loader)) {}

    [[nodiscard]] TypeId type() const noexcept override { return TypeId::of<Value>(); }
    [[nodiscard]] bool decodes_anywhere() const noexcept override {
        return std::is_empty_v<Loader> || DecodesAsConst<Loader> ||
               !requires(Loader& loader) { loader.decode(AssetFile()); };
    }

    Result<std::unique_ptr<Payload>> decode(AssetFile file) override {
        Result<Decoded> decoded = run_decode(decoder(), std::move(file));
        if (!decoded) return decoded.error();
        return std::make_unique<Holder<Decoded>>(std::move(*decoded));
    }

    Result<std::unique_ptr<Payload>> finish(std::unique_ptr<Payload> decoded, const LoadContext& context) override {
        Result<Value> value = run_finish(loader_, std::move(static_cast<Holder<Decoded>&>(*decoded).value), context);
        if (!value) return value.error();
        // What `finish` made is unloaded even if there is no memory to keep it.
        Finally lost([&] { unload(*value); });
        auto finished = std::make_unique<Finished>(std::move(*value));
        lost.dismiss();
        finished->owner = this->shared_from_this();
        if constexpr (requires { loader_.size_of(finished->value); })
            finished->bytes = loader_.size_of(finished->value);
        return finished;
    }

private:
    Decoder& decoder() noexcept { return loader_; }
    void unload([[maybe_unused]] Value& value) noexcept {
        if constexpr (requires { loader_.unload(value); }) host->call([&] { loader_.unload(value); });
    }

    Loader loader_;
};

}  // namespace detail
}  // namespace ebb
