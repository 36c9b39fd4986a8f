// Lets a plug-in mount a folder, and loads from it.
#include <ebb/resource_manager.hpp>

#include <dlfcn.h>

#include "check.hpp"

int main(int argc, char** argv) {
    check(argc == 4, "the arguments are the plug-in, a content folder and an asset");
    void* const plugin = dlopen(argv[1], RTLD_NOW);
    check(plugin != nullptr, "the plug-in loads, with all that it needs");
    ebb::Host host;
    auto& resources = host.add<ebb::ResourceManager>();
    const auto read_files = reinterpret_cast<bool (*)(ebb::ResourceManager&, const char*)>(dlsym(plugin, "read_files"));
    check(read_files != nullptr && read_files(resources, argv[2]), "the plug-in reads its files");
    check(resources.load<ebb::Bytes>(ebb::Name(argv[3])).has_value(), "the program loads from the plug-in's mount");
}
