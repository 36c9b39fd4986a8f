// A plug-in that calls into ebb::content and ebb::config, which its program does not.
#include <ebb/ebb.hpp>

extern "C" [[gnu::visibility("default")]] bool read_files(ebb::ResourceManager& resources, const char* folder) {
    return resources.mount(folder) && ebb::parse_pool_config("[prefill]\nship = 2", "profiles.toml");
}
