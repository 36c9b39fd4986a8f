#pragma once

#include <ebb/detail/asset_object.hpp>

namespace ebb {

template <class T>
class Asset;

/// A counted handle to an asset of any type. The asset stays loaded while a handle exists; a handle that outlives its
/// host is empty. Copy and drop it on the host's thread. O(1).
class AnyAsset {
public:
    AnyAsset() noexcept = default;
    /// For Ebb's own layers: takes over one spawn.
    explicit AnyAsset(detail::SlotRef use) noexcept : lease_(use) {}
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

    /// For Ebb's own layers.
    [[nodiscard]] detail::AssetObject* object() const noexcept { return lease_.get(); }

private:
    [[nodiscard]] detail::SlotRef share() const {
        if (!lease_) return {};
        detail::PoolEntry& entry = detail::ObjectAccess::entry(*lease_);
        if (!entry.pool().fast() && !entry.pool().check("copying an Asset", false)) return {};
        return entry.pool().spawn(entry)->ref();
    }

    Lease<detail::AssetObject> lease_;
};

/// A counted handle to an asset of type T.
template <class T>
class Asset : public AnyAsset {
public:
    Asset() noexcept = default;
    /// For Ebb's own layers: the asset must be a T.
    explicit Asset(AnyAsset checked) noexcept : AnyAsset(std::move(checked)) {}
    explicit Asset(detail::SlotRef use) noexcept : AnyAsset(use) {}

    /// Null if the handle is empty. A hot reload moves the value, so do not keep it over a tick.
    [[nodiscard]] T* get() const noexcept {
        const detail::AssetObject* const asset = object();
        return asset != nullptr ? reinterpret_cast<T*>(asset->value) : nullptr;
    }
    T* operator->() const noexcept { return get(); }
    T& operator*() const noexcept { return *get(); }
};

namespace detail {

template <class T>
Result<Asset<T>> typed_asset(Result<AnyAsset> checked) {
    if (!checked) return checked.error();
    return Asset<T>(std::move(*checked));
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
