#include <ebb/content.hpp>
#include <ebb/resource_manager.hpp>

#include "content/loose_content.hpp"
#include "content/mounts.hpp"
#include "content/pack_folder.hpp"

namespace ebb {

Result<std::unique_ptr<Mount>> open_content(const std::filesystem::path& folder, const ContentOptions& options) {
    const Result<std::filesystem::path> root = detail::find_folder(folder);
    if (!root) return root.error();
    if (std::optional<Result<detail::Manifest>> manifest = detail::read_pack(folder)) {
        if (!*manifest) return manifest->error();
        return detail::make_pack_mount(*root, std::move(**manifest));
    }
    Result<detail::ContentConfig> config = detail::read_config(*root);
    if (!config) return config.error();
    return detail::make_folder_mount(*root, std::move(*config), options);
}

Result<> ResourceManager::mount(const std::filesystem::path& folder, Name label) {
    Result<std::unique_ptr<Mount>> content = open_content(folder);
    if (!content) return content.error();
    return mount(std::move(*content), label);
}

}  // namespace ebb
