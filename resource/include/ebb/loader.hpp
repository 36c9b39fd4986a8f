#pragma once

#include <ebb/asset.hpp>
#include <ebb/mount.hpp>

#include <span>

namespace ebb {

/// What a loader's `decode` is given. It may keep the bytes.
struct AssetFile {
    Name name;
    Bytes bytes;

    /// The asset name that a path written in this file stands for. Any thread.
    [[nodiscard]] Result<std::string> resolve(std::string_view path) const;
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

    LoadContext(const detail::AssetStore& store, Name name, std::span<const Name> dependencies) noexcept
        : store_(store), name_(name), dependencies_(dependencies) {}
    Result<AnyAsset> dependency(std::string_view path, detail::TypeId type) const;

    const detail::AssetStore& store_;
    Name name_;
    std::span<const Name> dependencies_;
    /// Sorted by the name in lower case; made on first need.
    mutable std::vector<std::pair<std::string, Name>> index_;
};

namespace detail {

/// A loader without its types.
class AnyLoader {
public:
    virtual ~AnyLoader() = default;

    [[nodiscard]] virtual TypeId type() const noexcept = 0;
    virtual Result<std::shared_ptr<Payload>> decode(AssetFile file) = 0;
    virtual Result<std::shared_ptr<Payload>> finish(std::shared_ptr<Payload> decoded, const LoadContext& context) = 0;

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
class LoaderOf final : public AnyLoader, public std::enable_shared_from_this<LoaderOf<Loader>> {
    using Decoded = typename Unwrapped<decltype(run_decode(std::declval<Loader&>(), {}))>::Type;
    using Value = typename Unwrapped<decltype(run_finish(std::declval<Loader&>(), std::declval<Decoded>(),
                                                         std::declval<const LoadContext&>()))>::Type;

    template <class T>
    struct Holder : Payload {
        explicit Holder(T&& initial) : value(std::move(initial)) { address = reinterpret_cast<std::byte*>(&value); }
        T value;
    };

    struct Finished final : Holder<Value> {
        using Holder<Value>::Holder;
        ~Finished() override {
            if constexpr (requires { owner->loader_.unload(this->value); }) {
                owner->host->call([this] { owner->loader_.unload(this->value); });
            }
        }
        std::shared_ptr<LoaderOf> owner;
    };

public:
    explicit LoaderOf(Loader loader) : loader_(std::move(loader)) {}

    [[nodiscard]] TypeId type() const noexcept override { return TypeId::of<Value>(); }

    Result<std::shared_ptr<Payload>> decode(AssetFile file) override {
        Result<Decoded> decoded = run_decode(loader_, std::move(file));
        if (!decoded) return decoded.error();
        return std::make_shared<Holder<Decoded>>(std::move(*decoded));
    }

    Result<std::shared_ptr<Payload>> finish(std::shared_ptr<Payload> decoded, const LoadContext& context) override {
        Result<Value> value = run_finish(loader_, std::move(static_cast<Holder<Decoded>&>(*decoded).value), context);
        if (!value) return value.error();
        auto finished = std::make_shared<Finished>(std::move(*value));
        finished->owner = this->shared_from_this();
        if constexpr (requires { loader_.size_of(finished->value); })
            finished->bytes = loader_.size_of(finished->value);
        return finished;
    }

private:
    Loader loader_;
};

}  // namespace detail
}  // namespace ebb
