#pragma once

#include <ebb/result.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ebb {

/// A file's content, and the type of an asset that has no loader.
using Bytes = std::vector<std::byte>;

/// The bytes read as text, unchanged.
inline std::string_view as_text(const Bytes& bytes) noexcept {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes to_bytes(std::string_view text) {
    const auto* const first = reinterpret_cast<const std::byte*>(text.data());
    return {first, first + text.size()};
}

/// What a mount knows of one asset.
struct AssetInfo {
    /// As the mount spells it: UTF-8, with `/` between folders.
    std::string name;
    std::string bundle;
    std::uint64_t size = 0;
    /// Direct dependencies, each once. They may lie in another mount, or in none.
    std::vector<std::string> dependencies;
};

/// An open bundle. Destroying it closes it. It may outlive its mount.
class Bundle {
public:
    virtual ~Bundle() = default;

    /// Reads and checks a whole asset. Called on workers, perhaps on several at once.
    virtual Result<Bytes> read(const AssetInfo& asset) = 0;
};

/// A source of assets. It is called on the host's thread, but see `finds_on_workers`.
class Mount {
public:
    virtual ~Mount() = default;

    /// The asset spelled `name`, or else the one that differs from it only in ASCII letter case. `name` is normalized.
    /// Fails with `not_found` only if there is no such asset, with `ambiguous` if there are several, and otherwise if
    /// the asset's dependencies cannot be told.
    virtual Result<AssetInfo> find(std::string_view name) = 0;

    /// Should be quick: slow work belongs in the bundle's first `read`.
    virtual Result<std::unique_ptr<Bundle>> open_bundle(std::string_view bundle) = 0;

    /// Every asset's name, sorted bytewise.
    virtual std::vector<std::string> list() = 0;

    /// For hot reload: which of the assets that `find` has met were changed or removed since it met them, or since they
    /// were last returned here. Looks at no more than `limit` files, and goes on from there next time.
    virtual std::vector<std::string> poll_changes(std::size_t /*limit*/) { return {}; }
    /// How many files `poll_changes` has to look at before it starts over. Ebb spreads that many over its ticks.
    [[nodiscard]] virtual std::size_t watched() const { return 0; }

    /// Whether `find` can be slow, and may run on workers, several at once and beside any other call. It is asked once,
    /// when mounting. Each level of dependencies then takes a tick.
    [[nodiscard]] virtual bool finds_on_workers() const { return false; }
};

/// Turns `\` into `/`, and collapses `.`, `..` and repeated slashes. Fails if the name is empty or absolute, or leaves
/// the content folder.
Result<std::string> normalize_asset_name(std::string_view name);

}  // namespace ebb
