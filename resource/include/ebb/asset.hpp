#pragma once

#include <ebb/detail/asset_object.hpp>

namespace ebb {

template <class T>
class Asset;

namespace detail {
struct AssetAccess;
}

/// A counted handle to an asset of any type. The asset stays loaded while a handle exists; a handle that outlives its
/// host is empty. Copy it on the host's thread; it may be destroyed on any. O(1).
class AnyAsset {
public:
    AnyAsset() noexcept = default;
    AnyAsset(const AnyAsset& other) : lease_(other.share()) {}
    AnyAsset(AnyAsset&&) noexcept = default;
    AnyAsset& operator=(AnyAsset other) noexcept {
        lease_ = std::move(other.lease_);
        return *this;
    }
    EBB_INLINE ~AnyAsset() = default;

    void reset() noexcept { lease_.reset(); }
    explicit operator bool() const noexcept { return static_cast<bool>(lease_); }

    /// As its mount spells it.
    [[nodiscard]] Name name() const noexcept { return lease_ ? lease_->path : Name(); }
    /// 1 when loaded, and one more after each hot reload. 0 for an empty handle.
    [[nodiscard]] std::uint32_t version() const noexcept { return lease_ ? lease_->version : 0; }
    /// For `why_alive`, `add_dependency` and the settings of `ResourceManager::asset_pool`.
    [[nodiscard]] ObjectId id() const noexcept { return lease_.id(); }

    /// Null if the handle is empty or the asset is not a T. A hot reload moves the value, so do not keep it over a
    /// tick.
    template <class T>
    [[nodiscard]] T* get_if() const noexcept {
        const detail::AssetObject* const asset = object();
        return asset != nullptr && asset->type == detail::TypeId::of<T>() ? reinterpret_cast<T*>(asset->value)
                                                                          : nullptr;
    }

private:
    friend struct detail::AssetAccess;
    template <class T>
    friend class Asset;

    [[nodiscard]] detail::AssetObject* object() const noexcept { return lease_.get(); }
    EBB_INLINE explicit AnyAsset(Lease<detail::AssetObject> lease) noexcept : lease_(std::move(lease)) {}
    [[nodiscard]] Lease<detail::AssetObject> share() const {
        return lease_ ? detail::LayerPool::share(*lease_, "copying an Asset") : Lease<detail::AssetObject>();
    }

    Lease<detail::AssetObject> lease_;
};

/// A counted handle to an asset of type T.
template <class T>
class Asset : public AnyAsset {
public:
    Asset() noexcept = default;
    Asset(const Asset&) = default;
    Asset(Asset&&) noexcept = default;
    Asset& operator=(const Asset&) = default;
    Asset& operator=(Asset&&) noexcept = default;
    EBB_INLINE ~Asset() = default;

    /// Null if the handle is empty. A hot reload moves the value, so do not keep it over a tick.
    [[nodiscard]] T* get() const noexcept {
        const detail::AssetObject* const asset = object();
        return asset != nullptr ? reinterpret_cast<T*>(asset->value) : nullptr;
    }
    T* operator->() const noexcept { return get(); }
    T& operator*() const noexcept { return *get(); }

private:
    friend struct detail::AssetAccess;

    EBB_INLINE explicit Asset(AnyAsset checked) noexcept : AnyAsset(std::move(checked)) {}
};

namespace detail {

/// How the asset layer, and its seam, get behind a handle.
struct AssetAccess {
    static AssetObject* object(const AnyAsset& asset) noexcept { return asset.object(); }
    EBB_INLINE static AnyAsset any(Lease<AssetObject> lease) noexcept { return AnyAsset(std::move(lease)); }
    /// The asset must be a T.
    template <class T>
    EBB_INLINE static Asset<T> typed(AnyAsset checked) noexcept {
        return Asset<T>(std::move(checked));
    }
};

template <class T>
Result<Asset<T>> typed_asset(Result<AnyAsset> checked) {
    if (!checked) return checked.error();
    return AssetAccess::typed<T>(std::move(*checked));
}

}  // namespace detail

/// Sent when a hot reload has swapped an asset's value.
struct AssetReloaded {
    Name name;
    std::uint32_t version = 0;
};

/// Sent, with hot reload on, when the file of an asset that is not loaded changes: the moment to retry a failed load.
struct AssetFileChanged {
    Name name;
};

}  // namespace ebb
