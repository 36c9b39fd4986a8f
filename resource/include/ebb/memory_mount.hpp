#pragma once

#include <ebb/mount.hpp>

#include <optional>

namespace ebb {

/// Assets that the program supplies. Copies share their content, so keep one to add more after mounting. Each
/// copy belongs to one thread at a time.
class MemoryMount final : public Mount {
public:
    MemoryMount();

    /// Adds or replaces an asset. With hot reload on, a replaced asset is reloaded. Fails if a name is not valid.
    Result<> add(std::string_view name, Bytes bytes, std::vector<std::string> dependencies = {},
                 std::string_view bundle = "memory");

    Result<AssetInfo> find(std::string_view name) override;
    Result<std::unique_ptr<Bundle>> open_bundle(std::string_view bundle) override;
    std::vector<std::string> list() override;
    std::vector<std::string> poll_changes(std::size_t limit) override;
    [[nodiscard]] std::size_t watched() const override;

private:
    struct Content;
    class Reader;
    std::shared_ptr<Content> content_;
    /// The last replacement that this copy has told of. Empty until its first `find`.
    std::optional<std::uint64_t> told_;
};

}  // namespace ebb
