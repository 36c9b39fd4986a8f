#pragma once

#include <ebb/mount.hpp>

namespace ebb {

/// Assets that the program supplies. Copies share their content, so keep one to add more after mounting.
/// Host's thread.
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

private:
    struct Content;
    class Reader;
    std::shared_ptr<Content> content_;
};

}  // namespace ebb
